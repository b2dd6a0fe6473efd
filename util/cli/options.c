// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/options.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/cli/guess.h"

#define HELP_COLUMN 30

struct parser {
	const struct usage *usage;
	char **next, **end; /* the arguments left */
	struct diag *diag;  /* NULL in a dry run, which only skips the options */
};

bool option_use__is_among(const struct option_use *use, const char *set)
{
	char name[sizeof(use->spelling)];
	bool is_inverted = *set == '!';
	int index;

	snprintf(name, sizeof(name), "%s%s", use->negated ? "no-" : "", use->option->name ?: "");
	if (is_inverted && use->negated)
		return false;
	return text__to_choice(set + is_inverted, name, &index) != is_inverted;
}

static bool is_unused(const struct usage *usage, const struct option_use *use)
{
	return usage->unused && option_use__is_among(use, usage->unused);
}

/* Finds by @letter, or if that is 0 by the @length bytes of @name. */
static bool find(const struct usage *usage, char letter, const char *name, size_t length,
		 struct option_use *match)
{
	for (int i = 0; i < MAX_OPTION_GROUPS && usage->groups[i].options; i++) {
		for (const struct option *at = usage->groups[i].options; at->type; at++) {
			if (letter ? at->letter != letter :
				     !at->name || strlen(at->name) != length ||
					     memcmp(at->name, name, length) != 0)
				continue;
			match->option = at;
			match->values = usage->groups[i].values;
			return true;
		}
	}
	return false;
}

static bool find_long(const struct usage *usage, const char *name, struct option_use *match)
{
	size_t length = strcspn(name, "=");

	snprintf(match->spelling, sizeof(match->spelling), "--%.*s", (int)length, name);
	if (find(usage, 0, name, length, match))
		return true;
	match->negated = text__starts_with(name, "no-");
	return match->negated && find(usage, 0, name + 3, length - 3, match);
}

static bool is_optional(const struct option *option)
{
	return option->argument && option->argument[0] == '[';
}

static bool must_be_attached(const struct option *option)
{
	return is_optional(option) && option->argument[1] == '=';
}

static bool parse_switch(struct option_use *match, const char *value, void *target)
{
	int word = 1;

	if (value && !text__to_choice("0|1|false|true", value, &word))
		return false;
	match->negated = (word & 1) == match->negated;
	if (match->option->type == OPTION_BOOL)
		*(bool *)target = !match->negated;
	else
		*(int *)target = match->negated ? -1 : 1;
	return true;
}

static bool parse_value(const struct option *option, const char *value, void *target)
{
	u64 number;

	switch (option->type) {
	case OPTION_UINT:
		if (!text__to_u64(value, &number) || number > UINT_MAX)
			return false;
		*(unsigned int *)target = number;
		return true;
	case OPTION_INT:
		if (!text__to_u64(value + (*value == '-'), &number) || number > INT_MAX)
			return false;
		*(int *)target = *value == '-' ? -(int)number : (int)number;
		return true;
	case OPTION_U64:
		return text__to_u64(value, target);
	case OPTION_DOUBLE:
		return text__to_double(value, "%", target);
	case OPTION_CHOICE:
		return text__to_choice(option->argument, value, target);
	case OPTION_LIST:
		list__add_split(target, value);
		return true;
	case OPTION_REPEATED:
		list__add(target, value);
		return true;
	default:
		*(const char **)target = value;
		return true;
	}
}

/* A bare word such as "flat" stays a value, though a file may have that name. */
static bool names_file(const char *word)
{
	return strpbrk(word, "./") && !access(word, F_OK);
}

static bool consumes_next_word(const struct parser *parser, const struct option *option)
{
	if (!option->argument || must_be_attached(option) || parser->next == parser->end)
		return false;
	return !is_optional(option) || (**parser->next != '-' && !names_file(*parser->next));
}

