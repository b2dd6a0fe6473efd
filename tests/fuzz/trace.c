// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a recording, through every analysis of tracepoints, whose spans must make sense. */
#include "plugins/host/host.h"
#include "plugins/trace/analyses.h"
#include "tests/support/fuzz-report.h"

struct checker {
	struct tracer tracer;
	VEC(u64) ends; /* of each thread's last state */
};

static int check_span(struct tracer *tracer, const struct span *span)
{
	struct checker *checker = container_of(tracer, struct checker, tracer);

	if (span->end < span->start)
		abort();
	if (!span__is_state(span))
		return 0;
	/* So no thread's total exceeds its life. */
	vec__extend(&checker->ends, (size_t)span->runtime->id + 1);
	if (span->start < checker->ends.at[span->runtime->id])
		abort();
	checker->ends.at[span->runtime->id] = span->end;
	return 0;
}

static void check_spans(const char *path)
{
	struct checker checker = { .tracer = { ~0U, .needs_self = true, .splits_at_ticks = true,
					       .span = check_span } };
	struct session_opts opts = { .jobs = 1, .symbol.symfs = "/proc" };
	struct session *session;
	struct diag diag = {};

	list__add(&opts.inputs, path);
	if (!session__open(&session, &opts, &diag))
		(void)tracer__run(&checker.tracer, session);
	session__close(session);
	tracer__exit(&checker.tracer);
	vec__exit(&checker.ends);
	list__exit(&opts.inputs);
}

static void run_plugin(char *path, size_t choice)
{
	static const struct {
		const struct perfx_plugin *plugin;
		const char *option;
	} runs[] = {
		{ &timeline_plugin, "--stacks" },      { &sched_plugin, "--view=threads" },
		{ &sched_plugin, "--view=wakers" },    { &sched_plugin, "--view=waits" },
		{ &block_plugin, "--view=processes" }, { &block_plugin, "--view=histogram" },
		{ &block_plugin, "--view=unpaired" },  { &irq_plugin, "--view=cpus" },
		{ &lock_plugin, "--view=callers" },    { &sched_plugin, "--time=10.001,10.002" },
	};
	char *option = mem__strdup(runs[choice % ARRAY_SIZE(runs)].option);
	char *argv[] = { (char[]){ "fuzz" },
			 (char[]){ "-j1" },
			 (char[]){ "-o/dev/null" },
			 (char[]){ "--symfs=/proc" },
			 option,
			 path,
			 NULL };
	struct diag diag = {};

	host__run_command(runs[choice % ARRAY_SIZE(runs)].plugin, ARRAY_SIZE(argv) - 1, argv,
			  &diag);
	free(option);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *path;
	int fd = fuzz__file(data, size, &path);

	check_spans(path);
	run_plugin(path, size);
	if (size % 4 == 0)
		fuzz__report(path, "prev_state,*.pid,dev");
	close(fd);
	free(path);
	return 0;
}
