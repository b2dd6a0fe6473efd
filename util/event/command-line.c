// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording stores the recorder's whole command line. The workload's part may hold secrets, and
 * its options mean nothing to us. It starts at the first word that is neither an option nor the
 * value of one, so we must know which options of perf record and perfx record take a value.
 */
#include "util/base/text.h"
#include "util/event/env.h"

#define LETTERS_WITH_VALUE	    "cCDeFGjkmoprtu"
#define LETTERS_WITH_ATTACHED_VALUE "ISz"
#define NAMES_WITH_VALUE                                                                           \
	"affinity|branch-filter|call-graph|cgroup|clang-opt|clang-path|clockid|control|count|cpu|" \
	"debuginfod-urls|delay|drain-threads|event|filter|freq|max-size|mmap-flush|mmap-pages|"    \
	"num-thread-synthesize|off-cpu-thresh|output|pfm-events|pid|preset|proc-map-timeout|"      \
	"realtime|setup-filter|switch-max-files|switch-output-event|synth|tid|uid|vmlinux"

static bool consumes_next_word(const char *option)
{
	int index;

	if (option[1] == '-')
		return text__to_choice(NAMES_WITH_VALUE, option + 2, &index);
	option += strcspn(option, LETTERS_WITH_VALUE LETTERS_WITH_ATTACHED_VALUE);
	return *option && strchr(LETTERS_WITH_VALUE, *option) && !option[1];
}

/* Returns the index of the first option of "record", or of the first word after the program. */
static size_t find_first_option(const struct env *env)
{
	for (size_t i = 1; i < env->command_line.nr && strcmp(env->command_line.at[i], "--"); i++)
		if (!strcmp(env->command_line.at[i], "record"))
			return i + 1;
	return min(env->command_line.nr, 1);
}

size_t env__find_workload(const struct env *env)
{
	size_t index = find_first_option(env);

	for (; index < env->command_line.nr && env->command_line.at[index][0] == '-'; index++) {
		if (!strcmp(env->command_line.at[index], "--"))
			return index + 1;
		index += consumes_next_word(env->command_line.at[index]);
	}
	return min(index, env->command_line.nr);
}

/* In a cluster such as "-gt12", the letters end at the first that takes a value. */
static bool has_letter(const char *word, char letter)
{
	size_t length = strcspn(word, LETTERS_WITH_VALUE LETTERS_WITH_ATTACHED_VALUE);

	return letter && word[1] != '-' && memchr(word, letter, length + 1);
}

bool env__has_option(const struct env *env, char letter, const char *name)
{
	size_t end = env__find_workload(env);

	for (size_t i = find_first_option(env); i < end; i++) {
		const char *word = env->command_line.at[i];
		size_t length = strcspn(word, "=");

		/* perf accepts an abbreviation, which here must reach into any second word. */
		if (has_letter(word, letter) ||
		    (length >= min(strcspn(name + 2, "-") + 4, strlen(name)) &&
		     !strncmp(word, name, length)))
			return true;
		i += consumes_next_word(word) && strcmp(word, "--");
	}
	return false;
}
