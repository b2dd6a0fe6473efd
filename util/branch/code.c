// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/code.h"

#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/branch/name.h"

#define X86_LOCK_PREFIX 0xf0
#define X86_ENDBR_SIZE	4
#define BASE_ALIGNMENT	4096

/* Finds instructions by address with no search, which would miss the cache at each step. */
struct insn_index {
	u64 starts;	  /* a bit for each of 64 bytes, set where an instruction starts */
	size_t nr_before; /* the instructions before those bytes */
};

struct insn_array {
	size_t nr;
	struct insn_index *index; /* from the label's address on; it lies after @at */
	struct instruction at[];
};

/* The stubs of .plt count as other code, so a call through one is a call out of the binary. */
static void add_label(struct code *code, const struct elf_symbol *symbol, u32 index)
{
	const struct section *section = symbol->section;
	u64 left = section->size - (symbol->address - section->address), available;
	const u8 *bytes;

	if (!(section->flags & SHF_EXECINSTR) || !strcmp(section->name, ".plt") ||
	    symbol->address - section->address >= section->size)
		return;
	bytes = binary__bytes_at(code->file, symbol->address, &available);
	if (!bytes || symbol->address >= ADDRESS_UNKNOWN - min(left, available))
		return;
	*vec__add(&code->labels) = (struct label){
		.address = symbol->address,
		.end = symbol->address + min(left, available),
		.function_size = symbol->type == STT_FUNC ? min(symbol->size, left) : 0,
		.name = symbol->name,
		.bytes = bytes,
		.index = index,
		.is_clone = name__is_clone(symbol->name),
	};
	code->has_clones |= vec__last(&code->labels).is_clone;
}

static void read_labels(struct code *code, const struct binary *file)
{
	const struct elf_symbols *table = file->symtab.nr ? &file->symtab : &file->dynsym;

	for (size_t i = 0; i < table->nr; i++) {
		struct elf_symbol symbol = binary__symbol(file, table, i);

		code->has_fentry |= !strcmp(symbol.name, "__fentry__");
		if (!symbol.section)
			continue;
		add_label(code, &symbol, i);
		if (!(symbol.section->flags & SHF_EXECINSTR) &&
		    !strcmp(symbol.name, "__llvm_fs_discriminator__"))
			code->has_fs_discriminators = true;
	}
	vec__sort_by(&code->labels, address);
	for (size_t i = 1; i < code->labels.nr; i++)
		code->labels.at[i - 1].end =
			min(code->labels.at[i - 1].end, code->labels.at[i].address);
}

static void find_probes(struct code *code, const struct binary *file)
{
	const struct section *probes = binary__section(file, ".pseudo_probe");
	const struct section *names = binary__section(file, ".pseudo_probe_desc");

	if (!code->probes && probes && probes->data && names && names->data) {
		code->probes = probes;
		code->probe_names = names;
	}
}

/* BOLT leaves a note with its command line. */
static bool has_stale_debuginfo(const struct binary *file)
{
	static const char flag[] = "-update-debug-sections";
	const struct section *note = binary__section(file, ".note.bolt_info");

	return note && note->data && !memmem(note->data, note->size, flag, strlen(flag));
}

struct code *code__new(const struct binary *file, const struct binary *debug_file,
		       struct debuginfo *debuginfo, bool use_probes)
{
	struct code *code = mem__zalloc(1, sizeof(*code));

	code->file = file;
	code->debug_file = debug_file;
	code->debuginfo = debuginfo;
	code->has_bolt_translation = binary__section(file, ".note.bolt_bat");
	code->has_stale_debuginfo = has_stale_debuginfo(file) || has_stale_debuginfo(debug_file);
	read_labels(code, !file->symtab.nr && debug_file->symtab.nr ? debug_file : file);
	if (use_probes) {
		find_probes(code, file);
		find_probes(code, debug_file);
	}
	return code;
}

