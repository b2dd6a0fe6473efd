// SPDX-License-Identifier: GPL-2.0-only
/* The pprof format: which entries go in which profile, and what a profile says of itself. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../formats.h"
#include "columns.h"
#include "labels.h"
#include "protobuf.h"

#define EXTENSION ".pb.gz"

struct pprof {
	struct labels labels;
	bool per_pid;
	bool one_program;
	bool data_address;
	bool kernel_addresses, workload_args;
	bool as_perf_to_profile;

	struct perfx_session *session;
	struct columns columns;
};

/* The entries of one profile. */
struct group {
	PERFX_ARRAY(size_t) entries;
	const char *comm;
	int32_t pid;
	bool is_lost;
};

/* A profile being written. */
struct profile {
	struct builder builder;
	struct perfx_hash *programs; /* a path to its struct program */
	uint64_t samples, period;    /* of the preferred column */
};

struct program {
	struct perfx_mapping *mapping;
	uint64_t samples;
};

static void add_entry(struct pprof *pprof, struct profile *profile, const struct perfx_entry *entry)
{
	uint32_t column = columns__find(&pprof->columns, entry->event);

	labels__push(&pprof->labels, pprof->session, entry, &profile->builder);
	builder__add_sample(&profile->builder, entry->stack,
			    entry->values[PERFX_VALUE_DATA_ADDRESS],
			    (struct sample_values){ entry->samples, entry->period, column });
	if (column == pprof->columns.preferred) {
		profile->samples += entry->samples;
		profile->period += entry->period;
	}
	if (entry->program) {
		const char *path = entry->program->path;
		struct program *program =
			perfx_hash__intern(profile->programs, path, strlen(path), NULL);

		program->mapping = program->mapping ?: entry->program;
		program->samples += entry->samples;
	}
}

/* The first sample is often of a launcher, such as perf or a shell, so take the busiest. */
static struct perfx_mapping *find_main_program(const struct perfx_hash *programs)
{
	const struct program *busiest = NULL;

	for (uint32_t i = 0; i < perfx_hash__nr(programs); i++) {
		const struct program *program = perfx_hash__at(programs, i);

		if (!busiest || program->samples > busiest->samples)
			busiest = program;
	}
	return busiest ? busiest->mapping : NULL;
}

static void add_types(const struct columns *columns, struct builder *builder)
{
	for (size_t i = 0; i < columns->list.nr; i++) {
		const struct column *column = &columns->list.at[i];

		builder->omits_counts[i] = !column->samples_type;
		if (column->samples_type)
			builder__add_type(builder, PROFILE_SAMPLE_TYPE, column->samples_type,
					  "count");
		builder__add_type(builder, PROFILE_SAMPLE_TYPE, column->period_type,
				  column->period_unit);
		if (i == columns->preferred)
			protobuf__add_number(&builder->message, PROFILE_DEFAULT_SAMPLE_TYPE,
					     builder__string(builder, column->period_type));
	}
}

/* With a frequency each sample has its own period, and this gives their mean. */
static void add_period(const struct columns *columns, struct profile *profile)
{
	const struct column *column;

	if (!columns->list.nr)
		return;
	column = &columns->list.at[columns->preferred];
	builder__add_type(&profile->builder, PROFILE_PERIOD_TYPE, column->period_type,
			  column->period_unit);
	protobuf__add_number(
		&profile->builder.message, PROFILE_PERIOD,
		profile->samples && column->samples_type ? profile->period / profile->samples : 0);
}

/* As pprof merges profiles: the earliest start, and the sum of the durations. */
static void add_times(struct perfx_session *session, struct builder *builder)
{
	uint64_t start_ns = 0, duration_ns = 0;

	for (size_t i = 0; i < perfx_session__nr_inputs(session); i++) {
		const struct perfx_input *input = perfx_session__input(session, i);

		if (input->start_unix_ns && (!start_ns || input->start_unix_ns < start_ns))
			start_ns = input->start_unix_ns;
		duration_ns += input->last_time_ns - input->first_time_ns;
	}
	protobuf__add_number(&builder->message, PROFILE_TIME_NANOS, start_ns);
	protobuf__add_number(&builder->message, PROFILE_DURATION_NANOS, duration_ns);
}

static void add_comment(struct builder *builder, const char *key, const char *text, size_t length)
{
	AUTO_FREE struct perfx_buf comment = {};

	perfx_buf__add_text(&comment, key);
	perfx_buf__add(&comment, text, length);
	protobuf__add_number(&builder->message, PROFILE_COMMENT,
			     builder__string(builder, perfx_buf__text(&comment)));
}

static void add_property(struct builder *builder, const char *key, const char *text)
{
	if (text && *text)
		add_comment(builder, key, text, strlen(text));
}

