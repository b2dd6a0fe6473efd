// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/perf/user-records.h"

#include "util/input/perf/features.h"

#define MAX_TRACING_DATA_SIZE (256 * MiB)

#define RECORD_SIMPLEPERF_EVENT_ID     (RECORD_SIMPLEPERF_START + 6)
#define RECORD_SIMPLEPERF_TRACING_DATA (RECORD_SIMPLEPERF_START + 9)

int input__add_event(struct input *input, const void *attr, size_t attr_size, struct cursor ids)
{
	struct cursor tail = cursor__over(attr, attr_size, input->evlist.swap);
	struct perf_event_attr native;
	struct evsel *evsel;

	if (input->evlist.events.nr == INPUT_MAX_EVENTS)
		return diag__error(input->diag, -E2BIG, "more than %d events in '%s'",
				   INPUT_MAX_EVENTS, input->name);
	evlist__read_attr(&input->evlist, attr, attr_size, &native);
	pthread_rwlock_wrlock(&input->evlist_lock);
	evsel = evlist__add(&input->evlist, &native);
	cursor__bytes(&tail, PERF_ATTR_SIZE_VER7);
	evsel->config3 = cursor__u64(&tail);
	evsel->config4 = cursor__u64(&tail);
	while (ids.left >= sizeof(u64))
		evlist__add_id(&input->evlist, evsel, cursor__u64(&ids));
	pthread_rwlock_unlock(&input->evlist_lock);
	return 0;
}

static void read_attr(struct input *input, struct record_reader *reader, struct cursor *body)
{
	struct cursor head = *body;
	const void *attr;
	u32 size;

	cursor__u32(&head);
	size = cursor__u32(&head) ?: PERF_ATTR_SIZE_VER0;
	attr = cursor__bytes(body, size);
	if (attr)
		reader->err = input__add_event(input, attr, size, *body);
	if (input->has_header)
		evlist__name_events(&input->evlist);
}

/* Workers read the env and the events' names freely, so those are final from the first sample. */
static bool is_final(const struct input *input)
{
	return input->stats.records[PERF_RECORD_SAMPLE];
}

static void store_feature(struct input *input, u64 feature, struct cursor body)
{
	struct env *env = &input->env;

	if (!body.left || feature >= FEATURE_NR_BITS || is_final(input) ||
	    env->features[feature].size)
		return;
	env->features[feature] =
		(struct feature_bytes){ arena__copy(&env->arena, body.at, body.left), body.left,
					true };
	if (input->has_header)
		input__apply_feature(input, feature);
}

static bool read_kernel_symbols(struct input *input, struct cursor body)
{
	const char *tag = cursor__bytes(&body, strlen(KERNEL_SYMBOLS_TAG));
	u32 offset = cursor__u32(&body), size = cursor__u32(&body);
	const void *bytes = cursor__bytes(&body, size);
	struct buf *section = &input->env.piped_kernel_symbols;

	if (body.overrun || memcmp(tag, KERNEL_SYMBOLS_TAG, strlen(KERNEL_SYMBOLS_TAG)) != 0)
		return false;
	if (!input->has_header && offset == section->size) {
		buf__add(section, bytes, size);
		input->env.features[FEATURE_PERFX_KERNEL_SYMBOLS] =
			(struct feature_bytes){ (const u8 *)section->data, section->size, true };
	}
	return true;
}

static bool read_boot_id(struct input *input, struct cursor body)
{
	const char *tag = cursor__bytes(&body, strlen(BOOT_ID_TAG));

	if (!tag || memcmp(tag, BOOT_ID_TAG, strlen(BOOT_ID_TAG)) != 0)
		return false;
	store_feature(input, FEATURE_PERFX_BOOT_ID, body);
	return true;
}

static void read_event_update(struct input *input, struct cursor *body)
{
	u64 kind = cursor__u64(body);
	struct evsel *evsel = evlist__find_id(&input->evlist, cursor__u64(body));

	if (kind == PERF_EVENT_UPDATE__NAME && evsel && !is_final(input))
		evsel__set_name(evsel, (const char *)body->at, body->left);
}

