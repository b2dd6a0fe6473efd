// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/tempfile.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "util/base/mem.h"

static char *make_name(const char *target)
{
	char *copy = mem__strdup(target), *name;
	u64 salt;

	/* A guest that has just booted may have no entropy for seconds. */
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = getpid();
	name = mem__printf("%s/.perfx-%" PRIx64, dirname(copy), salt);
	free(copy);
	return name;
}

/* A file with no name vanishes however we die. Not every file system has them. */
int tempfile__open(struct tempfile *tempfile, const char *path, mode_t mode)
{
	char *copy;
	int fd = -1;

	*tempfile = (struct tempfile){ .target = realpath(path, NULL) ?: mem__strdup(path) };
	copy = mem__strdup(tempfile->target);
	if (!access("/proc/self/fd", X_OK))
		fd = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	free(copy);
	return fd >= 0 ? fd : tempfile__create_named(tempfile, mode);
}

int tempfile__create_named(struct tempfile *tempfile, mode_t mode)
{
	free(tempfile->name);
	tempfile->name = make_name(tempfile->target);
	return open(tempfile->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
}

void tempfile__unlink(struct tempfile *tempfile)
{
	if (tempfile->name)
		unlink(tempfile->name);
	free(tempfile->name);
	tempfile->name = NULL;
}

int tempfile__link(struct tempfile *tempfile, int fd)
{
	char self[32];

	if (tempfile->name)
		return 0;
	tempfile->name = make_name(tempfile->target);
	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, self, AT_FDCWD, tempfile->name, AT_SYMLINK_FOLLOW) ? -errno : 0;
}

int tempfile__rename(struct tempfile *tempfile)
{
	if (rename(tempfile->name, tempfile->target))
		return -errno;
	free(tempfile->name);
	tempfile->name = NULL;
	return 0;
}

void tempfile__exit(struct tempfile *tempfile)
{
	tempfile__unlink(tempfile);
	free(tempfile->target);
}
