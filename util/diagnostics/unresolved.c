// SPDX-License-Identifier: GPL-2.0-only
#include "util/diagnostics/unresolved.h"

#include "util/base/text.h"
#include "util/event/abi.h"
#include "util/session/stacks.h"
#include "util/symbol/dso-lines.h"
#include "util/symbol/jit/jit.h"
#include "util/symbol/search/debuginfod.h"
#include "util/symbol/search/search-log.h"

#define MAX_NAMED 3
/* So many samples with an unnamed caller count as much as one that has no name itself. */
#define CALLER_DISCOUNT 10
/* Any busy kernel has a few ticks there. */
#define WARN_UNMASKING_PERCENT 10
#define MIN_UNMASKING	       20

enum cause {
	CAUSE_NO_FILE,
	CAUSE_STRIPPED,
	CAUSE_NO_KERNEL,
	CAUSE_NO_GUEST,
	CAUSE_NO_JIT_MAP,
	CAUSE_NOT_IN_JIT_MAP,
	CAUSE_REUSED,
	CAUSE_NO_MAP,
	CAUSE_NO_SYMBOL,
	NR_CAUSES,
};

static const struct {
	double warn_percent; /* of all samples; below it, only -v tells */
	const char *reason;  /* where no search has a better one */
	const char *hint;
} causes[NR_CAUSES] = {
	[CAUSE_NO_FILE] = { 1, "no file was found",
			    "give the files that ran with --symfs, or run 'perfx archive' where they "
			    "are; 'perfx buildid-list' shows the paths searched" },
	/* Most libraries are stripped, and a little of any profile is in their static functions. */
	[CAUSE_STRIPPED] = { 5, "it is stripped",
			     "install its debug package, or use --debug-dir or --debuginfod" },
	[CAUSE_NO_KERNEL] = { 1, "no symbols of that kernel were found",
			      "give --kallsyms with a copy of its /proc/kallsyms made as root, "
			      "--vmlinux or --kernel-build" },
	[CAUSE_NO_GUEST] = { 1, "they are a guest's",
			     "--guestkallsyms or --guestvmlinux names a guest's kernel" },
	[CAUSE_NO_JIT_MAP] = { 1, "the JIT left no map",
			       "run node with --perf-basic-prof, java with "
			       "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or python with "
			       "-X perf; --debug-dir names a directory of such files" },
	[CAUSE_NOT_IN_JIT_MAP] = { 5, "the JIT did not list that code",
				   "have the JIT write its map after the recording has ended" },
	[CAUSE_REUSED] = { 1, "several functions lay at those addresses in turn",
			   "have the JIT write a jitdump (node --perf-prof), and record with -k mono; "
			   "--last-jit-name takes a perf map's last name, as perf does" },
	[CAUSE_NO_MAP] = { 1, "the recording has no map for their addresses",
			   "maps are missing if records were lost, or if the recorder could not read "
			   "/proc/PID/maps or the kernel's addresses" },
	[CAUSE_NO_SYMBOL] = { 101, "no symbol covers their addresses" },
};

/* The samples of one binary that lack a name for one cause. */
struct dso_failure {
	struct dso *dso; /* NULL for those in no map */
	u64 cause;
	u64 nr_samples;
	u64 nr_called; /* samples that have a caller in it, counted if it has no symbols at all */
	struct search_candidate why; /* the most informative rejection, if it has a location */
};

struct unresolved_report {
	const struct session *session;
	struct diag *diag;
	u64 nr_samples;
	u64 nr_ticks, nr_unmasking; /* of timers, on CPUs that were not idle */
	struct hash callers;  /* a struct dso * with no symbols, to its struct caller_counter */
	struct hash failures; /* by path and cause, so that inputs share them */
	struct hash dsos;     /* those that names were asked of, to their number of samples */
};

static enum cause get_cause(struct dso *dso)
{
	bool has_symbols = dso__has_symbols(dso);

	switch (dso->kind) {
	case DSO_FILE:
		return dso__code_file(dso) || has_symbols ? CAUSE_STRIPPED : CAUSE_NO_FILE;
	case DSO_VDSO:
		return has_symbols ? CAUSE_NO_SYMBOL : CAUSE_NO_FILE;
	case DSO_KERNEL:
	case DSO_MODULE:
		return has_symbols	  ? CAUSE_NO_SYMBOL :
		       dso__is_guest(dso) ? CAUSE_NO_GUEST :
					    CAUSE_NO_KERNEL;
	case DSO_JIT:
		return has_symbols || (dso__jitdump(dso) && dso__has_symbols(dso__jitdump(dso))) ?
			       CAUSE_NOT_IN_JIT_MAP :
			       CAUSE_NO_JIT_MAP;
	default:
		return CAUSE_NO_SYMBOL;
	}
}