static void add_comments(const struct pprof *pprof, struct builder *builder)
{
	for (size_t i = 0; i < perfx_session__nr_inputs(pprof->session); i++) {
		const struct perfx_input *input = perfx_session__input(pprof->session, i);

		add_property(builder, "perf-version:", input->perf_version);
		add_property(builder, "perf-command:",
			     pprof->workload_args ? input->command_line :
						    input->public_command_line);
		if (pprof->as_perf_to_profile)
			return;
		add_property(builder, "hostname:", input->hostname);
		add_property(builder, "os-release:", input->os_release);
		add_property(builder, "cpu:", input->cpu_description);
	}
	for (const char *line = perfx_session__trust_summary(pprof->session); *line;) {
		size_t length = strcspn(line, "\n");

		add_comment(builder, "", line, length);
		line += length + !!line[length];
	}
}

static int write_message(const struct pprof *pprof, const struct perfx_buf *message)
{
	struct perfx_session *session = pprof->session;
	int err;

	if (!pprof->as_perf_to_profile)
		return perfx_session__write_gzip(session, message->data, message->size);
	/* Its file is written in place, so it is opened only now that nothing else can fail. */
	err = perfx_session__open_output(session, perfx_session__output_path(session));
	if (!err)
		perfx_buf__add(perfx_session__output(session), message->data, message->size);
	return err;
}

static int finish_profile(struct pprof *pprof, struct profile *profile)
{
	struct perfx_session *session = pprof->session;

	if (pprof->one_program && perfx_hash__nr(profile->programs) > 1)
		return perfx_session__error(
			session, "the samples are of several programs, such as '%s' and '%s'",
			(const char *)perfx_hash__key(profile->programs,
						      perfx_hash__at(profile->programs, 0)),
			(const char *)perfx_hash__key(profile->programs,
						      perfx_hash__at(profile->programs, 1)));
	add_comments(pprof, &profile->builder);
	if (!pprof->as_perf_to_profile) {
		add_period(&pprof->columns, profile);
		add_times(session, &profile->builder);
	}
	if (!builder__finish(&profile->builder, find_main_program(profile->programs))) {
		int err = perfx_session__error(session, "the profile would pass protobuf's 2 GiB");

		perfx_session__hint(session, "keep fewer events or labels, or use --per-pid");
		return err;
	}
	return write_message(pprof, &profile->builder.message);
}

/* Of all entries, if @group is NULL. */
static int write_profile(struct pprof *pprof, const struct group *group)
{
	size_t nr = group ? group->entries.nr : perfx_session__nr_entries(pprof->session);
	struct profile profile = { .programs = perfx_hash__new(sizeof(struct program)) };
	int err;

	builder__init(&profile.builder, pprof->session, pprof->columns.list.nr);
	profile.builder.keeps_kernel_addresses = pprof->kernel_addresses;
	add_types(&pprof->columns, &profile.builder);
	for (size_t i = 0; i < nr; i++)
		add_entry(pprof, &profile,
			  perfx_session__entry(pprof->session, group ? group->entries.at[i] : i));
	err = finish_profile(pprof, &profile);
	builder__exit(&profile.builder);
	perfx_hash__delete(profile.programs);
	return err;
}

static struct perfx_hash *group_by_process(struct perfx_session *session)
{
	struct perfx_hash *groups = perfx_hash__new(sizeof(struct group));

	for (size_t i = 0; i < perfx_session__nr_entries(session); i++) {
		const struct perfx_entry *entry = perfx_session__entry(session, i);
		uint32_t key[] = { entry->input, entry->pid, entry->image, entry->is_lost };
		struct group *group = perfx_hash__intern(groups, key, sizeof(key), NULL);

		*perfx_array__add(&group->entries) = i;
		group->comm = group->comm ?: entry->process_comm;
		group->pid = entry->pid;
		group->is_lost = entry->is_lost;
	}
	return groups;
}

/* "cpu.pb.gz" gives "cpu.PID.COMM.pb.gz", and a directory "DIR/PID.COMM.pb.gz". */
static void name_file(const char *pattern, const struct group *group, struct perfx_hash *uses,
		      struct perfx_buf *path)
{
	size_t stem = strlen(pattern);
	struct stat status;
	bool is_directory = !stat(pattern, &status) && S_ISDIR(status.st_mode);
	uint32_t use;

	if (!is_directory && stem > strlen(EXTENSION) &&
	    !strcmp(pattern + stem - strlen(EXTENSION), EXTENSION))
		stem -= strlen(EXTENSION);
	perfx_buf__add(path, pattern, stem);
	if (pattern[stem - 1] != '/')
		perfx_buf__add_text(path, is_directory ? "/" : ".");
	perfx_buf__printf(path, group->is_lost ? "lost" : "%d.", group->pid);
	for (const char *at = group->comm; at && *at && at < group->comm + 64; at++)
		perfx_buf__add(path, isalnum((unsigned char)*at) || *at == '-' ? at : "_", 1);
	use = ++*(uint32_t *)perfx_hash__intern(uses, path->data, path->size, NULL);
	if (use > 1)
		perfx_buf__printf(path, ".%u", use);
	perfx_buf__add_text(path, EXTENSION);
}

