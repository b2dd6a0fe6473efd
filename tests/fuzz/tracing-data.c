// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as tracing data, and as the one format file inside tracing data that is sound. */
#include "util/tracepoint/tracing-data.h"

#include "tests/support/fuzz.h"
#include "util/base/cursor.h"
#include "util/session/machine.h"
#include "util/tracepoint/print.h"

/* The input's last bytes serve as a record of the event. */
static void print(const struct evsel *evsel, const u8 *data, size_t size)
{
	u8 raw[96];
	struct thread thread = {};
	struct sample sample = { evsel, .raw = raw, .raw_size = sizeof(raw), .thread = &thread };
	struct buf text __cleanup(buf__exit) = {};

	if (size < sizeof(raw))
		return;
	memcpy(raw, data + size - sizeof(raw), sizeof(raw));
	sample__print_payload(&sample, sample__find_kernel_function, &text);
}

static void parse(const void *data, size_t size)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = 7 };
	struct env *env = mem__zalloc(1, sizeof(*env));
	struct evlist evlist = {};

	evlist__add(&evlist, &attr);
	tracing_data__parse(data, size, env, &evlist);
	print(evlist.events.at[0], data, size);
	evlist__exit(&evlist);
	env__exit(env);
	free(env);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char start[] = "\027\010\104tracing0.6";
	struct buf complete = {};

	parse(data, size);
	buf__add(&complete, start, sizeof(start));
	buf__add(&complete, (u8[]){ HOST_IS_BIG_ENDIAN, sizeof(u64) }, 2);
	/* The page size, then two header files with no name and no content. */
	buf__repeat(&complete, 0, sizeof(u32) + 2 * (1 + sizeof(u64)));
	buf__add(&complete, &(u32){ 1 }, sizeof(u32));
	buf__add(&complete, &(u64){ size }, sizeof(u64));
	buf__add(&complete, data, size);
	buf__repeat(&complete, 0, 3 * sizeof(u32));
	parse(complete.data, complete.size);
	buf__exit(&complete);
	return 0;
}
