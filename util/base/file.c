// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "util/base/mem.h"

void file__check_supply(int error)
{
	if (error == EMFILE || error == ENFILE)
		fatal__out_of_descriptors();
	if (error == ENOMEM)
		fatal__out_of_memory();
}

void file__allow_many(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int file__open_regular(const char *path, struct stat *status)
{
	struct stat ignored;
	int fd;

	status = status ?: &ignored;
	if (stat(path, status))
		return -errno;
	if (!S_ISREG(status->st_mode))
		return -ENXIO;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0) {
		file__check_supply(errno);
		return -errno;
	}
	/* The name may have changed hands between the two calls. */
	if (fstat(fd, status) || !S_ISREG(status->st_mode)) {
		close(fd);
		return -ENXIO;
	}
	return fd;
}

/* Reads at the file's own position if @offset is negative. */
static ssize_t read_fully(int fd, u8 *data, size_t size, off_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = offset < 0 ?
				      read(fd, data + done, size - done) :
				      pread(fd, data + done, size - done, offset + (off_t)done);

		if (got < 0 && errno != EINTR)
			return -errno;
		if (!got)
			break;
		done += max(got, 0);
	}
	return (ssize_t)done;
}

ssize_t file__read(int fd, void *data, size_t size)
{
	return read_fully(fd, data, size, -1);
}

ssize_t file__read_at(int fd, void *data, size_t size, u64 offset)
{
	return offset > INT64_MAX - size ? 0 : read_fully(fd, data, size, (off_t)offset);
}

int file__read_all(int fd, struct buf *buf, size_t limit)
{
	const size_t step = 256 * KiB;
	struct stat status;

	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && (u64)status.st_size > limit)
		return -EFBIG;
	for (size_t total = 0; total <= limit; total += step) {
		ssize_t got = file__read(fd, buf__reserve(buf, step), step);

		if (got < 0)
			return (int)got;
		buf->size += got;
		if ((size_t)got < step)
			return total + got > limit ? -EFBIG : 0;
	}
	return -EFBIG;
}

int file__load(const char *path, struct buf *buf, size_t limit)
{
	int fd = file__open_regular(path, NULL), err;

	if (fd < 0)
		return fd;
	err = file__read_all(fd, buf, limit);
	close(fd);
	return err;
}

int file__write(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const u8 *)data + done, size - done);

		if (put < 0 && errno != EINTR)
			return -errno;
		done += max(put, 0);
	}
	return 0;
}

int file__copy(int from, int to)
{
	off_t offset = 0;
	ssize_t copied;

	do
		copied = sendfile(to, from, &offset, 1024 * MiB);
	while (copied > 0);
	return copied ? -errno : 0;
}

int file__open_scratch(void)
{
	char *path = mem__printf("%s/perfx-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = -errno;
	else
		unlink(path);
	free(path);
	return fd;
}