static int set_value(struct parser *parser, struct option_use *match, const char *value)
{
	const struct option *option = match->option;
	void *target = (u8 *)match->values + option->offset;
	bool is_switch = option->type <= OPTION_TRISTATE;

	if (option->type == OPTION_UNSUPPORTED) {
		diag__usage(parser->diag, "unknown option '%s'", match->spelling);
		diag__hint(parser->diag, "%s", option->help);
		return -EUSAGE;
	}
	if (match->negated && option->argument && !is_optional(option))
		return diag__usage(parser->diag, "unknown option '%s'", match->spelling);
	if (value && !is_switch && (!option->argument || match->negated))
		return diag__usage(parser->diag, "option '%s' takes no value", match->spelling);
	if (option->type == OPTION_CALLBACK && (value || !option->argument || is_optional(option)))
		return option->callback(match->values, value, match->negated, parser->diag);
	if (!value && !is_switch)
		return diag__usage(parser->diag, "option '%s' needs a value", match->spelling);
	if (is_switch ? parse_switch(match, value, target) : parse_value(option, value, target))
		return 0;
	return diag__usage(parser->diag, "bad value '%s' for option '%s', which takes %s", value,
			   match->spelling, option->argument ?: "true or false");
}

/* A choice extends to the values of an option that it hides, as a format's --weight does. */
static void fall_through_choice(const struct usage *usage, struct option_use *match,
				const char *value)
{
	const struct option *choice = match->option;
	struct usage later = {};
	int index, group = 0;

	if (choice->type != OPTION_CHOICE || !choice->name || !value ||
	    text__to_choice(choice->argument, value, &index))
		return;
	while (usage->groups[group++].values != match->values)
		;
	memcpy(later.groups, &usage->groups[group],
	       (MAX_OPTION_GROUPS - group) * sizeof(*later.groups));
	find(&later, 0, choice->name, strlen(choice->name), match);
}

static int apply(struct parser *parser, struct option_use *match, const char *value)
{
	const struct usage *usage = parser->usage;
	int err;

	if (!value && !match->negated && consumes_next_word(parser, match->option))
		value = *parser->next++;
	if (!parser->diag)
		return 0;
	fall_through_choice(usage, match, value);
	err = set_value(parser, match, value);
	if (!err && is_unused(usage, match))
		return diag__usage(parser->diag, "option '%s' does not apply to this command",
				   match->spelling);
	if (usage->uses)
		vec__push(usage->uses, *match);
	return err;
}

/* Leaves out the spellings that an earlier group has taken. */
static void format_option(const struct usage *usage, const struct option *option, struct buf *out)
{
	struct option_use by_letter = {}, by_name = {};
	size_t start = out->size;

	if (option->letter)
		find(usage, option->letter, NULL, 0, &by_letter);
	if (option->name)
		find(usage, 0, option->name, strlen(option->name), &by_name);
	if (by_letter.option != option && by_name.option != option)
		return;
	if (by_letter.option == option)
		buf__printf(out, "  -%c%s", option->letter, by_name.option == option ? ", " : "");
	else
		buf__repeat(out, ' ', 6);
	if (by_name.option == option)
		buf__printf(out, "--%s", option->name);
	if (option->argument)
		buf__printf(out, "%s%s", must_be_attached(option) ? "" : " ", option->argument);
	if (out->size - start >= HELP_COLUMN) {
		buf__add_char(out, '\n');
		start = out->size;
	}
	buf__repeat(out, ' ', HELP_COLUMN - (long)(out->size - start));
	buf__printf(out, "%s\n", option->help);
}

int options__print_help(const struct usage *usage)
{
	struct buf help __cleanup(buf__exit) = {};

	buf__printf(&help, "usage: %s\n", usage->synopsis);
	for (int i = 0; i < MAX_OPTION_GROUPS && usage->groups[i].options; i++) {
		if (usage->groups[i].options->type)
			buf__add_char(&help, '\n');
		for (const struct option *at = usage->groups[i].options; at->type; at++)
			if (at->help && at->type != OPTION_UNSUPPORTED &&
			    !is_unused(usage, &(struct option_use){ at }))
				format_option(usage, at, &help);
	}
	fputs(buf__text(&help), stdout);
	return -EHELP;
}

