/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says of itself, as text. */
#ifndef PERFX_CLI_HEADER_H
#define PERFX_CLI_HEADER_H

#include "util/session/session.h"

/* Appends the comment lines of --header. */
void header__format(const struct input *input, struct buf *out);
void header__format_all(const struct session *session, struct buf *out);

#endif
