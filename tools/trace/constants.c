// SPDX-License-Identifier: GPL-2.0-only
/*
 * A value is an enumerator in some of its bits, and flags in the others. The numbers come from this
 * machine's headers. x86 and Arm agree on all of them, except for four flags of open().
 */
#include "tools/trace/constants.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util/base/mem.h"

struct constant {
	u32 value;
	const char *name; /* NULL at the end of a list */
};

struct constant_set {
	const char *syscalls, *parameters; /* extended globs */
	u32 enumerator_mask;
	const struct constant *enumerators, *flags;
	const struct constant *x86_flags, *arm_flags;
};

#define NAMED(prefix, name) { (u32)(prefix##name), #name }
#define ALL_BITS	    UINT32_MAX

static const struct constant access_modes[] = {
	NAMED(O_, RDONLY), NAMED(O_, WRONLY), NAMED(O_, RDWR), {}
};
/* SYNC includes the bit of DSYNC, and TMPFILE that of DIRECTORY. */
static const struct constant open_flags[] = { NAMED(O_, CREAT),
					      NAMED(O_, EXCL),
					      NAMED(O_, NOCTTY),
					      NAMED(O_, TRUNC),
					      NAMED(O_, APPEND),
					      NAMED(O_, NONBLOCK),
					      NAMED(O_, SYNC),
					      NAMED(O_, DSYNC),
					      NAMED(O_, ASYNC),
					      NAMED(O_, NOATIME),
					      NAMED(O_, CLOEXEC),
					      NAMED(O_, PATH),
					      {} };
static const struct constant x86_open_flags[] = {
	{ 020200000, "TMPFILE" }, { 040000, "DIRECT" },	   { 0100000, "LARGEFILE" },
	{ 0200000, "DIRECTORY" }, { 0400000, "NOFOLLOW" }, {}
};
static const struct constant arm_open_flags[] = { { 020040000, "TMPFILE" }, { 040000, "DIRECTORY" },
						  { 0100000, "NOFOLLOW" },  { 0200000, "DIRECT" },
						  { 0400000, "LARGEFILE" }, {} };
static const struct constant directories[] = { NAMED(AT_FD, CWD), {} };
static const struct constant permissions[] = { NAMED(, R_OK), NAMED(, W_OK), NAMED(, X_OK), {} };
static const struct constant unlink_flags[] = { NAMED(AT_, REMOVEDIR), {} };
static const struct constant lookup_flags[] = { NAMED(AT_, SYMLINK_NOFOLLOW),
						NAMED(AT_, SYMLINK_FOLLOW),
						NAMED(AT_, NO_AUTOMOUNT),
						NAMED(AT_, EMPTY_PATH),
						{} };
static const struct constant seek_origins[] = { NAMED(SEEK_, SET),  NAMED(SEEK_, CUR),
						NAMED(SEEK_, END),  NAMED(SEEK_, DATA),
						NAMED(SEEK_, HOLE), {} };
static const struct constant fcntl_commands[] = { NAMED(F_, DUPFD),
						  NAMED(F_, GETFD),
						  NAMED(F_, SETFD),
						  NAMED(F_, GETFL),
						  NAMED(F_, SETFL),
						  NAMED(F_, GETLK),
						  NAMED(F_, SETLK),
						  NAMED(F_, SETLKW),
						  NAMED(F_, SETOWN),
						  NAMED(F_, GETOWN),
						  NAMED(F_, OFD_GETLK),
						  NAMED(F_, OFD_SETLK),
						  NAMED(F_, OFD_SETLKW),
						  NAMED(F_, DUPFD_CLOEXEC),
						  NAMED(F_, SETPIPE_SZ),
						  NAMED(F_, GETPIPE_SZ),
						  NAMED(F_, ADD_SEALS),
						  NAMED(F_, GET_SEALS),
						  {} };
