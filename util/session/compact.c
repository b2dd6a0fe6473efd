// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/compact.h"

#include "util/event/attr.h"
#include "util/session/stacks.h"

/* Even with no new process, new stacks never stop coming. */
#define MAX_SAMPLES_PER_TABLE (64 * KiB)

/* Each release makes every stack new, so a recording has to have this many changes between two. */
#define MIN_RELEASED_CHANGES 32768

/* For these events the sequencer itself keeps pointers to threads. */
static bool pins_threads(const struct machine *machine)
{
	vec__for_each(evsel, &machine->input.evlist.events)
		if (evsel__has(*evsel, PERF_SAMPLE_READ) ||
		    attr__flag(&(*evsel)->attr, ATTR_DEFER_CALLCHAIN))
			return true;
	return false;
}

/* Off-CPU sums and hardware trace can name a thread long after its exit. */
static bool has_late_samples(const struct input *input)
{
	vec__for_each(evsel, &input->evlist.events)
		if ((*evsel)->is_packed || evsel__is_bpf_output(*evsel))
			return true;
	return input->inspect || !input__has(input, INPUT_HAS_RECORDS);
}

bool machine__should_release_threads(const struct machine *machine)
{
	return machine__count_changes(machine) >= MIN_RELEASED_CHANGES && !pins_threads(machine) &&
	       !has_late_samples(&machine->input);
}

void session__release_threads(struct session *session, struct tool *tool, struct machine *machine)
{
	tool->release_threads(tool);
	for (unsigned int i = 0; i < session__nr_workers(session); i++)
		stacks__forget(session__worker(session, i)->stacks,
			       session__worker(session, 0)->stacks);
	machine__compact(machine);
}

void compactor__run(struct compactor *compactor, struct session *session, const struct tool *tool,
		    struct machine *machine)
{
	bool has_moved = !pins_threads(machine) && machine__compact(machine);

	if (!has_moved && machine->nr_samples - compactor->nr_samples < MAX_SAMPLES_PER_TABLE)
		return;
	compactor->nr_samples = machine->nr_samples;
	/* Stacks and unwind rules are cached by the addresses of maps, which will be reused. */
	for (unsigned int i = 0; i < session__nr_workers(session); i++) {
		struct worker *worker = session__worker(session, i);

		stacks__delete(worker->stacks);
		worker->stacks = stacks__new(session, tool->flags);
	}
}
