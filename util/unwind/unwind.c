// SPDX-License-Identifier: GPL-2.0-only
/*
 * With `--call-graph dwarf` the kernel does not walk the user stack. It saves the registers and the
 * top few kilobytes of the stack, and the walk happens here: look up the rule of the pc, apply it
 * to get the caller's registers, and repeat until a rule says that there is no caller.
 *
 * Code with no rules is a PLT entry or a signal trampoline, recognized by its instructions, or
 * else is assumed to keep a frame pointer. A frame is accepted only if it returns into executable
 * memory.
 */
#include "util/unwind/unwind.h"

#include "util/symbol/dso.h"

#define MAX_FRAMES     8192 /* the largest copy cannot hold more */
#define MAX_FRAME_SIZE MiB  /* a frame pointer that implies more is invalid */
#define PREFETCH_SIZE  KiB

struct walk {
	struct unwinder *unwinder;
	const struct unwind_arch *arch;
	const struct maps *maps;
	struct unwind_state state;
	const struct pc_info *info; /* of the pc */
	u64 frame_sp;		    /* the stack pointer of the last frame that was added */
	bool is_return;
	bool came_by_frame_pointer;
};

static const struct pc_info *find_info(const struct walk *walk, u64 pc)
{
	return rule_cache__find(&walk->unwinder->cache, pc, walk->is_return);
}

/* A recording does not say how wide addresses are, but only the right width gives a mapped one. */
static const struct pc_info *find_caller(const struct walk *walk, u64 *pc)
{
	const struct pc_info *info = find_info(walk, *pc);

	for (const u8 *bits = walk->arch->address_sizes; !info && bits && *bits; bits++) {
		*pc &= BIT(*bits) - 1;
		info = find_info(walk, *pc);
	}
	return info;
}

/* A uretprobe replaces the return address with that of the kernel's trampoline. */
static bool is_return_probe(const struct walk *walk, u64 return_address)
{
	const struct map *map = maps__find(walk->maps, return_address);

	return map && !strcmp(map->dso->path, "[uprobes]");
}

static enum unwind_end step(struct walk *walk, const struct rule *rule)
{
	const u64 *sp = &walk->state.registers[walk->arch->sp];
	u64 *pc = &walk->state.registers[walk->arch->pc];
	u64 old_sp = *sp, old_pc = *pc, return_address;
	enum unwind_end end = rule__step(rule, walk->arch, &walk->state);

	if (end)
		return end;
	/* Only a signal leads to another stack. */
	if ((*sp < old_sp && !rule->is_signal_frame) || (*sp == old_sp && *pc == old_pc))
		return UNWIND_BAD_FRAME;
	walk->is_return = !rule->is_signal_frame;
	return_address = *pc;
	walk->info = find_caller(walk, pc);
	if (walk->info || !*pc)
		return UNWIND_OK;
	return is_return_probe(walk, return_address) ? UNWIND_RETURN_PROBE : UNWIND_BAD_FRAME;
}

/*
 * A leaf may have made no frame, and the frame pointer would then skip its caller. Once it had
 * called anything, the link register would point into its own mapping.
 */
static bool is_leaf_without_frame(const struct walk *walk)
{
	const struct unwind_state *state = &walk->state;
	u64 link, saved;

	if (!walk->arch->link || unwind_state__register(state, walk->arch->link, &link))
		return false;
	if (!unwind_state__read(state, state->registers[walk->arch->fp] + sizeof(u64), &saved) &&
	    saved == link)
		return false;
	return find_caller(walk, &link) &&
	       maps__find(walk->maps, link) !=
		       maps__find(walk->maps, state->registers[walk->arch->pc]);
}

/* Without a file we cannot tell whether code keeps a frame pointer. The vdso always does. */
static enum unwind_end step_by_frame_pointer(struct walk *walk)
{
	const struct pc_info *info = walk->info;
	enum unwind_end failure = info->has_missing_file ? UNWIND_NO_FILE : UNWIND_NO_RULES, end;
	u64 fp, sp = walk->state.registers[walk->arch->sp];

	if ((info->has_missing_file && !info->code.in_vdso) ||
	    unwind_state__register(&walk->state, walk->arch->fp, &fp))
		return failure;
	if (is_leaf_without_frame(walk))
		return step(walk, walk->arch->link_rule);
	if (!fp && (walk->came_by_frame_pointer || info->is_near_entry)) {
		walk->info = NULL;
		return UNWIND_OK;
	}
	if (fp - sp > MAX_FRAME_SIZE || fp % sizeof(u64))
		return failure;
	end = step(walk, walk->arch->frame_pointer_rule);
	if (end == UNWIND_SHORT_COPY || (!end && walk->info))
		return end;
	return failure;
}

static const struct rule *get_rule(const struct walk *walk, const struct pc_info *info)
{
	return info->rule ?: walk->arch->recognize(&info->code, &walk->state);
}

