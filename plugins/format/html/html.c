// SPDX-License-Identifier: GPL-2.0-only
/* The html format: gives the page a session's entries, and describes its inputs and events. */

#include "../formats.h"
#include "../totals.h"
#include "buckets.h"

struct html {
	const char *title;
	bool by_thread, workload_args, has_heat_map;

	struct perfx_session *session;
	struct page page;
	struct perfx_hash *threads;
};

struct thread {
	const char *comm, *process_comm; /* NULL if the samples name no thread */
	int32_t pid, tid;
	uint32_t input;
};

static uint32_t intern_thread(struct html *html, const struct perfx_entry *entry)
{
	uint32_t key[] = { entry->input, entry->pid, entry->tid, entry->has_thread };
	struct thread *thread = perfx_hash__intern(html->threads, key, sizeof(key), NULL);

	*thread = (struct thread){ entry->has_thread ? entry->comm : NULL,
				   entry->has_thread ? entry->process_comm : NULL, entry->pid,
				   entry->tid, entry->input };
	return perfx_hash__id(thread);
}

static void add_entries(struct html *html)
{
	struct page *page = &html->page;

	for (size_t i = 0; i < perfx_session__nr_entries(html->session); i++) {
		const struct perfx_entry *entry = perfx_session__entry(html->session, i);

		*perfx_array__add(&page->items) = (struct perfx_path_item){
			entry->stack, name_table__intern_root(&page->names, entry, html->by_thread)
		};
		*perfx_array__add(&page->entries) = (struct page_entry){
			.thread = intern_thread(html, entry),
			.event = perfx_event__index(entry->event),
			.samples = entry->samples,
			.period = entry->period,
			.slices = entry->slices,
			.nr_slices = entry->nr_slices,
			.input = entry->input,
		};
	}
	perfx_session__add_paths(html->session, page->paths, page->items.at, page->items.nr,
				 page__add_frames, page);
	page__choose_buckets(page, html->session);
}

static void write_inputs(struct perfx_json *json, struct perfx_session *session, bool workload_args)
{
	perfx_json__open_array(json, "inputs");
	for (size_t i = 0; i < perfx_session__nr_inputs(session); i++) {
		const struct perfx_input *input = perfx_session__input(session, i);

		perfx_json__open_object(json, NULL);
		perfx_json__text(json, "name", input->name);
		perfx_json__text(json, "host", input->hostname);
		perfx_json__text(json, "kernel", input->os_release);
		perfx_json__text(json, "cpu", input->cpu_description);
		perfx_json__text(json, "command",
				 workload_args ? input->command_line : input->public_command_line);
		perfx_json__u64(json, "duration", input->last_time_ns - input->first_time_ns);
		perfx_json__close_object(json);
	}
	perfx_json__close_array(json);
}

static void write_events(struct perfx_json *json, struct perfx_session *session)
{
	AUTO_FREE struct total *totals = totals__new(session);
	const struct total *preferred = totals__find_main(totals);

	perfx_json__u64(json, "mainEvent", preferred ? preferred - totals : 0);
	perfx_json__open_array(json, "events");
	for (const struct total *total = totals; total->event; total++) {
		perfx_json__open_object(json, NULL);
		perfx_json__text(json, "name", perfx_event__name(total->event));
		perfx_json__text(json, "unit", total__get_unit(total));
		perfx_json__u64(json, "hasSamples", total->samples > 0);
		perfx_json__u64(json, "hasSampleCounts",
				perfx_event__has_sample_counts(total->event));
		perfx_json__u64(json, "lostCount", total->nr_lost);
		perfx_json__u64(json, "sampleNs", total__get_sample_ns(total));
		perfx_json__close_object(json);
	}
	perfx_json__close_array(json);
}

static void write_threads(struct perfx_json *json, const struct perfx_hash *threads)
{
	perfx_json__open_array(json, "threads");
	for (uint32_t i = 0; i < perfx_hash__nr(threads); i++) {
		const struct thread *thread = perfx_hash__at(threads, i);

		perfx_json__open_object(json, NULL);
		perfx_json__u64(json, "input", thread->input);
		perfx_json__s64(json, "pid", thread->pid);
		perfx_json__s64(json, "tid", thread->tid);
		perfx_json__text(json, "process", thread->process_comm);
		perfx_json__text(json, "comm", thread->comm);
		perfx_json__close_object(json);
	}
	perfx_json__close_array(json);
}

static void write_description(struct html *html)
{
	struct perfx_session *session = html->session;
	struct perfx_json *json = &html->page.json;
	AUTO_FREE struct perfx_buf title = {};

	title__add_inputs(&title, perfx_session__input(session, 0)->name,
			  perfx_session__nr_inputs(session));
	perfx_json__text(json, "title", html->title ?: perfx_buf__text(&title));
	perfx_json__text(json, "filters", perfx_session__describe_filters(session));
	perfx_json__text(json, "trust", perfx_session__trust_summary(session));
	write_inputs(json, session, html->workload_args);
	write_events(json, session);
	write_threads(json, html->threads);
}

static int run(struct perfx_session *session, void *state)
{
	struct html *html = state;
	int err = perfx_session__aggregate(session,
					   PERFX_PROFILE_STACKS | PERFX_PROFILE_ANY_ADDRESS |
						   (html->has_heat_map ? PERFX_PROFILE_TIMES : 0),
					   0);

	if (err)
		return err;
	html->session = session;
	html->threads = perfx_hash__new(sizeof(struct thread));
	page__open(&html->page, perfx_session__pool(session), perfx_session__output(session));
	add_entries(html);
	write_description(html);
	page__close(&html->page);
	perfx_hash__delete(html->threads);
	return perfx_session__drain(session);
}

#define OPTION(type, name, member, argument, help) \
	PERFX_OPTION(type, 0, name, struct html, member, argument, help)

static const struct perfx_option options[] = {
	OPTION(STRING, "title", title, "TEXT", "the heading (default: the input's name)"),
	OPTION(BOOL, "by-thread", by_thread, NULL,
	       "put stacks under their thread, not their process"),
	OPTION(BOOL, "heat-map", has_heat_map, NULL, "keep the times of samples (the default)"),
	OPTION(BOOL, "workload-args", workload_args, NULL, "keep the workload's arguments"),
	{},
};

const struct perfx_plugin html_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.name = "html",
	.summary = "one page with a flame graph, a heat map and a table of functions",
	.extensions = ".html .htm",
	.options = options,
	.state_size = sizeof(struct html),
	.defaults = &(const struct html){ .has_heat_map = true },
	.run = run,
};
