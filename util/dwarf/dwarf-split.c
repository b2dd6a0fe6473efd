// SPDX-License-Identifier: GPL-2.0-only
#include "util/dwarf/dwarf-split.h"

#include <dwarf.h>
#include <endian.h>

#include "util/base/cleanup.h"
#include "util/base/file.h"
#include "util/base/list.h"
#include "util/dwarf/dwarf-package.h"

static struct dwarf_package *open_archived(const struct debug_locator *locator,
					   const struct build_id *id, const char *kind)
{
	struct binary *binary = locator ? locator->open_split_file(locator, id, kind) : NULL;

	return binary ? dwarf_package__new(binary) : NULL;
}

static struct dwarf_package *open_path(const char *path)
{
	struct binary *binary;

	return binary__open(&binary, path) ? NULL : dwarf_package__new(binary);
}

static char *package_path(const char *binary_path)
{
	char *real __autofree = realpath(binary_path, NULL);

	return mem__printf("%s.dwp", real ?: binary_path);
}

static struct dwarf_package *open_beside(const char *binary_path)
{
	char *path __autofree = package_path(binary_path);

	return open_path(path);
}

/* Any may be tried, since a package serves only the units whose ids it has. */
static struct dwarf_package *find_package(const struct binary *binary,
					  const struct debug_locator *locator)
{
	if (!locator)
		return open_beside(binary->path);
	return open_archived(locator, &binary->build_id, "dwp") ?:
		       open_beside(binary->path)		?:
								  open_beside(locator->program_path);
}

void split_dwarf__init(struct split_dwarf *split, const struct binary *binary,
		       const struct debug_locator *locator, struct cursor addresses,
		       struct cursor ranges)
{
	*split = (struct split_dwarf){ binary,
				       locator,
				       addresses,
				       ranges,
				       addresses.left ? find_package(binary, locator) : NULL,
				       PTHREAD_MUTEX_INITIALIZER };
}

void split_dwarf__exit(struct split_dwarf *split)
{
	dwarf_package__delete(split->package);
	vec__for_each(part, &split->dwo_files)
		dwarf_package__delete(*part);
	vec__exit(&split->dwo_files);
}

int split_dwarf__use_package(struct split_dwarf *split, const char *path)
{
	struct binary *binary;
	int err = binary__open(&binary, path);

	if (err)
		return err;
	dwarf_package__delete(split->package);
	split->package = dwarf_package__new(binary);
	return split->package ? 0 : -ENOEXEC;
}

const char *skeleton__name(Dwarf_Die *unit)
{
	Dwarf_Attribute name;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &name) ?:
					dwarf_attr(unit, DW_AT_GNU_dwo_name, &name));
}

/* Its digits are those that dumps of the DWARF show. */
static struct build_id get_id(Dwarf_Die *skeleton)
{
	u64 id = 0;

	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	id = htobe64(id);
	return build_id__of((const u8 *)&id, sizeof(id));
}

static struct dwarf_package *open_archived_part(const struct split_dwarf *split,
						Dwarf_Die *skeleton)
{
	struct build_id id = get_id(skeleton);

	return open_archived(split->locator, &id, "dwo");
}

/* Where libdw looks for a .dwo file: beside the binary, and where it was built. */
static void list_paths(const struct split_dwarf *split, Dwarf_Die *skeleton, struct list *paths)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	char *as_built __autofree =
		mem__printf("%s/%s", directory ?: ".", skeleton__name(skeleton));
	const char *names[] = { skeleton__name(skeleton), as_built };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *path __autofree = binary__path_beside(split->binary, names[i]);

		list__add(paths, path);
	}
}

/* libdw opens whatever a skeleton names, even a FIFO that would block for ever. */
static bool is_safe_to_open(const struct split_dwarf *split, Dwarf_Die *skeleton)
{
	char *package __autofree = package_path(split->binary->path);
	struct list paths __cleanup(list__exit) = {};
	struct stat status;
	bool is_safe = true;

	list__add(&paths, package);
	list_paths(split, skeleton, &paths);
	vec__for_each(path, &paths)
		is_safe &= stat(*path, &status) || S_ISREG(status.st_mode);
	return is_safe;
}

static bool find_in(const struct split_dwarf *split, struct dwarf_package *package,
		    Dwarf_Die *skeleton, Dwarf_Die *root, u64 *bias)
{
	return package && dwarf_package__find_root(package, skeleton, split->addresses,
						   split->ranges, root, bias);
}

static bool holds(const struct split_dwarf *split, struct dwarf_package *package,
		  Dwarf_Die *skeleton)
{
	Dwarf_Die root;
	u64 bias;

	return find_in(split, package, skeleton, &root, &bias);
}

/* The caller deletes it. */
static struct dwarf_package *open_part(const struct split_dwarf *split, Dwarf_Die *skeleton)
{
	struct dwarf_package *part = open_archived_part(split, skeleton);
	struct list paths __cleanup(list__exit) = {};

	list_paths(split, skeleton, &paths);
	for (size_t i = 0; i <= paths.nr && !holds(split, part, skeleton); i++) {
		dwarf_package__delete(part);
		part = i < paths.nr ? open_path(paths.at[i]) : NULL;
	}
	return part;
}

/* Takes over @part, which may be NULL. */
static bool find_in_part(struct split_dwarf *split, struct dwarf_package *part, Dwarf_Die *skeleton,
			 Dwarf_Die *root, u64 *bias)
{
	if (!part)
		return false;
	pthread_mutex_lock(&split->lock);
	vec__push(&split->dwo_files, part);
	pthread_mutex_unlock(&split->lock);
	return find_in(split, part, skeleton, root, bias);
}

bool split_dwarf__find_root(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root,
			    u64 *bias)
{
	if (find_in(split, split->package, skeleton, root, bias) ||
	    find_in_part(split, open_archived_part(split, skeleton), skeleton, root, bias))
		return true;
	if (!is_safe_to_open(split, skeleton))
		return false;
	*root = (Dwarf_Die){};
	errno = 0;
	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, root, NULL, NULL, NULL);
	file__check_supply(root->addr ? 0 : errno);
	/* libdw ignores the .dwo sections of an object file, as -gsplit-dwarf=single writes it. */
	return root->addr || find_in_part(split, open_part(split, skeleton), skeleton, root, bias);
}

void split_dwarf__visit_file(struct split_dwarf *split, Dwarf_Die *skeleton, split_file_fn *visit,
			     void *context)
{
	struct build_id id = get_id(skeleton);
	struct dwarf_package *part;

	if (holds(split, split->package, skeleton)) {
		visit(context, dwarf_package__file(split->package), NULL);
		return;
	}
	part = open_part(split, skeleton);
	if (part)
		visit(context, dwarf_package__file(part), &id);
	dwarf_package__delete(part);
}
