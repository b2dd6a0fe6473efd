// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/filter.h"

#include <ctype.h>
#include <stdatomic.h>

#include "util/base/cpu-list.h"
#include "util/base/text.h"
#include "util/input/text-file.h"
#include "util/symbol/functions.h"
#include "util/symbol/jit/jit-name.h"

#define MAX_LIST_FILE_SIZE (64 * MiB)
#define MAX_NAMES_LISTED   5

/* Both ends are included. */
struct time_range {
	u64 start, stop;
};

struct percent_range {
	double start, stop;
};

struct filter {
	const struct filter_opts *opts;
	struct diag *diag;
	struct hash pids, tids;		  /* sets */
	struct hash comms, dsos, symbols; /* a name to an atomic_bool: whether it has matched */
	struct perf_cpu_map *cpus;
	VEC(struct time_range) times;
	VEC(struct percent_range) percents;
};

/* As in perf, an item file://PATH stands for the lines of that file. */
static int add_names(struct hash *set, const struct list *names, struct diag *diag)
{
	vec__for_each(name, names) {
		struct buf text = {};
		char *at, *line, *end;
		int err;

		if (!text__starts_with(*name, "file://")) {
			hash__intern(set, *name, strlen(*name), NULL);
			continue;
		}
		err = text_file__load(*name + strlen("file://"), &text, MAX_LIST_FILE_SIZE);
		at = (char *)buf__text(&text);
		while (!err && (line = text__consume_line(&at, text.data + text.size, &end)))
			hash__intern(set, line, end - line, NULL);
		buf__exit(&text);
		if (err)
			return diag__cannot(diag, err, "read", *name);
	}
	return 0;
}

void filter_opts__format(const struct filter_opts *opts, struct buf *out)
{
	const struct {
		const char *name;
		struct list values;
	} options[] = {
		{ "--comms", opts->comms },
		{ "--pid", opts->pids },
		{ "--tid", opts->tids },
		{ "--dsos", opts->dsos },
		{ "--symbols", opts->symbols },
		{ "--cpu", { (char **)&opts->cpus, !!opts->cpus } },
		{ "--time", { (char **)&opts->time, !!opts->time } },
	};
	size_t start = out->size;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		const struct list *values = &options[i].values;

		if (values->nr)
			buf__printf(out, "%s%s ", out->size > start ? " " : "", options[i].name);
		vec__for_each(value, values)
			buf__printf(out, "%s%s", value > values->at ? "," : "", *value);
	}
}

static int add_ids(struct hash *set, const struct list *ids, const char *option, struct diag *diag)
{
	vec__for_each(text, ids) {
		u64 number;
		s32 id;

		if (!text__to_u64(*text, &number) || number > INT32_MAX)
			return diag__usage(diag, "bad number '%s' for option '%s'", *text, option);
		id = (s32)number;
		hash__intern(set, &id, sizeof(id), NULL);
	}
	return 0;
}

/* Parses seconds with up to nine decimals, exactly. Leaves *@ns alone if there are none. */
static const char *parse_seconds(const char *text, u64 *ns)
{
	u64 seconds, unit = NSEC_PER_SEC;
	char *end;

	if (!isdigit((u8)*text))
		return text;
	seconds = strtoull(text, &end, 10);
	*ns = min(seconds, UINT64_MAX / NSEC_PER_SEC - 1) * NSEC_PER_SEC;
	for (end += *end == '.'; isdigit((u8)*end) && (unit /= 10); end++)
		*ns += (*end - '0') * unit;
	return end;
}

/* "START,STOP", with either left out, and several apart by spaces. */
static bool parse_times(struct filter *filter, const char *text)
{
	while (*(text += strspn(text, " "))) {
		struct time_range range = { 0, UINT64_MAX };

		text = parse_seconds(text, &range.start);
		if (*text == ',')
			text = parse_seconds(text + 1, &range.stop);
		if ((*text && *text != ' ') || range.start > range.stop)
			return false;
		vec__push(&filter->times, range);
	}
	return filter->times.nr;
}

/* "0%-10%", "10%/2" for the second tenth, or "10%" for the first; several apart by commas. */
static bool parse_percents(struct filter *filter, const char *text)
{
	for (char *end; *text; text = end + (*end == ',')) {
		double first = strtod(text, &end);
		struct percent_range range = { 0, first };

		if (end == text || *end++ != '%')
			return false;
		if (*end == '/') {
			range.stop = first * (double)strtoul(end + 1, &end, 10);
			range.start = range.stop - first;
		} else if (*end == '-') {
			range = (struct percent_range){ first, strtod(end + 1, &end) };
			if (*end++ != '%')
				return false;
		}
		if (!(range.start >= 0 && range.start <= range.stop && range.stop <= 100))
			return false;
		vec__push(&filter->percents, range);
	}
	return true;
}