/* For each counter: its id, its ring buffer, its CPU and its thread. */
static void read_id_index(struct input *input, struct cursor *body)
{
	for (u64 left = cursor__u64(body); left && !body->overrun; left--) {
		struct evsel *evsel = evlist__find_id(&input->evlist, cursor__u64(body));

		cursor__array(body, 2, sizeof(u64));
		if ((s32)cursor__u64(body) == -1 && evsel)
			evsel->is_cpu_wide = true;
	}
}

/* simpleperf names the ids of counters that it opened after the header was written. */
static void read_late_ids(struct input *input, struct cursor *body)
{
	pthread_rwlock_wrlock(&input->evlist_lock);
	for (u64 left = cursor__u64(body); left && !body->overrun; left--) {
		u64 index = cursor__u64(body), id = cursor__u64(body);

		if (index < input->evlist.events.nr && !body->overrun)
			evlist__add_id(&input->evlist, input->evlist.events.at[index], id);
	}
	pthread_rwlock_unlock(&input->evlist_lock);
}

static void read_with_payload(struct input *input, struct record_reader *reader,
			      const struct raw_record *record, struct cursor body)
{
	struct buf payload __cleanup(buf__exit) = {};

	if (record->payload_size > MAX_TRACING_DATA_SIZE) {
		diag__corruption(input->diag,
				 "skipped more than %lu MiB of tracepoint formats in '%s'",
				 MAX_TRACING_DATA_SIZE / MiB, input->name);
		return;
	}
	if (record->payload_size) {
		record_reader__read_payload(reader, &payload);
		body = cursor__over(payload.data, payload.size, reader->swap);
	}
	if (record->type == RECORD_SIMPLEPERF_EVENT_ID) {
		read_late_ids(input, &body);
	} else {
		/* In simpleperf's files the size comes first. */
		if (record->type != PERF_RECORD_HEADER_TRACING_DATA || !record->payload_size)
			cursor__u32(&body);
		store_feature(input, FEATURE_TRACING_DATA, body);
	}
}

static void keep_trace_setup(struct input *input, const struct raw_record *record)
{
	if (input->has_header)
		return;
	vec__push(&input->trace_setup, *record);
	vec__last(&input->trace_setup).data =
		arena__copy(&input->env.arena, record->data, record->size);
}

void input__apply_user_record(struct input *input, struct record_reader *reader,
			      const struct raw_record *record)
{
	struct cursor with_header = cursor__over(record->data, record->size, reader->swap),
		      body = with_header;
	u64 feature;

	cursor__bytes(&body, sizeof(struct perf_event_header));
	switch (record->type) {
	case PERF_RECORD_HEADER_ATTR:
		read_attr(input, reader, &body);
		break;
	case PERF_RECORD_HEADER_EVENT_TYPE:
		if (!read_kernel_symbols(input, body) && !read_boot_id(input, body))
			input__read_event_types(input, &body);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		input__read_build_id(input, &with_header);
		break;
	case PERF_RECORD_HEADER_FEATURE:
		feature = cursor__u64(&body);
		store_feature(input, feature, body);
		break;
	case PERF_RECORD_EVENT_UPDATE:
		read_event_update(input, &body);
		break;
	case PERF_RECORD_ID_INDEX:
		read_id_index(input, &body);
		break;
	case PERF_RECORD_AUXTRACE_INFO:
		input->auxtrace_type = cursor__u32(&body);
		keep_trace_setup(input, record);
		break;
	case PERF_RECORD_TIME_CONV:
		keep_trace_setup(input, record);
		break;
	case PERF_RECORD_AUXTRACE:
		input->stats.undecoded_trace_bytes +=
			input->decodes_trace ? 0 : record->payload_size;
		break;
	case PERF_RECORD_HEADER_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
	case RECORD_SIMPLEPERF_EVENT_ID:
		read_with_payload(input, reader, record, body);
		break;
	default:
		break;
	}
	input->stats.malformed_records += with_header.overrun || body.overrun;
}
