// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/registry.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/random.h>
#include <tracefs.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/slice.h"
#include "util/base/text.h"

/* Opening it has no side effect, and every mount of tracefs has the same inode for it. */
#define LOCK_FILE "README"
/* The kernel allows 63 characters, of which a suffix needs 8. */
#define MAX_STEM_LENGTH 55

/* The kernel may release the last perf event of a probe a moment after it is closed. */
#define MAX_REMOVAL_ATTEMPTS 500
#define REMOVAL_RETRY_US     10000

/* The descriptor that holds this run's lock, or -1. Global, since a signal handler needs it. */
static _Atomic int locked_fd = -1;

static const char *get_definitions_file(enum probe_kind kind)
{
	return kind == PROBE_KERNEL ? "kprobe_events" : "uprobe_events";
}

static int append_line(struct probe_registry *registry, const char *file, char *line)
{
	int err = tracefs_instance_file_append(registry->instance, file, line) < 0 ? -errno : 0;

	free(line);
	return err;
}

static int remove_probe(struct probe_registry *registry, const char *name)
{
	return append_line(registry, "dynamic_events", mem__printf("-:%s\n", name));
}

static struct flock describe_lock(short type, u32 run_id)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = run_id, .l_len = 1
	};
}

static bool has_run_ended(struct probe_registry *registry, u32 run_id)
{
	struct flock lock = describe_lock(F_WRLCK, run_id);

	return !fcntl(registry->lock_fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK;
}

/* A line is "COMMAND:GROUP/EVENT DEFINITION". */
static void adopt_if_stale(struct probe_registry *registry, struct slice line)
{
	struct slice name = slice__consume_word(&line), rest;
	u64 run_id;
	char *copy;

	slice__consume_until(&name, ':');
	rest = name;
	if (!slice__consume_prefix(&rest, PROBE_GROUP_PREFIX) ||
	    !slice__consume_number(&rest, 10, &run_id) || !slice__starts_with(rest, "_") ||
	    !has_run_ended(registry, run_id))
		return;
	copy = mem__strndup(name.at, slice__size(name));
	list__add(&registry->defined, copy);
	free(copy);
}

void probe_registry__adopt_stale_probes(struct probe_registry *registry)
{
	char *lines;

	if (!registry->instance)
		return;
	lines = tracefs_instance_file_read(registry->instance, "dynamic_events", NULL);
	for (struct slice rest = slice__of(lines, lines ? strlen(lines) : 0);
	     !slice__is_empty(rest);)
		adopt_if_stale(registry, slice__consume_until(&rest, '\n'));
	free(lines);
}

void probe_registry__init(struct probe_registry *registry, char *root)
{
	char *lock_path = mem__printf("%s/" LOCK_FILE, root);

	*registry =
		(struct probe_registry){ root, .lock_fd = open(lock_path, O_RDONLY | O_CLOEXEC) };
	if (registry->lock_fd < 0)
		file__check_supply(errno);
	free(lock_path);
	if (registry->lock_fd >= 0)
		registry->instance = tracefs_instance_alloc(root, NULL);
	probe_registry__adopt_stale_probes(registry);
	/* Another tool may be using one, so there is no retry. */
	vec__for_each(name, &registry->defined)
		remove_probe(registry, *name);
	list__exit(&registry->defined);
}

void probe_registry__remove_probes(struct probe_registry *registry, struct diag *diag)
{
	int nr_retries = 0, err;

	vec__for_each(name, &registry->defined) {
		while ((err = remove_probe(registry, *name)) == -EBUSY &&
		       nr_retries++ < MAX_REMOVAL_ATTEMPTS)
			usleep(REMOVAL_RETRY_US);
		if (err && err != -ENOENT)
			diag__warn(diag,
				   "cannot remove probe '%s': %s; the next run will try again",
				   *name, strerror(-err));
	}
	list__exit(&registry->defined);
}

void probe_registry__exit(struct probe_registry *registry, struct diag *diag)
{
	probe_registry__remove_probes(registry, diag);
	locked_fd = -1;
	if (registry->lock_fd >= 0)
		close(registry->lock_fd);
	tracefs_instance_free(registry->instance);
	free(registry->root);
}

/* Closing the descriptor is not enough: a command shares it between its fork and its exec. */
bool probe_registry__abandon_probes(void)
{
	return !fcntl(locked_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

static int acquire_run_id(struct probe_registry *registry, struct diag *diag)
{
	struct flock lock;
	u32 random = getpid();

	getrandom(&random, sizeof(random), GRND_INSECURE);
	registry->run_id = random % INT32_MAX + 1;
	lock = describe_lock(F_RDLCK, registry->run_id);
	if (fcntl(registry->lock_fd, F_OFD_SETLK, &lock))
		return diag__cannot(diag, -errno, "lock a file in", registry->root);
	locked_fd = registry->lock_fd;
	return 0;
}

int probe_registry__prepare(struct probe_registry *registry, enum probe_kind kind,
			    struct diag *diag)
{
	char *path = mem__printf("%s/%s", registry->root, get_definitions_file(kind));
	int err = eaccess(path, W_OK) ? errno : 0;

	if (err == ENOENT && registry->instance) {
		diag__error(diag, 0, "this kernel has no %s",
			    kind == PROBE_KERNEL ? "kprobes" : "uprobes");
		diag__hint(diag, "it needs CONFIG_%cPROBE_EVENTS",
			   kind == PROBE_KERNEL ? 'K' : 'U');
	} else if (err || !registry->instance) {
		diag__error(diag, 0, "cannot define probes in '%s': %s", path,
			    strerror(err ?: EACCES));
		if (err == ENOENT)
			diag__hint(diag, "probes need 'mount -t tracefs tracefs %s'",
				   registry->root);
		else
			diag__hint(diag, "probes need root: use sudo");
	}
	free(path);
	if (err || !registry->instance)
		return -ENODEV;
	return registry->run_id ? 0 : acquire_run_id(registry, diag);
}

char *probe_registry__create_name(struct probe_registry *registry, const char *function,
				  bool is_return)
{
	char *name = mem__printf(PROBE_GROUP_PREFIX "%u_%u/%s%.*s%s", registry->run_id,
				 registry->nr_groups++, is_digit(*function) ? "_" : "",
				 MAX_STEM_LENGTH - 1, function, is_return ? "__return" : "");

	for (char *at = strchr(name, '/') + 1; *at; at++)
		if (!isalnum((u8)*at))
			*at = '_';
	return name;
}

/* An entry of the error log is "[TIME] trace_kprobe: error: TEXT", and then quotes the command. */
static void read_reason(struct probe_registry *registry, const char *name, struct buf *reason)
{
	char *entry = tracefs_error_last(registry->instance);
	const char *text = entry && strstr(entry, name) ? strstr(entry, "error: ") : NULL;

	if (text) {
		text += strlen("error: ");
		buf__add(reason, text, strcspn(text, "\n"));
	}
	free(entry);
}

int probe_registry__define(struct probe_registry *registry, enum probe_kind kind,
			   const char *command, const char *name, const char *definition,
			   struct buf *reason)
{
	int err = append_line(registry, get_definitions_file(kind),
			      mem__printf("%s:%s %s\n", command, name, definition));

	if (err)
		read_reason(registry, name, reason);
	else if (!registry->defined.nr || strcmp(vec__last(&registry->defined), name))
		list__add(&registry->defined, name);
	return err;
}
