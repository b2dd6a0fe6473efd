// SPDX-License-Identifier: GPL-2.0-only
/* A machine that is compacted gives its live threads the same names and maps as one that is not. */
#include <sys/mman.h>

#include "tests/support/unit.h"
#include "util/session/machine-state.h"
#include "util/symbol/symbol-cache.h"

#define NR_PIDS	 40
#define NR_PAGES 16
#define PAGE	 (4 * KiB)

static void open_machine(struct machine *machine, const struct symbol_opts *opts,
			 struct symbol_cache *cache)
{
	machine__init(machine);
	dsos__open(&machine->dsos, opts, cache, &machine->input, 0, 1);
}

static void close_machine(struct machine *machine)
{
	dsos__delete(machine->dsos);
	machine__exit(machine);
}

/* Process 1 never exits. */
static struct record make_record(bool *is_alive, u64 *seed)
{
	static const char *const names[] = { "/a", "/b", "/c.so", "[vdso]" };
	s32 pid = 1 + unit__random(seed) % NR_PIDS, parent = 1 + unit__random(seed) % NR_PIDS;
	const char *name = names[unit__random(seed) % ARRAY_SIZE(names)];
	int choice = unit__random(seed) % 10;

	if (!is_alive[pid]) {
		parent = is_alive[parent] ? parent : 1;
		is_alive[pid] = true;
		return (struct record){ PERF_RECORD_FORK, .task = { pid, parent, pid, parent } };
	}
	if (choice == 0 && pid != 1) {
		is_alive[pid] = false;
		return (struct record){ PERF_RECORD_EXIT, .task = { pid, pid, pid, pid } };
	}
	if (choice == 1)
		return (struct record){ PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
					.comm = { pid, pid, name } };
	return (struct record){ PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
				.mmap = { pid, pid, (1 + unit__random(seed) % NR_PAGES) * PAGE,
					  (1 + unit__random(seed) % 3) * PAGE, .prot = PROT_EXEC,
					  .path = name } };
}

static const char *describe_thread(struct machine *machine, s32 pid, struct buf *out)
{
	const struct thread *thread = machine__thread(machine, pid, pid);

	out->size = 0;
	buf__printf(out, "%s %s", thread->comm,
		    thread->main_map ? thread->main_map->dso->path : "");
	for (u64 page = 1; page <= NR_PAGES; page++) {
		const struct map *map = maps__find(thread->maps, page * PAGE);

		buf__printf(out, " %s+%" PRIx64, map ? map->dso->path : "", map ? map->bias : 0);
	}
	return buf__text(out);
}

TEST(live_threads_are_unchanged)
{
	struct machine *machines = mem__zalloc(2, sizeof(*machines));
	struct symbol_cache *cache = symbol_cache__new();
	bool is_alive[NR_PIDS + 1] = { [1] = true };
	const struct symbol_opts opts = {};
	struct buf expected = {}, actual = {};
	u64 seed = 1, nr_compactions = 0;

	open_machine(&machines[0], &opts, cache);
	open_machine(&machines[1], &opts, cache);
	for (u64 step = 1; step < 60000; step++) {
		struct record record = make_record(is_alive, &seed);
		s32 pid = 1 + unit__random(&seed) % NR_PIDS;

		record.time = step * NSEC_PER_SEC;
		machine__apply(&machines[0], &record);
		machine__apply(&machines[1], &record);
		nr_compactions += machine__compact(&machines[1]);
		if (step % 4 == 0 && is_alive[pid])
			ASSERT_STREQ(describe_thread(&machines[0], pid, &expected),
				     describe_thread(&machines[1], pid, &actual));
	}
	EXPECT_GE(nr_compactions, 5);
	close_machine(&machines[0]);
	close_machine(&machines[1]);
	symbol_cache__delete(cache);
	buf__exit(&expected);
	buf__exit(&actual);
	free(machines);
}

TEST(exited_threads_are_dropped_but_not_a_leader_with_threads)
{
	struct machine *machine = mem__zalloc(1, sizeof(*machine));
	struct symbol_cache *cache = symbol_cache__new();
	const struct symbol_opts opts = {};

	open_machine(machine, &opts, cache);
	machine__apply(machine, &(struct record){ PERF_RECORD_COMM, .comm = { 1, 1, "server" } });
	machine__apply(machine, &(struct record){ PERF_RECORD_FORK, .task = { 1, 1, 2, 1 } });
	machine__apply(machine,
		       &(struct record){ PERF_RECORD_EXIT, .time = 1, .task = { 1, 1, 1, 1 } });
	for (s32 pid = 3; pid < 10000; pid++) {
		struct record record = { PERF_RECORD_FORK, .time = pid * NSEC_PER_SEC,
					 .task = { pid, 1, pid, 2 } };

		machine__apply(machine, &record);
		record.type = PERF_RECORD_EXIT;
		machine__apply(machine, &record);
	}
	ASSERT_TRUE(machine__compact(machine));
	/* The leader, its thread, and the process that has only just exited. */
	EXPECT_EQ(hash__nr(&machine->state->instances), 3);
	EXPECT_STREQ(machine__thread(machine, 1, 2)->process_comm, "server");
	close_machine(machine);
	symbol_cache__delete(cache);
	free(machine);
}

TEST_HARNESS_MAIN