static int write_per_pid(struct pprof *pprof)
{
	const char *pattern = perfx_session__output_path(pprof->session);
	struct perfx_hash *groups = group_by_process(pprof->session);
	struct perfx_hash *uses = perfx_hash__new(sizeof(uint32_t));
	AUTO_FREE struct perfx_buf path = {};
	int err = 0;

	for (uint32_t i = 0; i < perfx_hash__nr(groups); i++) {
		struct group *group = perfx_hash__at(groups, i);

		path.size = 0;
		name_file(pattern, group, uses, &path);
		err = err ?: perfx_session__open_output(pprof->session, perfx_buf__text(&path));
		err = err ?: write_profile(pprof, group);
		free(group->entries.at);
	}
	perfx_hash__delete(uses);
	perfx_hash__delete(groups);
	return err;
}

static int write_profiles(struct pprof *pprof)
{
	AUTO_FREE struct total *totals = totals__new(pprof->session);
	int err;

	if (pprof->as_perf_to_profile)
		columns__init_by_attr(&pprof->columns, perfx_session__input(pprof->session, 0));
	else
		columns__init(&pprof->columns, pprof->session, totals);
	err = pprof->per_pid ? write_per_pid(pprof) : write_profile(pprof, NULL);
	columns__exit(&pprof->columns);
	return err;
}

static int open_output(struct pprof *pprof)
{
	const char *path = perfx_session__output_path(pprof->session);

	if (pprof->as_perf_to_profile)
		return 0;
	if (!pprof->per_pid)
		return perfx_session__open_output(pprof->session, path);
	if (!path || !*path || !strcmp(path, "-"))
		return perfx_session__usage(
			pprof->session, "--per-pid needs -o, with a directory or a file's name");
	if (path[strlen(path) - 1] == '/' && mkdir(path, 0777) && errno != EEXIST)
		return perfx_session__error(pprof->session, "cannot make the directory '%s': %s",
					    path, strerror(errno));
	return 0;
}

static int run(struct perfx_session *session, void *state)
{
	struct pprof *pprof = state;
	int err = labels__init(&pprof->labels, session);
	unsigned int flags = PERFX_PROFILE_STACKS | PERFX_PROFILE_LOST;
	uint64_t values = pprof->labels.values;

	pprof->session = session;
	if (!pprof->per_pid && !pprof->labels.selected)
		flags |= PERFX_PROFILE_ANY_THREAD;
	if (pprof->data_address)
		values |= 1ULL << PERFX_VALUE_DATA_ADDRESS;
	err = err ?: open_output(pprof);
	err = err ?: perfx_session__aggregate(session, flags, values);
	err = err ?: write_profiles(pprof);
	labels__exit(&pprof->labels);
	return err;
}

#define OPTION(type, name, member, argument, help) \
	PERFX_OPTION(type, 0, name, struct pprof, member, argument, help)

static const struct perfx_option options[] = {
	OPTION(LIST, "labels", labels.names, "LIST", "keep samples apart by pid, comm, cpu, ..."),
	OPTION(REPEATED, "label", labels.constants, "KEY=VALUE", "mark every sample"),
	OPTION(REPEATED, "thread-type", labels.thread_types, "TID=NAME",
	       "give a thread the label thread_type"),
	OPTION(BOOL, "per-pid", per_pid, NULL, "write a profile for each process, split at exec"),
	OPTION(BOOL, "one-program", one_program, NULL,
	       "fail if a profile has several main binaries"),
	OPTION(BOOL, "data-address", data_address, NULL, "add the data address as the leaf"),
	OPTION(BOOL, "kernel-addresses", kernel_addresses, NULL,
	       "keep the kernel's randomized addresses"),
	OPTION(BOOL, "workload-args", workload_args, NULL, "keep the workload's arguments"),
	{},
};

const struct perfx_plugin pprof_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.flags = PERFX_BINARY | PERFX_OPENS_OUTPUT,
	.name = "pprof",
	.summary = "a profile for pprof, with every event",
	.extensions = EXTENSION " .pprof .prof",
	.options = options,
	.state_size = sizeof(struct pprof),
	.run = run,
};

const struct perfx_plugin perf_to_profile_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.flags = PERFX_BINARY | PERFX_OPENS_OUTPUT,
	.name = "perf_to_profile",
	.state_size = sizeof(struct pprof),
	.defaults = &(const struct pprof){ .as_perf_to_profile = true, .kernel_addresses = true },
	.run = run,
};
