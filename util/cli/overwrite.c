// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/overwrite.h"

#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/input/perf/perf-data.h"
#include "util/symbol/search/search-log.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* @path may be NULL, "-" for standard input, or a list's "file://PATH". */
static bool path__names_file(const char *path, const struct stat *file)
{
	struct stat status;

	if (!path)
		return false;
	if (text__starts_with(path, "file://"))
		path += strlen("file://");
	return !(strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) &&
	       is_same_file(&status, file);
}

static bool list__names_file(const struct list *paths, const char *prefix, const struct stat *file)
{
	vec__for_each(path, paths)
		if (text__starts_with(*path, prefix) && path__names_file(*path, file))
			return true;
	return false;
}

/* Whether @path is one of the data files of a --threads recording that is an input. */
static bool is_in_input_directory(const struct invocation *inv, const char *path)
{
	char *real = realpath(path, NULL);
	struct stat parent;
	bool is_inside = false;

	if (real && text__starts_with(strrchr(real, '/'), "/data")) {
		strrchr(real, '/')[1] = '\0';
		is_inside =
			!stat(real, &parent) && list__names_file(&inv->opts.inputs, "", &parent);
	}
	free(real);
	return is_inside;
}

static bool is_named_by_option(const struct invocation *inv, const struct stat *file)
{
	const struct symbol_opts *symbol = &inv->opts.symbol;
	const struct filter_opts *filter = &inv->opts.filter;
	const struct list *const lists[] = { &inv->opts.inputs, &inv->other_inputs,
					     &symbol->vmlinux, &symbol->kallsyms,
					     &symbol->debug_dirs };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		if (list__names_file(lists[i], "", file))
			return true;
	return list__names_file(&filter->comms, "file://", file) ||
	       list__names_file(&filter->dsos, "file://", file) ||
	       list__names_file(&filter->symbols, "file://", file) ||
	       path__names_file(symbol->symfs, file) ||
	       path__names_file(symbol->guest_kallsyms, file);
}

static bool was_read_for_symbols(const struct session *session, const struct stat *file)
{
	struct search_log search_log = {};
	bool was_read = false;

	for (size_t i = 0; session && i < session__nr_machines(session); i++)
		for (struct dso *dso = NULL;
		     (dso = dsos__next_executable(session__machine(session, i)->dsos, dso));)
			dso__get_search_log(dso, &search_log);
	vec__for_each(search_candidate, &search_log)
		was_read |= search_candidate->file_status == FILE_STATUS_USED &&
			    path__names_file(search_candidate->location, file);
	vec__exit(&search_log);
	return was_read;
}

/* Returns what @path holds, if no command that reads recordings may replace it. Else NULL. */
static const char *get_protected_kind(const char *path)
{
	int fd = file__open_regular(path, NULL);
	char magic[8] = "";

	if (fd < 0)
		return NULL;
	file__read(fd, magic, sizeof(magic));
	close(fd);
	if (perf_data__has_magic(magic, sizeof(magic)))
		return "recording";
	return memcmp(magic, ELFMAG, SELFMAG) ? NULL : "binary";
}

int invocation__check_overwrite(const struct invocation *inv, const char *path)
{
	struct stat file;
	const char *kind;

	if (!path || !strcmp(path, "-") || stat(path, &file) || !S_ISREG(file.st_mode))
		return 0;
	if (is_named_by_option(inv, &file) || is_in_input_directory(inv, path) ||
	    was_read_for_symbols(inv->session, &file))
		kind = "input";
	else
		kind = get_protected_kind(path);
	return kind ? diag__usage(inv->diag, "refusing to overwrite the %s '%s'", kind, path) : 0;
}
