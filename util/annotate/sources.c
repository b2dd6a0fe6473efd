// SPDX-License-Identifier: GPL-2.0-only
#include "util/annotate/sources.h"

#include <ctype.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"

#define MAX_SOURCE_SIZE (256 * MiB)

enum source_state {
	SOURCE_MISSING,
	SOURCE_NEWER, /* than the binary, so its lines may have moved */
	SOURCE_READ,
};

struct source {
	enum source_state state;
	const char *path;
	struct buf text;
	VEC(const char *) lines;
};

static void split_lines(struct source *source)
{
	char *at = (char *)buf__text(&source->text), *end = at + source->text.size;

	while (at < end) {
		char *stop = memchr(at, '\n', end - at) ?: end, *next = stop + 1;

		while (at < stop && isspace((u8)*at))
			at++;
		while (at < stop && isspace((u8)stop[-1]))
			stop--;
		*stop = '\0';
		for (char *tab = at; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		vec__push(&source->lines, at);
		at = next;
	}
}

/* Takes over @path. @built is NULL for a file under --prefix, whose age is not checked. */
static bool try_path(const struct sources *sources, struct source *source, char *path,
		     const struct timespec *built)
{
	struct stat status;
	int fd = file__open_regular(path, &status);

	if (fd >= 0 && sources->paths_found)
		list__add(sources->paths_found, path);
	free(path);
	if (fd < 0)
		return false;
	if (built && timespec__ns(status.st_mtim) > timespec__ns(*built))
		source->state = SOURCE_NEWER;
	else if (!file__read_all(fd, &source->text, MAX_SOURCE_SIZE))
		source->state = SOURCE_READ;
	close(fd);
	if (source->state == SOURCE_READ)
		split_lines(source);
	return true;
}

static const char *without_directories(const char *path, unsigned int nr)
{
	for (path += strspn(path, "/"); nr && strchr(path, '/'); nr--) {
		path = strchr(path, '/');
		path += strspn(path, "/");
	}
	return path;
}

/* A relative path is from where the compiler ran: often beside the binary, or else here. */
static void load(const struct sources *sources, struct source *source, const struct binary *binary)
{
	const struct timespec *built =
		binary->status.st_mtim.tv_sec ? &binary->status.st_mtim : NULL;
	int directory_length = text__basename(binary->path) - binary->path;
	const char *path = source->path;

	if (sources->prefix && try_path(sources, source,
					mem__printf("%s/%s", sources->prefix,
						    without_directories(path, sources->strip)),
					NULL))
		return;
	if (*path == '/' ||
	    !try_path(sources, source, mem__printf("%.*s%s", directory_length, binary->path, path),
		      built))
		try_path(sources, source, mem__strdup(path), built);
}

const char *sources__line(struct sources *sources, const struct binary *binary, const char *path,
			  u32 line)
{
	struct buf key __cleanup(buf__exit) = {};
	struct source *source;

	sources->files.value_size = sizeof(*source);
	buf__add(&key, &binary, sizeof(binary));
	buf__add_text(&key, path);
	source = hash__intern(&sources->files, key.data, key.size, NULL);
	if (!source->path) {
		source->path = path;
		load(sources, source, binary);
	}
	return line && line <= source->lines.nr ? source->lines.at[line - 1] : NULL;
}

/* Returns how many files are in @state, and sets *@example to the first. */
static size_t count_files(const struct sources *sources, enum source_state state,
			  const char **example)
{
	const struct source *source;
	size_t nr = 0;

	hash__for_each(source, &sources->files) {
		if (source->state == state && !nr++)
			*example = source->path;
	}
	return nr;
}

void sources__report_problems(const struct sources *sources, struct diag *diag)
{
	const char *example = NULL;
	size_t nr = count_files(sources, SOURCE_NEWER, &example);

	if (nr) {
		diag__warn(diag,
			   "not showing %zu source file%s newer than the binary, such as '%s'", nr,
			   text__plural(nr), example);
		diag__hint(
			diag,
			"name the sources of that build with --prefix; '--prefix %s' takes these",
			*example == '/' ? "/" : ".");
	}
	nr = count_files(sources, SOURCE_MISSING, &example);
	if (nr) {
		diag__warn(diag, "cannot read %zu source file%s, such as '%s'", nr,
			   text__plural(nr), example);
		diag__hint(diag,
			   "'--prefix DIR --prefix-strip N' puts DIR for the first N directories");
	}
}

void sources__exit(struct sources *sources)
{
	struct source *source;

	hash__for_each(source, &sources->files) {
		buf__exit(&source->text);
		vec__exit(&source->lines);
	}
	hash__exit(&sources->files);
}