static const struct constant protections[] = {
	NAMED(PROT_, READ), NAMED(PROT_, WRITE), NAMED(PROT_, EXEC), NAMED(PROT_, GROWSDOWN), {}
};
static const struct constant map_types[] = {
	NAMED(MAP_, SHARED), NAMED(MAP_, PRIVATE), NAMED(MAP_, SHARED_VALIDATE), {}
};
static const struct constant map_flags[] = { NAMED(MAP_, FIXED),	   NAMED(MAP_, ANONYMOUS),
					     NAMED(MAP_, GROWSDOWN),	   NAMED(MAP_, DENYWRITE),
					     NAMED(MAP_, LOCKED),	   NAMED(MAP_, NORESERVE),
					     NAMED(MAP_, POPULATE),	   NAMED(MAP_, NONBLOCK),
					     NAMED(MAP_, STACK),	   NAMED(MAP_, HUGETLB),
					     NAMED(MAP_, FIXED_NOREPLACE), {} };
static const struct constant remap_flags[] = {
	NAMED(MREMAP_, MAYMOVE), NAMED(MREMAP_, FIXED), NAMED(MREMAP_, DONTUNMAP), {}
};
static const struct constant advice[] = { NAMED(MADV_, NORMAL),
					  NAMED(MADV_, RANDOM),
					  NAMED(MADV_, SEQUENTIAL),
					  NAMED(MADV_, WILLNEED),
					  NAMED(MADV_, DONTNEED),
					  NAMED(MADV_, FREE),
					  NAMED(MADV_, REMOVE),
					  NAMED(MADV_, DONTFORK),
					  NAMED(MADV_, DOFORK),
					  NAMED(MADV_, MERGEABLE),
					  NAMED(MADV_, HUGEPAGE),
					  NAMED(MADV_, NOHUGEPAGE),
					  NAMED(MADV_, DONTDUMP),
					  NAMED(MADV_, DODUMP),
					  NAMED(MADV_, COLD),
					  NAMED(MADV_, PAGEOUT),
					  NAMED(MADV_, POPULATE_READ),
					  NAMED(MADV_, POPULATE_WRITE),
					  {} };
static const struct constant signals[] = { NAMED(SIG, HUP),
					   NAMED(SIG, INT),
					   NAMED(SIG, QUIT),
					   NAMED(SIG, ILL),
					   NAMED(SIG, TRAP),
					   NAMED(SIG, ABRT),
					   NAMED(SIG, BUS),
					   NAMED(SIG, FPE),
					   NAMED(SIG, KILL),
					   NAMED(SIG, USR1),
					   NAMED(SIG, SEGV),
					   NAMED(SIG, USR2),
					   NAMED(SIG, PIPE),
					   NAMED(SIG, ALRM),
					   NAMED(SIG, TERM),
					   NAMED(SIG, CHLD),
					   NAMED(SIG, CONT),
					   NAMED(SIG, STOP),
					   NAMED(SIG, TSTP),
					   NAMED(SIG, TTIN),
					   NAMED(SIG, TTOU),
					   NAMED(SIG, URG),
					   NAMED(SIG, XCPU),
					   NAMED(SIG, XFSZ),
					   NAMED(SIG, VTALRM),
					   NAMED(SIG, PROF),
					   NAMED(SIG, WINCH),
					   NAMED(SIG, IO),
					   NAMED(SIG, PWR),
					   NAMED(SIG, SYS),
					   {} };
static const struct constant mask_operations[] = {
	NAMED(SIG_, BLOCK), NAMED(SIG_, UNBLOCK), NAMED(SIG_, SETMASK), {}
};
static const struct constant clone_flags[] = { NAMED(CLONE_, VM),
					       NAMED(CLONE_, FS),
					       NAMED(CLONE_, FILES),
					       NAMED(CLONE_, SIGHAND),
					       NAMED(CLONE_, PIDFD),
					       NAMED(CLONE_, PTRACE),
					       NAMED(CLONE_, VFORK),
					       NAMED(CLONE_, PARENT),
					       NAMED(CLONE_, THREAD),
					       NAMED(CLONE_, NEWNS),
					       NAMED(CLONE_, SYSVSEM),
					       NAMED(CLONE_, SETTLS),
					       NAMED(CLONE_, PARENT_SETTID),
					       NAMED(CLONE_, CHILD_CLEARTID),
					       NAMED(CLONE_, UNTRACED),
					       NAMED(CLONE_, CHILD_SETTID),
					       NAMED(CLONE_, NEWCGROUP),
					       NAMED(CLONE_, NEWUTS),
					       NAMED(CLONE_, NEWIPC),
					       NAMED(CLONE_, NEWUSER),
					       NAMED(CLONE_, NEWPID),
					       NAMED(CLONE_, NEWNET),
					       NAMED(CLONE_, IO),
					       {} };
