// SPDX-License-Identifier: GPL-2.0-only
/* Files are read, never mapped: one that shrinks meanwhile must not raise SIGBUS. */
#include "util/input/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/mem.h"

#define COPY_SIZE (256 * KiB)

void stream__init(struct stream *stream, int fd, const char *name)
{
	struct stat status;

	*stream = (struct stream){ .name = name, .fd = fd };
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode)) {
		/* Standard input can be a file that has been read in part. */
		off_t start = lseek(fd, 0, SEEK_CUR);

		stream->seekable = start >= 0 && start <= status.st_size;
		stream->base = stream->seekable ? start : 0;
		stream->size = status.st_size - stream->base;
	}
}

int stream__open_member(struct stream *stream, const struct unpacked_archive *unpacked,
			const struct archive_member *member, const char *name)
{
	int fd = member ? fcntl(unpacked->fd, F_DUPFD_CLOEXEC, 0) : -1;

	if (!member)
		return -ENOENT;
	if (fd < 0)
		fatal__out_of_descriptors();
	*stream = (struct stream){ .name = name,
				   .fd = fd,
				   .seekable = true,
				   .base = member->offset,
				   .size = member->size };
	return 0;
}

void stream__exit(struct stream *stream)
{
	if (stream->delete_decoder)
		stream->delete_decoder(stream->decoder);
	if (stream->fd >= 0)
		close(stream->fd);
	buf__exit(&stream->peeked);
	*stream = (struct stream){ .name = stream->name, .fd = -1 };
}

struct stream stream__consume(struct stream *stream)
{
	struct stream taken = *stream;

	*stream = (struct stream){ .name = stream->name, .fd = -1 };
	return taken;
}

void stream__decode(struct stream *stream, void *decoder,
		    ssize_t (*decode)(void *decoder, void *data, size_t size),
		    void (*delete_decoder)(void *decoder))
{
	stream->decoder = decoder;
	stream->decode = decode;
	stream->delete_decoder = delete_decoder;
}

ssize_t stream__read_at(const struct stream *stream, void *data, size_t size, u64 offset)
{
	if (offset >= stream->size)
		return 0;
	return file__read_at(stream->fd, data, min(size, stream->size - offset),
			     stream->base + offset);
}

static ssize_t read_onward(struct stream *stream, u8 *data, size_t size)
{
	size_t done = 0;

	if (!stream->decode)
		return file__read(stream->fd, data, size);
	while (done < size) {
		ssize_t got = stream->decode(stream->decoder, data + done, size - done);

		/* Hand on what came before a failure; the next call meets it again. */
		if (got <= 0)
			return done ? (ssize_t)done : got;
		done += got;
	}
	return (ssize_t)done;
}

static size_t copy_peeked(const struct stream *stream, void *data, size_t size)
{
	size = min(size, stream->peeked.size - stream->nr_consumed);
	if (size)
		memcpy(data, stream->peeked.data + stream->nr_consumed, size);
	return size;
}

ssize_t stream__peek(struct stream *stream, void *data, size_t size)
{
	size_t nr_buffered = stream->peeked.size - stream->nr_consumed;

	if (stream->seekable)
		return stream__read_at(stream, data, size, stream->position);
	if (nr_buffered < size) {
		ssize_t got =
			read_onward(stream, (u8 *)buf__reserve(&stream->peeked, size - nr_buffered),
				    size - nr_buffered);

		if (got < 0)
			return got;
		stream->peeked.size += got;
	}
	return (ssize_t)copy_peeked(stream, data, size);
}

ssize_t stream__read(struct stream *stream, void *data, size_t size)
{
	size_t nr_buffered = copy_peeked(stream, data, size);
	ssize_t got = stream->seekable ?
			      stream__read_at(stream, data, size, stream->position) :
			      read_onward(stream, (u8 *)data + nr_buffered, size - nr_buffered);

	if (got < 0 && !nr_buffered)
		return got;
	got = max(got, 0) + (ssize_t)nr_buffered;
	stream->nr_consumed += nr_buffered;
	stream->position += got;
	return got;
}

int stream__read_all(struct stream *stream, struct buf *buf, size_t limit)
{
	size_t start = buf->size;

	if (stream->seekable && stream->size - min(stream->position, stream->size) > limit)
		return -EFBIG;
	for (;;) {
		ssize_t got = stream__read(stream, buf__reserve(buf, COPY_SIZE), COPY_SIZE);

		if (got <= 0)
			return (int)got;
		buf->size += got;
		if (buf->size - start > limit)
			return -EFBIG;
	}
}

ssize_t stream__read_available(struct stream *stream, void *data, size_t size)
{
	size_t nr_buffered = stream->peeked.size - stream->nr_consumed;
	ssize_t got;

	if (stream->seekable || stream->decode)
		return stream__read(stream, data, size);
	if (nr_buffered)
		return stream__read(stream, data, min(size, nr_buffered));
	got = TEMP_FAILURE_RETRY(read(stream->fd, data, size));
	if (got < 0)
		return errno == EAGAIN ? stream__read(stream, data, min(size, 1)) : -errno;
	stream->position += got;
	return got;
}

bool stream__wait_for_data(const struct stream *stream, int timeout_ms)
{
	return stream->seekable || stream->decode || stream->peeked.size > stream->nr_consumed ||
	       poll(&(struct pollfd){ stream->fd, POLLIN }, 1, timeout_ms);
}

void stream__unread(struct stream *stream, const void *data, size_t size)
{
	size_t left = stream->peeked.size - stream->nr_consumed;
	struct buf unread = {};

	buf__add(&unread, data, size);
	unread.size += copy_peeked(stream, buf__reserve(&unread, left), left);
	buf__exit(&stream->peeked);
	stream->peeked = unread;
	stream->nr_consumed = 0;
	stream->position -= size;
}

/* Reads up to @size bytes and writes them to @fd, if that is not negative. */
static ssize_t pass_on(struct stream *stream, u64 size, int fd)
{
	u8 *block = mem__alloc(COPY_SIZE);
	ssize_t done = 0, got = 0;

	while ((u64)done < size &&
	       (got = stream__read(stream, block, min(COPY_SIZE, size - done))) > 0) {
		done += got;
		got = fd >= 0 ? file__write(fd, block, got) : 0;
		if (got)
			break;
	}
	free(block);
	return got < 0 ? got : done;
}

ssize_t stream__skip(struct stream *stream, u64 size)
{
	if (!stream->seekable)
		return pass_on(stream, size, -1);
	size = min(size, stream->size - min(stream->position, stream->size));
	stream->position += size;
	return (ssize_t)size;
}

int stream__spool(struct stream *stream, spool_size_fn *get_size, void *context)
{
	struct stream copy = { stream->name, .seekable = true, .size = stream->position,
			       .position = stream->position };
	ssize_t copied;

	if (stream->seekable)
		return 0;
	copy.fd = file__open_scratch();
	if (copy.fd < 0)
		return copy.fd;
	copied = lseek(copy.fd, (off_t)copy.size, SEEK_SET) < 0 ? -errno : 1;
	while (copied > 0) {
		u64 size = get_size ? get_size(&copy, context) : UINT64_MAX;

		copied = size > copy.size ? pass_on(stream, size - copy.size, copy.fd) : 0;
		copy.size += max(copied, 0);
	}
	if (copied < 0) {
		close(copy.fd);
		return (int)copied;
	}
	stream__exit(stream);
	*stream = copy;
	return 0;
}
