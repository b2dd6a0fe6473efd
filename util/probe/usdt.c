// SPDX-License-Identifier: GPL-2.0-only
/*
 * A USDT marker is a nop that an ELF note describes. The note has three addresses: the nop, the
 * section .stapsdt.base as it was at link time, and the semaphore. Then come three strings: the
 * provider, the name and the operands. While a probe is attached, the kernel increments the
 * semaphore, which tells the program to compute the operands.
 */
#include "util/probe/target.h"

#define NOTE_OWNER "stapsdt"
#define NT_STAPSDT 3

static void match_note(struct probe_target *target, struct cursor note)
{
	const struct section *base = binary__section(target->binary, ".stapsdt.base");
	const struct probe_spec *spec = target->spec;
	size_t address_size = target->binary->is_64_bit ? 8 : 4;
	u64 address = cursor__word(&note, address_size);
	u64 linked_base = cursor__word(&note, address_size);
	u64 semaphore = cursor__word(&note, address_size);
	const char *provider = cursor__text(&note), *name = cursor__text(&note);
	const char *operands = cursor__text(&note);
	/* A tool that moves the sections afterwards does not update the notes. */
	u64 shift = base && linked_base ? base->address - linked_base : 0;

	if (!note.overrun && glob__matches(spec->scope ?: "*", provider) &&
	    glob__matches(spec->function, name))
		probe_target__add_site(target, provider, name,
				       (struct probe_site){
					       .address = address + shift,
					       .operands = operands,
					       .semaphore = semaphore ? semaphore + shift : 0,
				       });
}

void probe_target__find_markers(struct probe_target *target)
{
	const struct section *section = binary__section(target->binary, ".note.stapsdt");
	struct cursor notes;

	if (!section || !section->data)
		return;
	notes = cursor__over(section->data, section->size, target->binary->swap);
	while (notes.left && !notes.overrun) {
		u64 owner_size = cursor__u32(&notes), size = cursor__u32(&notes);
		u32 type = cursor__u32(&notes);
		const char *owner = cursor__bytes(&notes, round_up(owner_size, 4));
		struct cursor note = cursor__slice(&notes, size);

		if (!notes.overrun && type == NT_STAPSDT && owner_size == sizeof(NOTE_OWNER) &&
		    !memcmp(owner, NOTE_OWNER, owner_size))
			match_note(target, note);
		cursor__bytes(&notes, -size % 4);
	}
}
