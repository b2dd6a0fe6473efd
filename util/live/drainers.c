// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring overflows if its reader is held up, and a reader has slow things to do: it writes to a
 * disk or a pipe, reads kallsyms after a module was loaded, or completes a file. So the threads
 * that drain only copy. Each makes passes over its own rings, and queues the records in blocks.
 * The main thread delivers the blocks to the sink.
 *
 * A round may end once every thread has delivered a whole pass that began after the last block of
 * the previous round was queued: by then, all that is older than that round's newest record has
 * been delivered. Tickets from one counter tell which came first.
 */
#include "util/live/drainers.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define BLOCK_SIZE	 (256 * KiB)
#define MAX_QUEUED_BYTES (64 * MiB) /* for each thread; past this, the rings fill up */
#define MAX_FREE_BLOCKS	 16
#define CPUS_PER_THREAD	 16

struct block {
	struct buf records, encoded;
	struct drainer *drainer;
	u64 ticket;	 /* taken when it was queued */
	u64 pass_ticket; /* in the last block of a pass, taken when that began; else 0 */
	struct block *next;
};

struct drainer {
	struct drainers *shared;
	pthread_t thread;
	struct ring *rings;
	size_t nr_rings;
	int wakeup_fd;
	u64 pass_ticket; /* the main thread's own: of the last pass that was delivered */
};

struct drainers {
	struct record_sink *sink;
	int ready_fd;
	unsigned int nr_threads, nr_started;
	u64 round_ticket; /* the main thread's own: of the last block of the previous round */
	atomic_bool is_stopping;
	_Atomic u64 last_ticket;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t has_space;
	struct block *queue, **queue_end, *free_blocks;
	size_t queued_bytes, nr_free_blocks;
	struct drainer threads[];
};

static size_t get_footprint(const struct block *block)
{
	return sizeof(*block) + block->records.cap + block->encoded.cap;
}

static void delete_blocks(struct block *block)
{
	for (struct block *next; block; block = next) {
		next = block->next;
		buf__exit(&block->records);
		buf__exit(&block->encoded);
		free(block);
	}
}

static struct block *get_block(struct drainers *drainers)
{
	struct block *block;

	pthread_mutex_lock(&drainers->lock);
	while (drainers->queued_bytes > drainers->nr_threads * MAX_QUEUED_BYTES &&
	       !drainers->is_stopping)
		pthread_cond_wait(&drainers->has_space, &drainers->lock);
	block = drainers->free_blocks;
	if (block) {
		drainers->free_blocks = block->next;
		drainers->nr_free_blocks--;
	}
	pthread_mutex_unlock(&drainers->lock);
	return block ?: mem__zalloc(1, sizeof(*block));
}

static void put_block(struct drainers *drainers, struct block *block)
{
	block->records.size = block->encoded.size = 0;
	block->next = NULL;
	pthread_mutex_lock(&drainers->lock);
	drainers->queued_bytes -= get_footprint(block);
	if (drainers->nr_free_blocks < MAX_FREE_BLOCKS) {
		block->next = drainers->free_blocks;
		drainers->free_blocks = block;
		drainers->nr_free_blocks++;
		block = NULL;
	}
	pthread_cond_broadcast(&drainers->has_space);
	pthread_mutex_unlock(&drainers->lock);
	delete_blocks(block);
}

static void queue_block(struct drainer *drainer, struct block *block, u64 pass_ticket)
{
	struct drainers *drainers = drainer->shared;
	struct record_sink *sink = drainers->sink;

	if (sink->encode && block->records.size)
		sink->encode(sink, drainer - drainers->threads, &block->records, &block->encoded);
	block->drainer = drainer;
	block->pass_ticket = pass_ticket;
	block->next = NULL;
	pthread_mutex_lock(&drainers->lock);
	block->ticket = ++drainers->last_ticket;
	*drainers->queue_end = block;
	drainers->queue_end = &block->next;
	drainers->queued_bytes += get_footprint(block);
	pthread_mutex_unlock(&drainers->lock);
	eventfd_write(drainers->ready_fd, 1);
}

static void run_pass(struct drainer *drainer)
{
	struct block *block = get_block(drainer->shared);
	u64 pass_ticket = ++drainer->shared->last_ticket;

	for (struct ring *ring = drainer->rings; ring < drainer->rings + drainer->nr_rings;
	     ring++) {
		u64 head = ring__get_head(ring);

		while (ring__consume(ring, head, BLOCK_SIZE, &block->records) ||
		       block->records.size >= BLOCK_SIZE) {
			queue_block(drainer, block, 0);
			block = get_block(drainer->shared);
		}
	}
	queue_block(drainer, block, pass_ticket);
}

