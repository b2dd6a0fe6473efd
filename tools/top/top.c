// SPDX-License-Identifier: GPL-2.0-only
/*
 * The session runs on the main thread, and adds the samples of each checkpoint to a history. At
 * each interval the history becomes a snapshot with a complete report, and a decayed copy of it
 * takes the next samples.
 *
 * The browser has a thread of its own, so that sampling goes on while a menu is open. It shares
 * nothing with the session that is not thread-safe: it takes a snapshot, and frees it later.
 */
#include "tools/top/top.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/report/browser/browser.h"
#include "util/base/clock.h"
#include "util/cli/header.h"
#include "util/profile/history.h"
#include "util/tui/screen.h"

/* The share of the samples that survives each interval, as in perf. */
#define SURVIVAL (7.0 / 8)
/* The browser opens at once, and should not stay empty for a long interval. */
#define FIRST_INTERVAL_NS (NSEC_PER_SEC / 2)
#define DEFAULT_NR_ROWS	  25
#define NR_HEADING_LINES  10
#define CLEAR_SCREEN	  "\033[H\033[2J"

struct snapshot {
	struct report report;
	struct history history;
	u64 nr_lost;
};

struct top {
	const struct top_opts *opts;
	struct live_source *source;
	struct output *output;
	struct report query; /* its profile collects, and it is the template of the snapshots */
	struct history history;
	u64 next_display_ns; /* 0 before the first checkpoint */

	struct report_feed feed;
	struct screen screen;
	struct buf description;
	pthread_t browser_thread;
	bool has_browser;
	_Atomic(struct snapshot *) newest; /* that the browser has not taken */
	atomic_bool has_ended;
	bool has_user_quit;
};

static void delete_snapshot(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	report__exit(&snapshot->report);
	history__exit(&snapshot->history);
	free(snapshot);
}

static void limit_rows(struct report *report, size_t max_rows)
{
	vec__for_each(hist, &report->hists.tables)
		hist->rows.nr = min(hist->rows.nr, max_rows ?: SIZE_MAX);
}

static int take_snapshot(struct top *top, struct snapshot **result)
{
	const struct machine *machine = session__machine(top->query.session, 0);
	struct snapshot *snapshot = *result = mem__alloc(sizeof(*snapshot));
	int err;

	*snapshot =
		(struct snapshot){ top->query, top->history,
				   losses__of_events(&machine->losses, &machine->input.evlist) };
	top->history = (struct history){ .drops_ids = snapshot->history.drops_ids };
	if (!top->opts->zeroes)
		history__decay(&top->history, &snapshot->history, SURVIVAL);
	snapshot->report.profile = (struct profile){};
	history__list(&snapshot->history, &top->query.profile, &snapshot->report.profile);
	err = report__aggregate(&snapshot->report);
	limit_rows(&snapshot->report, top->opts->max_rows);
	return err;
}

static size_t count_fitting_rows(const struct output *output)
{
	struct winsize size;

	if (!output->is_terminal || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row)
		return DEFAULT_NR_ROWS;
	return max(size.ws_row - NR_HEADING_LINES, 1);
}

static int print_snapshot(struct top *top)
{
	struct snapshot *snapshot;
	int err = take_snapshot(top, &snapshot);

	limit_rows(&snapshot->report, top->opts->max_rows ?: count_fitting_rows(top->output));
	if (top->output->is_terminal && !top->has_browser)
		buf__add_text(&top->output->buf, CLEAR_SCREEN);
	err = err ?: report__print_text(&snapshot->report, top->output);
	delete_snapshot(snapshot);
	return err ?: output__flush(top->output);
}

static int publish_snapshot(struct top *top)
{
	struct snapshot *snapshot;
	int err = take_snapshot(top, &snapshot);

	delete_snapshot(err ? snapshot : atomic_exchange(&top->newest, snapshot));
	return err;
}

static int poll_event(void *feed)
{
	const struct top *top = container_of(feed, struct top, feed);

	return top->has_ended ? KEY_IS_QUIT : top->newest ? KEY_IS_REFRESH : 0;
}