static const struct constant wait_flags[] = { NAMED(W, NOHANG), NAMED(W, UNTRACED),
					      NAMED(W, EXITED), NAMED(W, CONTINUED),
					      NAMED(W, NOWAIT), {} };
static const struct constant futex_operations[] = { NAMED(FUTEX_, WAIT),
						    NAMED(FUTEX_, WAKE),
						    NAMED(FUTEX_, REQUEUE),
						    NAMED(FUTEX_, CMP_REQUEUE),
						    NAMED(FUTEX_, WAKE_OP),
						    NAMED(FUTEX_, LOCK_PI),
						    NAMED(FUTEX_, UNLOCK_PI),
						    NAMED(FUTEX_, TRYLOCK_PI),
						    NAMED(FUTEX_, WAIT_BITSET),
						    NAMED(FUTEX_, WAKE_BITSET),
						    NAMED(FUTEX_, WAIT_REQUEUE_PI),
						    NAMED(FUTEX_, CMP_REQUEUE_PI),
						    {} };
static const struct constant futex_flags[] = { NAMED(FUTEX_, PRIVATE_FLAG),
					       NAMED(FUTEX_, CLOCK_REALTIME),
					       {} };
static const struct constant clocks[] = { NAMED(CLOCK_, REALTIME),
					  NAMED(CLOCK_, MONOTONIC),
					  NAMED(CLOCK_, PROCESS_CPUTIME_ID),
					  NAMED(CLOCK_, THREAD_CPUTIME_ID),
					  NAMED(CLOCK_, MONOTONIC_RAW),
					  NAMED(CLOCK_, REALTIME_COARSE),
					  NAMED(CLOCK_, MONOTONIC_COARSE),
					  NAMED(CLOCK_, BOOTTIME),
					  NAMED(CLOCK_, TAI),
					  {} };
static const struct constant resources[] = { NAMED(RLIMIT_, CPU),
					     NAMED(RLIMIT_, FSIZE),
					     NAMED(RLIMIT_, DATA),
					     NAMED(RLIMIT_, STACK),
					     NAMED(RLIMIT_, CORE),
					     NAMED(RLIMIT_, RSS),
					     NAMED(RLIMIT_, NPROC),
					     NAMED(RLIMIT_, NOFILE),
					     NAMED(RLIMIT_, MEMLOCK),
					     NAMED(RLIMIT_, AS),
					     NAMED(RLIMIT_, NICE),
					     NAMED(RLIMIT_, RTPRIO),
					     {} };
static const struct constant families[] = { NAMED(AF_, UNIX),	NAMED(AF_, INET),
					    NAMED(AF_, INET6),	NAMED(AF_, NETLINK),
					    NAMED(AF_, PACKET), NAMED(AF_, VSOCK),
					    NAMED(AF_, XDP),	{} };
static const struct constant socket_types[] = {
	NAMED(SOCK_, STREAM), NAMED(SOCK_, DGRAM), NAMED(SOCK_, RAW), NAMED(SOCK_, SEQPACKET), {}
};
static const struct constant socket_flags[] = { NAMED(SOCK_, NONBLOCK), NAMED(SOCK_, CLOEXEC), {} };
static const struct constant message_flags[] = {
	NAMED(MSG_, OOB),  NAMED(MSG_, PEEK),	  NAMED(MSG_, TRUNC),	     NAMED(MSG_, DONTWAIT),
	NAMED(MSG_, EOR),  NAMED(MSG_, WAITALL),  NAMED(MSG_, ERRQUEUE),     NAMED(MSG_, NOSIGNAL),
	NAMED(MSG_, MORE), NAMED(MSG_, ZEROCOPY), NAMED(MSG_, CMSG_CLOEXEC), {}
};
static const struct constant epoll_operations[] = {
	NAMED(EPOLL_CTL_, ADD), NAMED(EPOLL_CTL_, DEL), NAMED(EPOLL_CTL_, MOD), {}
};

