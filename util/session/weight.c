// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/weight.h"

#include "util/base/text.h"
#include "util/tracepoint/field.h"

/* In the order of WEIGHT_NAMES. */
enum weight_kind {
	WEIGHT_PERIOD,
	WEIGHT_SAMPLES,
	WEIGHT_SAMPLE_WEIGHT,
	WEIGHT_FIELD,
};

#define WEIGHT_NAMES "period|samples|weight"

struct weigher {
	enum weight_kind kind;
	bool latency;
	const char *field_names[2];
	struct hash field_sets; /* an evsel to its struct field_set */
	struct weight_stats stats;
} __unshared;

static enum weight_kind get_kind(const struct weight_opts *opts)
{
	int index = WEIGHT_PERIOD;

	return !opts->name || text__to_choice(WEIGHT_NAMES, opts->name, &index) ? index :
										  WEIGHT_FIELD;
}

bool weight_opts__changes_unit(const struct weight_opts *opts)
{
	return get_kind(opts) != WEIGHT_PERIOD;
}

struct weigher *weigher__new(const struct weight_opts *opts)
{
	struct weigher *weigher;

	if (!weight_opts__changes_unit(opts) && !opts->latency)
		return NULL;
	weigher = mem__zalloc_lines(sizeof(*weigher));
	*weigher = (struct weigher){
		get_kind(opts), opts->latency, { opts->name }, HASH_OF(struct field_set)
	};
	return weigher;
}

void weigher__delete(struct weigher *weigher)
{
	if (weigher)
		hash__exit(&weigher->field_sets);
	free(weigher);
}

static struct field_value read_field(struct weigher *weigher, const struct sample *sample)
{
	struct field_value value = {};
	bool is_new;
	struct field_set *set =
		hash__intern(&weigher->field_sets, &sample->evsel, sizeof(void *), &is_new);

	if (is_new && evsel__may_have_field(sample->evsel, weigher->field_names[0]))
		field_set__init(set, sample->evsel, weigher->field_names);
	if (set->nr)
		field_set__read(set, sample, &value);
	return value;
}

static struct field_value read_weight(struct weigher *weigher, const struct sample *sample)
{
	switch (weigher->kind) {
	case WEIGHT_PERIOD:
		return (struct field_value){ FIELD_UNSIGNED, .number = sample->period };
	case WEIGHT_SAMPLES:
		if (sample->evsel->has_unknown_counts)
			return (struct field_value){};
		return (struct field_value){ FIELD_UNSIGNED, .number = sample__count(sample) };
	case WEIGHT_SAMPLE_WEIGHT:
		/* A tracepoint may have a field of this name. */
		if (evsel__has(sample->evsel, PERF_SAMPLE_WEIGHT_TYPE))
			return (struct field_value){ FIELD_UNSIGNED,
						     .number = sample->extras->weight };
		[[fallthrough]];
	default:
		return read_field(weigher, sample);
	}
}

bool weigher__apply(struct weigher *weigher, struct sample *sample)
{
	struct field_value value = read_weight(weigher, sample);

	if (!field_value__is_number(&value)) {
		weigher->stats.nr_absent++;
		return false;
	}
	/* A negative result is an error code, even where the format calls the field unsigned. */
	if ((s64)value.number < 0) {
		weigher->stats.nr_negative++;
		return false;
	}
	weigher->stats.nr_weighted++;
	sample->period = value.number;
	/* The sample's number spreads the remainders, so that small periods do not round to 0. */
	if (weigher->latency)
		sample->period =
			(value.number + sample->number % sample->parallelism) / sample->parallelism;
	return true;
}

void weigher__add_stats(const struct weigher *weigher, struct weight_stats *stats)
{
	if (!weigher)
		return;
	stats->nr_weighted += weigher->stats.nr_weighted;
	stats->nr_absent += weigher->stats.nr_absent;
	stats->nr_negative += weigher->stats.nr_negative;
}

int weight_stats__check(const struct weight_stats *stats, const struct weight_opts *opts,
			struct diag *diag)
{
	const char *name = opts->name ?: "period";

	if (stats->nr_absent && !stats->nr_weighted && !stats->nr_negative) {
		diag__error(diag, -ENODATA, "no sample has a number named '%s' for --weight", name);
		diag__hint(diag, "give a tracepoint's field as 'perfx script' shows it, or record "
				 "weights with -W");
		return -ENODATA;
	}
	if (stats->nr_absent)
		diag__warn(diag, "left out %" PRIu64 " sample%s with no '%s'", stats->nr_absent,
			   text__plural(stats->nr_absent), name);
	if (stats->nr_negative)
		diag__warn(diag, "left out %" PRIu64 " sample%s whose '%s' is negative",
			   stats->nr_negative, text__plural(stats->nr_negative), name);
	return 0;
}
