// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/probe.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/probe/code.h"
#include "util/probe/fetch.h"

/*
 * A kretprobe misses the calls that exceed this many in progress. The kernel's default, twice the
 * number of CPUs, is too few for a function that sleeps. This is its maximum.
 */
#define KRETPROBE_COMMAND "r4096"

struct definer {
	struct probe_target target;
	struct probe_registry *registry;
	const char *path;  /* of the program, as the kernel is to open it */
	int path_fd;	   /* for @path, or -1 */
	char *name;	   /* "GROUP/EVENT" of the current point */
	struct buf reason; /* why the kernel rejected that point */
	bool is_rejected;
	bool has_warned_of_exceptions, has_warned_of_semaphore;
};

static int define_at(struct definer *definer, const char *command, const char *location,
		     const struct probe_position *position)
{
	struct buf definition __cleanup(buf__exit) = {};
	int err;

	buf__add_text(&definition, location);
	err = probe_target__compile_arguments(&definer->target, position, &definition);
	if (err)
		return err;
	diag__verbose(definer->target.diag, "defining %s:%s %s", command, definer->name,
		      buf__text(&definition));
	definer->reason.size = 0;
	err = probe_registry__define(definer->registry, definer->target.spec->kind, command,
				     definer->name, buf__text(&definition), &definer->reason);
	definer->is_rejected = err;
	return err;
}

static bool has_duplicate_symbol(const struct probe_point *point, const struct probe_site *site)
{
	vec__for_each(other, &point->sites)
		if (other != site && !strcmp(other->symbol, site->symbol))
			return true;
	return false;
}

/*
 * The kernel rejects an ambiguous symbol, and takes two bare addresses in one event for the same
 * probe. So such a site is given by its distance from _text, where that fits.
 */
static int define_kernel_site(struct definer *definer, const struct probe_point *point,
			      const struct probe_site *site)
{
	const struct probe_spec *spec = definer->target.spec;
	struct buf location __cleanup(buf__exit) = {};
	const char *command = spec->is_return ? KRETPROBE_COMMAND : "p";
	const struct probe_position position = { point, site };
	u64 distance = site->address + spec->offset - definer->target.text_address;
	int err = -EADDRNOTAVAIL;

	if (!has_duplicate_symbol(point, site)) {
		buf__printf(&location, "%s%s%s+%" PRIu64, point->scope ?: "",
			    point->scope ? ":" : "", site->symbol, spec->offset);
		err = define_at(definer, command, buf__text(&location), &position);
	}
	if (err != -EADDRNOTAVAIL)
		return err;
	location.size = 0;
	if (site->address && distance <= UINT32_MAX)
		buf__printf(&location, "_text+%" PRIu64, distance);
	else
		buf__add_address(&location, site->address + spec->offset);
	return define_at(definer, command, buf__text(&location), &position);
}

static bool get_file_offset(const struct binary *binary, u64 address, u64 *file_offset)
{
	vec__for_each(segment, &binary->segments) {
		*file_offset = address - segment->address + segment->file_offset;
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return true;
	}
	return false;
}

/*
 * The kernel increments a semaphore in the first writable mapping of its page of the file. lld puts
 * the RELRO data in the same page, and a new process maps that first.
 */
static bool is_mapped_twice(const struct binary *binary, u64 file_offset)
{
	u64 page_size = sysconf(_SC_PAGESIZE);

	vec__for_each(segment, &binary->segments) {
		u64 end = segment->file_offset + segment->file_size;

		if (segment->type == PT_LOAD && (segment->flags & PF_W) && end <= file_offset &&
		    (end - 1) / page_size == file_offset / page_size)
			return true;
	}
	return false;
}

static void warn_of_semaphore(struct definer *definer, const struct probe_point *point)
{
	if (definer->has_warned_of_semaphore)
		return;
	definer->has_warned_of_semaphore = true;
	diag__warn(definer->target.diag,
		   "'%s' will not fire in a process that starts from now on: two segments of '%s' "
		   "map the page of its semaphore",
		   point->name, definer->target.binary->path);
	diag__hint(
		definer->target.diag,
		"attach to a running process with -p, or link with -z separate-loadable-segments");
}