static struct report *take_report(struct report_feed *feed, struct buf *status)
{
	struct top *top = container_of(feed, struct top, feed);
	struct snapshot *snapshot = atomic_exchange(&top->newest, NULL);

	if (snapshot->nr_lost)
		buf__printf(status, ", %" PRIu64 " lost", snapshot->nr_lost);
	return &snapshot->report;
}

static void release_report(struct report_feed *, struct report *report)
{
	delete_snapshot(container_of(report, struct snapshot, report));
}

static void *run_browser(void *argument)
{
	struct top *top = argument;

	report_feed__browse(&top->feed, &top->screen);
	screen__close(&top->screen);
	top->has_user_quit = !top->has_ended;
	if (top->has_user_quit)
		live_source__stop(top->source);
	return NULL;
}

/* Leaves @top->has_browser false if the terminal cannot show one. */
static int start_browser(struct top *top)
{
	int err = publish_snapshot(top);

	if (err || !screen__open(&top->screen))
		return err;
	header__format_all(top->query.session, &top->description);
	top->feed = (struct report_feed){ poll_event, take_report, release_report,
					  buf__text(&top->description) };
	top->has_browser = !pthread_create(&top->browser_thread, NULL, run_browser, top);
	if (!top->has_browser)
		screen__close(&top->screen);
	return 0;
}

static int handle_checkpoint(struct profile *profile)
{
	struct top *top = container_of(profile, struct top, query.profile);
	u64 now = clock__now_ns(CLOCK_MONOTONIC), interval = top->opts->interval_ns;
	int err = 0;

	history__add(&top->history, profile);
	if (!top->next_display_ns) {
		if (top->output->is_terminal && !top->opts->stdio)
			err = start_browser(top);
		top->next_display_ns =
			now + (top->has_browser ? min(interval, FIRST_INTERVAL_NS) : interval);
	}
	if (err || now < top->next_display_ns)
		return err;
	top->next_display_ns = max(top->next_display_ns + interval, now + interval / 2);
	return top->has_browser ? publish_snapshot(top) : print_snapshot(top);
}

/* The others would keep pointers to what the session frees, or grow with every sample. */
static int check_sort_keys(const struct sort_keys *keys, struct diag *diag)
{
	for (const struct sort_key *key = keys->at; key < keys->at + keys->nr; key++) {
		bool has_field =
			key->get && strcmp(key->name, "cpu") && strcmp(key->name, "socket");

		if (!has_field && !(key->flags & (KEY_IS_PARENT | KEY_NEEDS_BRANCHES)))
			continue;
		diag__usage(diag, "a live report cannot be sorted by '%s'", key->name);
		diag__hint(diag,
			   "use comm, pid, tid, cpu, socket, dso, sym, symoff, inline, srcline "
			   "or srcfile, or make a recording");
		return -EUSAGE;
	}
	return 0;
}

static int collect_samples(struct top *top, struct session *session)
{
	struct profile_opts query = { .checkpoint = handle_checkpoint };
	int err = report__configure(&top->query, session, &query);

	err = err ?: check_sort_keys(&top->query.columns.keys, session__diag(session));
	if (err)
		return err;
	/* Otherwise each short-lived process would keep a copy of its stacks. */
	top->history.drops_ids = query.by_comm;
	live_source__start(top->source);
	err = profile__collect(&top->query.profile, session, &query);
	top->has_ended = true;
	if (top->has_browser)
		pthread_join(top->browser_thread, NULL);
	return err ?: live_source__get_error(top->source);
}

int top__run(struct session *session, struct live_source *source, const struct top_opts *opts,
	     struct output *output)
{
	struct top top = { opts, source, output, .query.opts = opts->report };
	int err = collect_samples(&top, session);

	/* The last state stays on the screen, unless the user has left it. */
	if (!err && !top.has_user_quit) {
		history__add(&top.history, &top.query.profile);
		err = print_snapshot(&top);
	}
	delete_snapshot(top.newest);
	history__exit(&top.history);
	report__exit(&top.query);
	buf__exit(&top.description);
	return err;
}
