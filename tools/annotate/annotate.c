// SPDX-License-Identifier: GPL-2.0-only
#include "tools/annotate/annotate.h"

#include <unistd.h>

#include "tools/annotate/listing-table.h"
#include "util/base/text.h"
#include "util/symbol/search/search-log.h"

struct annotate {
	const struct annotate_opts *opts;
	struct output *output;
	struct diag *diag;
	struct sources sources;
	struct hotspots hotspots;
	VEC(const struct hot_function *) selected;
	struct hash seen; /* two names may match one function */
	struct table table;
	size_t nr_shown;
};

static bool is_hot_enough(const struct annotate *annotate, const struct hot_function *function)
{
	for (size_t i = 0; i < annotate->hotspots.events.nr; i++) {
		if (function->costs[i].samples &&
		    100.0 * function->costs[i].period >=
			    annotate->opts->percent_limit *
				    annotate->hotspots.events.at[i].total.period)
			return true;
	}
	return false;
}

/* Takes over @message. */
static int fail_or_warn(struct annotate *annotate, int err, char *message)
{
	bool is_fatal = annotate->opts->names.nr && !annotate->opts->skip_missing;

	if (is_fatal)
		diag__error(annotate->diag, err, "%s", message);
	else
		diag__warn(annotate->diag, "%s", message);
	free(message);
	return is_fatal ? err : 0;
}

static void hint_at_code(const struct dso *dso, struct diag *diag)
{
	const struct search_candidate rejection =
		dso__find_best_rejection((struct dso *)dso, ROLE_CODE);

	if (rejection.location)
		diag__hint(diag, "'%s' %s", rejection.location,
			   file_status__get_text(rejection.file_status));
	else if (dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE)
		diag__hint(diag, "name the kernel that ran with --vmlinux or --kernel-build");
	else if (dso->kind == DSO_FILE)
		diag__hint(
			diag,
			"give the file that ran with --symfs; 'perfx buildid-list' says where it was searched for");
	else if (dso->kind == DSO_JIT)
		diag__hint(
			diag,
			"a perf map has no code: have the JIT write a jitdump, and record with -k mono");
	else if (dso->kind == DSO_NAMED)
		diag__hint(diag, "this input has names but no code: annotate a perf.data");
}

static void report_missing_code(const struct hotspots *hotspots, struct diag *diag)
{
	const struct dso *dso = hotspots->without_code;

	if (!dso)
		return;
	diag__warn(diag, "no file has the code of %" PRIu64 " sample%s, such as those in '%s'",
		   hotspots->nr_without_code, text__plural(hotspots->nr_without_code), dso->name);
	hint_at_code(dso, diag);
}

static int report_missing_symbol(struct annotate *annotate, const char *requested)
{
	bool is_exact;
	const struct dso *dso =
		hotspots__find_missing_code(&annotate->hotspots, requested, &is_exact);
	int err = fail_or_warn(
		annotate, -ENOENT,
		dso ? mem__printf(
			      "cannot annotate '%s': it %s in '%s', for which no file with code was found",
			      requested, is_exact ? "is" : "may be", dso->name) :
		      mem__printf("no samples in the code of a function named '%s'", requested));

	if (!is_exact && !access(requested, F_OK)) {
		diag__hint(annotate->diag, "operands are functions; -i names a recording");
		return err;
	}
	if (dso)
		hint_at_code(dso, annotate->diag);
	if (!is_exact)
		diag__hint(annotate->diag,
			   "'perfx report --no-children --sort sym' lists the functions");
	return err;
}

typedef bool function_predicate(const struct hot_function *function, const char *requested);

/* Returns the number of matches. With no @requested name, every function matches. */
static size_t select_matching(struct annotate *annotate, function_predicate *matches,
			      const char *requested)
{
	size_t nr = 0;
	bool is_new;

	vec__for_each(function, &annotate->hotspots.functions) {
		if (requested && !matches(*function, requested))
			continue;
		nr++;
		hash__intern(&annotate->seen, function, sizeof(*function), &is_new);
		if (is_new && is_hot_enough(annotate, *function))
			vec__push(&annotate->selected, *function);
	}
	return nr;
}

static int select_functions(struct annotate *annotate, const char *requested)
{
	size_t nr;

	if (select_matching(annotate, hot_function__is_named, requested) || !requested)
		return 0;
	nr = select_matching(annotate, hot_function__has_inlined, requested);
	if (!nr)
		return report_missing_symbol(annotate, requested);
	diag__warn(annotate->diag, "'%s' is inlined: showing the %zu function%s with its samples",
		   requested, nr, text__plural(nr));
	return 0;
}

static int report_failure(struct annotate *annotate, const struct hot_function *function, int err)
{
	return fail_or_warn(annotate, err,
			    mem__printf("cannot annotate '%s' in '%s': %s",
					symbol__name(function->symbol, function->dso),
					function->dso->name, annotation__strerror(err)));
}

static int print(struct annotate *annotate, const struct annotation *annotation)
{
	const struct hot_function *function = annotation->function;
	struct output *output = annotate->output;
	struct listing listing;

	listing__init(&listing, annotation, &annotate->sources, &annotate->opts->listing);
	if (annotate->opts->format != TABLE_ALIGNED) {
		listing__add_rows(&listing, &annotate->table);
	} else {
		buf__repeat(&output->buf, '\n', !!annotate->nr_shown);
		listing__print(&listing, annotate->opts->hot_lines, output);
	}
	listing__exit(&listing);
	annotate->nr_shown++;
	if (annotation->nr_misplaced)
		diag__warn(
			annotate->diag,
			"%" PRIu64
			" sample%s fell inside the instructions of '%s': the code that ran was patched",
			annotation->nr_misplaced, text__plural(annotation->nr_misplaced),
			symbol__name(function->symbol, function->dso));
	return output->err;
}

static int show(struct annotate *annotate, const struct hot_function *function)
{
	struct annotation annotation;
	int err = annotation__build(&annotation, &annotate->hotspots, function,
				    annotate->opts->syntax);

	err = err ? report_failure(annotate, function, err) : print(annotate, &annotation);
	annotation__exit(&annotation);
	return err;
}

static int print_selected(struct annotate *annotate)
{
	const struct annotate_opts *opts = annotate->opts;
	int err = 0;

	table__begin(&annotate->table, annotate->output, opts->format);
	if (opts->format != TABLE_ALIGNED)
		listing__add_columns(&annotate->table);
	for (size_t i = 0; !err && i < annotate->selected.nr; i++)
		err = show(annotate, annotate->selected.at[i]);
	table__end(&annotate->table);
	if (!opts->names.nr)
		report_missing_code(&annotate->hotspots, annotate->diag);
	sources__report_problems(&annotate->sources, annotate->diag);
	if (!err && !opts->names.nr && annotate->selected.nr && !annotate->nr_shown)
		return diag__error(annotate->diag, -ENOEXEC, "no function can be annotated");
	return err;
}

int annotate__print(const struct annotate_opts *opts, struct session *session,
		    struct output *output, struct diag *diag)
{
	struct annotate annotate = {
		opts, output, diag, { opts->prefix, opts->prefix_strip, opts->source_paths }
	};
	int err = hotspots__collect(&annotate.hotspots, session);

	for (size_t i = 0; !err && i < max(opts->names.nr, 1); i++)
		err = select_functions(&annotate, opts->names.nr ? opts->names.at[i] : NULL);
	err = err ?: print_selected(&annotate);
	vec__exit(&annotate.selected);
	hash__exit(&annotate.seen);
	sources__exit(&annotate.sources);
	hotspots__exit(&annotate.hotspots);
	return err;
}
