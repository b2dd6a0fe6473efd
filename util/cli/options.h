/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Command-line options. One table gives both the parser and --help.
 *
 * Spelling is perf's: -abc, -ovalue, -o value, --name=value, --name value and --no-name. Long
 * names are never abbreviated. Options and operands may be mixed, up to a "--".
 */
#ifndef PERFX_CLI_OPTIONS_H
#define PERFX_CLI_OPTIONS_H

#include "util/base/buf.h"
#include "util/base/diag.h"
#include "util/base/list.h"

enum option_type {
	OPTION_END,
	OPTION_BOOL,	 /* bool; also takes =true, =false, =1 and =0 */
	OPTION_TRISTATE, /* int: 1, or -1 for --no-; stays 0 if not given */
	OPTION_UINT,	 /* unsigned int */
	OPTION_INT,
	OPTION_U64,
	OPTION_DOUBLE,
	OPTION_STRING,	 /* const char * */
	OPTION_LIST,	 /* struct list, from comma lists */
	OPTION_REPEATED, /* struct list, one item for each use */
	OPTION_CHOICE,	 /* int: the index of the value among the words of "one|two" in @argument */
	OPTION_CALLBACK,
	OPTION_UNSUPPORTED, /* one that users expect: rejected, with @help as the way out */
};

struct option {
	enum option_type type;
	char letter;	  /* or 0 */
	const char *name; /* or NULL */
	size_t offset;	  /* of the value, in the group's struct */
	/*
	 * What --help calls the value, or NULL if there is none. An optional one is "[NAME]", or
	 * "[=NAME]" if it must be in the same word as the option, since an operand may follow.
	 */
	const char *argument;
	const char *help; /* NULL for a second spelling, which --help leaves out */
	/* @value is NULL if absent. Returns 0, or what diag__usage() does. */
	int (*callback)(void *values, const char *value, bool negated, struct diag *diag);
};

/* For example OPT(BOOL, 'n', "show-nr-samples", struct report, show_nr, NULL, "show counts"). */
#define OPT(type, letter, name, container, member, argument, help) \
	{ OPTION_##type, letter, name, offsetof(container, member), argument, help, NULL }
#define OPT_CALLBACK(letter, name, callback, argument, help) \
	{ OPTION_CALLBACK, letter, name, 0, argument, help, callback }
#define OPT_UNSUPPORTED(letter, name, way_out) \
	{ OPTION_UNSUPPORTED, letter, name, 0, NULL, way_out, NULL }
#define OPT_END() { OPTION_END, 0, NULL, 0, NULL, NULL, NULL }

struct option_group {
	const struct option *options;
	void *values;
};

#define MAX_OPTION_GROUPS 8

enum usage_flags {
	USAGE_STOP_AT_OPERAND = 1 << 0, /* the first operand starts another command line */
	USAGE_ONE_DASH_LONG = 1 << 1,	/* -name is tried as --name first, as LLVM's tools do */
	USAGE_SKIP_UNKNOWN = 1 << 2,	/* for a first look, which decides what the others are */
};

/* An option as it was found on the command line. */
struct option_use {
	const struct option *option;
	void *values;
	bool negated;
	char spelling[64];
};

DEFINE_VEC(option_uses, struct option_use);

/*
 * A set of options is their long names, as in "pid|tid". A switch that is turned off is in a set
 * only as "no-NAME", because what it asks for mostly holds where the switch has no meaning.
 */
#define ALL_BUT(names) "!" names

bool option_use__is_among(const struct option_use *use, const char *set);

struct usage {
	const char *synopsis; /* "perfx report [options] [FILE...]" */
	unsigned int flags;
	struct option_group groups[MAX_OPTION_GROUPS]; /* earlier ones hide later ones' names */
	struct list *operands;	  /* for an invocation whose operands are no inputs */
	const char *unused;	  /* the set of options that the command has no use for, or NULL */
	struct option_uses *uses; /* gets the options that were given, unless it is NULL */
};

/* Skips argv[0]. Returns 0, -EUSAGE, or -EHELP after printing the help. */
[[nodiscard]] int options__parse(const struct usage *usage, int argc, char **argv,
				 struct list *operands, struct diag *diag);
/*
 * If an operand is one of the words of "one|two", and no file has that name, moves it to argv[1]
 * and returns its index among them. Else -1. It sets no value, and skips the options that it lacks.
 */
int options__consume_word(const struct usage *usage, const char *words, int argc, char **argv);
/* Returns -EHELP. */
int options__print_help(const struct usage *usage);
/* Frees the lists among the values. */
void options__release(const struct usage *usage);

#endif
