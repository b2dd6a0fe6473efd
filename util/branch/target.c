// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/target.h"

#include "util/base/text.h"
#include "util/symbol/dso-lines.h"

static struct target *add_target(struct targets *targets, const char *name, struct build_id id)
{
	struct target *target = mem__alloc(sizeof(*target));

	*target = (struct target){ .name = name, .build_id = id, .id = targets->list.nr };
	for (int i = 0; i < NR_CONSUMERS; i++)
		counts__init(&target->counts[i]);
	vec__push(&targets->list, target);
	return target;
}

static int open_file(struct binary **file, const char *path, struct diag *diag)
{
	int err = binary__open(file, path);

	if (err)
		return diag__error(diag, err, "cannot read '%s': %s", path,
				   err == -ENOEXEC ? "it is not an ELF file" : strerror(-err));
	return 0;
}

/* A kernel that is built without modules has no __ksymtab. */
static bool is_kernel_file(const struct binary *file)
{
	vec__for_each(segment, &file->segments)
		if (segment->type == PT_LOAD && address__is_kernel(segment->address))
			return true;
	return file->type == ET_REL || binary__section(file, "__ksymtab");
}

static int add_named(struct targets *targets, const char *path, struct diag *diag)
{
	struct target *target;
	struct binary *file;
	int err = open_file(&file, path, diag);

	if (err)
		return err;
	target = add_target(targets, text__basename(path), file->build_id);
	target->file = file;
	target->is_kernel = is_kernel_file(file) || (targets->opts->kernel && !target->id);
	if (!insn__can_decode(file->machine))
		return diag__error(
			diag, -ENOTSUP, "'%s' is %s", path,
			HAS_ZYDIS ? "for neither x86 nor AArch64" :
				    "not for AArch64, which is all that the static build decodes");
	return 0;
}

/* Debug files are paired with binaries by build-id, or in their order if either has none. */
static int add_debug_file(struct targets *targets, const char *path, struct diag *diag)
{
	struct binary *file;
	int err = open_file(&file, path, diag);

	if (err)
		return err;
	vec__for_each(target, &targets->list) {
		const struct build_id *id = &(*target)->build_id;

		if (!(*target)->debug_file &&
		    (!id->size || !file->build_id.size || build_id__equal(id, &file->build_id))) {
			(*target)->debug_file = file;
			return 0;
		}
	}
	binary__close(file);
	return diag__error(diag, -EINVAL, "'%s' does not have the build-id of any --binary", path);
}

static int add_package(struct targets *targets, const char *path, struct diag *diag)
{
	int err = debuginfo__use_package(targets__at(targets, 0)->code->debuginfo, path);

	if (err)
		return diag__error(diag, err, "cannot read '%s': %s", path,
				   err == -ENOEXEC ? "it is not a DWARF package" : strerror(-err));
	return 0;
}

int targets__init(struct targets *targets, const struct pgo_opts *opts, struct diag *diag)
{
	int err = 0;

	*targets = (struct targets){
		.opts = opts,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.by_dso = HASH_OF(struct target *),
		.by_identity = HASH_OF(struct target *),
	};
	vec__for_each(path, &opts->binaries)
		err = err ?: add_named(targets, *path, diag);
	vec__for_each(path, &opts->debug_binaries)
		err = err ?: add_debug_file(targets, *path, diag);
	if (!err && opts->dwp)
		err = add_package(targets, opts->dwp, diag);
	return err;
}

void targets__exit(struct targets *targets)
{
	vec__for_each(target, &targets->list) {
		for (int i = 0; i < NR_CONSUMERS; i++)
			counts__exit(&(*target)->counts[i]);
		code__delete((*target)->code);
		binary__close((*target)->file);
		binary__close((*target)->debug_file);
		free(*target);
	}
	vec__exit(&targets->list);
	hash__exit(&targets->by_dso);
	hash__exit(&targets->by_identity);
}

/* @dso may be NULL for a named binary. It supplies what the user did not. */
static void open_code(struct targets *targets, struct target *target, struct dso *dso)
{
	struct binary *file = target->file ?: dso__code_file(dso), *debug_file = target->debug_file;
	struct debuginfo *debuginfo = NULL;

	if (target->code)
		return;
	if (!file || !insn__can_decode(file->machine)) {
		target->fileless_dso = targets->opts->allows_missing_file ? dso : NULL;
		target->code = target->fileless_dso ? mem__zalloc(1, sizeof(*target->code)) : NULL;
		return;
	}
	if (!debug_file && dso && !(target->file && binary__has_dwarf(file)) &&
	    dso__debug_file(dso)) {
		debug_file = dso__debug_file(dso);
		debuginfo = dso__open_debuginfo(dso);
	}
	debug_file = debug_file ?: file;
	target->code = code__new(file, debug_file, debuginfo ?: debuginfo__new(debug_file, NULL),
				 !targets->opts->dwarf_correlation);
	target->code->ignores_symbols = targets->opts->symbol_functions < 0;
}

