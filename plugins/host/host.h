/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx's side of perfx/plugin.h: one run of one plugin. */
#ifndef PERFX_PLUGINS_HOST_HOST_H
#define PERFX_PLUGINS_HOST_HOST_H

#include <perfx/plugin.h>
#include <pthread.h>

#include "util/cli/invocation.h"
#include "util/profile/paths.h"
#include "util/profile/profile.h"
#include "util/timeline/tracer.h"

/* The public forms of the session's frames and maps, made as they are asked for. */
struct resolver {
	pthread_mutex_t lock; /* guards all of this */
	VEC(struct resolved) by_frame;
	struct hash mappings;
	struct arena arena;
	struct frame_names names; /* of the last perfx_session__add_paths() */
};

void resolver__init(struct resolver *resolver);
void resolver__exit(struct resolver *resolver);
/* The enum perfx_frame_flags of one level of @frame, except PERFX_FRAME_ANONYMOUS. */
unsigned int frame__get_public_flags(const struct frame *frame, struct frame_level level);

struct host_trace {
	struct tracer tracer;
	struct perfx_tracer request;
	void *context;
	u64 nr_omitted_totals;
};

struct perfx_session {
	struct invocation inv;
	const struct perfx_plugin *plugin;
	void *state;
	/* What a builtin's own options ask of the profile. */
	struct profile_opts profile_opts;
	struct list plugin_paths; /* takes --plugin, which the registry has acted on by then */
	unsigned int output_flags;
	int lost; /* 1 with --lost, -1 with --no-lost */

	/* private to plugins/host */
	VEC(struct option) options;
	struct arena arena;
	struct resolver resolver;
	struct profile profile;
	struct host_trace trace;
	VEC(struct perfx_entry) lost_entries;
	struct perfx_entry entry;
	const struct thread *entry_thread; /* the one that @entry describes */
	u64 values[PERFX_NR_VALUES];
	const char *trust_summary;
	bool was_read, was_resolved;
};

/* Readies @host for @plugin, and returns the plugin's options, for the command's usage. */
struct option_group host__init(struct perfx_session *host, const struct perfx_plugin *plugin);
/* The set of options that choose among samples alone. */
#define SAMPLE_OPTIONS "event|" CODE_FILTER_OPTIONS
/* For the same usage: the shared options that @plugin's flags disclaim. */
const char *host__unused_options(const struct perfx_plugin *plugin);
/* With @host->inv parsed: opens the session and the output, and runs the plugin. */
int host__run(struct perfx_session *host);
/* Finishes the invocation, and frees all. Returns the final result. */
int host__finish(struct perfx_session *host, int err);

/* All of the above, for a command. */
int host__run_command(const struct perfx_plugin *plugin, int argc, char **argv, struct diag *diag);

/* The rest is for plugins/host alone. The opaque handles are util's own objects. */

static inline const struct evsel *get_evsel(const struct perfx_event *event)
{
	return (const struct evsel *)event;
}

static inline const struct perfx_event *get_event(const struct evsel *evsel)
{
	return (const struct perfx_event *)evsel;
}

/* What a callback's sample is part of. */
struct host_sample {
	struct perfx_sample shown;
	const struct sample *sample;
};

struct host_sample host__show_sample(const struct sample *sample);

static inline const struct sample *get_sample(const struct perfx_sample *shown)
{
	return container_of(shown, struct host_sample, shown)->sample;
}

/* Fails if the plugin has read the session before. */
int host__start_reading(struct perfx_session *host);
/* Likewise, and rejects the options that shape a profile. */
int host__start_streaming(struct perfx_session *host);
/* After reading: looks up the names of all frames, on every worker. */
void host__resolve_frames(struct perfx_session *host);
u64 sample__value(const struct sample *sample, enum perfx_value value);

/* @map is NULL for a binary that is known only by name. */
struct perfx_mapping *resolver__mapping(struct resolver *resolver, const struct map *map,
					struct dso *dso);

#endif
