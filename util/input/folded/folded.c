// SPDX-License-Identifier: GPL-2.0-only
/*
 * Folded stacks have no specification, only what flamegraph.pl accepts:
 *
 *	root;caller;leaf_[k] 12
 *
 * A name may hold spaces, and a suffix gives its kind. A count may have decimals. The output of
 * difffolded.pl has two counts on every line, before and after. Nothing says what is counted:
 * samples, microseconds and bytes are all common.
 */
#include "util/input/folded/folded.h"

#include "util/base/slice.h"
#include "util/base/text.h"
#include "util/input/sums.h"

#define PROBE_SIZE (128 * KiB)
/* Periods are integers, so a file with decimals is counted in millionths. */
#define FRACTION_SCALE	1000000
#define MAX_QUOTED_SIZE 80

struct count {
	u64 units;
	u32 millionths;
};

struct folded_line {
	struct slice stack;
	struct count count;
};

struct folded_reader {
	struct sums_source *sums;
	bool has_two_counts, has_fractions;
	char newline;
	const struct evsel *events[2]; /* of the last count, and of the one before it */
	struct hash frames;	       /* a name with its suffix, to a struct named_frame * */
	VEC(const struct named_frame *) stack;
	VEC(struct stack_sum) sums_before;
};

/* Skips blank lines and comments. Returns false at the end of @text. */
static bool consume_line(struct slice *text, char newline, struct slice *line)
{
	while (!slice__is_empty(*text)) {
		*line = slice__consume_until(text, newline);
		slice__consume_prefix(line, BYTE_ORDER_MARK);
		*line = slice__trim_end(*line);
		if (!slice__is_empty(*line) && !slice__starts_with(*line, "# ") &&
		    !slice__equals(*line, "#"))
			return true;
	}
	return false;
}

static bool parse_count(struct slice word, struct count *count)
{
	*count = (struct count){};
	if (!slice__consume_number(&word, 10, &count->units))
		return false;
	if (!slice__consume_prefix(&word, "."))
		return slice__is_empty(word);
	for (u32 scale = FRACTION_SCALE / 10; word.at < word.end && is_digit(*word.at); scale /= 10)
		count->millionths += digit_value(*word.at++) * scale;
	return slice__is_empty(word);
}

/* Splits the last count off @text. The stack may be empty, but the blank after it must be there. */
static bool parse_line(struct slice text, struct folded_line *line)
{
	struct slice word = slice__consume_last_word(&text);

	line->stack = slice__trim(text);
	return !slice__is_empty(text) && parse_count(word, &line->count);
}

/* A line of perf script may end with a number too, but it has a time, as in " 12.345678: ". */
static bool has_timestamp(struct slice line)
{
	while (!slice__is_empty(line)) {
		struct slice word = slice__consume_word(&line);
		struct count seconds;

		if (slice__consume_suffix(&word, ":") && parse_count(word, &seconds))
			return true;
	}
	return false;
}

bool folded_input__detect(struct stream *stream)
{
	struct buf bytes __cleanup(buf__exit) = {};
	ssize_t size = stream__peek(stream, buf__reserve(&bytes, PROBE_SIZE), PROBE_SIZE);
	struct slice text = slice__of(bytes.data, max(size, 0)), line;
	size_t nr_lines = 0, nr_folded = 0;
	bool has_callers = false, has_labels = false;
	char newline = slice__detect_newline(text);

	if (slice__find_char(text, '\0'))
		return false;
	while (consume_line(&text, newline, &line)) {
		bool has_semicolon = slice__find_char(line, ';');
		/* The probe may end before the count of a line. */
		bool is_partial = size == PROBE_SIZE && slice__is_empty(text) && has_semicolon;
		struct folded_line parsed;

		nr_lines++;
		if (is_blank(*line.at) || !(is_partial || parse_line(line, &parsed)) ||
		    has_timestamp(line))
			continue;
		nr_folded++;
		has_callers |= has_semicolon;
		has_labels |= !!slice__find(line, ": ");
	}
	if (has_callers)
		return 2 * nr_folded >= nr_lines;
	return nr_lines && nr_folded == nr_lines && !has_labels;
}

static void detect_counts(struct folded_reader *reader, struct slice text)
{
	struct folded_line last, before;
	struct slice line;

	reader->has_two_counts = true;
	while (consume_line(&text, reader->newline, &line)) {
		if (!parse_line(line, &last))
			continue;
		reader->has_fractions |= last.count.millionths;
		reader->has_two_counts = reader->has_two_counts && parse_line(last.stack, &before);
		reader->has_fractions |= reader->has_two_counts && before.count.millionths;
	}
}

