// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file is a header, each event's ids, the attrs, the records, a table of the features, and the
 * features. The header is written first with a data size of 0, which tells a reader that the
 * recorder was killed and that records follow all the same.
 *
 * A pipe has a short header, and then the attrs and features as records among the others.
 */
#include "util/record/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/fatal.h"
#include "util/base/file.h"
#include "util/event/emit.h"

/* Less than this is worth copying, to save a system call. */
#define FLUSH_SIZE (32 * KiB)
/* However badly a slice compresses, it fits one record, from which perf must get some output. */
#define SLICE_SIZE		   (60 * KiB)
#define RECORD_SIMPLEPERF_EVENT_ID (RECORD_SIMPLEPERF_START + 6)
#define CHECKPOINT_DISTANCE	   (4 * KiB)

static int fail(struct writer *writer, const char *operation)
{
	return diag__cannot(writer->diag, -errno, operation, writer->name);
}

/* A recorder holds a lock on its file, so that another one does not move the file away. */
static int check_unlocked(const struct writer *writer)
{
	int fd = file__open_regular(writer->name, NULL);
	bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	if (!is_locked)
		return 0;
	diag__error(writer->diag, -EBUSY, "another recorder is writing '%s'", writer->name);
	diag__hint(writer->diag, "name another file with -o");
	return -EBUSY;
}

int writer__open(struct writer *writer, const char *path, struct diag *diag)
{
	struct stat status;

	*writer = (struct writer){ .name = path, .diag = diag, .is_pipe = true };
	if (!strcmp(path, "-")) {
		writer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		writer->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		writer->is_pipe = false;
		writer->fd = tempfile__open(&writer->tempfile, path, 0600);
	}
	if (writer->fd < 0)
		return fail(writer, "create");
	if (isatty(writer->fd))
		return diag__usage(diag, "refusing to write a recording to a terminal");
	if (writer->is_pipe)
		return 0;
	flock(writer->fd, LOCK_EX);
	return check_unlocked(writer);
}

static void put(struct writer *writer, const void *data, size_t size)
{
	writer->err = writer->err ?: file__write(writer->fd, data, size);
	if (writer->err)
		return;
	writer->size += size;
	writer->end = (struct checkpoint){ writer->size, writer->nr_samples };
	if (writer->is_pipe)
		return;
	if (!writer->checkpoints.nr ||
	    writer->size - vec__last(&writer->checkpoints).offset >= CHECKPOINT_DISTANCE)
		vec__push(&writer->checkpoints, writer->end);
}

static void flush(struct writer *writer)
{
	put(writer, writer->pending.data, writer->pending.size);
	writer->pending.size = 0;
}

ZSTD_CCtx *compressor__new(int level)
{
	ZSTD_CCtx *zstd = mem__check(ZSTD_createCCtx());

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);
	return zstd;
}

/* All COMPRESSED records form one zstd stream, flushed at the end of each. */
void compressor__pack(ZSTD_CCtx *zstd, const struct buf *records, bool ends_frame,
		      struct buf *packed)
{
	for (size_t at = 0; at < records->size; at += SLICE_SIZE) {
		struct perf_event_header header = { .type = PERF_RECORD_COMPRESSED };
		ZSTD_inBuffer in = { records->data + at, min(SLICE_SIZE, records->size - at) };
		ZSTD_outBuffer out = { buf__reserve(packed, UINT16_MAX), UINT16_MAX,
				       sizeof(header) };
		bool is_end = ends_frame && at + in.size == records->size;

		if (ZSTD_compressStream2(zstd, &out, &in, is_end ? ZSTD_e_end : ZSTD_e_flush))
			fatal__out_of_memory();
		header.size = out.pos;
		memcpy(out.dst, &header, sizeof(header));
		packed->size += out.pos;
	}
}

void writer__add(struct writer *writer, const struct buf *records, u64 nr_samples)
{
	bool is_direct = !writer->zstd && records->size >= FLUSH_SIZE;

	if (is_direct || writer->pending.size >= FLUSH_SIZE)
		flush(writer);
	writer->nr_samples += nr_samples;
	/* Readers release a record at the end of the round after its own. */
	writer->nr_rounds_due = writer->is_pipe ? 2 : 1;
	if (is_direct)
		put(writer, records->data, records->size);
	else if (writer->zstd)
		compressor__pack(writer->zstd, records, false, &writer->pending);
	else
		buf__add(&writer->pending, records->data, records->size);
}

