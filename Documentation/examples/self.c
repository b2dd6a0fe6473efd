// SPDX-License-Identifier: GPL-2.0-only
/* An example of a format: `perfx convert --to self` writes each function's own samples as JSON. */
#include <perfx/plugin.h>
#include <stdlib.h>
#include <string.h>

static void count(struct perfx_session *session, struct perfx_hash *counts)
{
	struct perfx_frames frames = { 0 };

	for (size_t i = 0; i < perfx_session__nr_entries(session); i++) {
		const struct perfx_entry *entry = perfx_session__entry(session, i);
		const char *name = NULL;

		/* The frames before the last are inlined into it. */
		perfx_session__resolve(session, entry->stack, &frames);
		if (frames.nr)
			name = frames.at[frames.nr - 1]->function;
		name = name ? name : "[unknown]";
		*(uint64_t *)perfx_hash__intern(counts, name, strlen(name), NULL) += entry->samples;
	}
	free(frames.at);
}

static int run(struct perfx_session *session, void *state)
{
	struct perfx_json json = { .out = perfx_session__output(session) };
	int err = perfx_session__aggregate(session, 0, 0);
	struct perfx_hash *counts;

	if (err)
		return err;
	counts = perfx_hash__new(sizeof(uint64_t));
	count(session, counts);
	perfx_json__open_object(&json, NULL);
	for (uint32_t id = 0; id < perfx_hash__nr(counts); id++) {
		const uint64_t *samples = perfx_hash__at(counts, id);

		perfx_json__u64(&json, perfx_hash__key(counts, samples), *samples);
	}
	perfx_json__close_object(&json);
	perfx_buf__add_text(json.out, "\n");
	perfx_hash__delete(counts);
	return 0;
}

const struct perfx_plugin perfx_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.name = "self",
	.summary = "each function's own samples, as JSON",
	.extensions = ".self.json",
	.run = run,
};
