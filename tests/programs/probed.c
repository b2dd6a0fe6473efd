// SPDX-License-Identifier: GPL-2.0-only
/* Functions and markers whose arguments the probe tests know. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define OPAQUE	    __attribute__((noinline, used))
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

struct owner {
	char name[8];
	short ids[3];
};

struct request {
	long id;
	unsigned int is_urgent : 1, priority : 5;
	const char *path;
	struct owner owner;
	struct request *next;
};

struct pair {
	long first, second;
};

struct large {
	long words[4];
};

__attribute__((section(".probes"))) volatile unsigned short shop_sold_semaphore;
__attribute__((section(".probes"))) volatile unsigned short shop_closed_semaphore;
int nr_handled = 40;

OPAQUE long handle_request(struct request *request, int delta)
{
	KEEP(request);
	nr_handled++;
	return request->id + delta;
}

/* The result's address, @scale and @pair all move @last from where its index would put it. */
OPAQUE struct large mix_classes(double scale, struct pair pair, char c, short s, int i,
				long stacked, long last)
{
	KEEP(last);
	return (struct large){ { (long)scale + pair.first + pair.second, c + s + i, stacked,
				 last } };
}

static inline __attribute__((always_inline)) void only_inlined(int value)
{
	KEEP(value);
}

static inline __attribute__((always_inline)) void also_inlined(int value)
{
	KEEP(value);
}

int main(void)
{
	struct request second = { .id = 8 };
	struct request first = { 7, 1, 21, "/index", { "ann", { 1, -2, 3 } }, &second };
	void (*volatile out_of_line)(int) = also_inlined;

	for (int i = 0; i < 3; i++)
		KEEP(handle_request(&first, -10 * i));
	KEEP(mix_classes(1.5, (struct pair){ 2, 3 }, 4, -5, 6, 7, 8).words[3]);
	only_inlined(1);
	also_inlined(2);
	out_of_line(3);
	for (int i = 0; i < 2; i++)
		if (shop_sold_semaphore)
			STAP_PROBE4(shop, sold, i - 1, first.path, 99, nr_handled);
	STAP_PROBE(shop, closed);
	STAP_PROBE(shop, closed);
	return 0;
}
