/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One decoded sample, from any kind of input, and the one parser of SAMPLE records.
 *
 * A sample is a view: its arrays point into the input, and are valid only during the callback.
 * They are in the host's byte order, except @raw and @user_stack (see evsel->swap).
 * Fields that the event lacks are 0, but for @pid, @tid and @cpu, which are -1.
 */
#ifndef PERFX_EVENT_SAMPLE_H
#define PERFX_EVENT_SAMPLE_H

#include "util/event/evsel.h"

struct branch {
	u64 from;
	u64 to;
	u64 flags; /* laid out as a little-endian machine does */
} __attribute__((packed, may_alias));

#define BRANCH_MISPREDICTED   BIT(0)
#define BRANCH_PREDICTED      BIT(1)
#define BRANCH_IN_TRANSACTION BIT(2)
#define BRANCH_ABORT	      BIT(3)
#define BRANCH_CYCLES_SHIFT   4
#define BRANCH_TYPE_SHIFT     20

static inline u16 branch__cycles(const struct branch *branch)
{
	return branch->flags >> BRANCH_CYCLES_SHIFT;
}

/* A PERF_BR_* value. */
static inline u8 branch__type(const struct branch *branch)
{
	return branch->flags >> BRANCH_TYPE_SHIFT & 0xf;
}

struct sample_regs {
	u64 abi; /* PERF_SAMPLE_REGS_ABI_*; with NONE there are no values */
	u64 mask;
	const unaligned_u64 *values; /* one for each bit of @mask */
};

/* Gets the register that the architecture's perf_regs.h numbers @nr, if it was sampled. */
static inline bool sample_regs__get(const struct sample_regs *regs, unsigned int nr, u64 *value)
{
	if (!regs->values || nr > 63 || !(regs->mask & BIT(nr)))
		return false;
	*value = regs->values[__builtin_popcountll(regs->mask & (BIT(nr) - 1))];
	return true;
}

struct counter_value {
	u64 value;
	u64 id;
	u64 lost;
};

struct sample_read {
	u64 nr;
	const struct counter_value *counters;
};

/* A frame that arrives with its names, as in text. Its source interns it, and owns the strings. */
struct named_frame {
	u64 address;
	u64 symbol_offset;
	u64 dso_offset;		 /* the address itself, if that is not known */
	const char *symbol;	 /* NULL if unknown */
	const char *dso;	 /* a path; NULL if unknown */
	const char *source_file; /* may be NULL */
	u32 line, function_line;
	bool is_inlined; /* into the next frame */
	bool is_blank;	 /* old perf printed nothing in place of "[unknown]" */
	bool has_offset;
};

/* Text does not give a frame's mode, so this goes by its address and its dso. */
u8 named_frame__cpumode(const struct named_frame *frame);

struct named_stack {
	u32 nr;
	const struct named_frame *frames[]; /* leaf first */
};

/* The fields that few recordings have. */
struct sample_extras {
	u64 addr;
	struct sample_read read;
	struct sample_regs user_regs;
	struct sample_regs intr_regs;
	const u8 *user_stack; /* from the stack pointer up */
	u64 user_stack_size;  /* the part that was filled */
	u64 weight;
	u16 weight2; /* instruction latency */
	u16 weight3; /* retire or pipeline latency */
	u64 data_src;
	u64 transaction;
	u64 phys_addr;
	u64 cgroup;
	u64 data_page_size;
	u64 code_page_size;
	u64 aux_size;
};

struct sample {
	const struct evsel *evsel;
	u64 ip;
	u64 time;
	u64 period;
	u64 nr_repeats; /* see sample__count() */
	s32 pid;
	s32 tid;
	s32 cpu;
	u16 misc;	 /* the low bits are the PERF_RECORD_MISC_* mode: see sample__cpumode() */
	u16 parallelism; /* running threads; set by the session, and 0 unless it counts them */
	u32 callchain_nr;
	u32 branch_nr;
	u32 raw_size;
	const unaligned_u64 *callchain; /* leaf first, with PERF_CONTEXT_* markers */
	const struct branch *branches;	/* newest first */
	const u8 *raw;
	/* In place of @callchain. Its source keeps it for the session, and shares equal ones. */
	const struct named_stack *named_stack;
	const struct sample_extras *extras; /* never NULL once parsed */

	/* Added by the session. What these point to lives as long as it does. */
	const struct thread *thread;
	const struct stack *stack; /* NULL unless the tool asked */
	u64 number;    /* grows from one sample to the next, in time order, across inputs */
	bool filtered; /* see TOOL_ALL_SAMPLES */
};

static inline u8 sample__cpumode(const struct sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* How many samples @sample stands for: 1, unless its input is a profile. @period is their sum. */
static inline u64 sample__count(const struct sample *sample)
{
	return 1 + sample->nr_repeats;
}

/* All zero. A decoder that has extras to give points to its own. */
extern const struct sample_extras sample_no_extras;

extern const struct sample sample_blank;

/* A copy is several times as fast as the string instruction that clears this much on x86. */
static inline void sample__init(struct sample *sample, const struct evsel *evsel)
{
	*sample = sample_blank;
	sample->evsel = evsel;
}

/*
 * Parses the SAMPLE record at @record, whose header.size bytes must be readable. What cannot
 * point into the record is put in @scratch. Returns -EBADMSG if the fields do not fit.
 */
int evsel__parse_sample(const struct evsel *evsel, const void *record, struct arena *scratch,
			struct sample *sample);
/* As much of a sample as it takes to add it to a sum by stack. */
struct sample_digest {
	struct digest addresses; /* see sample__digest_addresses() */
	u64 period, time;
};

/* Stands for @sample's own address and mode, followed by the @nr_words of a chain. */
static inline struct digest sample__digest_addresses(const struct sample *sample,
						     const unaligned_u64 *words, size_t nr_words)
{
	struct digest chain =
		nr_words ? hash__digest(words, nr_words * sizeof(u64)) : (struct digest){};

	return (struct digest){ chain.low + sample->ip, chain.high + sample__cpumode(sample) };
}

/*
 * A quicker evsel__parse_sample(), for a sample whose stack is its address and call chain. Returns
 * false for any other, and for one that is malformed.
 */
bool evsel__digest_sample(const struct evsel *evsel, const void *record, bool with_chain,
			  struct sample_digest *digest);

/*
 * Returns the offset of the size that starts the user stack copy of a SAMPLE record, or 0 if that
 * size is not within the first @size bytes. Only those need to be readable.
 */
size_t evsel__find_user_stack(const struct evsel *evsel, const void *record, size_t size,
			      struct arena *scratch);

#endif