static int define_in_program(struct definer *definer, const char *command,
			     struct probe_position position)
{
	const struct binary *binary = definer->target.binary;
	struct buf location __cleanup(buf__exit) = {};
	u64 semaphore = position.site->semaphore, file_offset;

	if (!get_file_offset(binary, position.address, &file_offset) ||
	    (semaphore && !get_file_offset(binary, semaphore, &semaphore)))
		return diag__error(
			definer->target.diag, -EFAULT,
			"cannot probe '%s': '%s' does not contain its code or its semaphore",
			position.point->name, binary->path);
	buf__printf(&location, "%s:%#" PRIx64, definer->path, file_offset);
	if (semaphore)
		buf__printf(&location, "(%#" PRIx64 ")", semaphore);
	if (semaphore && is_mapped_twice(binary, semaphore))
		warn_of_semaphore(definer, position.point);
	return define_at(definer, command, buf__text(&location), &position);
}

/*
 * A uretprobe replaces the return address on the stack. Go's runtime, and an exception that unwinds
 * the frame, then abort the program. So such code gets a plain probe on each return instruction.
 */
static int define_user_return(struct definer *definer, struct probe_position position)
{
	const struct probe_target *target = &definer->target;
	bool may_throw = binary__section(target->binary, ".gcc_except_table");
	struct addresses returns __cleanup(vec__cleanup) = {};
	int err = 0;

	if ((target->is_go || may_throw) &&
	    probe_site__find_returns(position.site, target, &returns)) {
		position.is_return_insn = true;
		vec__for_each(address, &returns) {
			position.address = *address;
			err = err ?: define_in_program(definer, "p", position);
		}
		return err;
	}
	if (target->is_go)
		return diag__error(target->diag, -EOPNOTSUPP,
				   "cannot probe the return of '%s': a uretprobe would crash a Go "
				   "program, and its return instructions cannot be determined",
				   position.point->name);
	if (may_throw && !definer->has_warned_of_exceptions)
		diag__warn(
			target->diag,
			"'%s' needs a uretprobe: an exception that leaves it may abort the program",
			position.point->name);
	definer->has_warned_of_exceptions |= may_throw;
	return define_in_program(definer, "r", position);
}

static int define_site(struct definer *definer, const struct probe_point *point,
		       const struct probe_site *site)
{
	const struct probe_target *target = &definer->target;
	const struct probe_position position = { point, site,
						 site->address + target->spec->offset };

	if (!target->binary)
		return define_kernel_site(definer, point, site);
	if (target->spec->is_return)
		return define_user_return(definer, position);
	/* The kernel does not check this, and the breakpoint would corrupt the instruction. */
	if (!probe_site__has_insn_at(site, target->binary, target->spec->offset))
		return diag__error(target->diag, -EINVAL,
				   "no instruction is known to start at offset %" PRIu64 " of '%s'",
				   target->spec->offset, point->name);
	return define_in_program(definer, "p", position);
}

static int define_point(struct definer *definer, const struct probe_point *point,
			struct probe_events *probes)
{
	const struct probe_spec *spec = definer->target.spec;
	int err = 0;

	definer->name =
		probe_registry__create_name(definer->registry, point->name, spec->is_return);
	definer->is_rejected = false;
	vec__for_each(site, &point->sites)
		err = err ?: define_site(definer, point, site);
	if (!err)
		vec__push(probes, (struct probe_event){
					  probe_spec__format_name(spec, point->scope, point->name),
					  mem__printf("%s/events/%s", definer->registry->root,
						      definer->name) });
	free(definer->name);
	return err;
}

/* The kernel gives this for its blacklist, for notrace functions and for freed init code. */
static bool is_forbidden(struct definer *definer)
{
	return definer->is_rejected && !definer->target.binary &&
	       (!definer->reason.size || strstr(buf__text(&definer->reason), "Failed to register"));
}

