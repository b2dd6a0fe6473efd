// SPDX-License-Identifier: GPL-2.0-only
/*
 * The text is split into blocks at fixed offsets, which fall inside samples. A worker reads a block
 * and parses it from its first boundary to its last. Worker 0 takes the blocks in order, and
 * parses each boundary: the tail of one block joined to the head of the next.
 *
 *	| head | complete part | tail | head | complete part | tail |
 *	                       '- boundary -'
 */
#include "util/input/text/text.h"

#include "util/input/text/entries.h"

/* Blocks start small, so that a short text uses every worker, and grow to fit a core's cache. */
#define FIRST_BLOCK_SIZE  (2 * KiB)
#define BLOCK_SIZE	  (256 * KiB)
#define BLOCKS_PER_WORKER 4

#define FIRST_PROBE_SIZE  (128 * KiB)
#define MAX_PROBE_SIZE	  (32 * MiB)
#define MAX_BOUNDARY_SIZE (64 * MiB)

struct block {
	struct task task;
	struct text_source *source;
	char *bytes; /* BLOCK_SIZE of them */
	u64 offset;
	size_t requested_size;
	ssize_t size; /* or a negative errno */
	struct slice complete;
	struct parsed_text parsed;
	struct arena arena;
};

struct text_source {
	struct source source;
	struct input *input;
	struct dialect dialect;
	struct perfcollect symbol_maps;
	struct shared_table *names;
	struct text_parser *parsers; /* by worker */
	unsigned int nr_parsers;
	struct text_entries entries;

	struct block *blocks; /* a ring */
	size_t nr_blocks;
	struct task_group tasks;
	u64 nr_submitted, nr_taken;
	u64 next_offset;
	size_t next_size;
	bool is_all_submitted;

	struct buf boundary_buffer;
	struct parsed_text parsed_boundary;
	u64 nr_lines;
	struct unparsed_lines unparsed;
};

static void parse_block(struct task *task, unsigned int worker)
{
	struct block *block = container_of(task, struct block, task);
	struct text_source *text = block->source;
	const struct stream *stream = &text->input->stream;

	if (stream->seekable)
		block->size =
			stream__read_at(stream, block->bytes, block->requested_size, block->offset);
	block->complete = dialect__find_complete_part(&text->dialect,
						      slice__of(block->bytes, max(block->size, 0)));
	block->parsed.arena = &block->arena;
	text_parser__parse(&text->parsers[worker], block->complete, &block->parsed);
}

static void submit_block(struct text_source *text)
{
	struct block *block = &text->blocks[text->nr_submitted++ % text->nr_blocks];
	struct stream *stream = &text->input->stream;

	block->task.run = parse_block;
	block->task.group = &text->tasks;
	block->source = text;
	block->bytes = block->bytes ?: mem__alloc(BLOCK_SIZE);
	block->offset = text->next_offset;
	block->requested_size = text->next_size;
	text->next_offset += block->requested_size;
	text->next_size = min(2 * block->requested_size, BLOCK_SIZE);
	if (stream->seekable) {
		text->is_all_submitted = text->next_offset >= stream->size;
	} else {
		block->size = stream__read(stream, block->bytes, block->requested_size);
		text->is_all_submitted = block->size < (ssize_t)block->requested_size;
	}
	pool__submit(text->input->pool, &block->task);
}

static void add_parsed(struct text_source *text, const struct parsed_text *parsed,
		       struct chunk *chunk)
{
	if (text->unparsed.nr) {
		text->unparsed.nr += parsed->unparsed.nr;
	} else {
		text->unparsed = parsed->unparsed;
		text->unparsed.first_number += text->nr_lines;
	}
	text->nr_lines += parsed->nr_lines;
	text_entries__add(&text->entries, parsed, chunk);
}

static void add_boundary(struct text_source *text, struct chunk *chunk)
{
	text->parsed_boundary.arena = &chunk->arena;
	text_parser__parse(&text->parsers[0],
			   slice__of(text->boundary_buffer.data, text->boundary_buffer.size),
			   &text->parsed_boundary);
	add_parsed(text, &text->parsed_boundary, chunk);
	text->boundary_buffer.size = 0;
}

static void add_block(struct text_source *text, struct block *block, struct chunk *chunk)
{
	const char *end = block->bytes + block->size;
	struct arena spare = chunk->arena;

	chunk->arena = block->arena;
	block->arena = spare;
	buf__add(&text->boundary_buffer, block->bytes, block->complete.at - block->bytes);
	if (block->complete.at == end)
		return;
	add_boundary(text, chunk);
	add_parsed(text, &block->parsed, chunk);
	buf__add(&text->boundary_buffer, block->complete.end, end - block->complete.end);
}

static int finish(struct text_source *text, struct chunk *chunk)
{
	struct input *input = text->input;

	text->source.finished = true;
	add_boundary(text, chunk);
	if (!text->entries.nr_samples)
		return unparsed_lines__reject_input(&text->unparsed, input);
	unparsed_lines__warn(&text->unparsed, input);
	if (text->dialect.omits_leading_zeros)
		diag__warn(
			input->diag,
			"the times in '%s' have no leading zeros in their microseconds, as in old "
			"versions of simpleperf: 1.5 is read as 1.000005",
			input->name);
	if (text->parsed_boundary.is_truncated)
		diag__corruption(input->diag, "'%s' is truncated, in line %" PRIu64, input->name,
				 text->nr_lines);
	return 0;
}

