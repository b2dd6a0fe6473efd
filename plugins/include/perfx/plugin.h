/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface for perfx plugins: output formats of `perfx convert`, and commands.
 * Documentation/plugins.adoc walks through one of each.
 *
 * perfx parses the command line, opens the recordings and the output, and calls the plugin's run().
 * That reads the session once, as a profile or sample by sample, and writes its result.
 *
 * Errors: a function that fails has told the user why, and returns a negative errno to pass on.
 * Memory: allocation never fails, and what perfx hands out lasts until run() returns, unless its
 *	comment says otherwise. Strings come from the input and may hold any byte: escape them.
 * Threads: only the parallel callbacks of a visitor, a tracer's, and those of
 *	perfx_pool__for_each() run off the main thread.
 * Growth: a struct that starts with @size only grows at its end, and functions may be added.
 *	Any other change raises PERFX_PLUGIN_VERSION, and perfx rejects plugins of another version.
 */
#ifndef PERFX_PLUGIN_H
#define PERFX_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERFX_PLUGIN_VERSION 1

#define PERFX_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

struct perf_event_attr;
struct perfx_event;
struct perfx_hash;
struct perfx_pool;
struct perfx_quantiles;
struct perfx_session;
struct perfx_stack;
struct perfx_table;

/*
 * Memory
 */

/* Zeroed; release it with free(). */
void *perfx__zalloc(size_t nr, size_t size);
/* Returns @array with a capacity of at least @min_capacity elements, the new ones zeroed. */
void *perfx__grow(void *array, size_t *cap, size_t min_capacity, size_t element_size);

/* A growable array. Zeroed is empty; release it with free(array.at). */
#define PERFX_ARRAY(type)   \
	struct {            \
		type *at;   \
		size_t nr;  \
		size_t cap; \
	}

/* Appends an element, and yields a pointer to it. */
#define perfx_array__add(array)                                                                    \
	((array)->nr == (array)->cap ? (void)((array)->at = (__typeof__((array)->at))perfx__grow(  \
						      (array)->at, &(array)->cap, (array)->nr + 1, \
						      sizeof(*(array)->at))) :                     \
				       (void)0,                                                    \
	 &(array)->at[(array)->nr++])

/*
 * A hash table from any bytes to values of one size. Values never move, and are numbered from 0
 * in the order of insertion. A struct that serves as a key must have no padding.
 */
struct perfx_hash *perfx_hash__new(size_t value_size);
void perfx_hash__delete(struct perfx_hash *hash);
/* Returns the value of @key, zeroed if the key is new. @is_new may be NULL. */
void *perfx_hash__intern(struct perfx_hash *hash, const void *key, size_t size, bool *is_new);
/* Returns the value of @key, or NULL. */
void *perfx_hash__find(const struct perfx_hash *hash, const void *key, size_t size);
size_t perfx_hash__nr(const struct perfx_hash *hash);
void *perfx_hash__at(const struct perfx_hash *hash, uint32_t id);
uint32_t perfx_hash__id(const void *value);
/* The table's copy of the key of @value, aligned to 8 bytes and followed by a NUL. */
const void *perfx_hash__key(const struct perfx_hash *hash, const void *value);
size_t perfx_hash__key_size(const void *value);

/* Percentiles in bounded memory: exact for up to 512 values, and within 0.4% for more. */
struct perfx_quantiles *perfx_quantiles__new(void);
void perfx_quantiles__delete(struct perfx_quantiles *quantiles);
void perfx_quantiles__add(struct perfx_quantiles *quantiles, uint64_t value);
/* The least value that @percent of them do not exceed, or 0 if there is none. */
uint64_t perfx_quantiles__percentile(struct perfx_quantiles *quantiles, unsigned int percent);

/*
 * Text
 */

/* A growable run of bytes. Zeroed is empty; release it with free(buf.data). */
struct perfx_buf {
	char *data;
	size_t size;
	size_t cap;
};

/* Each gives valid UTF-8. */
enum perfx_escape {
	PERFX_ESCAPE_UTF8,     /* only invalid bytes change, to U+FFFD */
	PERFX_ESCAPE_TERMINAL, /* control characters and invalid bytes become \xNN */
	PERFX_ESCAPE_TSV,      /* likewise, with \t, \n, \r and \\ */
	PERFX_ESCAPE_JSON,     /* inside a string; safe in a script element too */
	PERFX_ESCAPE_XML,      /* in text or a quoted attribute of XML or HTML */
};

