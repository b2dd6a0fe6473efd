// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/fingerprint.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/event/abi.h"

#define BLOCK_SIZE (16 * KiB)
/* A recorder rewrites the header when it finishes. */
#define HEAD_OFFSET sizeof(struct file_header)

/* Hashes the block at @offset, as far as it lay within the file's original size. */
static struct digest hash_block(const struct fingerprint *fingerprint, u64 offset)
{
	u64 size = fingerprint->status.st_size;
	u8 block[BLOCK_SIZE];
	ssize_t got = file__read_at(fingerprint->fd, block,
				    min(BLOCK_SIZE, size - min(offset, size)), offset);

	return hash__digest(block, max(got, 0));
}

static u64 get_tail_offset(const struct fingerprint *fingerprint)
{
	return max((u64)fingerprint->status.st_size, HEAD_OFFSET + BLOCK_SIZE) - BLOCK_SIZE;
}

void fingerprint__init(struct fingerprint *fingerprint, int fd)
{
	*fingerprint = (struct fingerprint){ .fd = -1 };
	if (fstat(fd, &fingerprint->status) || !S_ISREG(fingerprint->status.st_mode))
		return;
	fingerprint->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fingerprint->fd < 0)
		fatal__out_of_descriptors();
	fingerprint->head = hash_block(fingerprint, HEAD_OFFSET);
	fingerprint->tail = hash_block(fingerprint, get_tail_offset(fingerprint));
}

static bool block_differs(const struct fingerprint *fingerprint, u64 offset, struct digest original)
{
	struct digest digest = hash_block(fingerprint, offset);

	return digest.low != original.low || digest.high != original.high;
}

bool fingerprint__is_overwritten(const struct fingerprint *fingerprint)
{
	const struct stat *original = &fingerprint->status;
	struct stat now;

	if (fingerprint->fd < 0 || fstat(fingerprint->fd, &now) ||
	    timespec__ns(now.st_mtim) == timespec__ns(original->st_mtim))
		return false;
	if (now.st_size == original->st_size)
		return true;
	if (now.st_size > original->st_size &&
	    block_differs(fingerprint, get_tail_offset(fingerprint), fingerprint->tail))
		return true;
	return now.st_size >= (off_t)(HEAD_OFFSET + BLOCK_SIZE) &&
	       block_differs(fingerprint, HEAD_OFFSET, fingerprint->head);
}

void fingerprint__exit(struct fingerprint *fingerprint)
{
	if (fingerprint->fd >= 0)
		close(fingerprint->fd);
}
