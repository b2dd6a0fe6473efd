/* SPDX-License-Identifier: GPL-2.0-only */
/* Wrapped inputs: compressed, in an archive, or saved as UTF-16. */
#ifndef PERFX_INPUT_UNPACK_H
#define PERFX_INPUT_UNPACK_H

#include "util/input/input.h"

/*
 * If @input->stream is compressed, replaces it with a stream of what it holds. A tar or zip archive
 * becomes @input->env.unpacked, and the stream is then the member that is the recording.
 */
int input__unpack(struct input *input);

/* Drops a byte order mark, and if that says UTF-16, replaces the stream with one of UTF-8. */
int stream__decode_text(struct stream *stream, struct diag *diag);

/* Takes over the @stream of an archive that is no recording. Delete *@unpacked in any case. */
int unpacked_archive__open(struct unpacked_archive **unpacked, struct stream *stream,
			   struct diag *diag);

/* If @stream is compressed, makes it give the content. */
void stream__decompress(struct stream *stream, struct diag *diag);
/* If @stream is gzip, makes it give the content. */
void stream__decode_gzip(struct stream *stream, struct diag *diag);

#endif
