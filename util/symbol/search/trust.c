// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording tells which file ran in one of four ways, from the surest down:
 *
 * - A build-id in the MMAP2 record, which the kernel read from the very file.
 * - A build-id in the header. The recorder read it by path when it had finished, so it is that of
 *   whatever lay there by then.
 * - A content id: the digest that perfx record takes of a file with no build-id, after it has
 *   checked that the file is the one that ran.
 * - An inode and its generation, which mean something only on the same machine, and only while the
 *   file has not been written to.
 */
#include "util/symbol/search/trust.h"

#include <fnmatch.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/base/cleanup.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/abi.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/wall-time.h"
#include "util/symbol/search/zip-library.h"

/* overlayfs may put a layer's number above these bits of what stat() gives. */
#define INODE_MASK (BIT(48) - 1)
/* A JIT may write its last line just after the kernel has sent EXIT for its main thread. */
#define EXIT_SLACK_NS NSEC_PER_SEC
/* Files are stamped by a clock that moves only at timer ticks. */
#define CLOCK_TICK_NS (10 * NSEC_PER_MSEC)

bool is_kernel_name(const char *path)
{
	return text__starts_with(path, "[kernel.") || text__starts_with(path, "[guest.kernel.");
}

const char *module_extension(const char *path)
{
	static const char *const extensions[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz",
						  ".ko.debug" };

	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++)
		if (text__ends_with(path, extensions[i]))
			return path + strlen(path) - strlen(extensions[i]);
	return NULL;
}

/* The kernel goes by the path of a vmlinux, if the recorder had one. */
static bool is_of_host_kernel(const struct build_id_entry *entry)
{
	return entry->cpumode == PERF_RECORD_MISC_KERNEL &&
	       (is_kernel_name(entry->path) ||
		(!module_extension(entry->path) && entry->path[0] != '[' &&
		 !text__starts_with(entry->path, "bpf_")));
}

void dsos__read_header_ids(struct dsos *dsos)
{
	for (; dsos->nr_header_ids < dsos->env->build_ids.nr; dsos->nr_header_ids++) {
		const struct build_id_entry *entry = &dsos->env->build_ids.at[dsos->nr_header_ids];
		bool is_guest = cpumode__is_guest(entry->cpumode);
		struct header_id *known;

		if (build_id__equal(&entry->id, &(struct build_id){}))
			continue;
		if (!dsos->kernel_path && is_of_host_kernel(entry))
			dsos->kernel_path = entry->path;
		pthread_mutex_lock(&dsos->lock);
		known = hash__intern(&dsos->header_ids[is_guest], entry->path, strlen(entry->path),
				     NULL);
		known->is_ambiguous |= known->id.size && !build_id__equal(&known->id, &entry->id);
		known->id = entry->id;
		pthread_mutex_unlock(&dsos->lock);
	}
}

/* perf inject --jit writes these after the fact, and makes up a generation for them. */
static bool is_injected(const struct dso_state *dso)
{
	return !fnmatch("jitted-*.so", dso->public.name, 0);
}

static bool has_generation(const char *path, u64 requested)
{
	int fd = file__open_regular(path, NULL);
	long generation = 0;
	bool differs;

	if (fd < 0)
		return true;
	/* File systems write an int, whatever the request's number says. */
	differs = !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
		  memcmp(&generation, &(u32){ requested }, sizeof(u32));
	close(fd);
	return !differs;
}

/* Whether @path is on the recorded host, and has the recorded inode and generation. */
static enum file_status trust__same_file(const struct dso_state *dso, const char *path,
					 const struct stat *status)
{
	const struct file_identity *identity = &dso->identity;

	if (identity->is_guest || !host__has_name_of(dso_state__env(dso)))
		return FILE_STATUS_OTHER_HOST;
	if (identity->inode && ((identity->inode ^ status->st_ino) & INODE_MASK))
		return FILE_STATUS_OTHER_FILE;
	if (identity->generation && !is_injected(dso) &&
	    !has_generation(path, identity->generation))
		return FILE_STATUS_OTHER_FILE;
	return FILE_STATUS_USED;
}

/*
 * cp -p sets a file's mtime back, but not its ctime. That also moves when a link is made or
 * removed, though, and perf's build-id cache is made of links.
 */
static u64 changed_ns(const struct stat *status)
{
	u64 written = timespec__ns(status->st_mtim), touched = timespec__ns(status->st_ctim);

	return status->st_nlink == 1 ? max(written, touched) : written;
}

