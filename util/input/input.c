// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/input/folded/folded.h"
#include "util/input/perf/perf-data.h"
#include "util/input/pprof/pprof.h"
#include "util/input/text/text.h"
#include "util/input/unpack.h"

#define SNIFF_SIZE 512

/* Files that users mistake for a recording. */
static const struct other_format {
	const char *magic;
	const char *what;
} other_formats[] = {
	{ "\177ELF", "an ELF file" },
	{ "\027\010\104tracing", "a trace-cmd recording" },
	{ "DTiJ", "a jitdump file" },
	{ "JiTD", "a jitdump file" },
	{ "SIMPLEPERF", "a simpleperf report in protobuf form" },
	{ "Nettrace", "a .NET trace" },
	{ "FLR", "a Java flight recording" },
	{ "gmon\1", "a gprof profile" },
	{ "\211PNG", "a picture" },
	{ "%PDF", "a PDF document" },
	{ "version https://git-lfs", "a Git LFS pointer to a file that was not fetched" },
	{ "# To display the perf.data header", "a finished report; 'perf script' text is read" },
	{ "# Total Lost Samples:", "a finished report; 'perf script' text is read" },
	{ "<!", "HTML, SVG or XML" },
	{ "<?", "HTML, SVG or XML" },
	{ "<svg", "SVG" },
	{ "<html", "HTML" },
	{ "{\"", "JSON" },
	{ "{\n", "JSON" },
};

/* Its header is 64-bit words: 0, the number of words that follow, and the version. */
static const u64 gperftools_magic[] = { 0, 3, 0 };

/* Returns NULL for what may be perf script text. */
static const char *other_kind(const char *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++) {
		size_t length = strlen(other_formats[i].magic);

		if (size >= length && !memcmp(start, other_formats[i].magic, length))
			return other_formats[i].what;
	}
	if (size >= sizeof(gperftools_magic) &&
	    !memcmp(start, gperftools_magic, sizeof(gperftools_magic)))
		return "a CPU profile of gperftools, which 'pprof -proto' converts";
	if (size > 3 && !start[0] != !start[1] && !start[0] == !start[2] && !start[1] == !start[3])
		return "UTF-16 text with no byte order mark";
	return memchr(start, 0, size) ? "binary data of some other kind" : NULL;
}

static int open_content(struct input *input)
{
	bool was_corrupt = input->diag->is_corrupt;
	int err = input__unpack(input) ?: stream__decode_text(&input->stream, input->diag);
	char start[SNIFF_SIZE];
	ssize_t size = err ?: stream__peek(&input->stream, start, sizeof(start));
	const char *what;

	if (err)
		return err;
	if (size < 0)
		return diag__cannot(input->diag, (int)size, "read", input->name);
	/* A decoder that failed has given the cause. */
	if (!size && input->diag->is_corrupt && !was_corrupt)
		return 0;
	if (!size) {
		diag__corruption(input->diag, "'%s' is empty", input->name);
		if (input->env.is_live && !access("perf.data", F_OK))
			diag__hint(input->diag, "'-i perf.data' reads that file instead");
		return 0;
	}
	if (perf_data__has_magic(start, size))
		return perf_data__open(input);
	if (pprof_input__detect(start, size))
		return pprof_input__open(input);
	if (folded_input__detect(&input->stream))
		return folded_input__open(input);
	what = other_kind(start, size);
	if (!what)
		return text_input__open(input);
	return diag__error(input->diag, -EINVAL, "'%s' is not a perf recording: it seems to be %s",
			   input->name, what);
}

static int open_directory(struct input *input, const char *path, struct stat *status)
{
	int fd = file__open_regular(arena__printf(&input->env.arena, "%s/data", path), status);

	input->env.directory = path;
	if (fd == -ENOENT || fd == -ENXIO)
		return diag__error(input->diag, fd,
				   "'%s' is not a perf recording: it is a directory with no file "
				   "named 'data'",
				   path);
	if (fd < 0)
		return diag__error(input->diag, fd, "cannot open '%s/data': %s", path,
				   strerror(-fd));
	return fd;
}

