// SPDX-License-Identifier: GPL-2.0-only
/* The fields that open a sample. */
#include "util/input/text/syntax.h"

/* The kernel's limit. Some other writers of this text exceed it. */
#define COMM_LENGTH 15
/* Further into a line than this, a word that ends in a colon is not the event. */
#define MAX_EVENT_COLUMN 128

static bool consume_id(struct slice *word, s32 *id)
{
	u64 value = (u32)-1;

	if (!slice__consume_prefix(word, "-1") &&
	    (!slice__consume_number(word, 10, &value) || value > UINT32_MAX))
		return false;
	*id = (s32)value;
	return true;
}

static bool parse_ids(struct slice word, s32 *pid, s32 *tid)
{
	*pid = -1;
	if (!consume_id(&word, tid))
		return false;
	if (slice__consume_prefix(&word, "/")) {
		*pid = *tid;
		if (!consume_id(&word, tid))
			return false;
	}
	return slice__is_empty(word);
}

static bool parse_cpu(struct slice word, s32 *cpu)
{
	if (slice__equals(word, "[-01]")) {
		*cpu = -1;
		return true;
	}
	return slice__size(word) >= strlen("[000]") && slice__consume_prefix(&word, "[") &&
	       consume_id(&word, cpu) && slice__equals(word, "]");
}

static bool is_id_or_cpu(struct slice word)
{
	s32 first, second;

	return parse_ids(word, &first, &second) || parse_cpu(word, &first);
}

/* Seconds, with any number of decimals, and a colon. */
static bool parse_time(struct slice word, u64 *time)
{
	u64 unit = NSEC_PER_SEC;

	if (!slice__consume_suffix(&word, ":") || !slice__consume_number(&word, 10, time) ||
	    *time >= UINT64_MAX / NSEC_PER_SEC || !slice__consume_prefix(&word, ".") ||
	    slice__is_empty(word))
		return false;
	for (*time *= NSEC_PER_SEC; word.at < word.end && is_digit(*word.at); word.at++)
		*time += (*word.at - '0') * (unit /= 10);
	return slice__is_empty(word);
}

static bool consists_of(struct slice word, const char *letters)
{
	for (const char *at = word.at; at < word.end; at++)
		if (!*at || !strchr(letters, *at))
			return false;
	return !slice__is_empty(word);
}

/* The width of @word, which was taken off the end of @left, with the blanks before it. */
static size_t field_width(struct slice left, struct slice word)
{
	const char *start = slice__trim_end(left).end;

	/* The first field of a line has no separator. */
	return word.end - start + (start == left.at);
}

/* Drops the fields `tod` and `misc`, which tell us nothing new. */
static void skip_date_and_misc(struct slice *left)
{
	struct slice rest = *left, word = slice__consume_last_word(&rest);

	if (slice__size(word) > strlen("00:00:00.") && word.at[2] == ':' && word.at[8] == '.' &&
	    consists_of(slice__consume_last_word(&rest), "0123456789-")) {
		*left = rest;
		word = slice__consume_last_word(&rest);
	}
	if (consists_of(word, "KUHGgMESp") && is_id_or_cpu(slice__consume_last_word(&rest)))
		left->end = word.at;
}

/* With no time before it, a period is known by its width or by what it follows. */
static void consume_period(struct header_line *header, struct slice *left)
{
	struct slice rest = *left, word = slice__consume_last_word(&rest);
	struct slice earlier = rest, before = slice__consume_last_word(&earlier);

	if ((field_width(rest, word) >= PERIOD_WIDTH ||
	     (is_id_or_cpu(before) && !consists_of(before, "-0123456789"))) &&
	    slice__to_number(word, 10, &header->period)) {
		header->fields |= PERF_SAMPLE_PERIOD;
		*left = rest;
	}
}

static void parse_leftwards(struct header_line *header, struct slice left, bool omits_ids)
{
	struct slice rest, word;
	s32 pid, tid, cpu;

	skip_date_and_misc(&left);
	rest = left;
	word = slice__consume_last_word(&rest);
	if (parse_cpu(word, &cpu)) {
		header->cpu = cpu;
		header->fields |= PERF_SAMPLE_CPU;
		left = rest;
		word = slice__consume_last_word(&rest);
	}
	if (parse_ids(word, &pid, &tid)) {
		header->has_padded_id = pid != -1 || field_width(rest, word) >= MIN_ID_WIDTH;
		if (!omits_ids ||
		    (header->has_padded_id && !slice__is_empty(slice__trim_end(rest)))) {
			header->pid = pid;
			header->tid = tid;
			header->fields |= PERF_SAMPLE_TID;
			left = rest;
		}
	}
	header->comm = slice__trim(left);
}