void perfx_buf__add(struct perfx_buf *buf, const void *data, size_t size);
void perfx_buf__add_text(struct perfx_buf *buf, const char *text);
void perfx_buf__add_escaped(struct perfx_buf *buf, const char *text, size_t size,
			    enum perfx_escape escape);
void perfx_buf__add_u64(struct perfx_buf *buf, uint64_t value);
/* ULEB128, which is also protobuf's varint. */
void perfx_buf__add_varint(struct perfx_buf *buf, uint64_t value);
void perfx_buf__printf(struct perfx_buf *buf, const char *format, ...) PERFX_PRINTF(2);
/* The content as a string, valid until the next change. */
const char *perfx_buf__text(struct perfx_buf *buf);

/* The length of a function's @name without its parameters. */
size_t perfx_function__name_length(const char *name);
/*
 * Appends @name with no return type, template arguments or parameters. Returns where in @out its
 * last part starts, after the namespaces and classes. Of a JIT's names only Java's are shortened.
 */
size_t perfx_function__shorten(const char *name, bool is_jit, struct perfx_buf *out);

/* Streams JSON to @out, and inserts the commas. @key is NULL in an array, and at the top. */
struct perfx_json {
	struct perfx_buf *out;
	bool needs_comma;
};

void perfx_json__open_object(struct perfx_json *json, const char *key);
void perfx_json__close_object(struct perfx_json *json);
void perfx_json__open_array(struct perfx_json *json, const char *key);
void perfx_json__close_array(struct perfx_json *json);
/* A NULL @text is written as null. */
void perfx_json__text(struct perfx_json *json, const char *key, const char *text);
void perfx_json__u64(struct perfx_json *json, const char *key, uint64_t value);
void perfx_json__s64(struct perfx_json *json, const char *key, int64_t value);
/* Writes the comma and the key. The caller then adds one value to @json->out. */
void perfx_json__start_value(struct perfx_json *json, const char *key);

/*
 * Describing a plugin
 */

struct perfx_list {
	char **at;
	size_t nr;
	size_t cap;
};

/* Each with the type of the member that takes its value. */
enum perfx_option_type {
	PERFX_OPTION_END,
	PERFX_OPTION_BOOL,     /* bool; --no-NAME clears it */
	PERFX_OPTION_UINT,     /* unsigned int */
	PERFX_OPTION_U64,      /* uint64_t */
	PERFX_OPTION_DOUBLE,   /* double */
	PERFX_OPTION_STRING,   /* const char * */
	PERFX_OPTION_LIST,     /* struct perfx_list, from comma lists */
	PERFX_OPTION_REPEATED, /* struct perfx_list, one item for each use */
	PERFX_OPTION_CHOICE, /* int: the value's index among the words of "one|two" in @argument */
};

struct perfx_option {
	enum perfx_option_type type;
	char letter; /* or 0 */
	const char *name;
	size_t offset;	      /* of the value, in the plugin's state */
	const char *argument; /* what --help calls the value; NULL for a BOOL */
	const char *help;
};

