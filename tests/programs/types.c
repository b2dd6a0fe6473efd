// SPDX-License-Identifier: GPL-2.0-only
/* Types of every shape, for the tests of the DWARF and BTF readers. */
struct opaque;

typedef struct {
	int counter;
} count_t;

struct item {
	struct item *next;
	char name[5];
	unsigned int kind : 3, level : 9;
	union {
		long whole;
		struct {
			short low, high;
		};
	};
	count_t references;
	int grid[2][3];
	struct opaque *handle;
	long tail[];
};

/* NOLINTBEGIN(misc-use-internal-linkage): the tests look for these symbols. */
struct item first_item;
count_t counts[4];

long sum_items(struct item *item, int limit)
{
	static count_t nr_calls;
	long sum = 0;

	for (; item && limit--; item = item->next)
		sum += item->whole;
	return sum + nr_calls.counter++;
}
/* NOLINTEND(misc-use-internal-linkage) */