static int check_nr_events(const struct input *input)
{
	if (input->evlist.events.nr <= INPUT_MAX_EVENTS)
		return 0;
	return diag__error(input->diag, -E2BIG, "more than %d events in '%s'", INPUT_MAX_EVENTS,
			   input->name);
}

static int read_text(struct source *source, struct chunk *chunk)
{
	struct text_source *text = container_of(source, struct text_source, source);
	struct input *input = text->input;
	struct block *block;

	while (!text->is_all_submitted && text->nr_submitted - text->nr_taken < text->nr_blocks)
		submit_block(text);
	if (text->nr_taken == text->nr_submitted)
		return finish(text, chunk) ?: check_nr_events(input);
	block = &text->blocks[text->nr_taken++ % text->nr_blocks];
	pool__wait(input->pool, &block->task);
	if (block->size < 0)
		return diag__cannot(input->diag, block->size, "read", input->name);
	input->bytes_read += block->size;
	add_block(text, block, chunk);
	if (text->boundary_buffer.size > MAX_BOUNDARY_SIZE)
		return diag__error(input->diag, -EFBIG,
				   "no sample starts in the %lu MiB after line %" PRIu64 " of '%s'",
				   MAX_BOUNDARY_SIZE / MiB, text->nr_lines, input->name);
	return check_nr_events(input);
}

static void delete_text(struct source *source)
{
	struct text_source *text = container_of(source, struct text_source, source);

	/* After a failure, later blocks are still queued or being parsed. */
	pool__cancel_group(text->input->pool, &text->tasks);
	for (size_t i = 0; i < text->nr_blocks; i++) {
		free(text->blocks[i].bytes);
		vec__exit(&text->blocks[i].parsed.items);
		arena__exit(&text->blocks[i].arena);
	}
	for (unsigned int i = 0; i < text->nr_parsers; i++)
		text_parser__exit(&text->parsers[i]);
	free(text->blocks);
	free(text->parsers);
	text_entries__exit(&text->entries);
	free(text->names);
	perfcollect__exit(&text->symbol_maps);
	vec__exit(&text->parsed_boundary.items);
	buf__exit(&text->boundary_buffer);
	free(text);
}

static struct text_source *new_source(struct input *input)
{
	struct text_source *text = mem__zalloc(1, sizeof(*text));

	text->source.read = read_text;
	text->source.delete = delete_text;
	text->source.flush_limit = FLUSH_LIMIT_END;
	text->input = input;
	perfcollect__init(&text->symbol_maps);
	text->names = mem__zalloc(1, sizeof(*text->names));
	text_entries__init(&text->entries, input);
	text->nr_parsers = pool__nr_workers(input->pool);
	text->parsers = mem__zalloc_lines(text->nr_parsers * sizeof(*text->parsers));
	for (unsigned int i = 0; i < text->nr_parsers; i++)
		text_parser__init(&text->parsers[i], &text->dialect, text->names,
				  &text->symbol_maps);
	text->nr_blocks = (size_t)BLOCKS_PER_WORKER * text->nr_parsers;
	text->blocks = mem__zalloc(text->nr_blocks, sizeof(*text->blocks));
	text->next_size = FIRST_BLOCK_SIZE;
	return text;
}

/* The comments of `perf script --header`. */
static void read_machine(struct env *env, const struct dialect *dialect, struct slice text)
{
	const struct {
		const char *start, **value;
	} fields[] = {
		{ "# hostname : ", &env->hostname },
		{ "# os release : ", &env->os_release },
		{ "# perf version : ", &env->perf_version },
		{ "# arch : ", &env->arch },
		{ "# cpudesc : ", &env->cpu_description },
		{ "# cpuid : ", &env->cpuid },
	};

	while (!slice__is_empty(text)) {
		struct slice line = slice__trim_end(dialect__consume_line(dialect, &text));

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			if (!*fields[i].value && slice__consume_prefix(&line, fields[i].start))
				*fields[i].value =
					arena__strndup(&env->arena, line.at, slice__size(line));
	}
}

/* Tools need the events before the run. The rare ones are added as they appear. */
static void read_events(struct text_source *text, struct slice head, bool is_all)
{
	struct arena arena __cleanup(arena__exit) = {};

	if (!is_all)
		head.end = dialect__find_complete_part(&text->dialect, head).end;
	text->parsed_boundary.arena = &arena;
	text_parser__parse(&text->parsers[0], head, &text->parsed_boundary);
	text_entries__add_events(&text->entries, &text->parsed_boundary);
}

static int probe(struct text_source *text, struct buf *bytes)
{
	struct input *input = text->input;
	size_t requested_size = FIRST_PROBE_SIZE;
	struct slice head;
	ssize_t got;

	for (;; requested_size *= 4) {
		got = stream__peek(&input->stream, buf__reserve(bytes, requested_size),
				   requested_size);
		if (got < 0)
			return diag__cannot(input->diag, got, "read", input->name);
		head = slice__of(bytes->data, got);
		if (dialect__detect(&text->dialect, head) || (size_t)got < requested_size ||
		    requested_size >= MAX_PROBE_SIZE)
			break;
	}
	read_machine(&input->env, &text->dialect, head);
	read_events(text, head, (size_t)got < requested_size);
	return 0;
}

int text_input__open(struct input *input)
{
	struct text_source *text = new_source(input);
	struct buf head __cleanup(buf__exit) = {};
	int err;

	vec__push(&input->sources, &text->source);
	err = perfcollect__read_maps(&text->symbol_maps, input);
	text->next_offset = input->stream.position;
	input->bytes_total = input->stream.seekable ? input->stream.size : 0;
	return err ?: probe(text, &head);
}