static int report_rejection(struct definer *definer, const struct probe_point *point, int err)
{
	struct diag *diag = definer->target.diag;

	if (err == -EPERM || err == -EACCES) {
		diag__error(diag, 0, "cannot probe '%s': %s", point->name, strerror(-err));
		diag__hint(diag, "kernel lockdown or a security module forbids probes");
	} else if (is_forbidden(definer)) {
		diag__error(diag, 0, "the kernel will not probe '%s'", point->name);
		diag__hint(diag,
			   "it is notrace, noinstr or init code, or is on the kprobe blacklist: "
			   "probe a caller");
	} else {
		diag__error(diag, 0, "the kernel rejects the probe on '%s': %s", point->name,
			    definer->reason.size ? buf__text(&definer->reason) : strerror(-err));
	}
	return err;
}

/* A glob skips the functions that the kernel will not probe, unless that is all of them. */
static int define_points(struct definer *definer, struct probe_events *probes)
{
	struct probe_target *target = &definer->target;
	size_t nr_points = hash__nr(&target->points), nr_skipped = 0;
	struct probe_point *point;

	hash__for_each(point, &target->points) {
		int err = define_point(definer, point, probes);

		if (err && is_forbidden(definer) && ++nr_skipped < nr_points)
			diag__verbose(target->diag, "the kernel will not probe '%s'", point->name);
		else if (err)
			return definer->is_rejected ? report_rejection(definer, point, err) : err;
		else if (nr_points == 1 && target->spec->kind == PROBE_USER &&
			 !target->spec->is_return)
			probe_target__warn_of_inlining(target, point);
	}
	if (nr_skipped)
		diag__warn(
			target->diag,
			"the kernel will not probe %zu of the %zu functions that match '%s'; -v lists them",
			nr_skipped, nr_points, target->spec->function);
	return 0;
}

/* A definition cannot contain a blank or a '#', so such a path is given as a descriptor. */
static int resolve_path(struct definer *definer)
{
	struct probe_target *target = &definer->target;
	char *path = realpath(target->binary->path, NULL);

	if (path && !strpbrk(path, " \t\n\r\f\v#"))
		definer->path = arena__strdup(&target->arena, path);
	free(path);
	/* The kernel resolves /proc/PID/root itself, whereas realpath() leaves the container. */
	if (definer->path && !text__starts_with(target->binary->path, "/proc/"))
		return 0;
	definer->path_fd = open(target->binary->path, O_PATH | O_CLOEXEC);
	if (definer->path_fd < 0)
		return diag__cannot(target->diag, -errno, "open", target->binary->path);
	definer->path = arena__printf(&target->arena, "/proc/self/fd/%d", definer->path_fd);
	return 0;
}

static int check_matches(struct probe_target *target)
{
	size_t nr_points = hash__nr(&target->points);

	if (!nr_points)
		return probe_target__report_no_match(target);
	if (nr_points > MAX_PROBES_PER_PATTERN)
		return diag__error(target->diag, -E2BIG,
				   "'%s' matches %zu functions, and the limit is %d",
				   target->spec->function, nr_points, MAX_PROBES_PER_PATTERN);
	return 0;
}

int probe_events__define(struct probe_events *probes, const struct probe_spec *spec,
			 struct probe_registry *registry, struct diag *diag)
{
	struct definer definer = { .registry = registry, .path_fd = -1 };
	int err = probe_registry__prepare(registry, spec->kind, diag);

	if (err)
		return err;
	err = probe_target__open(&definer.target, spec, diag) ?: check_matches(&definer.target);
	if (!err && definer.target.binary)
		err = resolve_path(&definer);
	err = err ?: define_points(&definer, probes);
	if (definer.path_fd >= 0)
		close(definer.path_fd);
	buf__exit(&definer.reason);
	probe_target__close(&definer.target);
	return err;
}

void probe_events__exit(struct probe_events *probes)
{
	vec__for_each(probe, probes) {
		free(probe->name);
		free(probe->tracepoint);
	}
	vec__exit(probes);
}
