// SPDX-License-Identifier: GPL-2.0-only
#include "util/pmu/terms.h"

#include "util/base/list.h"
#include "util/base/sysfs.h"
#include "util/base/text.h"

struct term {
	char *name;
	const char *text; /* what follows the "=", or NULL */
	u64 number;	  /* 1 if there is no text */
	bool is_number;
};

bool raw_event__parse(const char *text, u64 *config)
{
	char *end;

	if (text[0] != 'r' || !strspn(text + 1, "0123456789abcdefABCDEF"))
		return false;
	errno = 0;
	*config = strtoull(text + 1, &end, 16);
	return !*end && !errno;
}

/* Splits @text in place. A value may be in single quotes. */
static struct term split_term(char *text)
{
	struct term term = { .name = strsep(&text, "="), .number = 1 };

	if (text && text[0] == '\'' && text[1] && text__ends_with(text, "'")) {
		text[strlen(text) - 1] = '\0';
		text++;
	}
	term.text = text;
	term.is_number = !text || text__to_u64(text, &term.number);
	return term;
}

/* These return -ENOENT, and say nothing, for a term that is not theirs. */

static int apply_text_term(struct live_event *event, const struct term *term, struct diag *diag)
{
	if (!term->text)
		return -ENOENT;
	if (!strcmp(term->name, "call-graph"))
		return call_graph__parse(&event->call_graph, term->text, diag);
	if (!strcmp(term->name, "branch_type")) {
		/* Levels with no kind of branch keep the options' filter away from this event. */
		if (strcmp(term->text, "no") != 0)
			return branch_filter__parse(&event->attr.branch_sample_type, term->text,
						    diag);
		event->attr.branch_sample_type = PERF_SAMPLE_BRANCH_PLM_ALL;
		return 0;
	}
	if (strcmp(term->name, "name") != 0)
		return -ENOENT;
	live_event__rename(event, mem__strdup(term->text));
	return 0;
}

static int apply_number_term(struct live_event *event, const struct term *term, struct diag *diag)
{
	const char *name = term->name;

	if (!strcmp(name, "stack-size"))
		return call_graph__set_stack_size(&event->call_graph, term->number, diag);
	if (!strcmp(name, "period") || !strcmp(name, "freq")) {
		if (!term->number || term->number > INT64_MAX)
			return -ERANGE;
		event->attr.freq = !strcmp(name, "freq");
		event->attr.sample_period = term->number;
	} else if (!strcmp(name, "max-stack")) {
		if (term->number > UINT16_MAX)
			return -ERANGE;
		event->call_graph.max_stack = term->number;
	} else if (!strcmp(name, "inherit") || !strcmp(name, "no-inherit")) {
		event->inherit = !!term->number == !strcmp(name, "inherit") ? 1 : -1;
	} else if (!strcmp(name, "overwrite") || !strcmp(name, "no-overwrite")) {
		event->overwrite = !!term->number == !strcmp(name, "overwrite") ? 1 : -1;
	} else {
		return -ENOENT;
	}
	return 0;
}

static int apply_raw_term(struct live_event *event, const char *name)
{
	u64 config;

	if (!raw_event__parse(name, &config))
		return -ENOENT;
	event->attr.config = config;
	return 0;
}

static int apply_term(struct live_event *event, const struct pmu *pmu, char *text,
		      struct diag *diag)
{
	struct term term = split_term(text);
	int err = apply_text_term(event, &term, diag);

	/* In a PMU's event, "core=?" leaves the value to the user's own term. */
	if (err == -ENOENT && !term.is_number)
		return !strcmp(term.text, "?") ?
			       0 :
			       diag__usage(diag, "bad value '%s' for term '%s' of '%s'", term.text,
					   term.name, event->name);
	if (err == -ENOENT)
		err = apply_number_term(event, &term, diag);
	if (err == -ENOENT)
		err = pmu__set_term(pmu, term.name, term.number, &event->attr);
	if (err == -ENOENT && pmu && !term.text)
		err = apply_raw_term(event, term.name);
	if (err == -ERANGE)
		return diag__usage(diag, "value %s is out of range for term '%s' of '%s'",
				   term.text, term.name, event->name);
	if (err != -ENOENT)
		return err;
	diag__usage(diag, "unknown term '%s' in '%s'", term.name, event->name);
	if (pmu)
		diag__hint(diag, "the terms of '%s' are under %s, in format and events", pmu->name,
			   pmu->path);
	return -EUSAGE;
}