void code__delete(struct code *code)
{
	if (!code)
		return;
	vec__for_each(label, &code->labels)
		free(label->insn_array);
	vec__exit(&code->labels);
	debuginfo__delete(code->debuginfo);
	free(code);
}

/* As in LLVM, a lock prefix is an instruction by itself: some code jumps past it. */
static struct insn decode(const struct code *code, const struct label *label, u64 address)
{
	const u8 *bytes = label->bytes + (address - label->address);

	if (code->file->machine != EM_AARCH64 && *bytes == X86_LOCK_PREFIX)
		return (struct insn){ .address = address, .size = 1, .kind = INSN_PLAIN };
	return insn__decode(code->file->machine, bytes, label->end - address, address);
}

/* A running kernel has turned the call for ftrace, first or after an endbr64, into a no-op. */
static bool is_exit(const struct code *code, const struct label *label, const struct insn *insn)
{
	if (insn->kind == INSN_CALL)
		return !code->has_fentry || insn->address - label->address > X86_ENDBR_SIZE;
	return insn->kind == INSN_JUMP || insn->kind == INSN_RETURN;
}

static size_t count_index_entries(const struct label *label)
{
	return round_up(label->end - label->address, 64) / 64;
}

static void fill_index(struct insn_array *insn_array, const struct label *label)
{
	struct insn_index *index = insn_array->index = (void *)(insn_array->at + insn_array->nr);

	memset(index, 0, count_index_entries(label) * sizeof(*index));
	for (size_t i = 0; i < insn_array->nr; i++) {
		u64 offset = insn_array->at[i].address - label->address;

		index[offset / 64].starts |= BIT(offset % 64);
	}
	for (size_t i = 1; i < count_index_entries(label); i++)
		index[i].nr_before =
			index[i - 1].nr_before + __builtin_popcountll(index[i - 1].starts);
}

/* The number of instructions that start before @offset, which must be within the label. */
static size_t count_insns_before(const struct insn_array *insn_array, u64 offset)
{
	const struct insn_index *index = &insn_array->index[offset / 64];

	return index->nr_before + __builtin_popcountll(index->starts & (BIT(offset % 64) - 1));
}

static struct insn_array *decode_insn_array(const struct code *code, const struct label *label)
{
	struct instruction *exit = NULL;
	VEC(struct insn) insns __cleanup(vec__cleanup) = {};
	struct insn_array *insn_array;

	for (u64 address = label->address; address < label->end;) {
		struct insn insn = decode(code, label, address);

		if (insn.kind != INSN_INVALID)
			vec__push(&insns, insn);
		address += insn.size;
	}
	insn_array = mem__alloc(sizeof(*insn_array) + insns.nr * sizeof(insn_array->at[0]) +
				count_index_entries(label) * sizeof(struct insn_index));
	insn_array->nr = insns.nr;
	for (size_t i = insns.nr; i--;) {
		const struct insn *insn = &insns.at[i];

		if (is_exit(code, label, insn))
			exit = &insn_array->at[i];
		insn_array->at[i] = (struct instruction){
			.address = insn->address,
			.target = insn->is_direct ? insn->target : ADDRESS_UNKNOWN,
			.exit = exit,
			.size = insn->size,
			.kind = insn->kind,
			.is_first = i == 0,
			.is_last = i == insns.nr - 1,
		};
	}
	fill_index(insn_array, label);
	return insn_array;
}

static struct insn_array *get_insn_array(const struct code *code, struct label *label)
{
	struct insn_array *insn_array = label->insn_array, *decoded;

	if (insn_array)
		return insn_array;
	decoded = decode_insn_array(code, label);
	if (atomic_compare_exchange_strong(&label->insn_array, &insn_array, decoded))
		return decoded;
	free(decoded);
	return insn_array;
}

static struct label *label_at_or_before(const struct code *code, u64 address)
{
	return search__floor(code->labels.at, code->labels.nr, address, address);
}

struct label *code__label(const struct code *code, u64 address)
{
	struct label *label = label_at_or_before(code, address);

