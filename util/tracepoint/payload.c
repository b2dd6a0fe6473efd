// SPDX-License-Identifier: GPL-2.0-only
/*
 * A payload is whatever the tracepoint's print format, or a libtraceevent plugin, made of its
 * fields. Most are "name=value" or "name: value," pairs, and a value runs up to the next name.
 * That is not enough where values have no names, or where a thread's name, which may hold
 * anything, comes first. For those events, a table has each layout that is met in the wild.
 * What follows a layout's match is read as pairs, since new kernels add fields at the end.
 */
#include "util/tracepoint/payload.h"

#include <ctype.h>

#include "util/base/slice.h"

/*
 * In a pattern, $ is the end of the text, and these each give a field:
 *
 *	%s  any text, up to the first place where the pattern matches as far as its next %s
 *	%w  a word		%S  a thread's state	%F  lock flags
 *	%d  a signed number	%u  an unsigned one	%p  an address		%D  a device
 */
struct payload_layout {
	const char *event;
	const char *pattern;
	const char *names[FIELD_SET_SIZE];
};

#define MAX_DIGITS 32

/* clang-format off */
#define SWITCH_NAMES \
	"prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid", "next_prio"
#define WAKEUP_NAMES "comm", "pid", "prio"
#define WAKEUP_LAYOUTS(event)                                                                     \
	{ event, "comm=%s pid=%d prio=%d", { WAKEUP_NAMES } },                                    \
	{ event, "%s:%d [%d] CPU:%d", { WAKEUP_NAMES, "target_cpu" } },                           \
	{ event, "%s:%d [%d] success=%d CPU:%d", { WAKEUP_NAMES, "success", "target_cpu" } },     \
	{ event, "task %s:%d [%d] success=%d [%d]", { WAKEUP_NAMES, "success", "target_cpu" } },  \
	{ event, "%s:%d [%d]", { WAKEUP_NAMES } }
#define REQUEST_LAYOUT(event)                                                   \
	{ event, "%D %w %u (%s) %u + %u %s[%s]$",                               \
	  { "dev", "rwbs", "bytes", "cmd", "sector", "nr_sector", "", "comm" } }
#define COMPLETION_LAYOUT(event)                                        \
	{ event, "%D %w (%s) %u + %u %s[%d]",                           \
	  { "dev", "rwbs", "cmd", "sector", "nr_sector", "", "error" } }
#define SOFTIRQ_LAYOUTS(event)                                  \
	{ event, "vec=%u [action=%s]", { "vec", "action" } },   \
	{ event, "softirq=%u", { "vec" } }
/* clang-format on */

/* An event's layouts are adjacent, and tried in order. */
static const struct payload_layout layouts[] = {
	{ "sched_switch",
	  "prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%S ==> "
	  "next_comm=%s next_pid=%d next_prio=%d",
	  { SWITCH_NAMES } },
	{ "sched_switch", "%s:%d [%d] %S ==> %s:%d [%d]$", { SWITCH_NAMES } },
	{ "sched_switch", "%s:%d [%d] %S ==> %s:%d [%d]", { SWITCH_NAMES } },
	WAKEUP_LAYOUTS("sched_waking"),
	WAKEUP_LAYOUTS("sched_wakeup"),
	WAKEUP_LAYOUTS("sched_wakeup_new"),
	{ "sched_migrate_task", "comm=%s pid=%d prio=%d", { "comm", "pid", "prio" } },
	{ "sched_process_exit", "comm=%s pid=%d prio=%d", { "comm", "pid", "prio" } },
	{ "sched_process_fork",
	  "comm=%s pid=%d child_comm=%s child_pid=%d",
	  { "parent_comm", "parent_pid", "child_comm", "child_pid" } },
	{ "sched_process_exec", "filename=%s pid=%d old_pid=%d", { "filename", "pid", "old_pid" } },
	REQUEST_LAYOUT("block_rq_insert"),
	REQUEST_LAYOUT("block_rq_issue"),
	COMPLETION_LAYOUT("block_rq_complete"),
	COMPLETION_LAYOUT("block_rq_requeue"),
	{ "irq_handler_entry", "irq=%d name=%s$", { "irq", "name" } },
	SOFTIRQ_LAYOUTS("softirq_entry"),
	SOFTIRQ_LAYOUTS("softirq_exit"),
	{ "contention_begin", "%p (flags=%F)", { "lock_addr", "flags" } },
	{ "contended_release", "%p", { "lock_addr" } },
	{ "contention_end", "%p (ret=%d)", { "lock_addr", "ret" } },
	{ "" },
};

const struct payload_layout *payload_layout__find(const struct evsel *evsel)
{
	for (const struct payload_layout *layout = layouts; layout->pattern; layout++)
		if (evsel__is_tracepoint(evsel, layout->event))
			return layout;
	return NULL;
}

/* Each of these takes the text from @at to @end, and returns where it stopped, or NULL. */

static const char *scan_digits(const char *at, const char *end, unsigned int base, u64 *number)
{
	/* The limit keeps a failing match from reading a long run of zeros again and again. */
	struct slice digits = { at, at + min(end - at, MAX_DIGITS) };

	*number = 0;
	return slice__consume_number(&digits, base, number) ? digits.at : NULL;
}

static const char *scan_signed(const char *at, const char *end, u64 *number)
{
	bool is_negative = at < end && *at == '-';

	at = scan_digits(at + is_negative, end, 10, number);
	*number = is_negative ? -*number : *number;
	return at;
}

static bool has_hex_prefix(const char *at, const char *end)
{
	return end - at > 2 && at[0] == '0' && at[1] == 'x';
}