void writer__end_round(struct writer *writer)
{
	struct buf *out = &writer->pending;

	if (writer->rounds == ROUNDS_ALWAYS ||
	    (writer->rounds == ROUNDS_AFTER_RECORDS && writer->nr_rounds_due))
		emit__end(out, emit__begin(out, PERF_RECORD_FINISHED_ROUND, 0));
	writer->nr_rounds_due -= !!writer->nr_rounds_due;
	if (out->size)
		flush(writer);
}

static size_t count_ids(const struct live_events *events)
{
	size_t nr = 0;

	vec__for_each(event, &events->all)
		nr += (*event)->counters.nr;
	return nr;
}

/* Appends every event's ids. */
static void add_ids(struct buf *out, const struct live_events *events)
{
	vec__for_each(event, &events->all)
		vec__for_each(counter, &(*event)->counters)
			emit__u64(out, counter->id);
}

/* Appends the attrs, for ids that add_ids() put at @ids_offset of the file. */
static void add_attrs(struct buf *out, const struct live_events *events, u64 ids_offset)
{
	struct file_section ids = { ids_offset, 0 };

	vec__for_each(event, &events->all) {
		ids.offset += ids.size;
		ids.size = (*event)->counters.nr * sizeof(u64);
		buf__add(out, &(*event)->attr, (*event)->attr.size);
		buf__add(out, &ids, sizeof(ids));
	}
}

static void begin_file(struct writer *writer, const struct live_events *events)
{
	struct file_header *header = &writer->header;
	struct buf *out = &writer->pending;

	buf__repeat(out, 0, sizeof(*header));
	add_ids(out, events);
	writer->nr_ids = count_ids(events);
	*header = (struct file_header){
		.magic = FILE_MAGIC,
		.size = sizeof(*header),
		.attr_size = events->all.at[0]->attr.size + sizeof(struct file_section),
		.attrs.offset = out->size,
	};
	add_attrs(out, events, sizeof(*header));
	header->attrs.size = out->size - header->attrs.offset;
	header->data.offset = out->size;
	memcpy(out->data, header, sizeof(*header));
}

static int add_attr_record(struct writer *writer, const struct live_event *event)
{
	struct buf *out = &writer->pending;
	size_t start = emit__begin(out, PERF_RECORD_HEADER_ATTR, 0);

	buf__add(out, &event->attr, event->attr.size);
	for (size_t i = 0; i < event->counters.nr && !writer->has_late_ids; i++)
		emit__u64(out, event->counters.at[i].id);
	if (out->size - start > EMIT_MAX_SIZE)
		return diag__error(writer->diag, -E2BIG,
				   "'%s' is open on more CPUs and threads than a pipe can list",
				   event->name);
	emit__end(out, start);
	return 0;
}

/* The record is simpleperf's: a count, and then an event's index and an id for each counter. */
void writer__add_late_ids(struct writer *writer, const struct live_events *events)
{
	struct buf *out = &writer->pending;

	if (count_ids(events) == writer->nr_ids)
		return;
	writer->nr_ids = count_ids(events);
	vec__for_each(event, &events->all) {
		vec__for_each(counter, &(*event)->counters) {
			size_t start = emit__begin(out, RECORD_SIMPLEPERF_EVENT_ID, 0);

			emit__u64(out, 1);
			emit__u64(out, event - events->all.at);
			emit__u64(out, counter->id);
			emit__end(out, start);
		}
	}
}

/* The names follow the features, as the section that has them may be too long for a record. */
static void add_name_record(struct buf *out, const struct live_event *event)
{
	size_t start;

	if (!event->counters.nr)
		return;
	start = emit__begin(out, PERF_RECORD_EVENT_UPDATE, 0);
	emit__u64(out, PERF_EVENT_UPDATE__NAME);
	emit__u64(out, event->counters.at[0].id);
	emit__text(out, event->name);
	emit__end(out, start);
}

static void add_tracing_data(struct buf *out, const struct buf *section)
{
	size_t start = emit__begin(out, PERF_RECORD_HEADER_TRACING_DATA, 0);
	size_t size = round_up(section->size, 8);

	emit__u32(out, size);
	emit__end(out, start);
	buf__add(out, section->data, section->size);
	buf__repeat(out, 0, size - section->size);
}

