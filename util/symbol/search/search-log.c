// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/search-log.h"

#include "util/symbol/search/trust.h"

static const struct {
	const char *name, *text;
} file_statuses[] = {
	[FILE_STATUS_USED] = { "used", "is used" },
	[FILE_STATUS_MISSING] = { "missing", "is not there" },
	[FILE_STATUS_NO_DEBUG] = { "no-debug", "has no symbols or debug information" },
	[FILE_STATUS_NO_CODE] = { "no-code", "has only debug information" },
	[FILE_STATUS_NOT_LISTED] = { "not-listed", "does not list it where it was loaded" },
	[FILE_STATUS_OTHER_HOST] = { "other-host", "is on another machine than the one recorded" },
	[FILE_STATUS_UNVERIFIED] = { "unverified",
				     "cannot be verified, since there is no build-id to compare" },
	[FILE_STATUS_OTHER_KERNEL] = { "other-kernel",
				       "is not known to be of the recorded kernel" },
	[FILE_STATUS_OTHER_BOOT] = { "other-boot", "is from another boot than the recording" },
	[FILE_STATUS_OTHER_PROCESS] = { "other-process",
					"was written by another process with the same pid" },
	[FILE_STATUS_TRUNCATED] = { "truncated", "is truncated" },
	[FILE_STATUS_TOO_LARGE] = { "too-large", "is larger than the limit for such a file" },
	[FILE_STATUS_MALFORMED] = { "malformed", "is corrupt, or another kind of file" },
	[FILE_STATUS_UNREADABLE] = { "unreadable", "cannot be read" },
	[FILE_STATUS_UNPLACED] = { "unplaced", "does not tell where its code lay in memory" },
	[FILE_STATUS_OTHER_OWNER] = { "other-owner", "belongs to another user" },
	[FILE_STATUS_OTHER_SIZE] = { "other-size",
				     "is of a kernel of another size than the recorded one" },
	[FILE_STATUS_ZEROED] = { "zeroed", "has only zero addresses, which kptr_restrict hid" },
	[FILE_STATUS_OTHER_MACHINE] = { "other-cpu", "is for another kind of CPU" },
	[FILE_STATUS_OTHER_FILE] = { "replaced",
				     "has been replaced: it has another inode than the file "
				     "that ran" },
	[FILE_STATUS_CHANGED] = { "changed", "has changed since it was recorded" },
	[FILE_STATUS_OTHER_ID] = { "other-build-id",
				   "has another build-id than the file that ran" },
};

const char *file_status__get_text(enum file_status file_status)
{
	return file_statuses[file_status].text;
}

const char *file_status__get_name(enum file_status file_status)
{
	return file_statuses[file_status].name;
}

void dso_state__log_candidate(struct dso_state *dso, struct search_candidate search_candidate)
{
	pthread_mutex_lock(&dso->lock);
	search_candidate.location = arena__strdup(&dso->arena, search_candidate.location);
	vec__push(&dso->search_log, search_candidate);
	pthread_mutex_unlock(&dso->lock);
}

void dso__get_search_log(struct dso *public, struct search_log *search_log)
{
	struct dso_state *dso = dso__state(public);
	struct once *searches[NR_ROLES] = { &dso->code_found, &dso->debug_found,
					    &dso->symbols_loaded };

	pthread_mutex_lock(&dso->lock);
	for (enum file_role role = 0; role < NR_ROLES; role++)
		vec__for_each(search_candidate, &dso->search_log)
			if (search_candidate->role == role && once__is_done(searches[role]))
				vec__push(search_log, *search_candidate);
	pthread_mutex_unlock(&dso->lock);
}

struct search_candidate dso__find_best_rejection(struct dso *dso, enum file_role last_role)
{
	struct search_log search_log __cleanup(vec__cleanup) = {};
	struct search_candidate best = { .file_status = FILE_STATUS_NO_DEBUG };

	dso__get_search_log(dso, &search_log);
	if (dso__jitdump(dso))
		dso__get_search_log(dso__jitdump(dso), &search_log);
	vec__for_each(candidate, &search_log) {
		if (candidate->role > last_role)
			continue;
		if (candidate->is_named > best.is_named ?
			    candidate->file_status != FILE_STATUS_USED :
			    candidate->is_named == best.is_named &&
				    candidate->file_status > best.file_status)
			best = *candidate;
	}
	return best;
}

void dso__search_all(struct dso *dso)
{
	dso__has_symbols(dso);
	dso__debug_file(dso);
}

bool dso__was_queried(const struct dso *dso)
{
	return dso__state(dso)->was_queried;
}

bool dso__is_guest(const struct dso *dso)
{
	return dso__state(dso)->identity.is_guest;
}

struct debuginfod *dsos__get_debuginfod(struct dsos *dsos)
{
	return symbol_cache__get_debuginfod(dsos->cache);
}

struct dso *dsos__next_executable(struct dsos *dsos, const struct dso *previous)
{
	for (u32 id = previous ? previous->id + 1 : 0; id < hash__nr(&dsos->dsos); id++) {
		struct dso_state *dso = hash__at(&dsos->dsos, id);

		if (dso->is_executable)
			return &dso->public;
	}
	return NULL;
}

static bool has_same_text(const struct binary *a, const struct binary *b)
{
	const struct section *left = binary__section(a, ".text"),
			     *right = binary__section(b, ".text");

	return !left || !right || !left->data || !right->data ||
	       (left->size == right->size && !memcmp(left->data, right->data, left->size));
}

enum file_status dso__check_named_file(struct dso *dso, const struct binary *binary)
{
	const struct binary *ran = dso->kind == DSO_FILE ? dso__code_file(dso) : NULL;

	if (ran)
		return has_same_text(ran, binary) ? FILE_STATUS_USED : FILE_STATUS_CHANGED;
	return trust__check_not_rebuilt(dso__state(dso), binary);
}
