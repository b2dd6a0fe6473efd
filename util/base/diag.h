/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Messages for the user, on standard error. Any thread may write one.
 *
 * A function that fails writes the message where the cause is known and returns a negative errno;
 * its callers only pass that on. Messages are lower case, put the problem first, quote their
 * subject and have no final stop. Control characters in them are escaped.
 */
#ifndef PERFX_BASE_DIAG_H
#define PERFX_BASE_DIAG_H

#include <stdatomic.h>

#include "util/base/buf.h"

/* Beyond errno's range: the command line was wrong, or asked only for help. */
#define EUSAGE 5000
#define EHELP  5001

struct diag {
	int verbosity;		 /* -1 with -q, 1 and up with -v */
	atomic_bool is_corrupt;	 /* an input was truncated or corrupt, so the result is partial */
	bool has_no_result;	 /* nothing could be read, so an older output is not replaced */
	atomic_bool hints_muted; /* -q hid the message that a hint would belong to */
	atomic_bool progress_shown;
	bool progress_disabled;
	u64 progress_due_ns;
	struct buf *transcript; /* while set, takes the messages instead; for one thread only */
};

/* Returns @err, so that a failure is one statement. */
int diag__error(struct diag *diag, int err, const char *format, ...) __printf(3, 4);
/* The error "cannot @operation '@path'", with the text of @err, which it returns. */
int diag__cannot(struct diag *diag, int err, const char *operation, const char *path);
/* Returns -EUSAGE. */
int diag__usage(struct diag *diag, const char *format, ...) __printf(2, 3);
/* Part of an input could not be read. The work goes on, and the exit status will be 3. */
void diag__corruption(struct diag *diag, const char *format, ...) __printf(2, 3);
/* Hidden by -q. */
void diag__warn(struct diag *diag, const char *format, ...) __printf(2, 3);
/* Shown by -v. */
void diag__verbose(struct diag *diag, const char *format, ...) __printf(2, 3);
/* The way out of the error or warning just given. */
void diag__hint(struct diag *diag, const char *format, ...) __printf(2, 3);

/* On a terminal, draws a bar from half a second after the first call. @total may be 0. */
void diag__progress(struct diag *diag, u64 done, u64 total);
void diag__clear_progress(struct diag *diag);

#endif