static void add_kernel_symbols(struct buf *out, const struct buf *section)
{
	for (size_t at = 0; at < section->size; at += SLICE_SIZE) {
		size_t start = emit__begin(out, PERF_RECORD_HEADER_EVENT_TYPE, 0);
		size_t size = min(SLICE_SIZE, section->size - at);

		buf__add(out, KERNEL_SYMBOLS_TAG, sizeof(u64));
		emit__u32(out, at);
		emit__u32(out, size);
		buf__add(out, section->data + at, size);
		emit__end(out, start);
	}
}

static void add_boot_id(struct buf *out, const struct buf *section)
{
	size_t start = emit__begin(out, PERF_RECORD_HEADER_EVENT_TYPE, 0);

	buf__add_text(out, BOOT_ID_TAG);
	buf__add(out, section->data, section->size);
	emit__end(out, start);
}

static void add_feature_record(struct buf *out, u64 feature, const struct buf *section)
{
	size_t start = emit__begin(out, PERF_RECORD_HEADER_FEATURE, 0);

	emit__u64(out, feature);
	buf__add(out, section->data, section->size);
	emit__end(out, start);
}

static int begin_pipe(struct writer *writer, const struct live_events *events,
		      const struct features *features)
{
	const struct buf *sections = features->sections;
	struct buf *out = &writer->pending;
	int err = 0;

	emit__u64(out, FILE_MAGIC);
	emit__u64(out, 2 * sizeof(u64));
	vec__for_each(event, &events->all)
		err = err ?: add_attr_record(writer, *event);
	if (writer->has_late_ids)
		writer__add_late_ids(writer, events);
	for (int i = FEATURE_HOSTNAME; i < FEATURE_NR_KNOWN; i++)
		if (sections[i].size && sections[i].size + 2 * sizeof(u64) <= EMIT_MAX_SIZE)
			add_feature_record(out, i, &sections[i]);
	add_kernel_symbols(out, &sections[FEATURE_PERFX_KERNEL_SYMBOLS]);
	if (sections[FEATURE_PERFX_BOOT_ID].size)
		add_boot_id(out, &sections[FEATURE_PERFX_BOOT_ID]);
	if (sections[FEATURE_TRACING_DATA].size)
		add_tracing_data(out, &sections[FEATURE_TRACING_DATA]);
	vec__for_each(event, &events->all)
		add_name_record(out, *event);
	return err;
}

int writer__begin(struct writer *writer, const struct live_events *events,
		  const struct features *features, int zstd_level)
{
	int err = 0;

	if (writer->is_pipe)
		err = begin_pipe(writer, events, features);
	else
		begin_file(writer, events);
	if (err)
		return err;
	flush(writer);
	if (zstd_level)
		writer->zstd = compressor__new(zstd_level);
	errno = -writer->err;
	return writer->err ? fail(writer, "write") : 0;
}

/* If the user's path is a symbolic link, "NAME.old" must still lead to the previous recording. */
static int link_old_file(const char *name, const char *old_path)
{
	char *link = mem__printf("%s.old", name);
	char *resolved = realpath(link, NULL);
	int err = 0;

	if (!resolved || strcmp(resolved, old_path) != 0) {
		unlink(link);
		err = symlink(old_path, link) ? -errno : 0;
	}
	free(resolved);
	free(link);
	return err;
}

static int keep_old_file(const struct writer *writer)
{
	const char *path = writer->tempfile.target;
	char *old_path = mem__printf("%s.old", path);
	struct stat status;
	int err = 0;

	if (!stat(path, &status) && status.st_size)
		err = rename(path, old_path) ? -errno : link_old_file(writer->name, old_path);
	free(old_path);
	return err ? diag__cannot(writer->diag, err, "keep the previous", writer->name) : 0;
}

int writer__commit(struct writer *writer)
{
	int err;

	if (writer->is_pipe)
		return 0;
	err = tempfile__link(&writer->tempfile, writer->fd);
	if (!err) {
		err = check_unlocked(writer) ?: keep_old_file(writer);
		if (err)
			return err;
		err = tempfile__rename(&writer->tempfile);
	}
	return err ? diag__cannot(writer->diag, err, "create", writer->name) : 0;
}