static void add_frame(struct walk *walk, bool is_return)
{
	walk->frame_sp = walk->state.registers[walk->arch->sp];
	if (!is_return)
		vec__push(&walk->unwinder->chain, PERF_CONTEXT_USER);
	vec__push(&walk->unwinder->chain, walk->state.registers[walk->arch->pc]);
}

static enum unwind_end walk_stack(struct walk *walk)
{
	enum unwind_end end = UNWIND_OK;

	walk->info = find_info(walk, walk->state.registers[walk->arch->pc]);
	if (!walk->info) {
		add_frame(walk, false);
		return UNWIND_NO_FILE;
	}
	for (int depth = 0; walk->info && !end; depth++) {
		const struct rule *rule = get_rule(walk, walk->info);
		bool is_signal_frame = rule && rule->is_signal_frame;
		bool is_fiber_root = walk->info->is_fiber_root && !is_signal_frame;

		/* A handler or a fiber "returns" to the very start of a trampoline. */
		add_frame(walk, walk->is_return && !is_signal_frame && !is_fiber_root);
		if (is_fiber_root || (rule && rule->is_outermost))
			break;
		if (depth == MAX_FRAMES)
			return UNWIND_BAD_FRAME;
		end = rule ? step(walk, rule) : step_by_frame_pointer(walk);
		walk->came_by_frame_pointer = !rule;
	}
	return end;
}

static bool load_state(struct walk *walk, const struct sample *sample)
{
	const struct sample_extras *extras = sample->extras;
	struct unwind_state *state = &walk->state;

	for (u8 number = 0; number <= walk->arch->pc; number++) {
		if (sample_regs__get(&extras->user_regs, walk->arch->perf_numbers[number],
				     &state->registers[number]))
			state->known |= BIT(number);
	}
	sample_regs__get(&extras->user_regs, UNWIND_VG, &state->vector_granules);
	state->stack = extras->user_stack;
	state->stack_address = state->registers[walk->arch->sp];
	state->stack_size = extras->user_stack_size;
	/* Each step waits for the one before, and another processor wrote these bytes. */
	for (size_t at = 0; at < min(state->stack_size, PREFETCH_SIZE); at += 64)
		__builtin_prefetch(state->stack + at);
	state->swap = sample->evsel->swap;
	return state->known & BIT(walk->arch->pc) && state->known & BIT(walk->arch->sp);
}

/* A killed recorder or an old pipe omits the architecture, but the set of registers implies it. */
static const struct unwind_arch *find_arch(const struct env *env, u64 registers)
{
	static const struct unwind_arch *const all[] = { &unwind_x86_64, &unwind_aarch64 };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (env->arch ? env__elf_machine(env) == all[i]->machine :
				registers == all[i]->typical_registers)
			return all[i];
	}
	return NULL;
}

/* Returns false for an architecture, or a 32-bit program, that we cannot unwind. */
static bool start_walk(struct walk *walk, struct unwinder *unwinder, const struct env *env,
		       const struct maps *maps, const struct sample *sample)
{
	const struct sample_regs *registers = &sample->extras->user_regs;

	if (unwinder->env != env)
		unwinder->arch = find_arch(env, registers->mask);
	unwinder->env = env;
	rule_cache__select(&unwinder->cache, unwinder->arch, maps, unwinder->jit_maps);
	*walk = (struct walk){ .unwinder = unwinder, .arch = unwinder->arch, .maps = maps };
	return walk->arch && registers->abi == PERF_SAMPLE_REGS_ABI_64;
}

/* Where the user part of the recorded chain starts, or its length. */
static u32 find_user_part(const struct sample *sample)
{
	u32 at = 0;

	while (at < sample->callchain_nr && sample->callchain[at] != (u64)PERF_CONTEXT_USER &&
	       sample->callchain[at] != CONTEXT_USER_DEFERRED)
		at++;
	return at;
}

static void add_recorded(struct unwinder *unwinder, const struct sample *sample, u32 from, u32 to)
{
	for (u32 i = from; i < to; i++)
		vec__push(&unwinder->chain, sample->callchain[i]);
}

/*
 * Continues the unwound frames with the chain that the kernel recorded, if the sample has one. The
 * kernel read one return address beside each saved frame pointer, starting at @fp. Those that lie
 * below the last unwound frame are in the result already. Returns false if none is left to add.
 */
static bool join_recorded_chain(struct walk *walk, const struct sample *sample, u64 fp)
{
	u32 index = find_user_part(sample) + 2; /* after the context marker and the leaf */
	u64 address;

	/* A frame pointer below the copy leads to another stack, as in Go's runtime. */
	for (; index < sample->callchain_nr && fp >= walk->state.stack_address &&
	       fp + sizeof(u64) < walk->frame_sp;
	     index++)
		if (unwind_state__read(&walk->state, fp, &fp))
			return false;
	if (index >= sample->callchain_nr || sample->callchain[index] >= (u64)PERF_CONTEXT_MAX)
		return false;
	address = sample->callchain[index];
	walk->is_return = true;
	if (!find_caller(walk, &address))
		return false;
	add_recorded(walk->unwinder, sample, index, sample->callchain_nr);
	return true;
}