/* The file of a PMU's event may have others beside it, which say how to interpret a count. */
static void read_properties(struct live_event *event, const struct pmu *pmu, const char *name)
{
	char *scale = sysfs__read("%s/events/%s.scale", pmu->path, name);

	if (!scale || !text__to_double(scale, "", &event->scale))
		event->scale = 1;
	free(scale);
	free(event->unit);
	event->unit = sysfs__read("%s/events/%s.unit", pmu->path, name);
	event->is_per_package = sysfs__read_number(0, "%s/events/%s.per-pkg", pmu->path, name);
	event->is_snapshot = sysfs__read_number(0, "%s/events/%s.snapshot", pmu->path, name);
}

int live_event__apply_terms(struct live_event *event, const struct pmu *pmu, const char *terms,
			    struct diag *diag)
{
	struct list list __cleanup(list__exit) = {};
	int err = 0;

	list__add_split(&list, terms);
	/* A term may name one of the PMU's events. The others override that, wherever they are. */
	for (size_t i = 0; i < list.nr && pmu && !err; i++) {
		char *definition = *list.at[i] ? pmu__event_terms(pmu, list.at[i]) : NULL;

		if (definition) {
			err = live_event__apply_terms(event, pmu, definition, diag);
			read_properties(event, pmu, list.at[i]);
			*list.at[i] = '\0';
		}
		free(definition);
	}
	for (size_t i = 0; i < list.nr && !err; i++)
		if (*list.at[i])
			err = apply_term(event, pmu, list.at[i], diag);
	return err;
}

bool modifiers__are_valid(const char *text)
{
	return !text[strspn(text, "ukhIGHpPSDWe")];
}

/* The first of "u", "k" and "h" excludes the others, as does the first of "G" and "H". */
static void apply_levels(struct live_event *event, const char *modifiers)
{
	struct perf_event_attr *attr = &event->attr;

	if (strpbrk(modifiers, "ukh") && !event->has_privilege) {
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
		event->has_privilege = true;
	}
	if (strpbrk(modifiers, "GH") && !event->has_guest_or_host) {
		attr->exclude_guest = attr->exclude_host = 1;
		event->has_guest_or_host = true;
	}
	attr->exclude_user &= !strchr(modifiers, 'u');
	attr->exclude_kernel &= !strchr(modifiers, 'k');
	attr->exclude_hv &= !strchr(modifiers, 'h');
	attr->exclude_guest &= !strchr(modifiers, 'G');
	attr->exclude_host &= !strchr(modifiers, 'H');
}

int live_event__apply_modifiers(struct live_event *event, const char *modifiers, struct diag *diag)
{
	unsigned int precision = event->attr.precise_ip;

	if (!modifiers__are_valid(modifiers)) {
		diag__usage(diag, "bad modifiers '%s' for '%s'", modifiers, event->name);
		diag__hint(diag, "the modifiers are u, k, h, I, G, H, p, P, S, D, W and e");
		return -EUSAGE;
	}
	for (const char *at = modifiers; *at; at++)
		precision += *at == 'p';
	if (precision > MAX_PRECISION)
		return diag__usage(diag, "'%s' asks for more precision than 'ppp'", event->name);
	event->attr.precise_ip = precision;
	apply_levels(event, modifiers);
	event->attr.exclude_idle |= !!strchr(modifiers, 'I');
	event->needs_max_precision |= !!strchr(modifiers, 'P');
	event->samples_counts |= !!strchr(modifiers, 'S');
	event->is_weak |= !!strchr(modifiers, 'W');
	/* A group is scheduled as its leader says. */
	event->leader->attr.pinned |= !!strchr(modifiers, 'D');
	event->leader->attr.exclusive |= !!strchr(modifiers, 'e');
	return 0;
}
