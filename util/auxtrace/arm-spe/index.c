// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf writes a CPU's SPE buffer only when it is half full, so it can lie any number of rounds
 * after the switches and mappings of its time. Hence this first pass, which skips the buffers
 * and notes where they are.
 */
#include "util/auxtrace/arm-spe/index.h"

#include "util/base/sort.h"
#include "util/input/perf/perf-source.h"
#include "util/input/perf/record-index.h"

struct truncation {
	u64 head;
	s32 cpu, tid;
};

struct indexer {
	struct spe_index *index;
	struct input *input;
	struct spe_setup *setup;
	struct spe_attribution *attribution;
	VEC(struct truncation) truncations;
	u64 newest; /* of the records so far */
	struct arena scratch;
};

struct queue_key {
	s32 cpu, tid;
};

static struct queue_key queue_key(s32 cpu, s32 tid)
{
	return (struct queue_key){ cpu, cpu < 0 ? tid : -1 };
}

static void add_buffer(struct spe_index *index, s32 cpu, s32 tid, struct spe_buffer buffer)
{
	struct queue_key key = queue_key(cpu, tid);
	struct spe_queue *queue = hash__intern(&index->queues, &key, sizeof(key), NULL);

	queue->cpu = cpu;
	queue->tid = tid;
	vec__push(&queue->buffers, buffer);
}

static int read_auxtrace(struct indexer *indexer, const struct raw_record *raw, struct cursor body)
{
	const struct input *input = indexer->input;
	struct spe_buffer buffer = { .file_offset = raw->offset + raw->size,
				     .time = indexer->newest };
	s32 cpu, tid;

	cursor__u64(&body); /* the size */
	buffer.head = cursor__u64(&body);
	cursor__u64(&body); /* a reference */
	cursor__u32(&body); /* the number of the queue, which the next two also tell */
	tid = (s32)cursor__u32(&body);
	cpu = (s32)cursor__u32(&body);
	if (body.overrun || cpu < -1 || cpu >= SPE_MAX_CPUS || tid < -1)
		return -EBADMSG;
	if (!raw->payload_size)
		return 0;
	buffer.size = min(raw->payload_size, input->stream.size - buffer.file_offset);
	/* In a file that is whole, such a size is corrupt, and would take in other CPUs' data. */
	if (buffer.size == raw->payload_size || input->is_truncated ||
	    !input__has(input, INPUT_HAS_FILE_HEADER))
		add_buffer(indexer->index, cpu, tid, buffer);
	return 0;
}

static void read_aux(struct indexer *indexer, const struct record *record)
{
	struct spe_aux_stats *stats = &indexer->index->aux;
	u64 flags = record->aux.flags;

	stats->aux_records++;
	stats->collided += !!(flags & PERF_AUX_FLAG_COLLISION);
	stats->truncated += !!(flags & PERF_AUX_FLAG_TRUNCATED);
	stats->partial += !!(flags & PERF_AUX_FLAG_PARTIAL);
	if (flags & PERF_AUX_FLAG_PARTIAL)
		vec__push(&indexer->truncations,
			  (struct truncation){ record->aux.offset + record->aux.size, record->cpu,
					       record->tid });
}

static bool alters_tasks(u32 type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_KSYMBOL;
}

/* What is malformed here, the second pass will meet again and count. */
static void read_kernel_record(struct indexer *indexer, const struct raw_record *raw)
{
	const struct evlist *evlist = &indexer->input->evlist;
	struct record record;
	struct entry entry;

	if (raw->type == PERF_RECORD_SAMPLE) {
		if (!entry__of_sample(evlist, raw->data, raw->size, &entry))
			spe_attribution__prescan_thread(indexer->attribution, entry.pid, entry.tid);
		return;
	}
	arena__reset(&indexer->scratch);
	if (evlist__parse_record(evlist, raw->data, &indexer->scratch, &record))
		return;
	spe_attribution__prescan_record(indexer->attribution, &record);
	if (record.type == PERF_RECORD_AUX) {
		indexer->newest = max(indexer->newest, record.time);
		read_aux(indexer, &record);
	} else if (alters_tasks(record.type)) {
		vec__push(&indexer->index->changes, record.time);
	}
}

static void visit(void *context, const struct raw_record *raw)
{
	struct indexer *indexer = context;
	struct cursor body = cursor__over(raw->data, raw->size, indexer->input->evlist.swap);
	int err = 0;

	cursor__bytes(&body, sizeof(struct perf_event_header));
	if (raw->type == PERF_RECORD_AUXTRACE)
		err = read_auxtrace(indexer, raw, body);
	else if (raw->type == PERF_RECORD_TIME_CONV)
		err = time_conv__read(&indexer->setup->clock, body);
	else if (raw->type == PERF_RECORD_AUXTRACE_INFO)
		err = spe_setup__read_info(indexer->setup, body);
	else if (raw->type < PERF_RECORD_USER_TYPE_START && record__type_name(raw->type))
		read_kernel_record(indexer, raw);
	indexer->input->stats.malformed_records += !!err;
}

static struct spe_queue *find_queue(const struct spe_index *index, s32 cpu, s32 tid)
{
	struct queue_key key = queue_key(cpu, tid);

	return hash__find(&index->queues, &key, sizeof(key));
}

/* An AUX record may name a CPU even if the queues are by thread. */
static void distribute_truncations(struct indexer *indexer)
{
	vec__sort_by(&indexer->truncations, head);
	vec__for_each(truncation, &indexer->truncations) {
		struct spe_queue *queue =
			find_queue(indexer->index, truncation->cpu, truncation->tid) ?:
				find_queue(indexer->index, -1, truncation->tid);

		if (queue)
			vec__push(&queue->truncations, truncation->head);
	}
}

int spe_index__build(struct spe_index *index, struct input *input, struct spe_setup *setup,
		     struct spe_attribution *attribution)
{
	struct indexer indexer = { index, input, setup, attribution };
	int err;

	index->queues = HASH_OF(struct spe_queue);
	vec__for_each(raw, &input->trace_setup)
		visit(&indexer, raw);
	err = perf_source__preview(input, visit, &indexer);
	distribute_truncations(&indexer);
	sort__by_u64(index->changes.at, index->changes.nr, sizeof(u64), 0);
	vec__exit(&indexer.truncations);
	arena__exit(&indexer.scratch);
	if (!err && setup->has_info && hash__nr(&index->queues) > SPE_MAX_QUEUES)
		return diag__error(input->diag, -E2BIG, "more than %d streams of SPE data in '%s'",
				   SPE_MAX_QUEUES, input->name);
	return err;
}

int spe_index__cover(struct spe_index *index, struct input *input)
{
	int err = input__spool(input, NULL);

	index->queues = HASH_OF(struct spe_queue);
	if (!err && !input->stream.size)
		diag__corruption(input->diag, "'%s' is empty", input->name);
	else if (!err)
		add_buffer(index, -1, -1, (struct spe_buffer){ .size = input->stream.size });
	return err;
}

void spe_index__exit(struct spe_index *index)
{
	struct spe_queue *queue;

	hash__for_each(queue, &index->queues) {
		vec__exit(&queue->buffers);
		vec__exit(&queue->truncations);
	}
	hash__exit(&index->queues);
	vec__exit(&index->changes);
}
