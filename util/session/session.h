/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session reads its inputs, and drives a tool's callbacks.
 *
 * Worker 0 is the sequencer: it merges the sources by time, applies MMAP, COMM and FORK, stamps
 * each sample with its thread, and cuts the result into numbered batches. Any worker takes a
 * batch, parses its samples, interns their stacks and calls the tool. Worker 0 then retires the
 * batches in order, writing their text and calling the tool's ordered stage.
 */
#ifndef PERFX_SESSION_SESSION_H
#define PERFX_SESSION_SESSION_H

#include "util/base/output.h"
#include "util/session/auxtrace.h"
#include "util/session/filter.h"
#include "util/session/weight.h"

struct session_opts {
	struct list inputs;
	unsigned int jobs;		 /* 0 for the default */
	unsigned int max_stack;		 /* 0 for no limit */
	bool keeps_bytes;		 /* each input can be read again afterwards, even a pipe */
	struct stack_usage *stack_usage; /* optional: notes what the unwinder reads */
	struct weight_opts weight;
	struct filter_opts filter;
	struct symbol_opts symbol;
	const struct auxtrace_opts *auxtrace; /* NULL leaves hardware trace undecoded */
};

enum tool_flags {
	TOOL_SELF = 1 << 0,    /* sample->stack holds just the sample's own address */
	TOOL_STACKS = 1 << 1,  /* sample->stack is the whole call stack */
	TOOL_SYMBOLS = 1 << 2, /* names will be needed: load those of binaries as they are hit */
	TOOL_ALL_SAMPLES = 1 << 3, /* filters drop nothing, but set sample->filtered */
	TOOL_SHOWS_LATER = 1 << 4, /* the tool applies the task and frame filters by itself */
	TOOL_ANY_ORDER = 1 << 5,   /* it only sums, and needs no order even within a batch */
	TOOL_UNBIASED = 1 << 6,	   /* frames lie in dso->unbiased, so that processes share them */
	TOOL_PARALLELISM = 1 << 7, /* sample->parallelism is set */
	TOOL_RECORDED_STACKS = 1 << 8, /* no caller is restored in a frame pointer chain */
	/* With TOOL_UNBIASED: it may run for days. See util/session/compact.h. */
	TOOL_LONG_RUNNING = 1 << 9,
};

struct worker {
	unsigned int index; /* below session__nr_workers(); use it to find per-worker state */
	struct buf *out;    /* the batch's text, which goes to tool->output in order */
	struct session *session;
	struct weigher *weigher; /* NULL unless periods are replaced */
	struct stacks *stacks;
};

struct stack_lookup;

struct known_sample {
	struct sample_digest sample;
	const struct thread *thread; /* NULL if the sample has no digest */
	const struct evsel *evsel;
};

/*
 * What a command does with a session. Embed it in the command's state. Every callback is optional.
 *
 * Each batch of samples and records passes through two stages. The parallel stage runs on any
 * worker, and sees the batch in time order. The ordered stage then sees the batches in time order
 * too.
 */
struct tool {
	unsigned int flags;
	/* The samples of other events are filtered, as by --event. */
	bool (*keeps_event)(const struct evsel *evsel);

	/* On worker 0, with no batch in flight. Events may still be added after the start. */
	int (*start_input)(struct tool *tool, struct machine *machine);
	int (*finish_input)(struct tool *tool, struct machine *machine);
	/* Likewise, whenever a source requests it: the result so far may be read. */
	int (*checkpoint)(struct tool *tool, struct machine *machine);
	/*
	 * Likewise, with TOOL_UNBIASED, after many processes or maps: the tool drops its pointers
	 * to threads, maps and stacks, so that memory does not grow with their number.
	 */
	void (*release_threads)(struct tool *tool);

	/* The parallel stage, which may append to worker->out. */
	void (*sample)(struct tool *tool, struct worker *worker, const struct sample *sample);
	void (*record)(struct tool *tool, struct worker *worker, const struct record *record);
	/*
	 * For the aggregator, which has TOOL_SHOWS_LATER and no other callback for samples: takes a
	 * group of samples whose stacks are only digests. It looks up and counts the stacks itself.
	 */
	void (*sum)(struct tool *tool, struct worker *worker, const struct stack_lookup *group,
		    size_t nr);
	/*
	 * Tried first: sums those of @group for which the digest is enough, and returns a bit for
	 * each of them. Only the others are parsed in full, and go to @sum or @sample.
	 */
	u32 (*sum_known)(struct tool *tool, struct worker *worker, const struct known_sample *group,
			 size_t nr);

	/* The ordered stage, on worker 0. An error stops the run. */
	int (*ordered_sample)(struct tool *tool, struct worker *worker,
			      const struct sample *sample);
	int (*ordered_record)(struct tool *tool, struct worker *worker,
			      const struct record *record);

	/*
	 * What the parallel stage appended goes, in order, to one of these two. The callback runs
	 * on any worker, one batch at a time, while that batch's samples are still valid.
	 */
	struct output *output;
	int (*ordered_output)(struct tool *tool, struct worker *worker, const struct buf *text);
};

struct session;

/* Opens every input and reads its header. @opts must outlive the session. */
[[nodiscard]] int session__open(struct session **session, const struct session_opts *opts,
				struct diag *diag);
/* Reads the inputs to their end, once. Corruption is no error: see diag__corruption(). */
int session__run(struct session *session, struct tool *tool);
/* A run ends with this: a misspelt --event would give an empty result that looks like an answer. */
int session__check_events(const struct session *session);
void session__close(struct session *session);

const struct session_opts *session__opts(const struct session *session);
struct diag *session__diag(const struct session *session);
struct pool *session__pool(const struct session *session);
unsigned int session__nr_workers(const struct session *session);
/* Once the run has started. */
struct worker *session__worker(const struct session *session, unsigned int index);
struct frames *session__frames(const struct session *session);
const struct filter *session__filter(const struct session *session);
size_t session__nr_machines(const struct session *session);
struct machine *session__machine(const struct session *session, size_t index);

/* After the run: the events of all inputs, merged by name. evsel->slot is the index. */
size_t session__nr_events(const struct session *session);
const struct evsel *session__event(const struct session *session, size_t slot);

/* Before the run of a tool that makes up its own samples: makes a clock their only event. */
const struct evsel *session__replace_events(struct session *session, const char *name);

/* For callbacks: the frame of any other address, such as one end of a branch. Mode 0 is guessed. */
const struct frame *worker__frame(struct worker *worker, const struct thread *thread, u8 cpumode,
				  u64 address, u8 flags);
/* For callbacks: @stack with a marker such as "[blocked]" as its new leaf. @stack may be NULL. */
const struct stack *worker__mark_stack(struct worker *worker, const struct stack *stack,
				       const char *label);

#endif
