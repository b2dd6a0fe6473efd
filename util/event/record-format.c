// SPDX-License-Identifier: GPL-2.0-only
/* Records as text, in the words of perf script. */
#include <sys/mman.h>

#include "util/event/record.h"

static const char *const kernel_types[] = {
	NULL,
	"MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
};

static const char *const user_types[] = {
	"ATTR",		  "EVENT_TYPE",	   "TRACING_DATA",     "BUILD_ID",
	"FINISHED_ROUND", "ID_INDEX",	   "AUXTRACE_INFO",    "AUXTRACE",
	"AUXTRACE_ERROR", "THREAD_MAP",	   "CPU_MAP",	       "STAT_CONFIG",
	"STAT",		  "STAT_ROUND",	   "EVENT_UPDATE",     "TIME_CONV",
	"FEATURE",	  "COMPRESSED",	   "FINISHED_INIT",    "COMPRESSED2",
	"BPF_METADATA",	  "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
};

const char *record__type_name(u32 type)
{
	if (type < ARRAY_SIZE(kernel_types))
		return kernel_types[type];
	type -= PERF_RECORD_USER_TYPE_START;
	return type < ARRAY_SIZE(user_types) ? user_types[type] : NULL;
}

static void format_mmap(const struct record *record, struct buf *out)
{
	const struct mmap_record *mmap = &record->mmap;

	buf__printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap->pid, mmap->tid,
		    mmap->start, mmap->size, mmap->pgoff);
	if (record->type == PERF_RECORD_MMAP) {
		buf__printf(out, "]: %c %s", mmap->prot & PROT_EXEC ? 'x' : 'r', mmap->path);
		return;
	}
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		buf__add_text(out, " <");
		build_id__format(&mmap->build_id, out);
		buf__add_char(out, '>');
	} else {
		buf__printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor,
			    mmap->inode, mmap->generation);
	}
	buf__printf(out, "]: %c%c%c%c %s", mmap->prot & PROT_READ ? 'r' : '-',
		    mmap->prot & PROT_WRITE ? 'w' : '-', mmap->prot & PROT_EXEC ? 'x' : '-',
		    mmap->flags & MAP_SHARED ? 's' : 'p', mmap->path);
}

static void format_switch(const struct record *record, struct buf *out)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	buf__printf(out, " %-11s", !is_out ? "IN" : is_preempted ? "OUT preempt" : "OUT");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		buf__printf(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev",
			    record->context_switch.other_pid, record->context_switch.other_tid);
}

const char *namespace__name(unsigned int index)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };

	return index < ARRAY_SIZE(names) ? names[index] : "UNKNOWN";
}

static void format_namespaces(const struct namespaces_record *namespaces, struct buf *out)
{
	buf__printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", namespaces->pid,
		    namespaces->tid, namespaces->nr);
	for (unsigned int i = 0; i < namespaces->nr; i++)
		buf__printf(out, "%s%u/%s: %" PRIu64 "/%#" PRIx64,
			    !i	  ? "" :
			    i % 4 ? ", " :
				    ", \n\t\t ",
			    i, namespace__name(i), (u64)namespaces->links[i].dev,
			    (u64)namespaces->links[i].ino);
	buf__add_char(out, ']');
}

void record__format(const struct record *record, struct buf *out)
{
	buf__printf(out, "PERF_RECORD_%s", record__type_name(record->type) ?: "UNKNOWN");
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		format_mmap(record, out);
		break;
	case PERF_RECORD_COMM:
		buf__printf(out, "%s: %s:%d/%d",
			    record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "",
			    record->comm.name, record->comm.pid, record->comm.tid);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		buf__printf(out, "(%d:%d):(%d:%d)", record->task.pid, record->task.tid,
			    record->task.ppid, record->task.ptid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		buf__printf(out, " lost %" PRIu64, record->lost.count);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		format_switch(record, out);
		break;
	case PERF_RECORD_KSYMBOL:
		buf__printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name %s",
			    record->ksymbol.address, record->ksymbol.size, record->ksymbol.type,
			    record->ksymbol.flags, record->ksymbol.name);
		break;
	case PERF_RECORD_CGROUP:
		buf__printf(out, " cgroup: %" PRIu64 " %s", record->cgroup.id, record->cgroup.path);
		break;
	case PERF_RECORD_NAMESPACES:
		format_namespaces(&record->namespaces, out);
		break;
	case PERF_RECORD_AUX:
		buf__printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64,
			    record->aux.offset, record->aux.size, record->aux.flags);
		break;
	default:
		break;
	}
}
