// SPDX-License-Identifier: GPL-2.0-only
/*
 * Three kinds of call have a target that does not depend on the state of the program: a direct
 * call, a call of a PLT stub, and on x86-64 a call through a slot of the GOT, which -fno-plt and
 * rustc generate.
 */
#include "util/unwind/call-target.h"

#include "util/arch/insn.h"
#include "util/base/text.h"

#define X86_CALL	     0xe8
#define X86_CALL_RIPREL	     "\xff\x15"
#define X86_CALL_RIPREL_SIZE 6

/* Returns the @size bytes before @end, or NULL. */
static const u8 *get_bytes_before(const struct binary *binary, u64 end, u64 size)
{
	u64 available = 0;
	const u8 *bytes = binary__bytes_at(binary, end - size, &available);

	return available >= size ? bytes : NULL;
}

/* Returns the target of the direct call that ends at @return_address, or 0. */
static u64 decode_direct_call(const struct binary *binary, u64 return_address)
{
	u64 size = binary->machine == EM_AARCH64 ? 4 : 5;
	const u8 *bytes = get_bytes_before(binary, return_address, size);
	struct insn insn;

	if (!bytes || !insn__can_decode(binary->machine))
		return 0;
	/* Most return addresses get no further than this, so avoid the slow x86 decoder. */
	if (binary->machine != EM_AARCH64)
		return bytes[0] == X86_CALL ?
			       return_address + (s32)load_u32(bytes + 1, binary->swap) :
			       0;
	insn = insn__decode(binary->machine, bytes, size, return_address - size);
	return insn.kind == INSN_CALL ? insn.target : 0;
}

/* Returns the address of the pointer that the call which ends at @return_address reads, or 0. */
static u64 decode_slot_call(const struct binary *binary, u64 return_address)
{
	const u8 *bytes = get_bytes_before(binary, return_address, X86_CALL_RIPREL_SIZE);

	if (!bytes || binary->machine != EM_X86_64 || !insn__can_decode(binary->machine) ||
	    memcmp(bytes, X86_CALL_RIPREL, 2))
		return 0;
	return return_address + (s32)load_u32(bytes + 2, binary->swap);
}

static struct call_target *intern_slot(struct call_targets *targets, const struct dso *dso,
				       u64 address, bool *is_new)
{
	u64 key[] = { (uintptr_t)dso, address };

	return hash__intern(&targets->slots, key, sizeof(key), is_new);
}

static void read_slots(struct call_targets *targets, struct dso *dso, const struct section *got)
{
	const struct binary *binary = dso__code_file(dso);
	const struct section *section = binary__section(binary, ".rela.dyn");
	struct relocation slot;

	for (size_t i = 0; binary__get_relocation(binary, section, i, &slot); i++) {
		if (slot.address - got->address >= got->size)
			continue;
		if (slot.type == R_X86_64_RELATIVE)
			intern_slot(targets, dso, slot.address, NULL)->address = slot.addend;
		else if (slot.type == R_X86_64_GLOB_DAT)
			intern_slot(targets, dso, slot.address, NULL)->name =
				binary__symbol(binary, &binary->dynsym, slot.symbol).name;
	}
}

/* A pointer outside the GOT is a variable, which the program may change. */
static struct call_target find_slot(struct call_targets *targets, struct dso *dso, u64 address)
{
	const struct section *got = binary__section(dso__code_file(dso), ".got");
	bool is_new;

	if (!got || address - got->address >= got->size)
		return (struct call_target){};
	/* The entry of address 0 marks a dso whose slots were read. */
	intern_slot(targets, dso, 0, &is_new);
	if (is_new)
		read_slots(targets, dso, got);
	return *intern_slot(targets, dso, address, NULL);
}

/* Returns the index of the first symbol in the bucket of @name, and sets @chain to its hashes. */
static u32 find_bucket(const struct binary *binary, const char *name, size_t length,
		       struct cursor *chain)
{
	const struct section *section = binary__section(binary, ".gnu.hash");
	u32 hash = 5381, nr_buckets, first_index, nr_filter_words, index;
	struct cursor buckets;

	if (!section || !section->data)
		return 0;
	for (size_t i = 0; i < length; i++)
		hash = hash * 33 + (u8)name[i];
	*chain = cursor__over(section->data, section->size, binary->swap);
	nr_buckets = cursor__u32(chain);
	first_index = cursor__u32(chain);
	nr_filter_words = cursor__u32(chain);
	cursor__u32(chain);
	cursor__array(chain, nr_filter_words, binary->is_64_bit ? 8 : 4);
	buckets = cursor__slice(chain, nr_buckets * sizeof(u32));
	cursor__array(&buckets, hash % (nr_buckets ?: 1), sizeof(u32));
	index = cursor__u32(&buckets);
	cursor__array(chain, index - first_index, sizeof(u32));
	return chain->overrun ? 0 : index;
}

/* Returns 0 unless exactly one function has that name. An IFUNC's target is chosen at run time. */
static u64 search_exports(const struct binary *binary, const char *name, size_t length)
{
	struct cursor chain;
	u32 index = find_bucket(binary, name, length, &chain);
	u64 address = 0;

	/* The last hash of a chain is odd. */
	for (bool is_last = !index; !is_last; index++) {
		struct elf_symbol symbol = binary__symbol(binary, &binary->dynsym, index);

		is_last = (cursor__u32(&chain) & 1) || chain.overrun;
		if (!symbol.section || strncmp(symbol.name, name, length) || symbol.name[length])
			continue;
		if (symbol.type != STT_FUNC || (address && address != symbol.address))
			return 0;
		address = symbol.address;
	}
	return address;
}

static struct call_target read_stub(struct dso *dso, u64 address)
{
	u64 offset;
	const struct symbol *stub = dso__address_to_offset(dso, address, &offset) ?
					    dso__find_symbol(dso, offset) :
					    NULL;

	if (!stub || !text__ends_with(stub->mangled, PLT_SUFFIX))
		return (struct call_target){};
	return (struct call_target){ .name = stub->mangled };
}

struct call_target call_targets__find(struct call_targets *targets, struct dso *dso,
				      u64 return_address)
{
	const struct binary *binary = dso__code_file(dso);
	u64 address = decode_direct_call(binary, return_address);

	if (address)
		return binary__find_plt(binary, address) ? read_stub(dso, address) :
							   (struct call_target){ address };
	address = decode_slot_call(binary, return_address);
	return address ? find_slot(targets, dso, address) : (struct call_target){};
}

u64 call_target__find_export(struct call_target target, const struct binary *library)
{
	return search_exports(library, target.name, strcspn(target.name, "@"));
}

void call_targets__exit(struct call_targets *targets)
{
	hash__exit(&targets->slots);
}
