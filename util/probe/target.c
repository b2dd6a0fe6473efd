// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/target.h"

#include <dwarf.h>

#include "util/base/text.h"
#include "util/dwarf/attributes.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/elf/demangle.h"
#include "util/elf/symbol-suffix.h"

#define BTF_DIRECTORY	"/sys/kernel/btf"
#define MAX_SCOPE_DEPTH 256

void probe_target__add_site(struct probe_target *target, const char *scope, const char *name,
			    struct probe_site site)
{
	const char *key = arena__printf(&target->arena, "%s:%s", scope ?: "", name);
	struct probe_point *point = hash__intern(&target->points, key, strlen(key), NULL);

	point->scope = scope ? arena__strdup(&target->arena, scope) : NULL;
	point->name = key + strlen(key) - strlen(name);
	/* Where the kernel hides its addresses, all are 0. */
	vec__for_each(other, &point->sites)
		if (site.address && other->address == site.address)
			return;
	if (site.symbol)
		site.symbol = arena__strdup(&target->arena, site.symbol);
	vec__push(&point->sites, site);
}

/* Removes the parameter list of a demangled name, and the qualifiers that follow it. */
static void strip_parameters(struct buf *name)
{
	const char *at = strrchr(buf__text(name), ')');

	if (at && strstr(at, "::"))
		return;
	for (size_t depth = 0; at && at > name->data; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			name->size = at - name->data;
			return;
		}
	}
}

/* Leaves in @name the spelling of the function that @pattern matches. */
static bool match_source_name(const char *pattern, struct buf *name)
{
	struct buf demangled __cleanup(buf__exit) = {};
	char *full_name;
	bool is_match;

	if (!demangle(buf__text(name), &demangled))
		return glob__matches(pattern, name->data);
	if (!strcmp(pattern, name->data))
		return true;
	full_name = mem__strdup(buf__text(&demangled));
	strip_parameters(&demangled);
	is_match = glob__matches(pattern, buf__text(&demangled));
	name->size = 0;
	buf__add_text(name, is_match ? demangled.data : full_name);
	free(full_name);
	return is_match || !strcmp(pattern, buf__text(name));
}

void probe_target__match_function(struct probe_target *target, const char *module,
				  struct probe_site site)
{
	const char *pattern = target->spec->function;
	struct buf name __cleanup(buf__exit) = {};
	/* A version may follow the name, as in "memcpy@GLIBC_2.2.5". */
	struct slice stem = slice__of(site.symbol, strcspn(site.symbol, "@"));
	unsigned int suffixes = symbol_name__strip_suffixes(&stem);

	buf__add(&name, stem.at, slice__size(stem));
	site.is_clone = suffixes;
	if (!strcmp(pattern, site.symbol))
		probe_target__add_site(target, module, site.symbol, site);
	else if (!match_source_name(pattern, &name))
		return;
	else if (!(suffixes & SUFFIX_FRAGMENT))
		probe_target__add_site(target, module, buf__text(&name), site);
	else if (strstr(site.symbol, ".part.") && !strstr(site.symbol, ".cold"))
		target->split_part = arena__strdup(&target->arena, site.symbol);
}

int probe_target__open(struct probe_target *target, const struct probe_spec *spec,
		       struct diag *diag)
{
	int err;

	*target = (struct probe_target){ spec, diag, HASH_OF(struct probe_point),
					 .types = HASH_OF(struct types *) };
	if (spec->kind == PROBE_KERNEL)
		return probe_target__find_kernel_functions(target);
	err = probe_target__open_program(target);
	if (!err && spec->kind == PROBE_USDT)
		probe_target__find_markers(target);
	else if (!err)
		err = probe_target__find_user_functions(target);
	return err;
}

void probe_target__close(struct probe_target *target)
{
	struct probe_point *point;

	hash__for_each(point, &target->points)
		vec__exit(&point->sites);
	/* The kernel's types are the first entry, and those of modules refer to them. */
	for (size_t id = hash__nr(&target->types); id--;) {
		struct types *types = *(struct types **)hash__at(&target->types, id);

		if (types)
			types__delete(types);
	}
	hash__exit(&target->points);
	hash__exit(&target->types);
	binary__close(target->binary);
	binary__close(target->debug);
	arena__exit(&target->arena);
}

/* The file with the DWARF of the target, or NULL. The kernel's is opened on first use. */
static const struct binary *get_dwarf_file(struct probe_target *target)
{
	if (!target->binary && !target->debug)
		target->debug = open_running_vmlinux();
	if (target->debug)
		return target->debug;
	return target->binary && binary__has_dwarf(target->binary) ? target->binary : NULL;
}

static struct types *get_types(struct probe_target *target, const char *module)
{
	struct types *base = *module ? get_types(target, "") : NULL;
	bool is_new;
	struct types **types = hash__intern(&target->types, module, strlen(module), &is_new);

	if (is_new && !target->binary)
		*types = types__load_btf(arena__printf(&target->arena, BTF_DIRECTORY "/%s",
						       *module ? module : "vmlinux"),
					 base);
	if (is_new && !*types && !*module && get_dwarf_file(target))
		*types = types__new(get_dwarf_file(target), NULL, NULL);
	return *types;
}

