// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/header.h"

#include <time.h>

#include "util/base/text.h"
#include "util/event/attr.h"
#include "util/input/perf/features.h"

/* Ends a line whose text, all from an input, is in @line. */
static void add_line(struct buf *out, struct buf *line)
{
	buf__add_text(out, "# ");
	text__escape(out, line->data, line->size, ESCAPE_TERMINAL);
	buf__add_char(out, '\n');
	line->size = 0;
}

static __printf(2, 3) void add_fact(struct buf *out, const char *format, ...)
{
	struct buf line __cleanup(buf__exit) = {};
	va_list args;

	va_start(args, format);
	buf__vprintf(&line, format, args);
	va_end(args);
	add_line(out, &line);
}

static void add_text_fact(struct buf *out, const char *name, const char *value)
{
	if (value)
		add_fact(out, "%s : %s", name, value);
}

static void format_file(const struct input *input, struct buf *out)
{
	const struct file_section *data = &input->header.data;
	char date[64];
	struct tm local;

	/* The age of a text says nothing of the recording that it was printed from. */
	if (input__has(input, INPUT_HAS_RECORDS) &&
	    localtime_r(&input->env.modified.tv_sec, &local) &&
	    strftime(date, sizeof(date), "%a %b %e %T %Y", &local))
		add_fact(out, "captured on    : %s", date);
	if (!input__has(input, INPUT_HAS_FILE_HEADER))
		return;
	add_fact(out, "data offset    : %" PRIu64, data->offset);
	add_fact(out, "data size      : %" PRIu64, data->size);
	add_fact(out, "feat offset    : %" PRIu64, data->offset + data->size);
}

static void format_machine(const struct env *env, struct buf *line, struct buf *out)
{
	add_text_fact(out, "hostname", env->hostname);
	add_text_fact(out, "os release", env->os_release);
	add_text_fact(out, "boot id", env->boot_id);
	add_text_fact(out, "perf version", env->perf_version);
	add_text_fact(out, "arch", env->arch);
	if (env->nr_cpus_available) {
		add_fact(out, "nrcpus online : %u", env->nr_cpus_online);
		add_fact(out, "nrcpus avail : %u", env->nr_cpus_available);
	}
	add_text_fact(out, "cpudesc", env->cpu_description);
	add_text_fact(out, "cpuid", env->cpuid);
	if (env->total_memory_kb)
		add_fact(out, "total memory : %" PRIu64 " kB", env->total_memory_kb);
	vec__for_each(word, &env->command_line)
		buf__printf(line, "%s %s", line->size ? "" : "cmdline :", *word);
	if (line->size)
		add_line(out, line);
	vec__for_each(pmu, &env->pmus)
		buf__printf(line, "%s %s = %u", line->size ? "," : "pmu mappings:", pmu->name,
			    pmu->type);
	if (line->size)
		add_line(out, line);
}

static void format_event(const struct evsel *evsel, struct buf *line)
{
	buf__printf(line, "event : name = %s, id = {", evsel->name);
	vec__for_each(id, &evsel->ids)
		buf__printf(line, "%s %" PRIu64, id == evsel->ids.at ? "" : ",", *id);
	buf__add_text(line, " }, ");
	attr__format(&evsel->attr, " = ", line);
}

static void format_times(const struct env *env, struct buf *out)
{
	const u64 times[] = { env->first_sample_ns, env->last_sample_ns };

	if (!env->last_sample_ns)
		return;
	for (int i = 0; i < 2; i++)
		add_fact(out, "time of %s sample : %" PRIu64 ".%06" PRIu64, i ? "last" : "first",
			 times[i] / NSEC_PER_SEC, times[i] % NSEC_PER_SEC / NSEC_PER_USEC);
	add_fact(out, "sample duration : %10.3f ms", (double)(times[1] - times[0]) / NSEC_PER_MSEC);
}

static void format_features(const struct env *env, struct buf *line)
{
	buf__add_text(line, "features :");
	for (unsigned int feature = 0; feature < FEATURE_NR_BITS; feature++) {
		if (env->features[feature].present && feature__name(feature))
			buf__printf(line, " %s", feature__name(feature));
		else if (env->features[feature].present)
			buf__printf(line, " %u", feature);
	}
}

void header__format(const struct input *input, struct buf *out)
{
	struct buf line __cleanup(buf__exit) = {};

	add_fact(out, "========");
	format_file(input, out);
	format_machine(&input->env, &line, out);
	vec__for_each(evsel, &input->evlist.events) {
		format_event(*evsel, &line);
		add_line(out, &line);
	}
	format_times(&input->env, out);
	format_features(&input->env, &line);
	add_line(out, &line);
	buf__add_text(out, "# ========\n#\n");
}

void header__format_all(const struct session *session, struct buf *out)
{
	for (size_t i = 0; i < session__nr_machines(session); i++)
		header__format(&session__machine(session, i)->input, out);
}