static enum unwind_end walk_and_join(struct walk *walk, const struct sample *sample)
{
	u64 fp;
	bool has_fp = !unwind_state__register(&walk->state, walk->arch->fp, &fp);
	enum unwind_end end = walk_stack(walk);

	return end && has_fp && join_recorded_chain(walk, sample, fp) ? UNWIND_OK : end;
}

static enum unwind_end walk_and_record_usage(struct walk *walk, const struct sample *sample)
{
	struct buf *bitmap = &walk->unwinder->usage_bitmap;
	enum unwind_end end;

	bitmap->size = 0;
	buf__repeat(bitmap, 0, stack_usage__get_bitmap_size(walk->state.stack_size));
	walk->state.usage = (u8 *)bitmap->data;
	end = walk_and_join(walk, sample);
	stack_usage__add(walk->unwinder->usage, sample->extras, walk->state.usage);
	return end;
}

enum unwind_end unwinder__run(struct unwinder *unwinder, const struct env *env,
			      const struct maps *maps, const struct sample *sample)
{
	u32 user_part = find_user_part(sample);
	enum unwind_end end = UNWIND_UNSUPPORTED;
	struct walk walk;

	unwinder->chain.nr = 0;
	unwinder->last_dso = NULL;
	add_recorded(unwinder, sample, 0, user_part);
	if (start_walk(&walk, unwinder, env, maps, sample) && load_state(&walk, sample))
		end = unwinder->usage ? walk_and_record_usage(&walk, sample) :
					walk_and_join(&walk, sample);
	if (end && sample->callchain_nr > max(unwinder->chain.nr, user_part + 2)) {
		/* The kernel walked frame pointers too, and got further. */
		unwinder->chain.nr = user_part;
		add_recorded(unwinder, sample, user_part, sample->callchain_nr);
		return UNWIND_OK;
	}
	if (end && unwinder->chain.nr > user_part) {
		const struct map *map = maps__find(maps, vec__last(&unwinder->chain));

		unwinder->last_dso = map ? map->dso : NULL;
	}
	return end == UNWIND_SHORT_COPY && !sample->extras->user_stack_size ? UNWIND_NO_COPY : end;
}

static bool keeps_caller_in_register(struct walk *walk, u64 pc)
{
	const struct pc_info *info = find_info(walk, pc);
	const struct rule *rule = info ? get_rule(walk, info) : NULL;

	if (!rule || rule->is_outermost || rule->return_register != walk->arch->link)
		return false;
	for (u8 i = 0; i < rule->nr_saved; i++) {
		if (rule->saved[i].number == rule->return_register)
			return false;
	}
	return true;
}

bool unwinder__add_leaf_caller(struct unwinder *unwinder, const struct env *env,
			       const struct maps *maps, const struct sample *sample)
{
	u32 leaf = find_user_part(sample) + 1;
	struct walk walk;

	if (leaf >= sample->callchain_nr || !start_walk(&walk, unwinder, env, maps, sample) ||
	    !walk.arch->link ||
	    !sample_regs__get(&sample->extras->user_regs, walk.arch->perf_numbers[walk.arch->link],
			      &walk.state.registers[walk.arch->pc]) ||
	    !keeps_caller_in_register(&walk, sample->callchain[leaf]))
		return false;
	walk.is_return = true;
	if (!find_caller(&walk, &walk.state.registers[walk.arch->pc]))
		return false;
	unwinder->chain.nr = 0;
	add_recorded(unwinder, sample, 0, leaf + 1);
	add_frame(&walk, true);
	add_recorded(unwinder, sample, leaf + 1, sample->callchain_nr);
	return true;
}

void unwinder__exit(struct unwinder *unwinder)
{
	vec__exit(&unwinder->chain);
	buf__exit(&unwinder->usage_bitmap);
	rule_cache__exit(&unwinder->cache);
}

const char *unwind_end__label(enum unwind_end end)
{
	static const char *const labels[UNWIND_NR_ENDS] = {
		[UNWIND_SHORT_COPY] = "[stack copy too short]",
		[UNWIND_NO_COPY] = "[stack not copied]",
		[UNWIND_NO_RULES] = "[no unwind rules]",
		[UNWIND_NO_FILE] = "[no file to unwind]",
		[UNWIND_BAD_FRAME] = "[bad stack frame]",
		[UNWIND_RETURN_PROBE] = "[return probe]",
		[UNWIND_UNSUPPORTED] = "[cannot unwind this architecture]",
	};

	return labels[end];
}