static struct dso_failure *add_unresolved(struct unresolved_report *report, struct dso *dso,
					  enum cause cause, u64 nr_samples)
{
	struct digest key = dso ? hash__digest(dso->path, strlen(dso->path)) : (struct digest){};
	struct dso_failure *failure;

	key.high += cause;
	failure = hash__intern(&report->failures, &key, sizeof(key), NULL);
	failure->dso = failure->dso ?: dso;
	failure->cause = cause;
	failure->nr_samples += nr_samples;
	return failure;
}

static bool has_any(const char *function, const char *const *parts)
{
	while (*parts && !strstr(function, *parts))
		parts++;
	return *parts;
}

/* A timer's interrupt that is held off is taken in whichever of these lets interrupts in again. */
static bool unmasks_interrupts(const char *function)
{
	return has_any(function, (const char *const[]){ "_unlock_irq", "finish_task_switch",
							"arch_local_irq_", "local_daif_restore",
							"__do_softirq", "handle_softirqs", NULL });
}

static bool halts(const char *function)
{
	return text__ends_with(function, "_idle") ||
	       has_any(function,
		       (const char *const[]){ "safe_halt", "_idle_call", "idle_enter_state",
					      "psw_idle_exit", NULL });
}

static void examine_site(struct unresolved_report *report, const struct site_counter *counter)
{
	const struct frame *frame = counter->frame;
	struct site *site = frame->site;
	bool is_guest = cpumode__is_guest(frame->cpumode);
	const struct symbol *symbol;

	report->nr_samples += counter->nr_samples;
	report->nr_ticks += counter->nr_ticks;
	if (frame->named || (!frame->address && !frame->map) || !atomic_load(&site->has_symbol))
		return;
	if (!site->dso) {
		add_unresolved(report, NULL, is_guest ? CAUSE_NO_GUEST : CAUSE_NO_MAP,
			       counter->nr_samples);
		return;
	}
	symbol = site__symbol(site);
	*(u64 *)hash__intern(&report->dsos, &site->dso, sizeof(void *), NULL) +=
		counter->nr_samples;
	if (dso__is_ambiguous(site->dso, site->offset))
		add_unresolved(report, site->dso, CAUSE_REUSED, counter->nr_samples);
	else if (!symbol || symbol__is_anonymous(symbol))
		add_unresolved(report, site->dso, get_cause(site->dso), counter->nr_samples);
	else if (frame__is_kernel(frame) && unmasks_interrupts(symbol->mangled))
		report->nr_unmasking += counter->nr_ticks;
	else if (frame__is_kernel(frame) && halts(symbol->mangled))
		report->nr_ticks -= counter->nr_ticks;
}

static void examine_samples(struct unresolved_report *report)
{
	u32 nr = frames__nr_sites(session__frames(report->session));
	struct site_counter *counters = mem__zalloc(nr, sizeof(*counters));

	for (unsigned int i = 0; i < session__nr_workers(report->session); i++)
		if (session__worker(report->session, i)->stacks)
			stacks__count_by_site(session__worker(report->session, i)->stacks,
					      counters);
	for (u32 id = 0; id < nr; id++)
		if (counters[id].frame)
			examine_site(report, &counters[id]);
	free(counters);
}

static void count_unresolved_callers(struct unresolved_report *report)
{
	const struct caller_counter *counter;

	if (hash__nr(&report->callers))
		session__count_by_dso(report->session, stacks__count_by_caller, &report->callers);
	hash__for_each(counter, &report->callers) {
		struct dso *dso = *(struct dso *const *)hash__key(&report->callers, counter);

		add_unresolved(report, dso, get_cause(dso), 0)->nr_called += counter->nr_samples;
	}
}

/* A binary may hold only callers, or the ends of branches. */
static void examine_binaries(struct unresolved_report *report, struct dsos *dsos)
{
	for (struct dso *dso = NULL; (dso = dsos__next_executable(dsos, dso));) {
		struct dso_failure *failure;

		if (!dso__was_queried(dso))
			continue;
		hash__intern(&report->dsos, &dso, sizeof(void *), NULL);
		if (dso__has_symbols(dso))
			continue;
		failure = add_unresolved(report, dso, get_cause(dso), 0);
		/* Stripped callers are ordinary. */
		if (failure->cause != CAUSE_STRIPPED)
			hash__intern(&report->callers, &dso, sizeof(void *), NULL);
	}
}

