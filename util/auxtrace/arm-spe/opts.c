// SPDX-License-Identifier: GPL-2.0-only
#include "util/auxtrace/arm-spe/opts.h"

#include <ctype.h>

#include "util/base/list.h"
#include "util/base/text.h"

#define DEFAULT_ITRACE "fmtbaM"

/* Parses what may follow the letter i, such as "100i". Returns what comes next, or NULL. */
static const char *parse_period(struct spe_opts *opts, const char *text)
{
	char *end;

	opts->instructions_period = 1;
	if (!isdigit((u8)*text))
		return text;
	opts->instructions_period = strtoull(text, &end, 10) ?: 1;
	/* A period in ticks or in time means nothing for samples that the hardware has chosen. */
	if (*end == 't' || (*end && strchr("mun", *end) && end[1] == 's'))
		return NULL;
	return end + (*end == 'i');
}

int spe_opts__set_itrace(struct spe_opts *opts, const char *letters, struct diag *diag)
{
	opts->itrace = 0;
	for (const char *at = letters && *letters ? letters : DEFAULT_ITRACE; *at;) {
		const char *letter = strchr(SPE_ITRACE_LETTERS, *at);

		if (!letter) {
			diag__usage(diag, "unsupported letter '%c' in --itrace", *at);
			diag__hint(diag, "those for Arm SPE are '" SPE_ITRACE_LETTERS "'");
			return -EUSAGE;
		}
		opts->itrace |= BIT(letter - SPE_ITRACE_LETTERS);
		at = *at == 'i' ? parse_period(opts, at + 1) : at + 1;
		if (!at)
			return diag__usage(
				diag, "the period in --itrace=%s must count instructions", letters);
	}
	return 0;
}

static int find_op(const char *name)
{
	for (int op = 0; op < SPE_NR_OPS; op++)
		if (!strcmp(name, spe_op__name(op)))
			return op;
	return -1;
}

static int find_event(const char *name)
{
	u64 number;

	for (int bit = 0; bit < SPE_NR_EVENTS; bit++)
		if (spe_event__name(bit) && !strcmp(name, spe_event__name(bit)))
			return bit;
	return text__to_u64(name, &number) && number < 64 ? (int)number : -1;
}

static int parse_bits(u64 *bits, const char *names, const char *what, int (*find)(const char *name),
		      struct diag *diag)
{
	struct list list __cleanup(list__exit) = {};
	int err = 0;

	list__add_split(&list, names);
	for (size_t i = 0; !err && i < list.nr; i++) {
		int bit = find(list.at[i]);

		if (bit < 0)
			err = diag__usage(diag, "unknown %s '%s'", what, list.at[i]);
		else
			*bits |= BIT(bit);
	}
	return err;
}

int spe_ops__parse(u64 *ops, const char *names, struct diag *diag)
{
	int err = parse_bits(ops, names, "operation", find_op, diag);

	if (err)
		diag__hint(diag, "the operations are load, store, branch and other");
	return err;
}

int spe_events__parse(u64 *events, const char *names, struct diag *diag)
{
	int err = parse_bits(events, names, "SPE event", find_event, diag);
	struct buf known __cleanup(buf__exit) = {};

	if (!err)
		return 0;
	for (int bit = 0; bit < SPE_NR_EVENTS; bit++)
		if (spe_event__name(bit))
			buf__printf(&known, "%s, ", spe_event__name(bit));
	diag__hint(diag, "the events are %sor a bit's number", buf__text(&known));
	return err;
}