static int parse_moments(struct filter *filter, const struct filter_opts *opts)
{
	if (opts->time && !(strchr(opts->time, '%') ? parse_percents(filter, opts->time) :
						      parse_times(filter, opts->time)))
		return diag__usage(filter->diag,
				   "bad value '%s' for option '--time', which takes START,STOP in "
				   "seconds, 0%%-10%% or 10%%/2",
				   opts->time);
	if (!opts->cpus)
		return 0;
	filter->cpus = cpu_list__parse(opts->cpus);
	return filter->cpus ? 0 : diag__usage(filter->diag, "bad list of CPUs '%s'", opts->cpus);
}

int filter__new(struct filter **result, const struct filter_opts *opts, struct diag *diag)
{
	struct filter *filter = *result = mem__zalloc(1, sizeof(*filter));
	int err;

	filter->opts = opts;
	filter->diag = diag;
	filter->comms = filter->dsos = filter->symbols = HASH_OF(atomic_bool);
	err = add_names(&filter->comms, &opts->comms, diag);
	err = err ?: add_names(&filter->dsos, &opts->dsos, diag);
	err = err ?: add_names(&filter->symbols, &opts->symbols, diag);
	err = err ?: add_ids(&filter->pids, &opts->pids, "--pid", diag);
	err = err ?: add_ids(&filter->tids, &opts->tids, "--tid", diag);
	return err ?: parse_moments(filter, opts);
}

void filter__delete(struct filter *filter)
{
	hash__exit(&filter->comms);
	hash__exit(&filter->pids);
	hash__exit(&filter->tids);
	hash__exit(&filter->dsos);
	hash__exit(&filter->symbols);
	perf_cpu_map__put(filter->cpus);
	vec__exit(&filter->times);
	vec__exit(&filter->percents);
	free(filter);
}

static int check_has_cpus(const struct filter *filter, const struct input *input)
{
	/* Text and hardware trace add their events as they are read. */
	if (!input__has(input, INPUT_HAS_RECORDS | INPUT_HAS_SUMS) || input->auxtrace_type ||
	    !input->evlist.events.nr || evlist__has(&input->evlist, PERF_SAMPLE_CPU))
		return 0;
	diag__error(filter->diag, -EINVAL, "cannot use --cpu: the samples in '%s' name no CPU",
		    input->name);
	diag__hint(filter->diag, "record with --sample-cpu");
	return -EINVAL;
}

int filter__start_input(struct filter *filter, const struct machine *machine)
{
	u64 first = machine->input.env.first_sample_ns, last = machine->input.env.last_sample_ns;

	if (filter->opts->time && input__has(&machine->input, INPUT_HAS_SUMS))
		return input__reject_for_no_times(&machine->input, "--time");
	if (filter->percents.nr && first >= last) {
		diag__error(filter->diag, -EINVAL,
			    "cannot use a percentage in --time: '%s' does not say how long it is",
			    machine->input.name);
		diag__hint(filter->diag, "give seconds, or record with --timestamp-boundary");
		return -EINVAL;
	}
	if (filter->percents.nr)
		filter->times.nr = 0;
	/* Adjacent ranges share no sample, and the last one has the last sample. */
	vec__for_each(range, &filter->percents)
		vec__push(&filter->times,
			  (struct time_range){
				  first + (u64)((double)(last - first) * range->start / 100),
				  first + (u64)((double)(last - first) * range->stop / 100) -
					  (range->stop < 100) });
	return filter->cpus ? check_has_cpus(filter, &machine->input) : 0;
}

bool filter__needs_frames(const struct filter *filter)
{
	return filter->opts->dsos.nr || filter->opts->symbols.nr;
}

bool filter__is_empty(const struct filter *filter)
{
	const struct filter_opts *opts = filter->opts;

	return !opts->events.nr && !opts->comms.nr && !opts->pids.nr && !opts->tids.nr &&
	       !opts->cpus && !opts->time && !filter__needs_frames(filter);
}

bool filter__keeps_event(const struct filter *filter, const struct evsel *evsel)
{
	vec__for_each(requested, &filter->opts->events)
		if (evsel__is_named(evsel, *requested))
			return true;
	return !filter->opts->events.nr;
}

bool filter__keeps_cpu(const struct filter *filter, s32 cpu)
{
	return !filter->cpus || perf_cpu_map__has(filter->cpus, (struct perf_cpu){ cpu });
}

bool filter__keeps_moment(const struct filter *filter, s32 cpu, u64 time)
{
	if (!filter__keeps_cpu(filter, cpu))
		return false;
	vec__for_each(range, &filter->times)
		if (time >= range->start && time <= range->stop)
			return true;
	return !filter->times.nr;
}

