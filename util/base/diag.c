// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/diag.h"

#include <stdio.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/text.h"

#define PROGRESS_DELAY_NS    (500 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define PROGRESS_BAR	     "########################################"

static __printf(3, 0) void vsay(struct diag *diag, const char *prefix, const char *format,
				va_list args)
{
	struct buf message = {}, line = {};

	buf__vprintf(&message, format, args);
	buf__add_text(&line, prefix);
	text__escape(&line, message.data, message.size, ESCAPE_TERMINAL);
	buf__add_char(&line, '\n');
	diag__clear_progress(diag);
	if (diag->transcript)
		buf__add(diag->transcript, line.data, line.size);
	else
		fputs(buf__text(&line), stderr);
	buf__exit(&message);
	buf__exit(&line);
}

/* The body of each variadic function below. */
#define log_message(diag, shown, prefix, format)          \
	do {                                              \
		va_list args;                             \
		va_start(args, format);                   \
		(diag)->hints_muted = !(shown);           \
		if (shown)                                \
			vsay(diag, prefix, format, args); \
		va_end(args);                             \
	} while (0)

int diag__error(struct diag *diag, int err, const char *format, ...)
{
	log_message(diag, true, "perfx: ", format);
	return err;
}

int diag__cannot(struct diag *diag, int err, const char *operation, const char *path)
{
	return diag__error(diag, err, "cannot %s '%s': %s", operation, path, strerror(-err));
}

int diag__usage(struct diag *diag, const char *format, ...)
{
	log_message(diag, true, "perfx: ", format);
	return -EUSAGE;
}

void diag__corruption(struct diag *diag, const char *format, ...)
{
	diag->is_corrupt = true;
	log_message(diag, true, "perfx: ", format);
}

void diag__warn(struct diag *diag, const char *format, ...)
{
	log_message(diag, diag->verbosity >= 0, "perfx: ", format);
}

void diag__verbose(struct diag *diag, const char *format, ...)
{
	log_message(diag, diag->verbosity > 0, "perfx: ", format);
}

void diag__hint(struct diag *diag, const char *format, ...)
{
	bool shown = !diag->hints_muted;

	log_message(diag, shown, "hint: ", format);
}

static bool progress_is_due(struct diag *diag)
{
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);

	if (!diag->progress_due_ns) {
		diag->progress_due_ns = now_ns + PROGRESS_DELAY_NS;
		diag->progress_disabled |= diag->verbosity < 0 || !isatty(STDERR_FILENO);
	}
	if (now_ns < diag->progress_due_ns)
		return false;
	diag->progress_due_ns = now_ns + PROGRESS_INTERVAL_NS;
	return true;
}

void diag__progress(struct diag *diag, u64 done, u64 total)
{
	const int width = sizeof(PROGRESS_BAR) - 1;

	if (diag->progress_disabled || !progress_is_due(diag))
		return;
	diag->progress_shown = true;
	if (total && done <= total)
		fprintf(stderr, "\r[%-*.*s] %3d%%", width, (int)(width * done / total),
			PROGRESS_BAR, (int)(100 * done / total));
	else
		fprintf(stderr, "\r%" PRIu64 " MiB read", done / MiB);
}

void diag__clear_progress(struct diag *diag)
{
	if (atomic_exchange(&diag->progress_shown, false))
		fputs("\r\033[K", stderr);
}