static const char *scan_device(const char *at, const char *end, u64 *number)
{
	u64 minor;

	at = scan_digits(at, end, 10, number);
	if (!at || at == end || *at != ',')
		return NULL;
	at = scan_digits(at + 1, end, 10, &minor);
	*number = *number << DEVICE_MINOR_BITS | minor;
	return at;
}

/* Words are short, and the limit keeps a failing match from reading the same text again. */
static const char *scan_word(const char *at, const char *end, char stop)
{
	return memchr(at, stop, min(end - at, 64));
}

static const char *scan_lock_flags(const char *at, const char *end, u64 *number)
{
	static const char *const names[] = { "SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX" };

	end = scan_word(at, end, ')');
	for (size_t bit = 0; end && bit < ARRAY_SIZE(names); bit++)
		if (memmem(at, end - at, names[bit], strlen(names[bit])))
			*number |= BIT(bit);
	return end;
}

static const char *scan_value(char conversion, const char *at, const char *end,
			      struct field_value *value)
{
	const char *stop;

	*value = (struct field_value){ FIELD_UNSIGNED };
	switch (conversion) {
	case 'd':
		value->type = FIELD_SIGNED;
		return scan_signed(at, end, &value->number);
	case 'u':
		return scan_digits(at, end, 10, &value->number);
	case 'p':
		value->type = FIELD_ADDRESS;
		return scan_digits(at + (has_hex_prefix(at, end) ? 2 : 0), end, 16, &value->number);
	case 'D':
		value->type = FIELD_DEVICE;
		return scan_device(at, end, &value->number);
	case 'F':
		return scan_lock_flags(at, end, &value->number);
	default:
		stop = scan_word(at, end, ' ');
		if (!stop)
			return NULL;
		/* Of "D|K", the first state is the one that counts. */
		end = conversion == 'S' ? scan_word(at, stop, '|') ?: stop : stop;
		*value = (struct field_value){ FIELD_TEXT, end - at, at };
		return stop;
	}
}

/* Matches *@pattern up to its next %s. On success, moves it and *@field on. */
static const char *scan_fixed_part(const char **pattern, const char *at, const char *end,
				   struct payload_field **field)
{
	struct payload_field *next = *field;
	const char *step = *pattern;

	for (; at && *step && !(step[0] == '%' && step[1] == 's'); step++) {
		if (*step == '%')
			at = scan_value(*++step, at, end, &next++->value);
		else if (*step == '$')
			at = at == end ? at : NULL;
		else
			at = at < end && *at == *step ? at + 1 : NULL;
	}
	if (at) {
		*pattern = step;
		*field = next;
	}
	return at;
}

static const char *scan_layout(struct payload *payload, const struct payload_layout *layout,
			       const char *at, const char *end)
{
	struct payload_field *field = payload->fields;
	const char *pattern = layout->pattern;

	at = scan_fixed_part(&pattern, at, end, &field);
	while (at && *pattern) {
		struct field_value *text = &field++->value;
		const char *start = at;

		pattern += strlen("%s");
		at = NULL;
		for (const char *stop = start; !at && stop <= end; stop++) {
			*text = (struct field_value){ FIELD_TEXT, stop - start, start };
			at = scan_fixed_part(&pattern, stop, end, &field);
		}
	}
	payload->nr = at ? field - payload->fields : 0;
	for (size_t i = 0; i < payload->nr; i++) {
		payload->fields[i].name = layout->names[i];
		payload->fields[i].name_size = strlen(layout->names[i]);
	}
	return at;
}

/* The text of a pair's value, as a number if it is one. */
static struct field_value guess_value(const char *at, const char *end)
{
	struct field_value value;

	while (end > at && (end[-1] == ' ' || end[-1] == ','))
		end--;
	if (scan_value(has_hex_prefix(at, end) ? 'p' :
		       at < end && *at == '-'  ? 'd' :
						 'u',
		       at, end, &value) == end)
		return value;
	return (struct field_value){ FIELD_TEXT, end - at, at };
}

/* Steps over "name=" or "name: ". */
static const char *scan_name(const char *at, const char *end, size_t *size)
{
	const char *start = at;

	while (at < end && (isalnum((u8)*at) || *at == '_'))
		at++;
	*size = at - start;
	if (!*size || at == end || isdigit((u8)*start))
		return NULL;
	if (*at == '=')
		return at + 1;
	return *at == ':' && end - at > 1 && at[1] == ' ' ? at + 2 : NULL;
}

static void scan_pairs(struct payload *payload, const char *at, const char *end)
{
	struct payload_field *open = NULL;
	const char *value = NULL;

	while (at < end) {
		size_t size;
		const char *next = scan_name(at, end, &size);

		if (next && open)
			open->value = guess_value(value, at);
		if (next && payload->nr == PAYLOAD_MAX_FIELDS)
			return;
		if (next) {
			open = &payload->fields[payload->nr++];
			*open = (struct payload_field){ at, size };
			at = value = next;
		}
		next = memchr(at, ' ', end - at);
		at = next ? next + 1 : end;
	}
	if (open)
		open->value = guess_value(value, end);
}

void payload__parse(struct payload *payload, const struct payload_layout *layout, const char *text,
		    size_t size)
{
	const char *rest = NULL;

	payload->nr = 0;
	if (!text)
		return;
	while (size && text[size - 1] == ' ')
		size--;
	for (const struct payload_layout *each = layout;
	     each && !rest && !strcmp(each->event, layout->event); each++)
		rest = scan_layout(payload, each, text, text + size);
	scan_pairs(payload, rest ?: text, text + size);
}

struct field_value payload__field(const struct payload *payload, const char *name)
{
	size_t size = strlen(name);

	for (size_t i = 0; i < payload->nr; i++) {
		const struct payload_field *field = &payload->fields[i];

		if (field->name_size == size && !memcmp(field->name, name, size))
			return field->value;
	}
	return (struct field_value){};
}