static void *run_drainer(void *argument)
{
	struct drainer *drainer = argument;
	struct pollfd *watched = mem__zalloc(drainer->nr_rings + 1, sizeof(*watched));
	eventfd_t count;

	watched[0] = (struct pollfd){ drainer->wakeup_fd, POLLIN };
	for (size_t i = 0; i < drainer->nr_rings; i++)
		watched[i + 1] = (struct pollfd){ drainer->rings[i].fd, POLLIN };
	while (!drainer->shared->is_stopping) {
		if (poll(watched, drainer->nr_rings + 1, DRAIN_INTERVAL_MS) > 0 &&
		    watched[0].revents)
			eventfd_read(drainer->wakeup_fd, &count);
		run_pass(drainer);
	}
	free(watched);
	return NULL;
}

unsigned int drainers__select_count(const struct rings *rings, unsigned int requested)
{
	size_t count = requested ?: round_up(rings->all.nr, CPUS_PER_THREAD) / CPUS_PER_THREAD;

	return min(count, rings->all.nr);
}

static int start_thread(struct drainers *drainers, struct rings *rings, unsigned int index)
{
	struct drainer *drainer = &drainers->threads[index];
	size_t first = rings->all.nr * index / drainers->nr_threads;
	int err;

	drainer->shared = drainers;
	drainer->rings = rings->all.at + first;
	drainer->nr_rings = rings->all.nr * (index + 1) / drainers->nr_threads - first;
	drainer->wakeup_fd = eventfd(0, EFD_CLOEXEC);
	if (drainer->wakeup_fd < 0)
		return -errno;
	err = -pthread_create(&drainer->thread, NULL, run_drainer, drainer);
	if (err)
		close(drainer->wakeup_fd);
	else
		drainers->nr_started++;
	return err;
}

int drainers__start(struct drainers **result, struct rings *rings, unsigned int nr_threads,
		    struct record_sink *sink, struct diag *diag)
{
	struct drainers *drainers =
		mem__zalloc(1, sizeof(*drainers) + nr_threads * sizeof(*drainers->threads));
	int err;

	*result = drainers;
	drainers->sink = sink;
	drainers->nr_threads = nr_threads;
	drainers->queue_end = &drainers->queue;
	pthread_mutex_init(&drainers->lock, NULL);
	pthread_cond_init(&drainers->has_space, NULL);
	drainers->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	err = drainers->ready_fd < 0 ? -errno : 0;
	for (unsigned int i = 0; i < nr_threads && !err; i++)
		err = start_thread(drainers, rings, i);
	if (err)
		diag__error(diag, err, "cannot start a thread to drain the ring buffers: %s",
			    strerror(-err));
	return err;
}

int drainers__get_fd(const struct drainers *drainers)
{
	return drainers->ready_fd;
}

/* Whether every thread has delivered a pass that began after @ticket was taken. */
static bool have_passed(const struct drainers *drainers, u64 ticket)
{
	for (unsigned int i = 0; i < drainers->nr_threads; i++)
		if (drainers->threads[i].pass_ticket <= ticket)
			return false;
	return true;
}

static void deliver_block(struct drainers *drainers, const struct block *block)
{
	struct record_sink *sink = drainers->sink;

	if (block->records.size)
		sink->write(sink, &block->records, block->encoded.size ? &block->encoded : NULL);
	if (!block->pass_ticket)
		return;
	block->drainer->pass_ticket = block->pass_ticket;
	if (have_passed(drainers, drainers->round_ticket)) {
		drainers->round_ticket = block->ticket;
		sink->end_round(sink);
	}
}

void drainers__deliver(struct drainers *drainers)
{
	struct block *block, *next;
	eventfd_t count;

	eventfd_read(drainers->ready_fd, &count);
	pthread_mutex_lock(&drainers->lock);
	block = drainers->queue;
	drainers->queue = NULL;
	drainers->queue_end = &drainers->queue;
	pthread_mutex_unlock(&drainers->lock);
	for (; block; block = next) {
		next = block->next;
		deliver_block(drainers, block);
		put_block(drainers, block);
	}
}

void drainers__wake(const struct drainers *drainers)
{
	for (unsigned int i = 0; i < drainers->nr_started; i++)
		eventfd_write(drainers->threads[i].wakeup_fd, 1);
}

void drainers__flush(struct drainers *drainers)
{
	u64 ticket = ++drainers->last_ticket;

	drainers__wake(drainers);
	while (!have_passed(drainers, ticket)) {
		poll(&(struct pollfd){ drainers->ready_fd, POLLIN }, 1, -1);
		drainers__deliver(drainers);
	}
}

void drainers__stop(struct drainers *drainers)
{
	if (!drainers)
		return;
	pthread_mutex_lock(&drainers->lock);
	drainers->is_stopping = true;
	pthread_cond_broadcast(&drainers->has_space);
	pthread_mutex_unlock(&drainers->lock);
	drainers__wake(drainers);
	for (unsigned int i = 0; i < drainers->nr_started; i++) {
		pthread_join(drainers->threads[i].thread, NULL);
		close(drainers->threads[i].wakeup_fd);
	}
	if (drainers->ready_fd >= 0)
		close(drainers->ready_fd);
	delete_blocks(drainers->queue);
	delete_blocks(drainers->free_blocks);
	pthread_cond_destroy(&drainers->has_space);
	pthread_mutex_destroy(&drainers->lock);
	free(drainers);
}