static int compare_dsos(const struct dso *a, const struct dso *b)
{
	return a && b ? strcmp(a->path, b->path) ?: compare(a->id, b->id) : compare(!a, !b);
}

/* Whether the callers that lack a name matter much more than the samples that do. */
static bool is_mostly_callers(const struct dso_failure *failure)
{
	return failure->nr_called > CALLER_DISCOUNT * failure->nr_samples;
}

static u64 count_affected(const struct dso_failure *failure)
{
	return is_mostly_callers(failure) ? failure->nr_called / CALLER_DISCOUNT :
					    failure->nr_samples;
}

static int compare_failures(const void *left, const void *right)
{
	const struct dso_failure *a = left, *b = right;

	if (a->cause != b->cause)
		return compare(a->cause, b->cause);
	return compare(count_affected(b), count_affected(a)) ?: compare_dsos(a->dso, b->dso);
}

static void describe(const struct unresolved_report *report, const struct dso_failure *failure,
		     struct buf *line)
{
	const struct search_candidate *why = &failure->why;

	line->size = 0;
	if (is_mostly_callers(failure))
		buf__printf(line, "%.2f%% of the samples have a caller with no name",
			    percent_of(failure->nr_called, report->nr_samples));
	else if (failure->nr_samples)
		buf__printf(line, "%.2f%% of the samples have no %sname",
			    percent_of(failure->nr_samples, report->nr_samples),
			    failure->cause == CAUSE_REUSED ? "sure " : "");
	else
		buf__add_text(line, "callers have no name");
	if (failure->dso)
		buf__printf(line, " in '%s'", failure->dso->path);
	if (!why->location)
		buf__printf(line, ": %s", causes[failure->cause].reason);
	else if (!strcmp(why->location, failure->dso->path))
		buf__printf(line, ": the file there %s", file_status__get_text(why->file_status));
	else
		buf__printf(line, ": '%s' %s", why->location,
			    file_status__get_text(why->file_status));
}

/* A file that was rebuilt is worth a word however few samples it has. */
static bool is_stale(const struct dso_failure *failure)
{
	return failure->cause == CAUSE_NO_FILE &&
	       failure->why.file_status >= FILE_STATUS_OTHER_FILE;
}

static void hint_at_jvm_options(struct diag *diag)
{
	diag__hint(diag,
		   "for a JVM that is still running, 'jcmd PID Compiler.perfmap' writes the map "
		   "now; call graphs also need -XX:+PreserveFramePointer");
}

static void report_cause(const struct unresolved_report *report, const struct dso_failure *failures,
			 size_t nr)
{
	u64 total = 0, rest = 0;
	size_t nr_named = 0, nr_stale = 0;
	struct buf line __cleanup(buf__exit) = {};
	bool exceeds_threshold;

	for (size_t i = 0; i < nr; i++)
		total += count_affected(&failures[i]);
	exceeds_threshold =
		percent_of(total, report->nr_samples) >= causes[failures->cause].warn_percent;
	for (size_t i = 0; i < nr; i++) {
		if (report->diag->verbosity > 0 ||
		    (exceeds_threshold && i < MAX_NAMED && count_affected(&failures[i])) ||
		    (is_stale(&failures[i]) && nr_stale < MAX_NAMED)) {
			nr_stale += is_stale(&failures[i]);
			describe(report, &failures[i], &line);
			diag__warn(report->diag, "%s", buf__text(&line));
			nr_named++;
		} else {
			rest += failures[i].nr_samples;
		}
	}
	if (nr_named && rest)
		diag__warn(report->diag, "likewise %.2f%% in %zu more, which -v lists",
			   percent_of(rest, report->nr_samples), nr - nr_named);
	if (nr_named && failures->cause == CAUSE_STRIPPED &&
	    session__opts(report->session)->symbol.debuginfod)
		diag__hint(report->diag, "install its debug package, or use --debug-dir");
	else if (nr_named && causes[failures->cause].hint)
		diag__hint(report->diag, "%s", causes[failures->cause].hint);
	if (nr_named && failures->cause != CAUSE_REUSED && dso__may_be_java(failures->dso))
		hint_at_jvm_options(report->diag);
}

