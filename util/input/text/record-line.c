// SPDX-License-Identifier: GPL-2.0-only
/* PERF_RECORD_* lines: the reverse of record__format(), and of its older spellings. */
#include <sys/mman.h>

#include "util/input/text/syntax.h"

static bool consume_s32(struct slice *text, s32 *value)
{
	bool is_negative;
	u64 number;

	*text = slice__trim_start(*text);
	is_negative = slice__consume_prefix(text, "-");
	if (!slice__consume_number(text, 10, &number))
		return false;
	*value = (s32)(is_negative ? -number : number);
	return true;
}

static bool consume_pair(struct slice *text, s32 *first, const char *separator, s32 *second)
{
	return consume_s32(text, first) && slice__consume_prefix(text, separator) &&
	       consume_s32(text, second);
}

/* Zero is printed without 0x. */
static bool consume_hex(struct slice *text, u64 *value, const char *next)
{
	slice__consume_prefix(text, "0x");
	return slice__consume_number(text, 16, value) && slice__consume_prefix(text, next);
}

static bool parse_build_id(struct build_id *id, struct slice digits)
{
	u64 byte;

	for (; slice__size(digits) >= 2 && id->size < BUILD_ID_MAX_SIZE; digits.at += 2) {
		if (!slice__to_number(slice__of(digits.at, 2), 16, &byte))
			return false;
		id->bytes[id->size++] = byte;
	}
	return true;
}

/* "<build-id>" or "major:minor inode generation". */
static bool parse_identity(struct record *record, struct slice text)
{
	struct mmap_record *mmap = &record->mmap;
	u64 major, minor;

	if (slice__consume_prefix(&text, "<")) {
		record->misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		return parse_build_id(&mmap->build_id, slice__consume_until(&text, '>'));
	}
	if (!consume_hex(&text, &major, ":") || !consume_hex(&text, &minor, " "))
		return false;
	mmap->major = major;
	mmap->minor = minor;
	return slice__to_number(slice__consume_word(&text), 10, &mmap->inode) &&
	       slice__to_number(slice__consume_word(&text), 10, &mmap->generation);
}

/* " 1/1: [0x400000(0x1000) @ 0 fe:00 12 0]: r-xp /path"; a plain MMAP has "x" or "r". */
static bool parse_mmap(struct record *record, struct slice text, struct arena *arena)
{
	struct mmap_record *mmap = &record->mmap;
	struct slice identity, access;

	if (!consume_pair(&text, &mmap->pid, "/", &mmap->tid) ||
	    !slice__consume_prefix(&text, ": [") || !consume_hex(&text, &mmap->start, "(") ||
	    !consume_hex(&text, &mmap->size, ") @ ") || !consume_hex(&text, &mmap->pgoff, ""))
		return false;
	identity = slice__trim(slice__consume_until(&text, ']'));
	if (!slice__consume_prefix(&text, ": ") ||
	    (!slice__is_empty(identity) && !parse_identity(record, identity)))
		return false;
	access = slice__consume_word(&text);
	if (slice__find_char(access, 'r') || record->type == PERF_RECORD_MMAP)
		mmap->prot |= PROT_READ;
	if (slice__find_char(access, 'w'))
		mmap->prot |= PROT_WRITE;
	if (slice__find_char(access, 'x'))
		mmap->prot |= PROT_EXEC;
	else
		record->misc |= PERF_RECORD_MISC_MMAP_DATA;
	mmap->flags = slice__find_char(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	text = slice__trim(text);
	mmap->path = arena__strndup(arena, text.at, slice__size(text));
	record->misc |= mmap->pid == -1 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	return true;
}

/* " exec: name:1/1" */
static bool parse_comm(struct record *record, struct slice text, struct arena *arena)
{
	struct comm_record *comm = &record->comm;
	const char *colon;

	if (slice__consume_prefix(&text, " exec"))
		record->misc |= PERF_RECORD_MISC_COMM_EXEC;
	colon = slice__consume_prefix(&text, ": ") ? slice__find_last_char(text, ':') : NULL;
	if (!colon)
		return false;
	comm->name = arena__strndup(arena, text.at, colon - text.at);
	text.at = colon + 1;
	return consume_pair(&text, &comm->pid, "/", &comm->tid);
}

/* "(2:2):(1:1)" */
static bool parse_task(struct record *record, struct slice text, struct arena *arena)
{
	struct task_record *task = &record->task;

	return slice__consume_prefix(&text, "(") &&
	       consume_pair(&text, &task->pid, ":", &task->tid) &&
	       slice__consume_prefix(&text, "):(") &&
	       consume_pair(&text, &task->ppid, ":", &task->ptid);
}

/* " OUT preempt  next pid/tid:     1/1" */
static bool parse_switch(struct record *record, struct slice text, struct arena *arena)
{
	struct switch_record *other = &record->context_switch;
	struct slice direction = slice__consume_word(&text);

	other->other_pid = other->other_tid = -1;
	if (slice__equals(direction, "OUT"))
		record->misc |= PERF_RECORD_MISC_SWITCH_OUT;
	else if (!slice__equals(direction, "IN"))
		return false;
	if (slice__find(text, "preempt"))
		record->misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	slice__consume_until(&text, ':');
	return record->type == PERF_RECORD_SWITCH ||
	       consume_pair(&text, &other->other_pid, "/", &other->other_tid);
}

/* " lost 12" */
static bool parse_lost(struct record *record, struct slice text, struct arena *arena)
{
	return slice__to_number(slice__consume_last_word(&text), 10, &record->lost.count);
}

int record__parse_text(struct record *record, struct slice text, struct arena *arena)
{
	static const struct {
		u32 type;
		bool (*parse)(struct record *record, struct slice text, struct arena *arena);
	} parsers[] = {
		{ PERF_RECORD_SWITCH, parse_switch }, { PERF_RECORD_SWITCH_CPU_WIDE, parse_switch },
		{ PERF_RECORD_MMAP, parse_mmap },     { PERF_RECORD_MMAP2, parse_mmap },
		{ PERF_RECORD_FORK, parse_task },     { PERF_RECORD_EXIT, parse_task },
		{ PERF_RECORD_COMM, parse_comm },     { PERF_RECORD_LOST, parse_lost },
	};
	struct slice name = slice__of(text.at, 0);

	while (name.end < text.end && !strchr(" :(\r", *name.end))
		name.end++;
	text.at = name.end;
	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++) {
		if (!slice__equals(name, record__type_name(parsers[i].type)))
			continue;
		record->type = parsers[i].type;
		return parsers[i].parse(record, text, arena) ? 1 : -EBADMSG;
	}
	return 0;
}