/* A time on the wall clock by which the dso had been mapped. */
static u64 mapped_by_ns(const struct dso_state *dso)
{
	const struct dsos *dsos = dso->public.dsos;

	if (is_injected(dso))
		return dsos->env->is_live ? UINT64_MAX : timespec__ns(dsos->env->modified);
	return wall_time__get_upper_bound(dsos->input, dso->first.time ?: dsos->start_time);
}

static enum file_status check_change_time(const struct dso_state *dso, const struct stat *status)
{
	return changed_ns(status) > mapped_by_ns(dso) ? FILE_STATUS_CHANGED : FILE_STATUS_USED;
}

enum file_status trust__unchanged_file(const struct dso_state *dso, const char *path,
				       const struct stat *status)
{
	return trust__same_file(dso, path, status) ?: check_change_time(dso, status);
}

/* Its inodes may be another machine's, so a different one is no proof of a rebuild. */
static bool is_text_of_unknown_host(const struct dso_state *dso)
{
	return !dso_state__env(dso)->hostname &&
	       !input__has(dso->public.dsos->input, INPUT_HAS_RECORDS);
}

bool trust__is_moved_file(const struct dso_state *dso, const struct binary *binary)
{
	return dso->identity.inode && !trust__same_file(dso, binary->path, &binary->status) &&
	       timespec__ns(binary->status.st_mtim) <= mapped_by_ns(dso);
}

enum file_status trust__check_not_rebuilt(const struct dso_state *dso, const struct binary *named)
{
	const struct build_id *content_id = trust__find_content_id(dso);
	enum file_status file_status = FILE_STATUS_USED;
	struct build_id local_id;
	struct binary *local;

	if (dso->public.kind != DSO_FILE || !named->status.st_ino ||
	    binary__open(&local, dso->public.path))
		return FILE_STATUS_USED;
	if (local->size == named->size && !memcmp(local->image, named->image, local->size)) {
		local_id = binary__compute_content_id(local);
		if (content_id)
			file_status = build_id__equal(content_id, &local_id) ? FILE_STATUS_USED :
									       FILE_STATUS_CHANGED;
		else if (dso->identity.inode && is_text_of_unknown_host(dso))
			file_status = check_change_time(dso, &local->status);
		else if (dso->identity.inode || dso_state__env(dso)->hostname)
			file_status = trust__unchanged_file(dso, local->path, &local->status);
	}
	binary__close(local);
	return file_status == FILE_STATUS_OTHER_HOST ? FILE_STATUS_USED : file_status;
}

static const struct final_state *get_final_state(struct dsos *dsos)
{
	if (once__begin(&dsos->prescanned)) {
		input__prescan_maps(dsos->input, &dsos->final_state);
		once__end(&dsos->prescanned);
	}
	return &dsos->final_state;
}

/* A time on the wall clock by which the last sample had been taken. */
static u64 get_end_ns(const struct dsos *dsos)
{
	return dsos->env->is_live ?
		       UINT64_MAX :
		       wall_time__get_upper_bound(dsos->input, dsos->env->last_sample_ns);
}

bool trust__is_running(const struct dso_state *dso, s32 pid)
{
	u64 started = pid > 0 && host__has_name_of(dso_state__env(dso)) ?
			      host__get_process_start_ns(pid) :
			      0;

	return started && started - CLOCK_TICK_NS <= get_end_ns(dso->public.dsos);
}

/* A perf map is known only by a pid, which another process can have had earlier or later. */
static bool can_have_written(const struct dso_state *dso, u64 written_ns)
{
	struct dsos *dsos = dso->public.dsos;
	s32 pid = dso->identity.pid;
	const u64 *exit_time;
	u64 successor_ns;

	if (written_ns < wall_time__get_lower_bound(dsos->input, dso->first.time))
		return false;
	if (written_ns <= get_end_ns(dsos) || trust__is_running(dso, pid))
		return true;
	successor_ns = host__get_process_start_ns(pid);
	if (successor_ns && successor_ns <= written_ns)
		return false;
	exit_time = hash__find(&get_final_state(dsos)->exit_times, &pid, sizeof(pid));
	return !exit_time ||
	       written_ns <= wall_time__get_upper_bound(dsos->input, *exit_time) + EXIT_SLACK_NS;
}

static bool is_trusted_owner(const struct dso_state *dso, uid_t owner)
{
	s32 pid = dso->identity.pid;

	return !owner || owner == geteuid() || owner == dso_state__env(dso)->owner ||
	       (trust__is_running(dso, pid) && owner == host__get_process_owner(pid));
}

