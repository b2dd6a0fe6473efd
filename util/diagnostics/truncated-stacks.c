// SPDX-License-Identifier: GPL-2.0-only
#include "util/diagnostics/truncated-stacks.h"

#include "util/base/text.h"
#include "util/session/stacks.h"
#include "util/symbol/jit/jit.h"

/* Programs start and end in code with no rules, so a few stacks of any recording stop early. */
#define WARN_THRESHOLD_PERCENT 1
#define MAX_NAMED	       3

/* Libraries with no frame pointers spoil some chains even of a program that has them. */
#define WARN_WITHOUT_CALLER_PERCENT 50
#define MIN_WITHOUT_CALLER	    20
#define WARN_IN_LIBRARY_PERCENT	    10

struct dso_failure {
	const char *path;
	u64 nr;
};

static void add_failure(struct hash *by_path, const struct dso *dso, u64 nr)
{
	struct dso_failure *failure = hash__intern(by_path, dso->path, strlen(dso->path), NULL);

	*failure = (struct dso_failure){ dso->path, failure->nr + nr };
}

static u64 count_samples(const struct session *session)
{
	u64 nr = 0;

	for (size_t i = 0; i < session__nr_machines(session); i++)
		if (session__machine(session, i)->was_read)
			nr += session__machine(session, i)->nr_samples;
	return nr;
}

/* Adds the workers' counts to @totals, by end, and to @by_path, by end and binary. */
static void add_up(const struct session *session, u64 *totals, struct hash *by_path)
{
	for (unsigned int i = 0; i < session__nr_workers(session); i++) {
		const struct hash *counter = stacks__endings(session__worker(session, i)->stacks);
		const u64 *nr;

		hash__for_each(nr, counter) {
			const struct stack_ending *key = hash__key(counter, nr);

			totals[key->end] += *nr;
			if (key->dso)
				add_failure(&by_path[key->end], key->dso, *nr);
		}
	}
}

static int compare_failures(const void *left, const void *right)
{
	const struct dso_failure *a = left, *b = right;

	return compare(b->nr, a->nr) ?: strcmp(a->path, b->path);
}

static void name_failures(struct buf *text, const struct hash *by_path)
{
	VEC(struct dso_failure) failures __cleanup(vec__cleanup) = {};
	const struct dso_failure *failure;

	hash__for_each(failure, by_path)
		vec__push(&failures, *failure);
	vec__sort(&failures, compare_failures);
	for (size_t i = 0; i < min(failures.nr, MAX_NAMED); i++)
		buf__printf(text, "%s '%s'", i ? "," : " in", failures.at[i].path);
	if (failures.nr > MAX_NAMED)
		buf__printf(text, " and %zu more", failures.nr - MAX_NAMED);
}

static void hint_at_larger_copy(const struct session *session, struct diag *diag)
{
	u32 size = 0;

	for (size_t i = 0; i < session__nr_machines(session); i++)
		vec__for_each(evsel, &session__machine(session, i)->input.evlist.events)
			size = max(size, (*evsel)->attr.sample_stack_user);
	if (size < MAX_STACK_COPY_SIZE)
		diag__hint(diag, "record with a larger copy: --call-graph dwarf,%u",
			   size < MAX_STACK_COPY_SIZE / 4 ? max(4 * size, 8192) :
							    MAX_STACK_COPY_SIZE);
	else
		diag__hint(diag, "build with -fno-omit-frame-pointer, and record with -g");
}

static void hint(const struct session *session, enum unwind_end end, struct diag *diag)
{
	static const char *const hints[UNWIND_NR_ENDS] = {
		[UNWIND_NO_COPY] =
			"the kernel cannot copy a stack during exec, or while it faults its top in",
		[UNWIND_NO_RULES] =
			"build with -fasynchronous-unwind-tables, or install the debug files",
		[UNWIND_NO_FILE] =
			"give the files that ran with --symfs; 'perfx buildid-list' says where they were searched for",
		[UNWIND_BAD_FRAME] = "that code switches stacks, or its unwind rules are wrong",
		[UNWIND_RETURN_PROBE] =
			"a uretprobe hides the callers of the function that it probes",
		[UNWIND_UNSUPPORTED] =
			"only 64-bit x86 and Arm programs are unwound; record others with -g",
	};

	if (end == UNWIND_SHORT_COPY)
		hint_at_larger_copy(session, diag);
	else
		diag__hint(diag, "%s", hints[end]);
}