bool filter__clip_time(const struct filter *filter, u64 *start, u64 *end)
{
	const struct time_range *first = NULL;

	vec__for_each(range, &filter->times)
		if (range->start <= *end && range->stop >= *start &&
		    (!first || range->start < first->start))
			first = range;
	if (first) {
		*start = max(*start, first->start);
		*end = min(*end, first->stop);
	}
	return first || !filter->times.nr;
}

static bool match_name(const struct hash *set, const char *name, size_t length)
{
	atomic_bool *has_matched = hash__find(set, name, length);

	/* Workers share the flag, so it is written only once. */
	if (has_matched && !atomic_load_explicit(has_matched, memory_order_relaxed))
		atomic_store_explicit(has_matched, true, memory_order_relaxed);
	return has_matched;
}

static bool has_name(const struct hash *set, const char *name)
{
	return name && match_name(set, name, strlen(name));
}

bool filter__keeps_task(const struct filter *filter, s32 pid, s32 tid, const char *comm)
{
	const struct filter_opts *opts = filter->opts;

	return (!opts->pids.nr || hash__find(&filter->pids, &pid, sizeof(pid))) &&
	       (!opts->tids.nr || hash__find(&filter->tids, &tid, sizeof(tid))) &&
	       (!opts->comms.nr || has_name(&filter->comms, comm));
}

/* A C++ function may be named without its parameters. */
static bool has_function(const struct hash *set, const char *name)
{
	bool is_match = has_name(set, name);

	for (const char *at = name; at && (at = strchr(at, '(')); at++)
		is_match |= match_name(set, name, at - name);
	return is_match;
}

/* @name is a linkage name, and may be listed with or without its version. */
static bool has_linkage_name(const struct hash *set, struct dso *dso, const char *name)
{
	const char *version = strchr(name, '@');
	bool is_match = has_name(set, name);

	if (version && strcmp(version, "@plt"))
		is_match |= match_name(set, name, version - name);
	return has_function(set, dso__demangle(dso, name)) || is_match;
}

/* Every name is tried, so that each one that matches is marked. */
static bool has_symbol(const struct hash *set, const struct frame *frame)
{
	bool is_match = has_function(set, frame__symbol_name(frame));
	const struct symbol *symbol = frame__symbol(frame);
	struct dso *dso = frame->site->dso;
	const struct symbol_alias *aliases;
	struct buf scratch __cleanup(buf__exit) = {};
	size_t nr_aliases;

	if (dso__has_jit_names(dso))
		is_match |= has_function(
			set, dso__merge_jit_tiers(dso, frame__symbol_name(frame), &scratch));
	if (!symbol || frame->named)
		return is_match;
	if (strchr(symbol->mangled, '@'))
		is_match |= has_linkage_name(set, dso, symbol->mangled);
	aliases = dso__find_aliases(dso, symbol, &nr_aliases);
	for (size_t i = 0; i < nr_aliases; i++)
		is_match |= has_linkage_name(set, dso, aliases[i].name);
	return is_match;
}

bool filter__keeps_frame(const struct filter *filter, const struct frame *frame)
{
	const struct dso *dso = frame->site->dso;

	if (filter->opts->dsos.nr && !has_name(&filter->dsos, frame__dso_name(frame)) &&
	    !(dso && has_name(&filter->dsos, dso->path)))
		return false;
	return !filter->opts->symbols.nr || has_symbol(&filter->symbols, frame);
}

/* If no name matched, the result is empty, and the session says so. */
static void warn_of_unmatched(const struct hash *set, const char *option, struct diag *diag)
{
	const atomic_bool *has_matched;
	struct buf names __cleanup(buf__exit) = {};
	size_t nr = 0;

	hash__for_each(has_matched, set)
		if (!*has_matched && nr++ < MAX_NAMES_LISTED)
			buf__printf(&names, "%s'%.*s'", names.size ? ", " : "",
				    (int)hash__key_size(has_matched),
				    (const char *)hash__key(set, has_matched));
	if (nr > MAX_NAMES_LISTED)
		buf__printf(&names, " and %zu more", nr - MAX_NAMES_LISTED);
	if (nr && nr < set->values.nr)
		diag__warn(diag, "no sample matches %s of %s", buf__text(&names), option);
}

void filter__warn_of_unmatched_names(const struct filter *filter)
{
	warn_of_unmatched(&filter->comms, "--comms", filter->diag);
	warn_of_unmatched(&filter->dsos, "--dsos", filter->diag);
	warn_of_unmatched(&filter->symbols, "--symbols", filter->diag);
}