enum file_status trust__jit_file(const struct dso_state *dso, const char *path,
				 const struct stat *status)
{
	const struct env *env = dso_state__env(dso);
	u64 boot = host__start_of_ns(CLOCK_BOOTTIME),
	    recorded = env->wall_clock_ns ?: timespec__ns(env->modified);
	enum file_status file_status = trust__same_file(dso, path, status);
	struct stat link;

	if (file_status)
		return file_status;
	if (!is_trusted_owner(dso, status->st_uid) ||
	    (!lstat(path, &link) && !is_trusted_owner(dso, link.st_uid)))
		return FILE_STATUS_OTHER_OWNER;
	/* Each boot hands out the same pids. */
	if (!dso->identity.inode && (recorded < boot) != (timespec__ns(status->st_mtim) < boot))
		return FILE_STATUS_OTHER_BOOT;
	if (!dso->identity.inode && !can_have_written(dso, timespec__ns(status->st_mtim)))
		return FILE_STATUS_OTHER_PROCESS;
	return FILE_STATUS_USED;
}

static bool was_mapped_last(const struct dso_state *dso)
{
	const struct mapped_file *last = hash__find(&get_final_state(dso->public.dsos)->last_mapped,
						    dso->public.path, strlen(dso->public.path));

	return !last || (last->inode == dso->identity.inode &&
			 (!last->generation || !dso->identity.generation ||
			  last->generation == dso->identity.generation));
}

/* Whether the file now at the dso's path got there after that was mapped, but before the end. */
static bool arrived_during_recording(const struct dso_state *dso, const struct stat *status,
				     bool is_same_inode)
{
	const struct env *env = dso_state__env(dso);
	u64 end = timespec__ns(env->modified), written = timespec__ns(status->st_mtim);

	if (written > end || env->is_live)
		return false;
	if (env->wall_clock_ns)
		return written > mapped_by_ns(dso);
	/* With no clock, another inode on the same device that is as new as the recording. */
	return !is_same_inode && env->last_sample_ns &&
	       status->st_dev == makedev(dso->identity.major, dso->identity.minor) &&
	       end - written < env->last_sample_ns - env->first_sample_ns + NSEC_PER_SEC;
}

static bool is_header_build_id_valid(const struct dso_state *dso, const struct build_id *id)
{
	const char *path = dso->public.path;
	bool has_id, is_same, arrived;
	struct binary *local;

	if (dso->public.kind != DSO_FILE || !dso->identity.inode)
		return true;
	if (!host__has_name_of(dso_state__env(dso)) || binary__open(&local, path))
		return was_mapped_last(dso);
	has_id = build_id__equal(id, &local->build_id);
	is_same = !trust__same_file(dso, path, &local->status);
	arrived = arrived_during_recording(dso, &local->status, is_same);
	binary__close(local);
	if (has_id && arrived)
		return false;
	/* The typical case, which needs no second pass over the recording. */
	return (has_id && is_same) || was_mapped_last(dso);
}

static struct build_id header_id(const struct dso_state *dso)
{
	const char *path = dso->identity.is_32_bit ? "[vdso32]" : dso->public.path;
	struct dsos *dsos = dso->public.dsos;
	const struct hash *ids = &dsos->header_ids[dso->identity.is_guest];
	const struct header_id *found;
	struct header_id known = {};

	pthread_mutex_lock(&dsos->lock);
	found = hash__find(ids, path, strlen(path));
	/* On a 32-bit kernel, the 32-bit vdso is the only one. */
	found = found ?: hash__find(ids, dso->public.path, strlen(dso->public.path));
	if (found && !found->is_ambiguous)
		known = *found;
	pthread_mutex_unlock(&dsos->lock);
	return known.id.size && is_header_build_id_valid(dso, &known.id) ? known.id :
									   (struct build_id){};
}

struct build_id trust__recorded_id(struct dso_state *dso)
{
	if (once__begin(&dso->id_decided)) {
		dso->recorded_id =
			dso->identity.build_id.size ? dso->identity.build_id : header_id(dso);
		once__end(&dso->id_decided);
	}
	return dso->recorded_id;
}

char *trust__format_content_path(const struct dso_state *dso)
{
	if (dso_state__is_zip_member(dso))
		return mem__printf("%s@%" PRIx64, dso->public.path, dso->identity.address);
	return mem__strdup(dso->public.path);
}

const struct build_id *trust__find_content_id(const struct dso_state *dso)
{
	char *path __autofree = trust__format_content_path(dso);

	vec__for_each(entry, &dso_state__env(dso)->content_ids)
		if (entry->inode == dso->identity.inode &&
		    entry->generation == dso->identity.generation && !strcmp(entry->path, path))
			return &entry->id;
	return NULL;
}