void truncated_stacks__warn(const struct session *session)
{
	struct diag *diag = session__diag(session);
	u64 totals[UNWIND_NR_ENDS] = {}, all = 0;
	struct hash by_path[UNWIND_NR_ENDS];

	/* A session that never ran has no workers. */
	if (!count_samples(session))
		return;
	for (int end = 0; end < UNWIND_NR_ENDS; end++)
		by_path[end] = HASH_OF(struct dso_failure);
	add_up(session, totals, by_path);
	for (int end = 0; end < UNWIND_NR_ENDS; end++)
		all += totals[end];
	for (int end = UNWIND_OK + 1; end < UNWIND_NR_ENDS; end++) {
		struct buf locations = {};
		double percent;

		if (!totals[end])
			continue;
		percent = percent_of(totals[end], all);
		name_failures(&locations, &by_path[end]);
		/* Whoever probes a return expects it, and no other recording would avoid it. */
		(percent >= WARN_THRESHOLD_PERCENT && end != UNWIND_RETURN_PROBE ? diag__warn :
										   diag__verbose)(
			diag, "%" PRIu64 " of %" PRIu64 " user stack%s (%.2f%%) end with %s%s",
			totals[end], all, text__plural(all), percent, unwind_end__label(end),
			buf__text(&locations));
		hint(session, end, diag);
		buf__exit(&locations);
		hash__exit(&by_path[end]);
	}
}

/* A complete chain ends in the program, or in one of the libraries that start threads. */
static bool is_unexpected_root(const struct dso *dso)
{
	static const char *const runtimes[] = { "libc.",      "libc-",	 "ld-",	    "libpthread",
						"libstdc++.", "libc++.", "libgomp." };

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (text__starts_with(dso->name, runtimes[i]))
			return false;
	return dso->kind == DSO_FILE && strstr(dso->name, ".so");
}

/* Returns the number of samples whose frame pointer chain ends in a shared library. */
static u64 count_library_roots(const struct hash *roots, struct hash *by_path)
{
	u64 total = 0;
	const u64 *nr;

	hash__for_each(nr, roots) {
		const struct dso *dso = *(const struct dso *const *)hash__key(roots, nr);

		if (!is_unexpected_root(dso))
			continue;
		add_failure(by_path, dso, *nr);
		total += *nr;
	}
	return total;
}

static bool warn_of_missing_callers(const struct session *session, u64 all)
{
	u64 nr = 0;

	for (unsigned int i = 0; i < session__nr_workers(session); i++)
		nr += stacks__nr_without_caller(session__worker(session, i)->stacks);
	if (nr < MIN_WITHOUT_CALLER || 100 * nr < WARN_WITHOUT_CALLER_PERCENT * all)
		return false;
	diag__warn(
		session__diag(session),
		"%.2f%% of the samples have no callers in user space: the code keeps no frame pointers",
		percent_of(nr, all));
	return true;
}

static bool warn_of_library_roots(const struct session *session, const struct hash *roots, u64 all)
{
	struct hash by_path __cleanup(hash__exit) = HASH_OF(struct dso_failure);
	u64 nr = count_library_roots(roots, &by_path);
	bool exceeds_threshold =
		nr >= MIN_WITHOUT_CALLER && 100 * nr >= WARN_IN_LIBRARY_PERCENT * all;
	struct buf paths __cleanup(buf__exit) = {};

	name_failures(&paths, &by_path);
	if (exceeds_threshold)
		diag__warn(session__diag(session),
			   "%.2f%% of the stacks are truncated: their frame pointers end%s",
			   percent_of(nr, all), buf__text(&paths));
	return exceeds_threshold;
}

/* A complete chain of a Java thread leads back into libjvm.so. */
static bool warn_of_java_roots(const struct session *session, const struct hash *roots, u64 all)
{
	const struct dso *jit_dso = NULL;
	u64 total = 0;
	const u64 *nr;

	hash__for_each(nr, roots) {
		const struct dso *dso = *(const struct dso *const *)hash__key(roots, nr);

		jit_dso = dso->kind == DSO_JIT ? dso : jit_dso;
		total += dso->kind == DSO_JIT ? *nr : 0;
	}
	if (total < MIN_WITHOUT_CALLER || 100 * total < WARN_IN_LIBRARY_PERCENT * all ||
	    !dso__may_be_java(jit_dso))
		return false;
	diag__warn(session__diag(session),
		   "%.2f%% of the stacks are truncated: their frame pointers end in JIT code",
		   percent_of(total, all));
	diag__hint(session__diag(session), "run java with -XX:+PreserveFramePointer");
	return true;
}

/* The callers of a kernel lock are in the kernel, so the user frames hardly matter. */
static bool has_only_lock_events(const struct session *session)
{
	for (size_t i = 0; i < session__nr_machines(session); i++)
		vec__for_each(evsel, &session__machine(session, i)->input.evlist.events)
			if (!(*evsel)->is_sideband && !text__starts_with((*evsel)->name, "lock:"))
				return false;
	return true;
}

void truncated_stacks__warn_of_frame_pointers(const struct session *session)
{
	struct hash roots __cleanup(hash__exit) = HASH_OF(u64);
	u64 all = count_samples(session);
	bool has_warned;

	for (unsigned int i = 0; all && i < session__nr_workers(session); i++)
		all -= min(all, stacks__nr_without_chain(session__worker(session, i)->stacks));
	if (!all || has_only_lock_events(session))
		return;
	session__count_by_dso(session, stacks__count_by_root, &roots);
	if (warn_of_java_roots(session, &roots, all))
		return;
	has_warned = warn_of_missing_callers(session, all);
	if (warn_of_library_roots(session, &roots, all) || has_warned)
		diag__hint(session__diag(session),
			   "record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}