static void start_header(struct header_line *header, struct slice rest)
{
	*header = (struct header_line){ .rest = rest, .pid = -1, .tid = -1, .cpu = -1 };
	header->comm = header->event = slice__of(rest.at, 0);
}

static bool consume_event(struct slice *rest, struct slice *event)
{
	struct slice after = *rest, word = slice__consume_word(&after);

	/* The one name with a space in it. */
	if (slice__equals(word, "raw"))
		word.end = slice__consume_word(&after).end;
	if (!slice__consume_suffix(&word, ":") || slice__is_empty(word) ||
	    slice__starts_with(word, RECORD_PREFIX) || consists_of(word, "0123456789."))
		return false;
	*event = word;
	*rest = after;
	return true;
}

static void parse_after_time(struct header_line *header)
{
	struct slice after = header->rest, word = slice__consume_word(&after);
	u64 period;

	if (!slice__to_number(word, 10, &period)) {
		consume_event(&header->rest, &header->event);
	} else if (consume_event(&after, &header->event) ||
		   word.end - header->rest.at < ADDRESS_WIDTH) {
		header->period = period;
		header->fields |= PERF_SAMPLE_PERIOD;
		header->rest = after;
	}
}

/* Takes words off @line up to and including the next time. */
static bool find_time(struct slice *line, struct slice *word, u64 *time)
{
	const char *start = line->at, *colon;

	while ((colon = slice__find_char(*line, ':'))) {
		line->at = colon + 1;
		if (!slice__is_empty(*line) && !is_blank(*line->at))
			continue;
		*word = slice__consume_last_word(&(struct slice){ start, line->at });
		if (parse_time(*word, time))
			return true;
	}
	return false;
}

bool header_line__parse_at_time(struct header_line *header, struct slice line, bool omits_ids)
{
	struct slice rest = line, word;
	bool found = false;
	u64 time;

	while (find_time(&rest, &word, &time)) {
		struct header_line candidate;

		start_header(&candidate, rest);
		candidate.time = time;
		candidate.fields = PERF_SAMPLE_TIME;
		candidate.nr_decimals = word.end - slice__find_char(word, '.') - strlen(".:");
		parse_leftwards(&candidate, (struct slice){ line.at, word.at }, omits_ids);
		if (found && (slice__size(candidate.comm) > COMM_LENGTH ||
			      (!(candidate.fields & PERF_SAMPLE_TID) &&
			       !header_line__has_loose_time(header))))
			break;
		*header = candidate;
		found = true;
		/* So early in the line, what looks like a time may be part of the comm. */
		if (word.end - slice__trim_start(line).at > COMM_LENGTH)
			break;
	}
	if (found)
		parse_after_time(header);
	return found;
}

void header_line__parse_up_to(struct header_line *header, struct slice line, const char *rest,
			      bool omits_ids)
{
	struct slice left = { line.at, rest };

	start_header(header, (struct slice){ rest, line.end });
	consume_period(header, &left);
	parse_leftwards(header, left, omits_ids);
}

bool header_line__parse_at_event(struct header_line *header, struct slice line, bool omits_ids)
{
	struct slice rest = line, event;
	bool found = false;

	while (rest.at < rest.end && rest.at - line.at < MAX_EVENT_COLUMN) {
		struct header_line candidate;
		const char *start = rest.at;

		if (!consume_event(&rest, &event)) {
			slice__consume_word(&rest);
			continue;
		}
		header_line__parse_up_to(&candidate, line, start, omits_ids);
		if (found && (!candidate.fields || slice__size(candidate.comm) > COMM_LENGTH))
			break;
		*header = candidate;
		header->event = event;
		header->rest = rest;
		found = true;
		/* With no number before it, the word may be part of the comm. */
		if (candidate.fields)
			break;
	}
	return found;
}
