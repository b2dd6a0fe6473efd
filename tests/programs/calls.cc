// SPDX-License-Identifier: GPL-2.0-only
/* Calls that do not return in the usual way, and names that are mangled. */
#include <csetjmp>

#include "blocking-sleep.h"

#define OPAQUE	    __attribute__((noipa))
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

static std::jmp_buf recovery;

namespace store
{

OPAQUE int fetch(int key)
{
	if (key % 4 == 3)
		throw key;
	return 2 * key;
}

} // namespace store

extern "C" {

OPAQUE void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	KEEP(depth);
}

OPAQUE void may_jump(int index)
{
	if (index % 2)
		std::longjmp(recovery, 1);
}

OPAQUE void wait_for_replica()
{
	sleep_blocked(20000);
	KEEP(0);
}
}

int main()
{
	for (int key = 0; key < 8; key++) {
		try {
			KEEP(store::fetch(key));
		} catch (int) {
		}
	}
	for (volatile int index = 0; index < 6; index = index + 1)
		if (!setjmp(recovery))
			may_jump(index);
	descend(9);
	wait_for_replica();
	return 0;
}