static void suggest(const struct parser *parser, const char *spelling)
{
	const struct usage *usage = parser->usage;
	const char *word = spelling + strspn(spelling, "-");
	const char *negation = text__starts_with(word, "no-") ? "no-" : "";
	struct guess guess = { .word = word + strlen(negation) };

	for (int i = 0; i < MAX_OPTION_GROUPS && usage->groups[i].options; i++)
		for (const struct option *at = usage->groups[i].options; at->type; at++)
			if (at->name && at->type != OPTION_UNSUPPORTED)
				guess__offer(&guess, at->name);
	if (guess.best)
		diag__hint(parser->diag, "did you mean '--%s%s'?", negation, guess.best);
	else
		diag__hint(parser->diag, "--help lists the options");
}

static int reject(struct parser *parser, const char *spelling)
{
	if (!parser->diag || (parser->usage->flags & USAGE_SKIP_UNKNOWN))
		return 0;
	if (!strcmp(spelling, "-h") || !strcmp(spelling, "--help") || !strcmp(spelling, "--h"))
		return options__print_help(parser->usage);
	diag__usage(parser->diag, "unknown option '%s'", spelling);
	suggest(parser, spelling);
	return -EUSAGE;
}

static int parse_letters(struct parser *parser, const char *letters)
{
	int err = 0;

	for (; *letters && !err; letters++) {
		struct option_use match = { .spelling = { '-', *letters } };

		if (!find(parser->usage, *letters, NULL, 0, &match))
			return reject(parser, match.spelling);
		if (match.option->argument && letters[1])
			return apply(parser, &match, letters + 1);
		err = apply(parser, &match, NULL);
	}
	return err;
}

static int parse_option(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	bool two_dashes = word[1] == '-';
	struct option_use match = {};

	if (!two_dashes && (!(parser->usage->flags & USAGE_ONE_DASH_LONG) || !word[2]))
		return parse_letters(parser, word + 1);
	if (find_long(parser->usage, word + 1 + two_dashes, &match))
		return apply(parser, &match, equals ? equals + 1 : NULL);
	/* With one dash, what looks like a long name is not taken for a letter and its value. */
	if (two_dashes || equals || strchr(word + 1, '-'))
		return reject(parser, match.spelling);
	return parse_letters(parser, word + 1);
}

int options__parse(const struct usage *usage, int argc, char **argv, struct list *operands,
		   struct diag *diag)
{
	struct parser parser = { usage, argv + 1, argv + argc, diag };
	bool only_operands = false;
	int err = 0;

	while (!err && parser.next < parser.end) {
		const char *word = *parser.next++;

		if (only_operands || word[0] != '-' || !word[1]) {
			list__add(operands, word);
			only_operands |= !!(usage->flags & USAGE_STOP_AT_OPERAND);
		} else if (!strcmp(word, "--")) {
			only_operands = true;
		} else {
			err = parse_option(&parser, word);
		}
	}
	return err;
}

int options__consume_word(const struct usage *usage, const char *words, int argc, char **argv)
{
	struct parser parser = { usage, argv + 1, argv + argc };
	int index;

	while (parser.next < parser.end && strcmp(*parser.next, "--")) {
		char **at = parser.next++, *word = *at;

		if (word[0] == '-' && word[1]) {
			parse_option(&parser, word);
		} else if (text__to_choice(words, word, &index) &&
			   (at == argv + 1 || access(word, F_OK))) {
			memmove(argv + 2, argv + 1, (at - argv - 1) * sizeof(*argv));
			argv[1] = word;
			return index;
		}
	}
	return -1;
}

void options__release(const struct usage *usage)
{
	for (int i = 0; i < MAX_OPTION_GROUPS && usage->groups[i].options; i++)
		for (const struct option *at = usage->groups[i].options; at->type; at++)
			if (at->type == OPTION_LIST || at->type == OPTION_REPEATED)
				list__exit((void *)((u8 *)usage->groups[i].values + at->offset));
}
