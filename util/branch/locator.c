// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/locator.h"

static void narrow(struct window *window, u64 start, u64 end)
{
	u64 last = min(window->start + window->size - 1, end - 1);

	window->start = max(window->start, start);
	window->size = last - window->start + 1;
}

/* Finds the executable segment that holds @address, if the process sees file offsets @bias up. */
static void find_segment(struct window *window, const struct binary *file, u64 address, u64 bias)
{
	vec__for_each(segment, &file->segments) {
		u64 start = segment->file_offset + bias;

		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    address - start >= segment->file_size)
			continue;
		window->bias = start - segment->address;
		window->code_id = window->target->id;
		narrow(window, start, start + segment->file_size);
		return;
	}
	narrow(window, address, address + 1);
}

static void open_map(struct window *window, const struct map *map, u64 address)
{
	const struct code *code = window->target->code;
	u64 linked;

	if (!code)
		return;
	if (map->dso->kind == DSO_MODULE || window->target->fileless_dso) {
		window->bias = map->bias;
		window->code_id = window->target->id;
	} else if (map->dso->kind != DSO_KERNEL) {
		find_segment(window, code->file, address, map->bias);
	} else if (dso__offset_to_address(map->dso, map__offset(map, address), &linked)) {
		u64 page = address & -BIT(LOCATOR_PAGE_SHIFT);

		narrow(window, page, page + BIT(LOCATOR_PAGE_SHIFT));
		window->bias = address - linked;
		window->code_id = window->target->id;
	} else {
		narrow(window, address, address + 1);
	}
}

/* Text may list no mappings at all. A named binary with a fixed address needs none. */
static void assume_link_address(struct targets *targets, struct window *window, u64 address)
{
	for (size_t i = 0; i < targets->opts->binaries.nr; i++) {
		struct target *target = targets__at(targets, i);

		if (target->file->type == ET_EXEC && code__label(target->code, address)) {
			window->target = target;
			window->code_id = window->target->id;
			break;
		}
	}
}

void locator__fill(struct locator *locator, struct window *window, const struct thread *thread,
		   u64 address)
{
	const struct map *map =
		thread__find_map(thread, thread__guess_cpumode(thread, address), address);

	*window = (struct window){ window->maps, address, 1, .code_id = NO_CODE };
	if (map && map->dso) {
		window->start = map->start;
		window->size = map->end - map->start;
		window->target = targets__of(locator->targets, map->dso);
		open_map(window, map, address);
	} else if (!window->maps && !input__has(&thread->machine->input, INPUT_HAS_RECORDS)) {
		assume_link_address(locator->targets, window, address);
	}
}
