// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/text-file.h"

#include <fcntl.h>

#include "util/base/file.h"
#include "util/input/unpack.h"

/* Takes over @stream. */
static int decode_all(struct stream *stream, struct buf *text, size_t limit)
{
	struct buf messages __cleanup(buf__exit) = {};
	struct diag diag = { .transcript = &messages };
	int err;

	stream__decompress(stream, &diag);
	err = stream__decode_text(stream, &diag) ?: stream__read_all(stream, text, limit);
	stream__exit(stream);
	return err ?: diag.is_corrupt ? -EBADMSG : 0;
}

/* Takes over @fd, which is the result of a system call. */
static int decode_descriptor(int fd, struct buf *text, size_t limit)
{
	struct stream stream;

	if (fd < 0) {
		file__check_supply(errno);
		return -errno;
	}
	stream__init(&stream, fd, "");
	/* The files of /proc are regular, but have a size of 0. */
	stream.seekable &= stream.size > 0;
	return decode_all(&stream, text, limit);
}

int text_file__load(const char *path, struct buf *text, size_t limit)
{
	return decode_descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), text, limit);
}

int text_file__read(int fd, struct buf *text, size_t limit)
{
	return decode_descriptor(fcntl(fd, F_DUPFD_CLOEXEC, 0), text, limit);
}

int text_file__load_member(const struct unpacked_archive *unpacked,
			   const struct archive_member *member, struct buf *text, size_t limit)
{
	struct stream stream;

	return stream__open_member(&stream, unpacked, member, "") ?:
								    decode_all(&stream, text, limit);
}