static void report_failures(const struct unresolved_report *report)
{
	VEC(struct dso_failure) all __cleanup(vec__cleanup) = {};
	struct dso_failure *failure;

	hash__for_each(failure, &report->failures) {
		if (failure->dso && !dso__has_symbols(failure->dso) &&
		    failure->cause != CAUSE_STRIPPED && failure->cause != CAUSE_NOT_IN_JIT_MAP &&
		    failure->cause != CAUSE_REUSED)
			failure->why = dso__find_best_rejection(failure->dso, ROLE_LIST);
		vec__push(&all, *failure);
	}
	vec__sort(&all, compare_failures);
	for (size_t first = 0, next = 0; first < all.nr; first = next) {
		while (next < all.nr && all.at[next].cause == all.at[first].cause)
			next++;
		report_cause(report, &all.at[first], next - first);
	}
}

/* The names came from elsewhere, but the user should know that the option did nothing. */
static void report_rejections(const struct unresolved_report *report,
			      const struct search_log *search_log)
{
	bool has_served[NR_ROLES] = {};

	vec__for_each(search_candidate, search_log)
		has_served[search_candidate->role] |=
			search_candidate->is_named &&
			search_candidate->file_status == FILE_STATUS_USED;
	vec__for_each(search_candidate, search_log)
		if (search_candidate->is_named && !has_served[search_candidate->role])
			diag__warn(report->diag, "'%s' is not used: it %s",
				   search_candidate->location,
				   file_status__get_text(search_candidate->file_status));
}

static void report_dso(const struct unresolved_report *report, struct dso *dso, u64 nr_samples)
{
	struct search_log search_log = {};
	struct buf files __cleanup(buf__exit) = {};

	dso__get_search_log(dso, &search_log);
	vec__for_each(search_candidate, &search_log)
		if (search_candidate->file_status == FILE_STATUS_USED)
			buf__printf(&files, "%s '%s'", files.size ? " and" : "; read from",
				    search_candidate->location);
	diag__verbose(report->diag, "'%s' has %" PRIu64 " sample%s%s", dso->path, nr_samples,
		      text__plural(nr_samples), buf__text(&files));
	if (dso->kind == DSO_KERNEL && dso__has_symbols(dso) &&
	    session__nr_machines(report->session) == 1)
		report_rejections(report, &search_log);
	if (dso__has_mismatched_list(dso))
		diag__warn(
			report->diag,
			"--kallsyms may not match the recording: its kernel has another size than the recorded one");
	if (dso__has_truncated_list(dso))
		diag__warn(
			report->diag,
			"the --kallsyms is truncated: addresses past its last symbol have no name");
	if (dso__lines_problem(dso))
		diag__warn(report->diag, "'%s' lacks some lines: %s", dso->name,
			   dso__lines_problem(dso));
	vec__exit(&search_log);
}

static void report_dsos(const struct unresolved_report *report)
{
	VEC(struct dso_failure) all __cleanup(vec__cleanup) = {};
	const u64 *nr_samples;

	hash__for_each(nr_samples, &report->dsos)
		vec__push(&all, (struct dso_failure){
					*(struct dso *const *)hash__key(&report->dsos, nr_samples),
					.nr_samples = *nr_samples });
	vec__sort(&all, compare_failures);
	vec__for_each(each, &all)
		report_dso(report, each->dso, each->nr_samples);
}

static void report_unmasking(const struct unresolved_report *report)
{
	if (report->nr_unmasking < MIN_UNMASKING ||
	    report->nr_unmasking * 100 <= report->nr_ticks * WARN_UNMASKING_PERCENT)
		return;
	diag__warn(report->diag,
		   "%.2f%% of the timer's samples on busy CPUs are where interrupts are enabled "
		   "again: a timer cannot see the code that ran with them off",
		   percent_of(report->nr_unmasking, report->nr_ticks));
	diag__hint(report->diag, "look at the callers, or use 'perfx record -e cycles'");
}

void unresolved__warn(const struct session *session)
{
	struct unresolved_report report = { session, session__diag(session),
					    .failures = HASH_OF(struct dso_failure),
					    .callers = HASH_OF(struct caller_counter),
					    .dsos = HASH_OF(u64) };

	examine_samples(&report);
	for (size_t i = 0; i < session__nr_machines(session); i++)
		examine_binaries(&report, session__machine(session, i)->dsos);
	count_unresolved_callers(&report);
	report_dsos(&report);
	report_failures(&report);
	if (session__nr_machines(session))
		debuginfod__warn(dsos__get_debuginfod(session__machine(session, 0)->dsos),
				 report.diag);
	report_unmasking(&report);
	hash__exit(&report.failures);
	hash__exit(&report.callers);
	hash__exit(&report.dsos);
}