	return label && address < label->end ? label : NULL;
}

struct instruction *code__at(const struct code *code, u64 address)
{
	struct label *label = code__label(code, address);
	struct insn_array *insn_array = label ? get_insn_array(code, label) : NULL;
	u64 offset = label ? address - label->address : 0;

	if (!insn_array || !(insn_array->index[offset / 64].starts & BIT(offset % 64)))
		return NULL;
	return &insn_array->at[count_insns_before(insn_array, offset)];
}

struct instruction *code__at_or_after(const struct code *code, u64 address)
{
	struct label *label = label_at_or_before(code, address) ?: code->labels.at;

	for (; label && label < code->labels.at + code->labels.nr; label++) {
		struct insn_array *insn_array;
		size_t index;

		if (label->end <= address)
			continue;
		insn_array = get_insn_array(code, label);
		index = address > label->address ?
				count_insns_before(insn_array, address - label->address) :
				0;
		if (index < insn_array->nr)
			return &insn_array->at[index];
	}
	return NULL;
}

static struct instruction *code__previous(const struct code *code, struct instruction *insn)
{
	if (!insn->is_first)
		return insn - 1;
	for (struct label *label = code__label(code, insn->address); label > code->labels.at;) {
		struct insn_array *insn_array = get_insn_array(code, --label);

		if (insn_array->nr)
			return &insn_array->at[insn_array->nr - 1];
	}
	return NULL;
}

struct instruction *code__call_before(const struct code *code, struct instruction *insn)
{
	struct instruction *call = code__previous(code, insn);

	return call && call->kind == INSN_CALL ? call : NULL;
}

const struct label *code__function_symbol(const struct code *code, u64 address)
{
	const struct label *label = code__label(code, address), *found = NULL;

	for (; label; label = label > code->labels.at ? label - 1 : NULL) {
		if (found && label->address != found->address)
			break;
		if (!label->function_size)
			continue;
		if (address - label->address >= label->function_size)
			break;
		found = label;
	}
	return found;
}

bool code__falls_through(const struct code *code, struct instruction *first,
			 const struct instruction *last)
{
	if (first->address > last->address)
		return false;
	while (!first->exit) {
		u64 end = code__label(code, first->address)->end;

		if (last->address < end)
			return true;
		first = code__at_or_after(code, end);
	}
	return last->address <= first->exit->address;
}

/* A kernel patches its jumps to a return thunk into returns. */
bool code__is_return(const struct code *code, u64 from, u64 to)
{
	struct instruction *source = code__at(code, from), *target = code__at(code, to);

	if (source && source->kind != INSN_RETURN &&
	    (source->kind != INSN_JUMP || source->target == to))
		return false;
	return target && code__call_before(code, target) && code__symbol(code, to)->address != to;
}

static bool starts_function(const struct code *code, const struct instruction *insn)
{
	const struct subprogram *function = debuginfo__subprogram(code->debuginfo, insn->address);
	const struct label *symbol = function ? NULL : code__stand_in_symbol(code, insn->address);

	for (u32 i = 0; function && i < function->nr_ranges; i++)
		if (function->ranges[i].start == insn->address)
			return true;
	return symbol && symbol->address == insn->address;
}

bool code__is_frameless(const struct code *code, struct instruction *insn)
{
	struct instruction *next, *previous;

	if (insn->kind == INSN_RETURN || starts_function(code, insn))
		return true;
	next = code__next(code, insn);
	previous = code__previous(code, insn);
	return (next && next->kind == INSN_RETURN) || (previous && starts_function(code, previous));
}

u64 code__base(const struct code *code, bool executable)
{
	vec__for_each(segment, &code->file->segments)
		if (segment->type == PT_LOAD &&
		    (executable ? segment->flags & PF_X : segment->address >= BASE_ALIGNMENT))
			return segment->address / BASE_ALIGNMENT * BASE_ALIGNMENT;
	return 0;
}
