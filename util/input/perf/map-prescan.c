// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/perf/map-prescan.h"

#include "util/input/perf/record-reader.h"

static void add_map(const struct record *record, struct hash *last)
{
	const struct mmap_record *mmap = &record->mmap;
	struct mapped_file *file;

	if (!mmap->inode)
		return;
	file = hash__intern(last, mmap->path, strlen(mmap->path), NULL);
	if (record->time >= file->time)
		*file = (struct mapped_file){ record->time, mmap->inode, mmap->generation };
}

static void add_exit(const struct record *record, struct hash *exit_times)
{
	u64 *time;

	if (record->task.pid != record->task.tid)
		return;
	time = hash__intern(exit_times, &record->task.pid, sizeof(s32), NULL);
	*time = max(*time, record->time);
}

static void scan_stream(struct input *input, struct stream *stream, u64 start, u64 end,
			struct final_state *state)
{
	struct record_reader reader;
	struct arena scratch __cleanup(arena__exit) = {};
	struct raw_record raw;
	struct record record;

	record_reader__init(&reader, input, stream, start, end);
	while (record_reader__next(&reader, &raw)) {
		int err;

		if (raw.type != PERF_RECORD_MMAP2 && raw.type != PERF_RECORD_EXIT)
			continue;
		pthread_rwlock_rdlock(&input->evlist_lock);
		err = evlist__parse_record(&input->evlist, raw.data, &scratch, &record);
		pthread_rwlock_unlock(&input->evlist_lock);
		if (!err && raw.type == PERF_RECORD_MMAP2)
			add_map(&record, &state->last_mapped);
		else if (!err)
			add_exit(&record, &state->exit_times);
		arena__reset(&scratch);
	}
	record_reader__exit(&reader);
}

void input__prescan_maps(struct input *input, struct final_state *state)
{
	const struct file_section data = input->header.data;
	struct stream stream;

	*state = (struct final_state){ HASH_OF(struct mapped_file), HASH_OF(u64) };
	if (!input->can_rescan)
		return;
	/* A position of our own. */
	stream = (struct stream){ .name = input->name,
				  .fd = input->stream.fd,
				  .seekable = true,
				  .base = input->stream.base,
				  .size = input->stream.size };
	scan_stream(input, &stream, max(data.offset, input->header.size),
		    data.size ? data.offset + data.size : READER_NO_END, state);
	vec__for_each(index, &input->thread_files) {
		if (input__open_thread_file(input, *index, &stream))
			continue;
		scan_stream(input, &stream, 0, READER_NO_END, state);
		stream__exit(&stream);
	}
}

void final_state__exit(struct final_state *state)
{
	hash__exit(&state->last_mapped);
	hash__exit(&state->exit_times);
}
