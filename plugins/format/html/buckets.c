// SPDX-License-Identifier: GPL-2.0-only
#include "buckets.h"

/* The page has 20 buckets in a column. With few samples in each, the map would show only chance. */
#define MIN_NR_BUCKETS	   400
#define SAMPLES_PER_BUCKET 4

/* Of the samples of one input that the filters kept. */
struct time_range {
	uint64_t origin_ms; /* before all of them; it supplies the bits that a slice's time lacks */
	uint64_t first_ms, last_ms;
};

struct range_search {
	const struct page *page;
	size_t nr_inputs;
	struct time_range *ranges; /* by worker, and then by input */
};

static void extend_range(struct time_range *range, uint64_t first_ms, uint64_t last_ms)
{
	if (first_ms < range->first_ms)
		range->first_ms = first_ms;
	if (last_ms > range->last_ms)
		range->last_ms = last_ms;
}

static void add_entry(void *context, size_t index, unsigned int worker)
{
	const struct range_search *search = context;
	const struct page_entry *entry = &search->page->entries.at[index];
	struct time_range *range = &search->ranges[worker * search->nr_inputs + entry->input];

	for (size_t i = 0; i < entry->nr_slices; i++) {
		uint64_t time_ms =
			range->origin_ms + (entry->slices[i].time_ms - (uint32_t)range->origin_ms);

		extend_range(range, time_ms, time_ms);
	}
}

/* Returns the range of each input, for the caller to free. */
static struct time_range *find_ranges(const struct page *page, struct perfx_session *session)
{
	size_t nr_inputs = perfx_session__nr_inputs(session);
	size_t nr_ranges = nr_inputs * perfx_session__nr_workers(session);
	struct time_range *ranges = perfx__zalloc(nr_ranges, sizeof(*ranges));

	for (size_t i = 0; i < nr_inputs; i++)
		ranges[i] = (struct time_range){
			perfx_session__input(session, i)->first_time_ns / 1000000, UINT64_MAX
		};
	for (size_t i = nr_inputs; i < nr_ranges; i++)
		ranges[i] = ranges[i % nr_inputs];
	perfx_pool__for_each(perfx_session__pool(session), page->entries.nr, add_entry,
			     &(struct range_search){ page, nr_inputs, ranges });
	for (size_t i = nr_inputs; i < nr_ranges; i++)
		extend_range(&ranges[i % nr_inputs], ranges[i].first_ms, ranges[i].last_ms);
	return ranges;
}

static uint64_t get_max_nr_buckets(const struct page *page)
{
	uint64_t nr_samples = 0;

	for (size_t i = 0; i < page->entries.nr; i++)
		nr_samples += page->entries.at[i].samples;
	if (nr_samples / SAMPLES_PER_BUCKET < MIN_NR_BUCKETS)
		return MIN_NR_BUCKETS;
	return nr_samples / SAMPLES_PER_BUCKET > MAX_NR_BUCKETS ? MAX_NR_BUCKETS :
								  nr_samples / SAMPLES_PER_BUCKET;
}

static void set_width(struct buckets *buckets, uint32_t width_ms, const struct time_range *ranges,
		      size_t nr_inputs)
{
	buckets->width_ms = width_ms;
	buckets->nr = 0;
	for (size_t i = 0; i < nr_inputs; i++) {
		uint64_t nr = ranges[i].last_ms / width_ms - ranges[i].first_ms / width_ms + 1;

		if (ranges[i].first_ms > ranges[i].last_ms)
			continue;
		buckets->starts_ms[i] = ranges[i].first_ms / width_ms * width_ms;
		if (nr > buckets->nr)
			buckets->nr = nr < UINT32_MAX ? nr : UINT32_MAX;
	}
}

void page__choose_buckets(struct page *page, struct perfx_session *session)
{
	size_t nr_inputs = perfx_session__nr_inputs(session);
	AUTO_FREE struct time_range *ranges = find_ranges(page, session);
	uint64_t limit = get_max_nr_buckets(page);
	struct buckets *buckets = &page->buckets;

	*buckets = (struct buckets){ .nr = UINT32_MAX,
				     .starts_ms = perfx__zalloc(nr_inputs, sizeof(uint64_t)) };
	/* The widths are 1, 2, 5, 10, 20, 50 and so on. */
	for (uint32_t step = 0, scale = 1; buckets->nr > limit; scale *= ++step % 3 ? 1 : 10)
		set_width(buckets, (uint32_t[]){ 1, 2, 5 }[step % 3] * scale, ranges, nr_inputs);
}
