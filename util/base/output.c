// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/mem.h"

static bool is_standard_output(const struct stat *status)
{
	struct stat own_status;

	return !fstat(STDOUT_FILENO, &own_status) && own_status.st_dev == status->st_dev &&
	       own_status.st_ino == status->st_ino;
}

/* Returns -1 and sets errno on failure. */
static int open_path(struct output *output, const char *path, unsigned int flags)
{
	struct stat old;
	bool exists = !stat(path, &old);
	int fd;

	if (exists && is_standard_output(&old))
		return STDOUT_FILENO;
	if (flags & OUTPUT_LOG)
		return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
	if (exists && (!S_ISREG(old.st_mode) || flags & OUTPUT_IN_PLACE))
		return open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
	if (exists && access(path, W_OK))
		return -1;
	output->is_private = flags & OUTPUT_PRIVATE;
	fd = tempfile__open(&output->tempfile, path, exists || output->is_private ? 0600 : 0666);
	output->needs_copy = fd >= 0 && output->tempfile.name;
	if (fd >= 0)
		tempfile__unlink(&output->tempfile);
	return fd;
}

static void detect_terminal(struct output *output)
{
	const char *no_color = getenv("NO_COLOR");

	output->is_terminal = isatty(output->fd);
	output->color = output->is_terminal && !(no_color && *no_color);
}

void output__adopt(struct output *output, int fd, const char *name, struct diag *diag)
{
	*output = (struct output){ .diag = diag, .name = name, .fd = fd };
	detect_terminal(output);
}

int output__open(struct output *output, const char *path, unsigned int flags, struct diag *diag)
{
	bool is_named = path && strcmp(path, "-") != 0;

	*output = (struct output){ .diag = diag, .name = is_named ? path : "standard output" };
	output->fd = is_named ? open_path(output, path, flags) : STDOUT_FILENO;
	if (!path && (flags & OUTPUT_LOG)) {
		output->name = "standard error";
		output->fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	}
	if (output->fd < 0) {
		output->err = -errno;
		return output__close(output, 0);
	}
	detect_terminal(output);
	output->needs_pager =
		output->is_terminal && !is_named && !(flags & (OUTPUT_NO_PAGER | OUTPUT_LOG));
	if (output->is_terminal && (flags & OUTPUT_BINARY)) {
		diag__usage(diag, "refusing to write binary output to a terminal");
		diag__hint(diag, "name a file with -o");
		return output__close(output, -EUSAGE);
	}
	return 0;
}

static void start_pager(struct output *output)
{
	const char *pager = getenv("PERFX_PAGER") ?: getenv("PAGER") ?: "less";
	char *command;

	output->needs_pager = false;
	if (!*pager)
		return;
	/* The shell's 127 means that there is no such pager. */
	command = mem__printf(
		"export LESS=\"${LESS-FRSX}\"; (%s) 2>/dev/null; [ $? != 127 ] || cat", pager);
	output->pager = popen(command, "we"); /* NOLINT(bugprone-command-processor) */
	if (output->pager)
		output->fd = fileno(output->pager);
	free(command);
}

static void send(struct output *output, const void *data, size_t size)
{
	if (output->err || !size)
		return;
	if (output->is_terminal) {
		diag__clear_progress(output->diag);
		output->diag->progress_disabled = true;
	}
	if (output->needs_pager)
		start_pager(output);
	output->err = file__write(output->fd, data, size);
}

int output__flush(struct output *output)
{
	send(output, output->buf.data, output->buf.size);
	output->buf.size = 0;
	return output->err;
}

int output__write(struct output *output, const void *data, size_t size)
{
	output__flush(output);
	send(output, data, size);
	return output->err;
}

/* Makes the output's descriptor that of a file with a temporary name. */
static int link_tempfile(struct output *output)
{
	struct stat status;
	int named, err;

	if (!output->needs_copy)
		return tempfile__link(&output->tempfile, output->fd);
	fstat(output->fd, &status);
	named = tempfile__create_named(&output->tempfile, status.st_mode & 0777);
	if (named < 0)
		return -errno;
	err = file__copy(output->fd, named);
	close(output->fd);
	output->fd = named;
	return err;
}

/*
 * Gives the temporary file the owner, mode and ACL of the file that it replaces. Returns false if
 * it cannot.
 */
static bool copy_permissions(const struct output *output, const struct stat *old)
{
	static const char acl_name[] = "system.posix_acl_access";
	char acl[4 * KiB];
	struct stat status;
	ssize_t size;

	fstat(output->fd, &status);
	if ((status.st_uid != old->st_uid || status.st_gid != old->st_gid) &&
	    fchown(output->fd, old->st_uid, old->st_gid))
		return output->is_private;
	if (output->is_private)
		return true;
	fchmod(output->fd, old->st_mode & 0777);
	size = getxattr(output->tempfile.target, acl_name, acl, sizeof(acl));
	return size <= 0 || !fsetxattr(output->fd, acl_name, acl, size, 0);
}

/* Reserves the space first, so that a full disk leaves the old content. */
static int overwrite_target(const struct output *output)
{
	int target = open(output->tempfile.target, O_WRONLY | O_CLOEXEC), err;
	off_t size = lseek(output->fd, 0, SEEK_END);

	if (target < 0)
		return -errno;
	if (size && fallocate(target, FALLOC_FL_KEEP_SIZE, 0, size) && errno != EOPNOTSUPP)
		err = -errno;
	else
		err = file__copy(output->fd, target) ?: ftruncate(target, size) ? -errno : 0;
	return close(target) && !err ? -errno : err;
}

static int replace_target(struct output *output)
{
	struct stat old;
	bool exists = !stat(output->tempfile.target, &old);
	int err;

	if (exists && output->diag->has_no_result)
		return 0;
	err = link_tempfile(output);
	if (err)
		return err;
	/* An ordinary user can write to another user's file, but cannot create one. */
	if (exists && !copy_permissions(output, &old))
		return overwrite_target(output);
	/* NFS reports a failed write only when a descriptor is closed. */
	return close(dup(output->fd)) ? -errno : tempfile__rename(&output->tempfile);
}

/* The signals wait until the temporary name is gone. Worker threads always block them. */
static void finish_file(struct output *output, bool is_complete)
{
	sigset_t all, previous;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &previous);
	if (is_complete && output->tempfile.target)
		output->err = replace_target(output);
	tempfile__unlink(&output->tempfile);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (close(output->fd) && !output->err)
		output->err = -errno;
}

int output__close(struct output *output, int err)
{
	if (err >= 0)
		output__flush(output);
	if (output->pager)
		pclose(output->pager);
	else if (output->fd >= 0 && output->fd != STDOUT_FILENO)
		finish_file(output, err >= 0 && !output->err);
	if (output->err)
		err = diag__cannot(output->diag, output->err, "write", output->name);
	tempfile__exit(&output->tempfile);
	buf__exit(&output->buf);
	return err;
}
