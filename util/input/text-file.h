/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text files beside a recording: kallsyms, lists of names and JIT maps. They pass through the same
 * decoders as a recording, so they may be compressed or UTF-16.
 *
 * These functions append the file to @text as UTF-8, and leave the message to the caller. They
 * return -EBADMSG if a decoder fails, -EFBIG past @limit bytes, or the errno of a system call.
 */
#ifndef PERFX_INPUT_TEXT_FILE_H
#define PERFX_INPUT_TEXT_FILE_H

#include "util/input/stream.h"

/* For a @path that the user named, which may be a pipe. */
int text_file__load(const char *path, struct buf *text, size_t limit);
/* Reads what is left of @fd, which stays open. */
int text_file__read(int fd, struct buf *text, size_t limit);
int text_file__load_member(const struct unpacked_archive *unpacked,
			   const struct archive_member *member, struct buf *text, size_t limit);

#endif