/* For example PERFX_OPTION(UINT, 'n', "rows", struct top, nr_rows, "N", "rows to show"). */
#define PERFX_OPTION(type, letter, name, state, member, argument, help) \
	{ PERFX_OPTION_##type, letter, name, offsetof(state, member), argument, help }

enum perfx_plugin_kind {
	PERFX_FORMAT,  /* perfx convert --to NAME */
	PERFX_COMMAND, /* perfx NAME */
};

enum perfx_plugin_flags {
	PERFX_BINARY = 1 << 0,	     /* its output is rejected on a terminal */
	PERFX_TABLES = 1 << 1,	     /* it prints tables, so it takes --format */
	PERFX_OPENS_OUTPUT = 1 << 2, /* it calls perfx_session__open_output() itself */
	PERFX_NO_SAMPLES = 1 << 3,   /* it rejects --event, --dsos and the like */
};

struct perfx_plugin {
	uint32_t version; /* PERFX_PLUGIN_HEADER sets these two */
	uint32_t size;
	enum perfx_plugin_kind kind;
	unsigned int flags;
	const char *name;
	const char *summary;
	const char *extensions; /* of a format: ".pb.gz .pprof"; may be NULL */
	/* Beside the shared ones, which they may hide. Ended by a zeroed entry; may be NULL. */
	const struct perfx_option *options;
	/* The state starts as a copy of @defaults, or zeroed, and takes the options' values. */
	size_t state_size;
	const void *defaults;
	int (*run)(struct perfx_session *session, void *state);
};

#define PERFX_PLUGIN_HEADER .version = PERFX_PLUGIN_VERSION, .size = sizeof(struct perfx_plugin)

/* What a shared object defines. */
extern const struct perfx_plugin perfx_plugin __attribute__((visibility("default")));

/*
 * Messages: lower case, the problem first, no final stop. Any thread may write one.
 */

/* These two return what run() is to return: the exit status will be 1, and 2. */
int perfx_session__error(struct perfx_session *session, const char *format, ...) PERFX_PRINTF(2);
int perfx_session__usage(struct perfx_session *session, const char *format, ...) PERFX_PRINTF(2);
/* Hidden by -q. */
void perfx_session__warn(struct perfx_session *session, const char *format, ...) PERFX_PRINTF(2);
/* The way out of the error or warning just given. */
void perfx_session__hint(struct perfx_session *session, const char *format, ...) PERFX_PRINTF(2);

/* After reading: the lines that perfx will print on what was lost or left unnamed, or "". */
const char *perfx_session__trust_summary(struct perfx_session *session);

/*
 * Output. A file is replaced only if run() succeeds.
 */

/* Append the result to this, and drain it now and then. */
struct perfx_buf *perfx_session__output(struct perfx_session *session);
/* Writes the output if enough has gathered. Returns the first failure so far. */
int perfx_session__drain(struct perfx_session *session);
/* Writes @data as one gzip member. */
int perfx_session__write_gzip(struct perfx_session *session, const void *data, size_t size);
/* What -o named, or NULL. */
const char *perfx_session__output_path(const struct perfx_session *session);
/* Completes the output so far, if any, and sends what follows to @path; NULL is standard output. */
int perfx_session__open_output(struct perfx_session *session, const char *path);

/*
 * A table on the output, aligned or as --format says. Each word of @columns names one; a '<' before
 * it aligns it to the left. "total:ns" is named "total" if the table is aligned, else "total_ns".
 * Add cells from left to right: a row ends by itself.
 */
struct perfx_table *perfx_table__begin(struct perfx_session *session, const char *columns);
/* Whether the tables are aligned text, so that headings and notes may stand between them. */
bool perfx_session__tables_are_aligned(const struct perfx_session *session);
/* A NULL @text is an absent value. */
void perfx_table__text(struct perfx_table *table, const char *text);
void perfx_table__u64(struct perfx_table *table, uint64_t value);
void perfx_table__s64(struct perfx_table *table, int64_t value);
void perfx_table__address(struct perfx_table *table, uint64_t address);
/* With a unit if the table is aligned, else a whole number. */
void perfx_table__duration(struct perfx_table *table, uint64_t ns);
/* In the seconds that --time takes if the table is aligned, else in nanoseconds. */
void perfx_table__timestamp(struct perfx_table *table, uint64_t ns);
/* Four durations: the 50th, 90th and 99th percentiles, and the maximum. @durations may be NULL. */
void perfx_table__percentiles(struct perfx_table *table, struct perfx_quantiles *durations);
void perfx_table__double(struct perfx_table *table, double value, int decimals);
void perfx_table__percent(struct perfx_table *table, double part, double total);

/* How rows of any type are ordered and printed. The callbacks get the rows themselves. */
struct perfx_ranking {
	/* Negative if @a comes first. Rows that compare as equal keep their order. */
	int (*compare_rows)(const void *a, const void *b, void *context);
	void (*print_row)(struct perfx_table *table, void *row, void *context);
	void *context;
	size_t limit; /* on the number of rows; 0 for none */
};

/* Prints the best of @rows, which is an array of pointers, in order. */
void perfx_table__add_ranked_rows(struct perfx_table *table, const struct perfx_ranking *ranking,
				  void *rows, size_t nr_rows);
/* Writes what is left, and frees the table. */
int perfx_table__end(struct perfx_table *table);

/*
 * Inputs and events
 */

/* What a recording says of itself. Absent strings are NULL, numbers 0. */
struct perfx_input {
	size_t size;
	const char *name;
	const char *hostname, *os_release, *arch, *cpu_description, *perf_version, *command_line;
	uint64_t first_time_ns, last_time_ns; /* of its samples, on their own clock */
	uint64_t start_unix_ns; /* the first sample on the wall clock, as well as it is known */
	const struct perfx_event *const *events; /* those that were recorded, in their order */
	size_t nr_events;
	/* @command_line without the workload's arguments, which may hold secrets. */
	const char *public_command_line;
};

size_t perfx_session__nr_inputs(const struct perfx_session *session);
/* After reading. */
const struct perfx_input *perfx_session__input(struct perfx_session *session, size_t index);

/* After reading: the events of all inputs, merged by name, in the order of the recordings. */
size_t perfx_session__nr_events(const struct perfx_session *session);
const struct perfx_event *perfx_session__event(const struct perfx_session *session, size_t index);
size_t perfx_event__index(const struct perfx_event *event);
/* Whether --event, if it was given, names @event. */
bool perfx_session__keeps_event(const struct perfx_session *session,
				const struct perfx_event *event);

const char *perfx_event__name(const struct perfx_event *event);
/* The same on each kind of core of a hybrid CPU: "cycles:u" for "cpu_atom/cycles/u". */
const char *perfx_event__common_name(const struct perfx_event *event);
/* The length of the name without modifiers and terms: "cycles" of "cycles/period=9/u". */
size_t perfx_event__base_length(const struct perfx_event *event);
/*
 * The name without a PMU that all cores share: "cycles:P" for "cpu/cycles/P". Sets its base length.
 */
const char *perfx_event__canonical_name(const struct perfx_event *event, size_t *base_length);
/* Whether the input gave it no name, so that perfx made one from its attr. */
bool perfx_event__is_unnamed(const struct perfx_event *event);
/* Whether it takes no samples, and only carries other records. */
bool perfx_event__is_sideband(const struct perfx_event *event);
/* Whether its period is in nanoseconds. */
bool perfx_event__is_clock(const struct perfx_event *event);
/* What else its period is in, such as "bytes". NULL for a clock or a plain count. */
const char *perfx_event__unit(const struct perfx_event *event);
/* False if its input is a profile that gives only periods. Ignore the counts of samples then. */
bool perfx_event__has_sample_counts(const struct perfx_event *event);
/* After reading: how many of its samples the kernel dropped, in all inputs. */
uint64_t perfx_session__count_lost(const struct perfx_session *session,
				   const struct perfx_event *event);
/*
 * The filters that the user gave, such as "--tid 7 --time 1,2", or "". --event is not among them.
 */
const char *perfx_session__describe_filters(struct perfx_session *session);
/* For <linux/perf_event.h>. For text input, it is made up from what the text shows. */
const struct perf_event_attr *perfx_event__attr(const struct perfx_event *event);

/*
 * Stacks
 */

/* A binary as a process mapped it. From text, only the names are known. */
struct perfx_mapping {
	size_t size;
	void *priv; /* the plugin's; NULL at first */
	const char *path;
	const char *name;     /* as a report shows it */
	const char *build_id; /* in hex, or "" */
	uint64_t start, end, file_offset;
	/* Of a kernel: the symbol whose address @file_offset is. Else NULL. */
	const char *anchor;
};

/*
 * After the samples were read: whether the file at its path was found not to be the one that ran.
 */
bool perfx_mapping__is_rejected(const struct perfx_mapping *mapping);

enum perfx_frame_flags {
	PERFX_FRAME_KERNEL = 1 << 0,
	PERFX_FRAME_JIT = 1 << 1,
	PERFX_FRAME_INLINED = 1 << 2, /* into the next frame */
	PERFX_FRAME_RETURN = 1 << 3,  /* the address follows a call, whose line is given */
	PERFX_FRAME_MARKER = 1 << 4,  /* no code, only a label such as "[lost]" */
	PERFX_FRAME_BLANK = 1 << 5,   /* text left the function out, rather than call it unknown */
	PERFX_FRAME_ANONYMOUS = 1 << 6, /* no symbol: the function is "[BINARY+0xSTART]" */
};

/* One function at one address. Stacks share their frames, so cache work on one in @priv. */
struct perfx_frame {
	size_t size;
	void *priv; /* the plugin's; NULL at first */
	unsigned int flags;
	uint64_t address;
	struct perfx_mapping *mapping; /* NULL if the address was in none */
	const char *function;	       /* NULL if unknown */
	const char *mangled;	       /* as the symbol table has it, or NULL */
	const char *file;	       /* NULL if unknown, and with --no-inline */
	uint32_t line, function_line;
};

/* Zeroed is empty; release it with free(frames.at). */
struct perfx_frames {
	struct perfx_frame **at;
	size_t nr;
	size_t cap;
};

/*
 * Sets @frames to those of @stack, leaf first, with the inlined ones unless --no-inline was given.
 * Each address is resolved once. Any thread may call this.
 */
void perfx_session__resolve(struct perfx_session *session, const struct perfx_stack *stack,
			    struct perfx_frames *frames);

/*
 * The worker threads
 */

struct perfx_pool *perfx_session__pool(const struct perfx_session *session);
unsigned int perfx_pool__nr_workers(const struct perfx_pool *pool);
/*
 * Calls @run for each index below @nr, on all workers, and waits. No two calls with one @worker
 * overlap. Only run() may call this, not a callback.
 */
void perfx_pool__for_each(struct perfx_pool *pool, size_t nr,
			  void (*run)(void *context, size_t index, unsigned int worker),
			  void *context);

/*
 * Paths: the distinct stacks by name. A name is any number that the plugin gives to what it shows
 * of a frame. Sorted, the paths are a call tree in preorder.
 */

#define PERFX_NO_INDEX UINT32_MAX

/* Zeroed is empty; release it with free(ids.at). */
struct perfx_name_ids {
	uint32_t *at;
	size_t nr;
	size_t cap;
};

struct perfx_path {
	uint64_t weight, baseline; /* the plugin's; 0 at first */
	/* Root first, unless inverted. The plugin may change these two after the last addition. */
	uint32_t *names;
	uint32_t depth;
	uint32_t nr_shared; /* once sorted: how many names at its start the preceding one has too */
	uint32_t id;	    /* paths are numbered from 0, in the order of their first items */
	uint32_t last_item; /* see perfx_path_item.previous */
};

struct perfx_paths {
	struct perfx_path **at; /* by id, until they are sorted */
	size_t nr;
};

struct perfx_path_item {
	const struct perfx_stack *stack; /* may be NULL */
	uint32_t root;			 /* a name above the outermost frame, or PERFX_NO_INDEX */
	/* The results. */
	uint32_t path;	   /* its id */
	uint32_t self;	   /* what was returned for the innermost frame that has a name, or 0 */
	uint32_t previous; /* the index of the preceding item of the path, or PERFX_NO_INDEX */
};

/* Appends names to @ids for the @nr @frames of one address. Both are innermost first. */
typedef uint32_t perfx_name_frames_fn(void *context, struct perfx_frame *frames, size_t nr,
				      struct perfx_name_ids *ids);

/* In inverted paths the leaf comes first. */
struct perfx_paths *perfx_paths__new(struct perfx_pool *pool, bool is_inverted);
void perfx_paths__delete(struct perfx_paths *paths);
/* Returns the path of @ids, which it empties. */
struct perfx_path *perfx_paths__intern(struct perfx_paths *paths, struct perfx_name_ids *ids);
/*
 * After reading: finds the path of each item, on all workers. @name_frames sees each address once,
 * on the main thread, in the order of first use. Only the first call links the items of a path.
 */
void perfx_session__add_paths(struct perfx_session *session, struct perfx_paths *paths,
			      struct perfx_path_item *items, size_t nr_items,
			      perfx_name_frames_fn *name_frames, void *context);
/* Orders the paths by @ranks, which has a distinct number for each name. */
void perfx_paths__sort(struct perfx_paths *paths, const uint32_t *ranks);

/*
 * Reading a session sample by sample
 */

/* Valid only during its callback, but what it points to lasts. Absent ids are -1. */
struct perfx_sample {
	size_t size;
	const struct perfx_event *event;
	const struct perfx_stack *stack; /* NULL unless the visitor asked */
	const char *comm;		 /* as of this moment */
	uint64_t time_ns;
	uint64_t period;
	uint64_t ip;
	int32_t pid, tid, cpu;
	uint32_t input;	  /* each input has its own threads and clock */
	uint64_t samples; /* that it stands for: 1, unless the input is a profile */
};

/* What only some events sample. */
enum perfx_value {
	PERFX_VALUE_TIME,
	PERFX_VALUE_CPU,
	PERFX_VALUE_MODE,   /* PERF_RECORD_MISC_KERNEL and the like */
	PERFX_VALUE_CGROUP, /* see perfx_session__cgroup_path() */
	PERFX_VALUE_DATA_ADDRESS,
	PERFX_VALUE_DATA_SOURCE, /* a union perf_mem_data_src */
	PERFX_VALUE_CODE_PAGE_SIZE,
	PERFX_VALUE_DATA_PAGE_SIZE,
	PERFX_VALUE_CACHE_LATENCY, /* in cycles: the first part of PERF_SAMPLE_WEIGHT_STRUCT */
	PERFX_VALUE_TOTAL_LATENCY, /* its second part, or all of PERF_SAMPLE_WEIGHT */
	PERFX_VALUE_ISSUE_LATENCY, /* these two are from Arm SPE */
	PERFX_VALUE_TRANSLATION_LATENCY,
	PERFX_NR_VALUES,
};

bool perfx_event__has(const struct perfx_event *event, enum perfx_value value);
/* 0 if the event lacks it. */
uint64_t perfx_sample__value(const struct perfx_sample *sample, enum perfx_value value);
/* After reading. NULL if the input does not say. */
const char *perfx_session__cgroup_path(const struct perfx_session *session, uint32_t input,
				       uint64_t id);

/* A record other than a sample. Valid only during its callback. */
struct perfx_record {
	size_t size;
	uint32_t type; /* PERF_RECORD_* */
	uint32_t misc;
	uint64_t time_ns;
	int32_t pid, tid, cpu; /* of FORK, EXIT and COMM: the task that it is about */
	uint32_t input;
	const char *comm;	      /* that task's, after the record; may be NULL */
	int32_t other_pid, other_tid; /* FORK: the parent. SWITCH_CPU_WIDE: the other side. */
	uint64_t nr_lost;	      /* LOST and LOST_SAMPLES */
};

enum perfx_visitor_flags {
	PERFX_VISIT_SELF = 1 << 0,   /* sample->stack holds just the sample's own address */
	PERFX_VISIT_STACKS = 1 << 1, /* sample->stack is the whole call stack */
};

/* Every callback is optional. The shared filters have been applied to the samples. */
struct perfx_visitor {
	size_t size;
	unsigned int flags;
	/* On the main thread, in time order, input after input. An error stops the reading. */
	int (*sample)(void *context, const struct perfx_sample *sample);
	int (*record)(void *context, const struct perfx_record *record);
	int (*finish_input)(void *context, uint32_t input);
	/*
	 * In parallel and out of order. No two calls with one @worker overlap. What is added to
	 * @out reaches the output in time order.
	 */
	void (*parallel_sample)(void *context, const struct perfx_sample *sample,
				unsigned int worker, struct perfx_buf *out);
};

/*
 * Reads the inputs to their end. Corruption is no error: perfx reports it, and exits with status 3.
 */
int perfx_session__visit(struct perfx_session *session, const struct perfx_visitor *visitor,
			 void *context);
unsigned int perfx_session__nr_workers(const struct perfx_session *session);

/*
 * Reading a session as a profile
 */

/* Some samples of one millisecond. */
struct perfx_time_slice {
	uint64_t period;
	uint32_t samples;
	uint32_t time_ms; /* the low 32 bits, on the input's clock */
};

/* The sum of some samples that agree in event, thread, stack and the values asked for. */
struct perfx_entry {
	size_t size;
	uint64_t samples, period;
	const struct perfx_event *event;
	const struct perfx_stack *stack;
	const char *comm, *process_comm;
	struct perfx_mapping *program; /* the process's main binary, or NULL */
	int32_t pid, tid;
	uint32_t input;
	uint32_t image; /* numbers an input's runs of programs: fork and exec start one */
	bool is_lost;	/* stands for samples that the kernel dropped; it has no thread or values */
	const uint64_t *values; /* by enum perfx_value; 0 for those not asked for */
	bool has_thread;	/* false for lost samples, and in a profile that names no threads */
	/* With PERFX_PROFILE_TIMES: those of its samples that have a time, in any order. */
	const struct perfx_time_slice *slices;
	size_t nr_slices;
};

enum perfx_profile_flags {
	PERFX_PROFILE_STACKS = 1 << 0, /* else stacks hold just each sample's own address */
	PERFX_PROFILE_LOST = 1 << 1,   /* add "[lost]" entries, unless the user says --no-lost */
	/* Only the program matters, so an entry may also hold the samples of other threads. */
	PERFX_PROFILE_ANY_THREAD = 1 << 2,
	/*
	 * A frame's address may be an offset in its binary, and its mapping then has no range. All
	 * processes share such frames, which is faster if there are many.
	 */
	PERFX_PROFILE_ANY_ADDRESS = 1 << 3,
	/* Entries have time slices, of up to 16 bytes a sample. Not with --off-cpu or --wall. */
	PERFX_PROFILE_TIMES = 1 << 4,
	/*
	 * With PERFX_PROFILE_ANY_ADDRESS: only the names of threads matter. An entry may then have
	 * ids of -1 and no program, and memory does not grow with the number of processes.
	 */
	PERFX_PROFILE_BY_COMM = 1 << 5,
};

/* Reads the inputs to their end, on all workers. @values has bit 1 << V for each value to keep. */
int perfx_session__aggregate(struct perfx_session *session, unsigned int flags, uint64_t values);
/*
 * Entries are in the order in which their first samples were read. Equal ones may recur, more so
 * with more workers: merge them by what the output shows, and it will be the same with any number.
 */
size_t perfx_session__nr_entries(const struct perfx_session *session);
/* The result is valid until the next call, but what it points to lasts, except @values. */
const struct perfx_entry *perfx_session__entry(struct perfx_session *session, size_t index);

/*
 * Tracepoint fields. They go by the names in the kernel's format file, and read the same from a
 * binary record as from text. Any thread may read them.
 */

/* @name is given without its "system:". */
bool perfx_event__is_tracepoint(const struct perfx_event *event, const char *name);
/* Returns false if the sample has no such number. A signed one is extended. */
bool perfx_sample__number(const struct perfx_sample *sample, const char *field, uint64_t *number);
/* Appends any field in human-readable form. Returns false if the sample lacks it. */
bool perfx_sample__text(const struct perfx_sample *sample, const char *field,
			struct perfx_buf *out);

/*
 * Reading a session as spans: the time intervals that tracepoints and switch records bound
 */

enum perfx_span_kind {
	/* A thread is in one of these four from its first event to its last. */
	PERFX_SPAN_RUNNING,
	PERFX_SPAN_RUNNABLE,
	PERFX_SPAN_BLOCKED,
	PERFX_SPAN_UNKNOWN,   /* the events that would tell were lost, or not recorded */
	PERFX_SPAN_MIGRATION, /* an instant */
	PERFX_SPAN_REQUEST,   /* to a block device, from issue to completion */
	PERFX_SPAN_IRQ,
	PERFX_SPAN_SOFTIRQ,
	PERFX_SPAN_LOCK,	 /* a wait for a kernel lock */
	PERFX_SPAN_CUSTOM,	 /* of one of the tracer's @span_types */
	PERFX_SPAN_LOCK_RELEASE, /* an instant: a holder released a lock that had waiters */
};

enum perfx_span_flags {
	PERFX_SPAN_PARTIAL = 1 << 0,	  /* the state lasted longer than this */
	PERFX_SPAN_SWITCHED_OUT = 1 << 1, /* at its end */
	PERFX_SPAN_PREEMPTED = 1 << 2,	  /* likewise, while still runnable */
	PERFX_SPAN_WOKEN = 1 << 3,	  /* a blocked span that ended */
	PERFX_SPAN_NO_START = 1 << 4,	  /* an instant: the other event of its pair is missing */
	PERFX_SPAN_NO_END = 1 << 5,	  /* likewise */
	PERFX_SPAN_UNHANDLED = 1 << 6,	  /* the interrupt was not for this handler's device */
	PERFX_SPAN_FILTERED = 1 << 7,	  /* see PERFX_TRACE_FILTERED */
};

/* The wakeup is the one that ended a blocked span, or began a runnable one. */
struct perfx_wait {
	const struct perfx_stack *waker_stack; /* may be NULL */
	uint64_t wakeup_ns;		       /* if the waker is known */
	uint32_t waker;			       /* 0 if unknown, and for an interrupt */
	bool by_interrupt;
	char state; /* of a blocked span: 'S', 'D' and so on, or 0 */
};

struct perfx_request {
	uint32_t major, minor;
	uint64_t sector, bytes;
	uint64_t queued_ns; /* from insertion to issue */
	int32_t error;
	bool was_queued;
	const char *rwbs; /* the kernel's letters for the operation and its flags */
};

struct perfx_irq {
	const char *name; /* equal names are one pointer */
	int32_t number;
};

struct perfx_lock {
	uint64_t address;
	uint32_t flags; /* the kernel's LCB_F_*; 0 in a release */
	int32_t error;	/* not 0 if the wait ended without the lock */
};

struct perfx_custom_span {
	/* NULL if the start event or its field is missing; equal labels are one pointer. */
	const char *label;
	uint64_t key;  /* if the type has a @key_field */
	uint32_t type; /* an index into @span_types */
};

/* Valid only during its callback, but what it points to lasts. */
struct perfx_span {
	size_t size;
	enum perfx_span_kind kind;
	unsigned int flags;
	uint64_t start_ns, end_ns;
	uint32_t input;
	int32_t cpu;
	uint32_t thread;  /* see perfx_session__thread(); 0 if there is none, as on an idle CPU */
	const char *comm; /* that thread's at the end, or NULL */
	/* Where the thread left the CPU, or the first event fired. May be NULL. */
	const struct perfx_stack *stack;
	union {
		struct perfx_wait wait; /* of the four states */
		struct perfx_request request;
		struct perfx_irq irq;
		struct perfx_lock lock;
		struct perfx_custom_span custom;
	};
};

enum perfx_trace_subject {
	PERFX_TRACE_THREADS = 1 << 0,
	PERFX_TRACE_REQUESTS = 1 << 1,
	PERFX_TRACE_INTERRUPTS = 1 << 2,
	PERFX_TRACE_LOCKS = 1 << 3,
	PERFX_TRACE_LOCK_RELEASES = 1 << 5,
};

enum perfx_tracer_flags {
	PERFX_TRACE_SELF = 1 << 0,     /* stacks hold just each sample's own address */
	PERFX_TRACE_STACKS = 1 << 1,   /* stacks are whole; with neither flag they are NULL */
	PERFX_TRACE_OPTIONAL = 1 << 2, /* an input that lacks a subject's events is no error */
	/* The totals of `perf record --off-cpu` have no time: leave them out, with a warning. */
	PERFX_TRACE_NO_TOTALS = 1 << 3,
	/* The spans that the filters reject come too, whole, and with PERFX_SPAN_FILTERED. */
	PERFX_TRACE_FILTERED = 1 << 4,
	/* A clock or cycles sample ends a running span, which gets the stack of that sample. */
	PERFX_TRACE_TICKS = 1 << 5,
};

/*
 * A kind of span that a plugin defines. A sample of @start_tracepoint starts one, and the next
 * sample of @end_tracepoint with the same key ends it. A tracepoint may serve only one type or
 * subject.
 */
struct perfx_span_type {
	size_t size;
	const char *name;			       /* plural, for messages: "work items" */
	const char *start_tracepoint, *end_tracepoint; /* as "system:name" */
	const char *key_field;	 /* a number in both tracepoints; NULL to pair by thread */
	const char *label_field; /* optional: any field of @start_tracepoint */
};

/* The callbacks run one at a time, on any thread. An error stops the reading. */
struct perfx_tracer {
	size_t size;
	unsigned int subjects;
	unsigned int flags;
	/* Roughly in the order of their ends. The shared filters choose among them. */
	int (*span)(void *context, const struct perfx_span *span);
	/* Optional: in time order, the samples that the filters keep and no span is made from. */
	int (*sample)(void *context, const struct perfx_sample *sample, uint32_t thread);
	const struct perfx_span_type *const *span_types; /* optional; ends with NULL */
};

/* Reads the inputs to their end, and tells the user what they lack for the subjects. */
int perfx_session__trace(struct perfx_session *session, const struct perfx_tracer *tracer,
			 void *context);

/*
 * After reading: appends the name of the kernel lock at @address, such as "tasklist_lock" or
 * "runqueues.__lock". Returns false unless the lock is in a static or per-CPU variable. Sets *@cpu
 * to the CPU of a per-CPU variable, else to -1.
 */
bool perfx_session__name_lock(struct perfx_session *session, uint32_t input, uint64_t address,
			      struct perfx_buf *out, int32_t *cpu);

/* One lifetime of a thread id, as far as it has been read. What is unknown is -1, or NULL. */
struct perfx_thread {
	const char *comm;
	int32_t pid, tid;
};

/* The threads of spans are numbered from 1, across inputs. */
struct perfx_thread perfx_session__thread(const struct perfx_session *session, uint32_t number);

#ifdef __cplusplus
}
#endif

#endif