/* Returns a descriptor. The user named this path, so it may be a pipe or a device. */
static int open_path(struct input *input, const char *path, struct stat *status)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) :
				     fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	int err = errno;

	if (fd < 0) {
		diag__cannot(input->diag, -err, "open", input->name);
		if (err == ENOENT && !strcmp(path, "perf.data"))
			diag__hint(input->diag,
				   "name a recording, or make one with 'perfx record'");
		return -err;
	}
	fstat(fd, status);
	if (!S_ISDIR(status->st_mode))
		return fd;
	close(fd);
	return open_directory(input, path, status);
}

int input__open(struct input *input, const char *path, struct pool *pool, struct diag *diag)
{
	struct stat status = {};
	int fd;

	input->name = strcmp(path, "-") ? path : "standard input";
	input->diag = diag;
	input->pool = pool;
	fd = open_path(input, path, &status);
	stream__init(&input->stream, max(fd, -1), input->name);
	fingerprint__init(&input->fingerprint, fd);
	if (fd < 0)
		return fd;
	input->env.owner = status.st_uid;
	input->env.modified = status.st_mtim;
	input->env.is_live = !S_ISREG(status.st_mode);
	if (input->env.is_live)
		clock_gettime(CLOCK_REALTIME, &input->env.modified);
	return input->is_raw ? 0 : open_content(input);
}

int input__open_thread_file(const struct input *input, unsigned int index, struct stream *stream)
{
	const struct unpacked_archive *unpacked = input->env.unpacked;
	char *path;
	int err;

	if (!input->env.directory)
		return -ENOENT;
	path = mem__printf("%s/data.%u", input->env.directory, index);
	if (unpacked) {
		err = stream__open_member(stream, unpacked, unpacked_archive__find(unpacked, path),
					  input->name);
	} else {
		int fd = file__open_regular(path, NULL);

		stream__init(stream, max(fd, -1), input->name);
		err = min(fd, 0);
	}
	free(path);
	return err;
}

int input__check_unchanged(const struct input *input)
{
	if (!fingerprint__is_overwritten(&input->fingerprint))
		return 0;
	return diag__error(input->diag, -ESTALE, "'%s' was overwritten while it was being read",
			   input->name);
}

int input__spool(struct input *input, spool_size_fn *get_size)
{
	int err = stream__spool(&input->stream, get_size, input);

	return err ? diag__cannot(input->diag, err, "keep a temporary copy of", input->name) : 0;
}

int input__reject_for_no_times(const struct input *input, const char *feature)
{
	return diag__error(input->diag, -ENODATA,
			   "%s needs the times of samples, and '%s' has only their sums by stack",
			   feature, input->name);
}

int input__reject_for_no_binaries(const struct input *input)
{
	return diag__error(input->diag, -ENODATA,
			   "'%s' is a profile, which has only names: give a recording",
			   input->name);
}

void input__report_skipped(const struct input *input)
{
	const struct input_stats *stats = &input->stats;

	if (stats->malformed_records)
		diag__corruption(input->diag, "skipped %" PRIu64 " malformed record%s in '%s'",
				 stats->malformed_records, text__plural(stats->malformed_records),
				 input->name);
	if (stats->unknown_id_samples)
		diag__corruption(input->diag,
				 "skipped %" PRIu64 " sample%s of no known event in '%s'",
				 stats->unknown_id_samples, text__plural(stats->unknown_id_samples),
				 input->name);
}

void input__stop(struct input *input)
{
	vec__for_each(source, &input->sources)
		(*source)->delete(*source);
	vec__exit(&input->sources);
}

void input__close(struct input *input)
{
	input__stop(input);
	stream__exit(&input->stream);
	fingerprint__exit(&input->fingerprint);
	evlist__exit(&input->evlist);
	env__exit(&input->env);
	vec__exit(&input->trace_setup);
	vec__exit(&input->thread_files);
}