/* The first that matches applies. A set with no lists prints hexadecimal. */
static const struct constant_set sets[] = {
	{ "*", "*dfd", ALL_BITS, directories },
	{ "open|openat|open_by_handle_at", "flags", O_ACCMODE, access_modes, open_flags,
	  x86_open_flags, arm_open_flags },
	{ "pipe2|dup3|eventfd2|epoll_create1|inotify_init1", "flags", .flags = open_flags },
	{ "access|faccessat*", "mode", .flags = permissions },
	{ "unlinkat", "flag", .flags = unlink_flags },
	{ "newfstatat|statx|fchownat|linkat|utimensat|execveat", "flag|flags",
	  .flags = lookup_flags },
	{ "*", "whence", ALL_BITS, seek_origins },
	{ "fcntl*", "cmd", ALL_BITS, fcntl_commands },
	{ "*", "prot", .flags = protections },
	{ "mmap*", "flags", MAP_TYPE, map_types, map_flags },
	{ "mremap", "flags", .flags = remap_flags },
	{ "*madvise", "behavior", ALL_BITS, advice },
	{ "*", "sig", ALL_BITS, signals },
	{ "rt_sigprocmask", "how", ALL_BITS, mask_operations },
	{ "*", "clone_flags", CSIGNAL, signals, clone_flags },
	{ "unshare|setns", "*flags", .flags = clone_flags },
	{ "wait4|waitid", "options", .flags = wait_flags },
	{ "futex|futex_time64", "op", FUTEX_PRIVATE_FLAG - 1, futex_operations, futex_flags },
	{ "*", "which_clock|clockid", ALL_BITS, clocks },
	{ "*rlimit*", "resource", ALL_BITS, resources },
	{ "socket|socketpair", "family", ALL_BITS, families },
	{ "socket|socketpair", "type", 0xf, socket_types, socket_flags },
	{ "accept4", "flags", .flags = socket_flags },
	{ "sendto|send*msg|recv*", "flags", .flags = message_flags },
	{ "epoll_ctl", "op", ALL_BITS, epoll_operations },
	{ "ioctl", "cmd" },
	{ "*", "flags|flag" },
};

static bool matches_alternative(const char *alternatives, const char *name)
{
	char *pattern = mem__printf("@(%s)", alternatives);
	bool is_match = !fnmatch(pattern, name, FNM_EXTMATCH);

	free(pattern);
	return is_match;
}

const struct constant_set *constant_set__find(const char *syscall_name, struct slice parameter)
{
	char *name = mem__strndup(parameter.at, slice__size(parameter));
	const struct constant_set *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(sets) && !found; i++)
		if (matches_alternative(sets[i].parameters, name) &&
		    matches_alternative(sets[i].syscalls, syscall_name))
			found = &sets[i];
	free(name);
	return found;
}

/* Appends "NAME|" for each of @flags that is in @value, and returns the other bits. */
static u32 format_flags(const struct constant *flags, u32 value, struct buf *out)
{
	for (; flags && flags->name; flags++) {
		if ((value & flags->value) == flags->value) {
			buf__printf(out, "%s|", flags->name);
			value &= ~flags->value;
		}
	}
	return value;
}

void constant_set__format(const struct constant_set *set, u16 elf_machine, u32 value,
			  struct buf *out)
{
	const struct constant *enumerator = set->enumerators;
	bool is_arm = elf_machine == EM_AARCH64 || elf_machine == EM_ARM;
	size_t start = out->size;

	while (enumerator && enumerator->name &&
	       enumerator->value != (value & set->enumerator_mask))
		enumerator++;
	if (enumerator && enumerator->name) {
		buf__printf(out, "%s|", enumerator->name);
		value &= ~set->enumerator_mask;
	}
	value = format_flags(set->flags, value, out);
	value = format_flags(is_arm ? set->arm_flags : set->x86_flags, value, out);
	if (!value && out->size > start)
		out->size--;
	else
		buf__printf(out, set->enumerator_mask == ALL_BITS ? "%d" : "%#x", value);
}