bool writer__is_unlinked(const struct writer *writer)
{
	struct stat status;

	return !writer->is_pipe && !fstat(writer->fd, &status) && !status.st_nlink;
}

static int write_at(struct writer *writer, const void *data, size_t size, u64 offset)
{
	return lseek(writer->fd, offset, SEEK_SET) < 0 ? -errno :
							 file__write(writer->fd, data, size);
}

static int write_features(struct writer *writer, const struct features *features)
{
	struct buf bytes __cleanup(buf__exit) = {};

	features__lay_out(features, writer->end.offset, writer->header.features, &bytes);
	writer->size = writer->end.offset + bytes.size;
	return write_at(writer, bytes.data, bytes.size, writer->end.offset);
}

/*
 * Moves @writer->end over the complete records that the file has before the offset @limit. One
 * write can be far longer than CHECKPOINT_DISTANCE, and its records must not all be dropped with
 * its last.
 */
static void advance_end(struct writer *writer, u64 limit)
{
	struct checkpoint *end = &writer->end;
	struct perf_event_header header;

	/* The number of samples in a compressed record is known only at a checkpoint. */
	while (file__read_at(writer->fd, &header, sizeof(header), end->offset) == sizeof(header) &&
	       header.type != PERF_RECORD_COMPRESSED && header.size &&
	       end->offset + header.size <= limit) {
		end->offset += header.size;
		end->nr_samples += header.type == PERF_RECORD_SAMPLE;
	}
}

/*
 * After the features did not fit: drops records until they lie within the space that the file
 * has. The kernel's symbols are dropped instead, if they would cost half of the data.
 */
static bool reserve_space(struct writer *writer, struct features *features)
{
	struct buf *symbols = &features->sections[FEATURE_PERFX_KERNEL_SYMBOLS];
	u64 before = writer->end.offset;
	struct stat status;
	u64 excess, limit;

	if (fstat(writer->fd, &status))
		return false;
	excess = writer->size - min((u64)status.st_size, writer->size - 1);
	if (symbols->size && 2 * excess > before) {
		buf__exit(symbols);
		return true;
	}
	limit = before - min(excess, before);
	while (writer->checkpoints.nr > 1 && vec__last(&writer->checkpoints).offset > limit)
		writer->checkpoints.nr--;
	writer->end = vec__last(&writer->checkpoints);
	advance_end(writer, limit);
	return writer->end.offset < before;
}

/* The counters of a CPU that came online have new ids, so all ids move to the end of the file. */
static int rewrite_ids(struct writer *writer, const struct live_events *events)
{
	struct buf ids = {}, attrs = {};
	int err;

	add_ids(&ids, events);
	add_attrs(&attrs, events, writer->size);
	err = write_at(writer, ids.data, ids.size, writer->size) ?:
		      write_at(writer, attrs.data, attrs.size, writer->header.attrs.offset);
	writer->size += ids.size;
	buf__exit(&ids);
	buf__exit(&attrs);
	return err;
}

int writer__seal(struct writer *writer, const struct live_events *events, struct features *features)
{
	struct file_header *header = &writer->header;
	struct stat status;
	int err;

	writer__end_round(writer);
	if (writer->is_pipe)
		return 0;
	if (writer->err && !fstat(writer->fd, &status))
		advance_end(writer, status.st_size);
	do {
		err = write_features(writer, features);
		writer->err = writer->err ?: err;
	} while (err && reserve_space(writer, features));
	if (!err && count_ids(events) != writer->nr_ids)
		err = rewrite_ids(writer, events);
	header->data.size = writer->end.offset - header->data.offset;
	if (!err &&
	    (ftruncate(writer->fd, writer->size) || write_at(writer, header, sizeof(*header), 0)))
		err = -errno;
	errno = -err;
	return err ? fail(writer, "complete") : 0;
}

void writer__close(struct writer *writer)
{
	if (!writer->name)
		return;
	if (writer->fd >= 0)
		close(writer->fd);
	ZSTD_freeCCtx(writer->zstd);
	tempfile__exit(&writer->tempfile);
	buf__exit(&writer->pending);
	vec__exit(&writer->checkpoints);
}
