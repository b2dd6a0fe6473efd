// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/kernel/kallsyms.h"

#include <ctype.h>

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/event/abi.h"

/* Past this, the distance to the next symbol is a hole in the address space and not a size. */
#define MAX_SYMBOL_SIZE (16 * MiB)
#define SHORT_LINE	32

/* Several times faster than strtoull(). Returns the number of digits, at most 16. */
static size_t scan_hex(const char *text, u64 *value)
{
	size_t nr = 0;
	u64 sum = 0;

	for (; nr < 16 && isxdigit((u8)text[nr]); nr++)
		sum = sum << 4 | ((text[nr] & 0xf) + 9 * (text[nr] >> 6));
	*value = sum;
	return nr;
}

static void parse_line(struct kallsyms *kallsyms, char *line, char *end)
{
	struct kallsyms_part *part = &kallsyms->core;
	char *name, *module, type;
	u64 address;
	size_t digits = scan_hex(line, &address);

	if (!digits || end - line < (ssize_t)digits + 4 || line[digits] != ' ' ||
	    line[digits + 2] != ' ')
		return;
	type = (char)(line[digits + 1] | 0x20);
	name = line + digits + 3;
	if ((type != 't' && !strchr("wdbr", type)) || name[0] == '$')
		return;
	if (!address) {
		kallsyms->is_zeroed = true;
		return;
	}
	module = end[-1] == ']' ? memrchr(name + 1, '[', end - name - 1) : NULL;
	if (module) {
		part = hash__intern(&kallsyms->modules, module, end - module, NULL);
		name[strcspn(name, " \t")] = '\0';
	}
	if ((type == 't' || type == 'w') && (!part->text_start || address < part->text_start))
		part->text_start = address;
	vec__push(&part->entries, (struct kallsyms_entry){ address, name });
}

void kallsyms__parse(struct kallsyms *kallsyms, struct buf *text)
{
	struct kallsyms_part *module;
	char *at, *line, *end;

	kallsyms->modules = HASH_OF(struct kallsyms_part);
	vec__reserve_bulk(&kallsyms->core.entries, text->size / SHORT_LINE);
	at = (char *)buf__text(text);
	while ((line = text__consume_line(&at, text->data + text->size, &end)))
		parse_line(kallsyms, line, end);
	kallsyms->text = *text;
	*text = (struct buf){};
	kallsyms->is_zeroed &= !kallsyms->core.entries.nr;
	vec__sort_by(&kallsyms->core.entries, address);
	hash__for_each(module, &kallsyms->modules)
		vec__sort_by(&module->entries, address);
}

void kallsyms__exit(struct kallsyms *kallsyms)
{
	struct kallsyms_part *module;

	hash__for_each(module, &kallsyms->modules)
		vec__exit(&module->entries);
	hash__exit(&kallsyms->modules);
	vec__exit(&kallsyms->core.entries);
	buf__exit(&kallsyms->text);
}

u64 kallsyms__address(const struct kallsyms *kallsyms, const char *name)
{
	vec__for_each(entry, &kallsyms->core.entries)
		if (*entry->name == *name && !strcmp(entry->name, name))
			return entry->address;
	return 0;
}

bool kallsyms__is_truncated(const struct kallsyms *kallsyms)
{
	return !hash__nr(&kallsyms->modules) && kallsyms__address(kallsyms, "_stext") &&
	       !kallsyms__address(kallsyms, "_etext");
}

const struct kallsyms_part *kallsyms__module(const struct kallsyms *kallsyms, const char *name)
{
	return hash__find(&kallsyms->modules, name, strlen(name));
}

void kallsyms_part__fill(const struct kallsyms_part *part, u64 lowest, u64 shift,
			 struct symtab *symtab)
{
	vec__reserve_bulk(&symtab->symbols, part->entries.nr);
	vec__for_each(entry, &part->entries) {
		bool is_last = entry == &vec__last(&part->entries);
		u64 size = is_last ? UINT64_MAX : entry[1].address - entry->address;

		if (size > MAX_SYMBOL_SIZE)
			size = SMALLEST_PAGE + -entry->address % SMALLEST_PAGE;
		/* Like perf, keep the last of several names for one address. */
		if (size && strcmp(entry->name, KALLSYMS_GAP) && entry->address >= lowest &&
		    entry->address + shift >= lowest + shift)
			symtab__append(symtab, entry->address + shift, size, entry->name);
	}
}

void kallsyms__merge_modules(struct kallsyms *kallsyms)
{
	struct kallsyms_part *module, *core = &kallsyms->core;

	hash__for_each(module, &kallsyms->modules) {
		vec__for_each(entry, &module->entries)
			vec__push(&core->entries, *entry);
		core->text_start = min(core->text_start, module->text_start ?: core->text_start);
	}
	vec__sort_by(&core->entries, address);
}
