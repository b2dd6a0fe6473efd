// SPDX-License-Identifier: GPL-2.0-only
/* Whole SPE recordings, through attribution to each kind of table. */
#include <stdlib.h>

#include "tools/spe/view.h"

#include "tests/support/fuzz.h"
#include "util/auxtrace/arm-spe/spe.h"
#include "util/diagnostics/summary.h"

static void show(struct session *session, struct output *output, bool as_dump)
{
	struct access_view_opts opts = { .order = "p90", .page_size = 4096, .cacheline_size = 4 };
	struct access_view view = { .keys.is_spe = true };

	list__add_split(&opts.keys, "comm,sym,level,kind,data_sym,variables,target");
	list__add(&opts.columns, "cpus");
	if (access_view__init(&view, &opts, session__diag(session)))
		abort();
	if (!(as_dump				   ? spe_dump__print(session, output, TABLE_JSON) :
	      access_view__collect(&view, session) ?:
			access_view__print(&view, output, TABLE_ALIGNED)))
		session__summarize(session);
	access_view__exit(&view);
	list__exit(&opts.keys);
	list__exit(&opts.columns);
}

static void read_recording(const char *path, bool as_dump)
{
	struct session_opts opts = { .jobs = 1, .symbol.symfs = "/proc" };
	struct spe_opts spe = {};
	struct buf messages = {};
	struct diag diag = { .verbosity = 1, .transcript = &messages };
	struct session *session;
	struct output output;

	list__add(&opts.inputs, path);
	if (as_dump)
		spe_opts__set_itrace(&spe, "fi3i", &diag);
	opts.auxtrace = spe_opts__get_decoder(&spe);
	if (!session__open(&session, &opts, &diag)) {
		if (output__open(&output, "/dev/null", 0, &diag))
			abort();
		show(session, &output, as_dump);
		output__close(&output, 0);
		session__close(session);
	}
	list__exit(&opts.inputs);
	buf__exit(&messages);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *path;
	int fd = fuzz__file(data, size, &path);

	read_recording(path, size & 1);
	close(fd);
	free(path);
	return 0;
}
