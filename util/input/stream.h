/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of an input: a file, a pipe, or the output of a decoder such as libarchive. */
#ifndef PERFX_INPUT_STREAM_H
#define PERFX_INPUT_STREAM_H

#include <sys/types.h>

#include "util/archive/unpacked-archive.h"

struct stream {
	const char *name; /* for messages */
	int fd;		  /* owned; -1 if there is a decoder */
	bool seekable;	  /* a regular file: @size is known, and stream__read_at() works */
	u64 size;
	u64 position; /* of the next read; assign to it to seek */
	u64 base;     /* where in @fd the stream starts */
	/* Returns up to @size bytes, 0 at the end, or a negative errno. */
	ssize_t (*decode)(void *decoder, void *data, size_t size);
	void (*delete_decoder)(void *decoder);
	void *decoder;
	/* private: read but not yet consumed, where we cannot seek */
	struct buf peeked;
	size_t nr_consumed;
};

/* Takes over @fd. */
void stream__init(struct stream *stream, int fd, const char *name);
/* Reads a member of an archive in place. A NULL @member gives -ENOENT. */
int stream__open_member(struct stream *stream, const struct unpacked_archive *unpacked,
			const struct archive_member *member, const char *name);
void stream__exit(struct stream *stream);
/* Moves a stream, for a decoder to read from. What is left has only its name. */
struct stream stream__consume(struct stream *stream);
/* Gives a stream that has been taken its new content. */
void stream__decode(struct stream *stream, void *decoder,
		    ssize_t (*decode)(void *decoder, void *data, size_t size),
		    void (*delete_decoder)(void *decoder));

/* These return the bytes read, fewer than @size only at the end, or a negative errno. */
ssize_t stream__read(struct stream *stream, void *data, size_t size);
ssize_t stream__peek(struct stream *stream, void *data, size_t size);
ssize_t stream__read_at(const struct stream *stream, void *data, size_t size, u64 offset);
ssize_t stream__skip(struct stream *stream, u64 size);
/* Appends all that is left to @buf. More than @limit bytes give -EFBIG, if possible unread. */
int stream__read_all(struct stream *stream, struct buf *buf, size_t limit);
/* Like stream__read(), but waits only for the first byte from a pipe. */
ssize_t stream__read_available(struct stream *stream, void *data, size_t size);
/* Waits for at most @timeout_ms until a read would not block. Returns false after a timeout. */
bool stream__wait_for_data(const struct stream *stream, int timeout_ms);

/* Gives the last @size bytes that were read back to a stream that cannot seek. */
void stream__unread(struct stream *stream, const void *data, size_t size);

/*
 * Makes the stream seekable, by copying what is left of it to a private file with no name.
 * Offsets keep their meaning; what was consumed before reads as zeros. With @get_size, copying ends
 * once the @copy has the size which that returns for it.
 */
typedef u64 spool_size_fn(const struct stream *copy, void *context);
int stream__spool(struct stream *stream, spool_size_fn *get_size, void *context);

#endif
