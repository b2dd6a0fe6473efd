// SPDX-License-Identifier: GPL-2.0-only
/* Running a plugin: its options, its messages and its output. */
#include "plugins/host/host.h"

#include <unistd.h>

#include "plugins/host/registry.h"
#include "util/archive/gzip-writer.h"
#include "util/diagnostics/summary.h"

#define NO_PROFILE "to this format, which is no profile"

static const enum option_type option_types[] = {
	[PERFX_OPTION_BOOL] = OPTION_BOOL,	   [PERFX_OPTION_UINT] = OPTION_UINT,
	[PERFX_OPTION_U64] = OPTION_U64,	   [PERFX_OPTION_DOUBLE] = OPTION_DOUBLE,
	[PERFX_OPTION_STRING] = OPTION_STRING,	   [PERFX_OPTION_LIST] = OPTION_LIST,
	[PERFX_OPTION_REPEATED] = OPTION_REPEATED, [PERFX_OPTION_CHOICE] = OPTION_CHOICE,
};

struct option_group host__init(struct perfx_session *host, const struct perfx_plugin *plugin)
{
	*host = (struct perfx_session){ .plugin = plugin };
	host->output_flags = plugin->flags & PERFX_BINARY ? OUTPUT_BINARY : 0;
	resolver__init(&host->resolver);
	host->state = mem__zalloc(1, plugin->state_size);
	if (plugin->defaults)
		memcpy(host->state, plugin->defaults, plugin->state_size);
	for (const struct perfx_option *at = plugin->options; at && at->type; at++)
		vec__push(&host->options,
			  (struct option){ option_types[at->type], at->letter, at->name, at->offset,
					   at->argument, at->help });
	vec__push(&host->options, (struct option)OPT_END());
	return (struct option_group){ host->options.at, host->state };
}

const char *host__unused_options(const struct perfx_plugin *plugin)
{
	return plugin->flags & PERFX_NO_SAMPLES ? SAMPLE_OPTIONS "|itrace" : NULL;
}

int host__run(struct perfx_session *host)
{
	int err = invocation__open_session(&host->inv);

	if (!err && !(host->plugin->flags & PERFX_OPENS_OUTPUT))
		err = perfx_session__open_output(host, host->inv.output_path);
	return err ?: host->plugin->run(host, host->state);
}

int host__finish(struct perfx_session *host, int err)
{
	if (host->profile.session)
		profile__exit(&host->profile);
	err = invocation__finish(&host->inv, err);
	tracer__exit(&host->trace.tracer);
	resolver__exit(&host->resolver);
	vec__exit(&host->lost_entries);
	vec__exit(&host->options);
	arena__exit(&host->arena);
	free(host->state);
	return err;
}

/* "perfx sched latency" is "perfx sched --view latency". Returns the number of words it took. */
static int consume_view(struct perfx_session *host, const struct usage *usage, int argc,
			char **argv)
{
	vec__for_each(option, &host->options) {
		int index;

		if (option->type != OPTION_CHOICE || !option->name || strcmp(option->name, "view"))
			continue;
		index = invocation__consume_view(usage, option->argument, argc, argv);
		if (index < 0 || !access(argv[1], F_OK))
			return 0;
		memcpy((char *)host->state + option->offset, &index, sizeof(index));
		return 1;
	}
	return 0;
}

int host__run_command(const struct perfx_plugin *plugin, int argc, char **argv, struct diag *diag)
{
	struct perfx_session host;
	struct usage usage = { .groups = { host__init(&host, plugin),
					   { registry_options, &host.plugin_paths } } };
	int nr_consumed, err;

	usage.synopsis = arena__printf(&host.arena, "perfx %s [options] [FILE...]", plugin->name);
	usage.unused = host__unused_options(plugin);
	if (plugin->flags & PERFX_TABLES)
		usage.groups[2] = (struct option_group){ invocation_format_options, &host.inv };
	nr_consumed = consume_view(&host, &usage, argc, argv);
	err = invocation__parse(&host.inv, &usage, argc - nr_consumed, argv + nr_consumed, diag);
	return host__finish(&host, err ?: host__run(&host));
}

int host__start_reading(struct perfx_session *host)
{
	if (host->was_read)
		return diag__error(host->inv.diag, -EINVAL, "plugin '%s' reads its input twice",
				   host->plugin->name);
	host->was_read = true;
	return 0;
}

int host__start_streaming(struct perfx_session *host)
{
	int err =
		invocation__reject(&host->inv, { true, "off-cpu|wall|weight|latency", NO_PROFILE },
				   { host->lost > 0, "lost", NO_PROFILE });

	return err ?: host__start_reading(host);
}

/* The body of each variadic function below: @log_message is one of diag's. */
#define forward(log_message, format, ...)                            \
	do {                                                         \
		struct buf message = {};                             \
		va_list args;                                        \
		va_start(args, format);                              \
		buf__vprintf(&message, format, args);                \
		va_end(args);                                        \
		log_message(__VA_ARGS__, "%s", buf__text(&message)); \
		buf__exit(&message);                                 \
	} while (0)

int perfx_session__error(struct perfx_session *host, const char *format, ...)
{
	forward(diag__error, format, host->inv.diag, -EINVAL);
	return -EINVAL;
}

int perfx_session__usage(struct perfx_session *host, const char *format, ...)
{
	forward(diag__usage, format, host->inv.diag);
	return -EUSAGE;
}

void perfx_session__warn(struct perfx_session *host, const char *format, ...)
{
	forward(diag__warn, format, host->inv.diag);
}

void perfx_session__hint(struct perfx_session *host, const char *format, ...)
{
	forward(diag__hint, format, host->inv.diag);
}

const char *perfx_session__trust_summary(struct perfx_session *host)
{
	struct buf lines __cleanup(buf__exit) = {};

	if (host->trust_summary)
		return host->trust_summary;
	session__format_summary(host->inv.session, &lines);
	host->trust_summary = arena__strdup(&host->arena, buf__text(&lines));
	return host->trust_summary;
}

struct perfx_buf *perfx_session__output(struct perfx_session *host)
{
	return (struct perfx_buf *)&host->inv.output.buf;
}

int perfx_session__drain(struct perfx_session *host)
{
	return output__drain(&host->inv.output);
}

int perfx_session__write_gzip(struct perfx_session *host, const void *data, size_t size)
{
	gzip__compress(&host->inv.output.buf, data, size, session__pool(host->inv.session));
	return perfx_session__drain(host);
}

const char *perfx_session__output_path(const struct perfx_session *host)
{
	return host->inv.output_path;
}

int perfx_session__open_output(struct perfx_session *host, const char *path)
{
	struct invocation *inv = &host->inv;
	int err = inv->has_output ? output__close(&inv->output, 0) : 0;

	err = err   ?:
		      invocation__open_output(inv, &inv->output,
					      path ? arena__strdup(&host->arena, path) : NULL,
					      host->output_flags);
	inv->has_output = !err;
	return err;
}
