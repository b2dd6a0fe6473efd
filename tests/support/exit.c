// SPDX-License-Identifier: GPL-2.0-only
/* How test programs end. */
#include <stdlib.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/mem.h"

/* Present only in a build with LeakSanitizer. */
void __lsan_do_leak_check(void) __attribute__((weak));

[[noreturn]] void unit__exit(int status); /* NOLINT(misc-use-internal-linkage): see unit.h */

[[noreturn]] void unit__exit(int status)
{
	if (__lsan_do_leak_check)
		__lsan_do_leak_check();
	_exit(status);
}
