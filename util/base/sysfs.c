// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/sysfs.h"

#include <glob.h>

#include "util/base/file.h"

#define MAX_FILE_SIZE (256 * MiB)

static __printf(1, 0) char *vread(const char *format, va_list args)
{
	char *path = mem__vprintf(format, args), *text = NULL;
	struct buf content __cleanup(buf__exit) = {};
	int err = file__load(path, &content, MAX_FILE_SIZE);

	if (!err) {
		content.size -= content.size && content.data[content.size - 1] == '\n';
		text = mem__strdup(buf__text(&content));
	}
	free(path);
	errno = -err;
	return text;
}

char *sysfs__read(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vread(format, args);
	va_end(args);
	return text;
}

s64 sysfs__read_number(s64 otherwise, const char *format, ...)
{
	va_list args;
	s64 number;
	char *text;

	va_start(args, format);
	text = vread(format, args);
	va_end(args);
	number = text && *text ? strtoll(text, NULL, 0) : otherwise;
	free(text);
	return number;
}

void sysfs__glob(struct list *paths, const char *format, ...)
{
	glob_t found = {};
	char *pattern;
	va_list args;

	va_start(args, format);
	pattern = mem__vprintf(format, args);
	va_end(args);
	if (!glob(pattern, 0, NULL, &found))
		for (size_t i = 0; i < found.gl_pathc; i++)
			list__add(paths, found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
}