static void add_events(struct folded_reader *reader)
{
	const struct input *input = reader->sums->input;
	const char *names[] = { reader->has_two_counts ? "after" : "count", "before" };

	for (int i = 0; i <= reader->has_two_counts; i++) {
		const char *name = arena__printf(&reader->sums->arena, "%s%s", names[i],
						 reader->has_fractions ? "_millionths" : "");
		struct evsel *evsel = sums_source__add_event(reader->sums, name, false, 0);

		evsel->has_unknown_counts = !input->values_are_counts || reader->has_fractions;
		reader->events[i] = evsel;
	}
}

/* The suffixes are those of stackcollapse-perf.pl and of async-profiler. */
static const struct named_frame *new_frame(struct arena *arena, struct slice name)
{
	struct named_frame *frame = arena__new(arena, struct named_frame);

	if (slice__consume_suffix(&name, "_[k]"))
		frame->dso = "[kernel.kallsyms]";
	else if (slice__consume_suffix(&name, "_[i]"))
		frame->is_inlined = true;
	else if (slice__consume_suffix(&name, "_[j]") || slice__consume_suffix(&name, "_[0]") ||
		 slice__consume_suffix(&name, "_[1]"))
		frame->dso = "[JIT]";
	frame->symbol = slice__is_empty(name) ? "[unknown]" :
						arena__strndup(arena, name.at, slice__size(name));
	return frame;
}

static const struct sum_origin *parse_stack(struct folded_reader *reader, struct slice text)
{
	reader->stack.nr = 0;
	while (!slice__is_empty(text)) {
		const char *separator = slice__find_last_char(text, ';');
		struct slice name = { separator ? separator + 1 : text.at, text.end };
		const struct named_frame **frame =
			hash__intern(&reader->frames, name.at, slice__size(name), NULL);

		*frame = *frame ?: new_frame(&reader->sums->arena, name);
		vec__push(&reader->stack, *frame);
		text.end = separator ?: text.at;
	}
	return sums_source__new_origin(reader->sums, reader->stack.at, reader->stack.nr);
}

static struct stack_sum make_sum(const struct folded_reader *reader, const struct evsel *evsel,
				 const struct sum_origin *origin, struct count count)
{
	struct stack_sum sum = { origin, evsel, count.units };

	/* sums_source__check_totals() reports an overflow. */
	if (reader->has_fractions && (ckd_mul(&sum.period, count.units, FRACTION_SCALE) ||
				      ckd_add(&sum.period, sum.period, count.millionths)))
		sum.period = UINT64_MAX;
	sum.nr_samples = evsel->has_unknown_counts ? 0 : sum.period;
	return sum;
}

static bool add_line(struct folded_reader *reader, struct slice text)
{
	struct folded_line last, before;
	const struct sum_origin *origin;
	struct stack_sum sum;

	if (!parse_line(text, &last) ||
	    (reader->has_two_counts && !parse_line(last.stack, &before)))
		return false;
	origin = parse_stack(reader, reader->has_two_counts ? before.stack : last.stack);
	sum = make_sum(reader, reader->events[0], origin, last.count);
	if (sum.period)
		vec__push(&reader->sums->sums, sum);
	if (!reader->has_two_counts)
		return true;
	sum = make_sum(reader, reader->events[1], origin, before.count);
	if (sum.period)
		vec__push(&reader->sums_before, sum);
	return true;
}

static void add_lines(struct folded_reader *reader, struct slice text)
{
	const struct input *input = reader->sums->input;
	bool ends_with_newline = slice__ends_with(text, (char[]){ reader->newline, 0 });
	struct slice line, first_skipped = {};
	u64 nr_skipped = 0;

	while (consume_line(&text, reader->newline, &line)) {
		if (add_line(reader, line))
			continue;
		if (slice__is_empty(text) && !ends_with_newline)
			diag__corruption(input->diag,
					 "'%s' is truncated: its last line has no count",
					 input->name);
		else if (!nr_skipped++)
			first_skipped = line;
	}
	if (nr_skipped)
		diag__warn(input->diag,
			   "skipped %" PRIu64 " line%s of '%s' with no count; the first is '%.*s'",
			   nr_skipped, text__plural(nr_skipped), input->name,
			   (int)min(slice__size(first_skipped), MAX_QUOTED_SIZE), first_skipped.at);
}

int folded_input__open(struct input *input)
{
	struct folded_reader reader = { .frames = HASH_OF(struct named_frame *) };
	struct buf bytes __cleanup(buf__exit) = {};
	int err = sums_source__open(&reader.sums, input, &bytes);

	if (err)
		return err;
	reader.newline = slice__detect_newline(slice__of(bytes.data, bytes.size));
	detect_counts(&reader, slice__of(bytes.data, bytes.size));
	add_events(&reader);
	add_lines(&reader, slice__of(bytes.data, bytes.size));
	vec__for_each(sum, &reader.sums_before)
		vec__push(&reader.sums->sums, *sum);
	hash__exit(&reader.frames);
	vec__exit(&reader.stack);
	vec__exit(&reader.sums_before);
	return sums_source__check_totals(reader.sums);
}