struct types *probe_target__get_types(struct probe_target *target, const struct probe_point *point)
{
	return get_types(target, target->binary || !point->scope ? "" : point->scope);
}

const struct typed_function *probe_target__get_function(struct probe_target *target,
							const struct probe_point *point,
							const struct probe_site *site)
{
	struct types *types = probe_target__get_types(target, point);

	if (!types)
		return NULL;
	return target->binary ? types__find_function_at(types, site->address) :
				types__find_prototype(types, point->name);
}

/* The number of copies of the function @name that are inlined under @parent. */
static size_t count_inlined_copies(Dwarf_Die *parent, const char *name, u32 depth)
{
	size_t count = 0;
	Dwarf_Die die;

	dwarf_die__for_each_child(&die, parent) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			count += !strcmp(die__find_text(&die, DW_AT_name) ?: "", name);
		else if (tag != DW_TAG_subprogram && tag != DW_TAG_lexical_block &&
			 tag != DW_TAG_namespace)
			continue;
		if (depth < MAX_SCOPE_DEPTH)
			count += count_inlined_copies(&die, name, depth + 1);
	}
	return count;
}

/* Searches unit after unit, and stops at the first that has an inlined copy of @name. */
static bool is_inlined_anywhere(const struct binary *file, const char *name)
{
	struct debuginfo *info = debuginfo__new_for_types(file, NULL);
	const char *scope_end = strrchr(name, ':');
	bool is_inlined = false;
	u64 bias;

	for (size_t i = 0; i < debuginfo__count_units(info) && !is_inlined; i++) {
		Dwarf_Die *root = debuginfo__get_unit_root(info, i, &bias);

		is_inlined =
			root && count_inlined_copies(root, scope_end ? scope_end + 1 : name, 0);
	}
	debuginfo__delete(info);
	return is_inlined;
}

void probe_target__warn_of_inlining(struct probe_target *target, const struct probe_point *point)
{
	const struct binary *file = target->binary ? get_dwarf_file(target) : NULL;
	struct debuginfo *info = file ? debuginfo__new_for_types(file, NULL) : NULL;
	u64 address = point->sites.at[0].address, bias;
	Dwarf_Die *function = info ? debuginfo__find_function_die(info, address, &bias) : NULL;
	size_t count = 0;

	/* A function with inlined copies has an abstract entry, to which all copies refer. */
	if (function && dwarf_hasattr(function, DW_AT_abstract_origin) &&
	    die__find_text(function, DW_AT_name))
		count = count_inlined_copies(debuginfo__find_unit_root(info, address),
					     die__find_text(function, DW_AT_name), 0);
	if (count) {
		diag__warn(target->diag,
			   "'%s' was also inlined at %zu or more call sites, which are not probed",
			   point->name, count);
		diag__hint(target->diag, "mark it noinline, or build with -fno-inline");
	}
	if (info)
		debuginfo__delete(info);
}

static void hint_at_list(struct probe_target *target)
{
	const struct probe_spec *spec = target->spec;

	diag__hint(target->diag, "perfx list '%s:%s%s*%s*' searches for similar names",
		   probe_spec__get_prefix(spec), spec->path ?: "", spec->path ? ":" : "",
		   spec->function);
}

static int report_missing_function(struct probe_target *target, const char *container)
{
	const char *name = target->spec->function;
	const struct binary *file = get_dwarf_file(target);
	struct diag *diag = target->diag;

	if (target->split_part || (file && is_inlined_anywhere(file, name))) {
		diag__error(diag, 0, "cannot probe '%s' in %s: it was inlined into all its callers",
			    name, container);
		if (target->split_part)
			diag__hint(diag, "the part that was not inlined can be probed as '%s'",
				   target->split_part);
		else
			diag__hint(diag, "probe a caller, or mark the function noinline");
		return -ENODEV;
	}
	diag__error(diag, 0, "%s has no function '%s'%s", container, name,
		    file ? "" : ": it may have been inlined");
	if (target->binary && !target->binary->symtab.nr && !target->debug)
		diag__hint(diag, "the file is stripped: install its debug symbols");
	else
		hint_at_list(target);
	return -ENODEV;
}

int probe_target__report_no_match(struct probe_target *target)
{
	const struct probe_spec *spec = target->spec;
	const char *container = "the kernel";

	if (target->binary)
		container = arena__printf(&target->arena, "'%s'", target->binary->path);
	else if (spec->scope)
		container = arena__printf(&target->arena, "module '%s'", spec->scope);
	if (spec->kind == PROBE_USDT) {
		diag__error(target->diag, 0, "%s has no USDT marker '%s:%s'", container,
			    spec->scope ?: "*", spec->function);
		diag__hint(target->diag, "perfx list 'usdt:%s:*' shows its markers", spec->path);
	} else if (is_glob(spec->function)) {
		diag__error(target->diag, 0, "no function in %s matches '%s'", container,
			    spec->function);
	} else if (target->has_indirect_match) {
		diag__error(target->diag, 0,
			    "cannot probe '%s' in %s: it is an IFUNC, which only selects an "
			    "implementation",
			    spec->function, container);
		hint_at_list(target);
	} else {
		return report_missing_function(target, container);
	}
	return -ENODEV;
}