struct target *targets__at(struct targets *targets, size_t index)
{
	struct target *target;

	pthread_mutex_lock(&targets->lock);
	target = targets->list.at[index];
	if (target->file)
		open_code(targets, target, NULL);
	pthread_mutex_unlock(&targets->lock);
	return target;
}

/* The kernel's loader turns the dashes of a module's file name into underscores. */
static bool is_module_named(const char *file_name, const char *bracketed)
{
	for (bracketed++; *file_name && *file_name != '.'; file_name++, bracketed++)
		if (*bracketed != *file_name && !(*bracketed == '_' && *file_name == '-'))
			return false;
	return *bracketed == ']';
}

static bool matches_name(const struct target *target, const struct dso *dso)
{
	char *real_path;
	bool is_same;

	if (dso->kind == DSO_KERNEL)
		return target->is_kernel && target->file->type != ET_REL;
	if (dso->kind == DSO_MODULE && dso->name[0] == '[')
		return target->file->type == ET_REL && is_module_named(target->name, dso->name);
	real_path = realpath(target->file->path, NULL);
	is_same = !strcmp(target->name, text__basename(dso->path)) ||
		  (real_path && !strcmp(text__basename(real_path), text__basename(dso->path)));
	free(real_path);
	return is_same;
}

/* Build-ids decide, and names only where one side has none. */
static struct target *find_named(const struct targets *targets, struct dso *dso,
				 const struct build_id *id)
{
	for (size_t i = 0; i < targets->opts->binaries.nr; i++) {
		struct target *target = targets->list.at[i];
		enum file_status mismatch;

		if (id->size && target->build_id.size) {
			if (build_id__equal(id, &target->build_id))
				return target;
		} else if (matches_name(target, dso)) {
			mismatch = dso__check_named_file(dso, target->file);
			if (!mismatch)
				return target;
			target->mismatch = mismatch;
		}
	}
	return NULL;
}

static struct target **get_identity_slot(struct targets *targets, struct dso *dso,
					 const struct build_id *id)
{
	/* Offsets in a kernel are addresses, which only its file can relate to another boot's. */
	if (targets->opts->allows_missing_file && dso->kind == DSO_KERNEL && !dso__code_file(dso))
		return hash__intern(&targets->by_identity, &dso, sizeof(dso), NULL);
	if (id->size)
		return hash__intern(&targets->by_identity, id->bytes, sizeof(id->bytes), NULL);
	/* If the user names binaries, the others appear only in hints, and are not read. */
	if (dso->kind == DSO_FILE && !targets->opts->binaries.nr && dso__code_file(dso))
		return hash__intern(&targets->by_identity,
				    binary__compute_content_id(dso__code_file(dso)).bytes,
				    sizeof(id->bytes), NULL);
	return hash__intern(&targets->by_identity, dso->path, strlen(dso->path), NULL);
}

static struct target *find_sampled(struct targets *targets, struct dso *dso,
				   const struct build_id *id)
{
	struct target **known = get_identity_slot(targets, dso, id);
	const char *name = dso->kind == DSO_KERNEL ? "vmlinux" : dso->name;

	*known = *known ?: add_target(targets, name, *id);
	(*known)->is_kernel = dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE;
	if (strcmp(name, (*known)->name) < 0)
		(*known)->name = name;
	for (size_t i = 0; i < targets->opts->binaries.nr; i++)
		if (matches_name(targets->list.at[i], dso))
			targets->list.at[i]->same_name_target = *known;
	return *known;
}

struct target *targets__of(struct targets *targets, struct dso *dso)
{
	struct build_id id = dso__build_id(dso);
	struct target **known, *target;

	pthread_mutex_lock(&targets->lock);
	known = hash__intern(&targets->by_dso, &dso, sizeof(dso), NULL);
	if (!*known) {
		*known = find_named(targets, dso, &id) ?: find_sampled(targets, dso, &id);
		if ((*known)->file || !targets->opts->binaries.nr)
			open_code(targets, *known, dso);
	}
	target = *known;
	pthread_mutex_unlock(&targets->lock);
	return target;
}

static int compare_targets(const void *left, const void *right)
{
	const struct target *a = *(struct target *const *)left, *b = *(struct target *const *)right;

	if (a->file || b->file)
		return compare(a->id, b->id);
	return compare(b->nr_samples, a->nr_samples) ?:
		       strcmp(a->name, b->name)	     ?:
		       memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

void targets__sort(struct targets *targets)
{
	vec__sort(&targets->list, compare_targets);
}
