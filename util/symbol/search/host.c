// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/host.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/base/cleanup.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/sysfs.h"

/* Fields of /proc/PID/stat, from the one with the name to the one with the start time. */
#define START_TIME_AFTER_COMM 20

bool host__has_name_of(const struct env *env)
{
	struct utsname host;

	return !env->hostname || (!uname(&host) && !strcmp(host.nodename, env->hostname));
}

bool host__has_release_of(const struct env *env)
{
	struct utsname host;

	return env->hostname && env->os_release && host__has_name_of(env) && !uname(&host) &&
	       !strcmp(host.release, env->os_release);
}

static struct build_id read_notes(const char *path)
{
	struct buf notes __cleanup(buf__exit) = {};
	const u8 *bytes = NULL;
	size_t size = 0;

	if (!file__load(path, &notes, MiB))
		bytes = notes__find_build_id(notes.data, notes.size, false, &size);
	return build_id__of(bytes, size);
}

struct build_id host__kernel_build_id(void)
{
	return read_notes("/sys/kernel/notes");
}

struct build_id host__module_build_id(const char *module)
{
	char *path __autofree = mem__printf("/sys/module/%s/notes/.note.gnu.build-id", module);

	return read_notes(path);
}

int host__open_vdso(struct binary **binary)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header)
		return -ENOENT;
	/* The whole file is mapped, and its section headers come last. */
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return binary__from_memory(binary, "[vdso] of this machine",
				   memcpy(mem__alloc(size), header, size), size);
}

char *host__build_id_cache(void)
{
	const char *configured = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	return configured ? mem__strdup(configured) : home ? mem__printf("%s/.debug", home) : NULL;
}

u64 host__start_of_ns(clockid_t clock)
{
	return clock__now_ns(CLOCK_REALTIME) - clock__now_ns(clock);
}

bool host__booted_before(const struct env *env)
{
	return host__start_of_ns(CLOCK_BOOTTIME) <=
	       (env->wall_clock_ns ?: timespec__ns(env->modified));
}

u64 host__get_process_start_ns(s32 pid)
{
	char *status __autofree = sysfs__read("/proc/%d/stat", pid), *field;

	field = status ? strrchr(status, ')') : NULL;
	for (int i = 0; field && i < START_TIME_AFTER_COMM; i++)
		field = strchr(field + 1, ' ');
	return field ? host__start_of_ns(CLOCK_BOOTTIME) +
			       strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)) :
		       0;
}

/* Returns the last number on the line of /proc/PID/status that starts with @label. */
static s64 read_last_status_number(s32 pid, const char *label, s64 fallback)
{
	char *status __autofree = sysfs__read("/proc/%d/status", pid);
	char *line = status ? strstr(status, label) : NULL;

	if (!line)
		return fallback;
	*strchrnul(line + 1, '\n') = '\0';
	return strtoll(strrchr(line, '\t'), NULL, 10);
}

s32 host__inner_pid(s32 pid)
{
	return (s32)read_last_status_number(pid, "\nNSpid:\t", pid);
}

uid_t host__get_process_owner(s32 pid)
{
	return read_last_status_number(pid, "\nUid:\t", -1);
}

bool host__is_program_of(s32 pid, const char *path, size_t length)
{
	char *link __autofree = mem__printf("/proc/%d/exe", pid), target[PATH_MAX];
	ssize_t size = readlink(link, target, sizeof(target));

	return size >= (ssize_t)length && !memcmp(target, path, length);
}
