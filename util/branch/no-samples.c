// SPDX-License-Identifier: GPL-2.0-only
/* The messages that say why a binary has no samples to make a profile or a report from. */
#include "util/base/text.h"
#include "util/branch/collect.h"

#define MAX_NAMES_LISTED 5

void targets__hint_at_samples(const struct targets *targets, struct diag *diag)
{
	struct buf id __cleanup(buf__exit) = {};
	int nr = 0;

	vec__for_each(at, &targets->list) {
		const struct target *target = *at;

		if (!target->nr_samples || nr++ >= MAX_NAMES_LISTED)
			continue;
		id.size = 0;
		buf__add_text(&id, target->build_id.size ? "build-id " : "no build-id");
		build_id__format(&target->build_id, &id);
		diag__hint(diag, "'%s' (%s) holds %" PRIu64 " sample%s", target->name,
			   buf__text(&id), target->nr_samples, text__plural(target->nr_samples));
	}
	if (nr > MAX_NAMES_LISTED)
		diag__hint(diag, "'perfx report --sort dso' lists the other %d",
			   nr - MAX_NAMES_LISTED);
}

int collection__report_no_samples(const struct collection *collection, const struct target *target,
				  struct diag *diag)
{
	if (!collection->nr_samples)
		return diag__error(diag, -ENODATA, "there are no samples to make a profile from");
	if (!target) {
		diag__error(diag, 0, "no binary that was sampled can be profiled");
	} else if (target->nr_samples) {
		diag__error(diag, 0, "the samples in mappings of '%s' lie outside that file's code",
			    target->file->path);
	} else if (target->mismatch) {
		diag__error(diag, 0, "'%s' %s, and is not the build that ran", target->file->path,
			    file_status__get_text(target->mismatch));
	} else if (target->same_name_target) {
		diag__error(diag, 0, "'%s' has build-id %s, and is not the build that ran",
			    target->file->path, build_id__text(&target->build_id).hex);
	} else {
		diag__error(diag, 0, "none of the %" PRIu64 " samples is in '%s'",
			    collection->nr_samples, target->file->path);
	}
	targets__hint_at_samples(&collection->targets, diag);
	if (collection->nr_unmapped)
		diag__hint(diag, "%" PRIu64 " are in no mapping%s", collection->nr_unmapped,
			   collection->nr_unmapped < collection->nr_samples ?
				   "" :
				   "; text needs --show-mmap-events");
	return -ENODATA;
}

void collection__list_missing_files(const struct collection *collection, struct diag *diag)
{
	struct buf names __cleanup(buf__exit) = {};
	size_t nr = 0;

	vec__for_each(target, &collection->targets.list) {
		if (((*target)->code && !(*target)->fileless_dso) || !(*target)->nr_samples ||
		    collection->targets.opts->binaries.nr)
			continue;
		if (nr++ < MAX_NAMES_LISTED || diag->verbosity > 0)
			buf__printf(&names, "%s'%s'", names.size ? ", " : "", (*target)->name);
	}
	if (nr > MAX_NAMES_LISTED && diag->verbosity <= 0)
		buf__printf(&names, " and %zu more that -v lists", nr - MAX_NAMES_LISTED);
	if (nr) {
		diag__warn(diag, "found no file with the code of %s", buf__text(&names));
		diag__hint(diag, "--binary, --symfs or --debug-dir says where they are");
	}
}

int collection__require_branches(const struct collection *collection, struct diag *diag)
{
	bool has_any = false;

	if (collection->nr_samples && !collection->nr_with_branches) {
		diag__error(diag, 0, "no sample has a stack of recent branches");
		diag__hint(diag, "record with -b, and without --call-graph lbr");
		return -ENODATA;
	}
	collection__list_missing_files(collection, diag);
	vec__for_each(target, &collection->targets.list) {
		if ((*target)->file && !(*target)->is_hit)
			return collection__report_no_samples(collection, *target, diag);
		has_any |= (*target)->is_hit;
	}
	return has_any ? 0 : collection__report_no_samples(collection, NULL, diag);
}
