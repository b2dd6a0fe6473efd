/* SPDX-License-Identifier: GPL-2.0-only */
/* What every unit test includes: the kselftest harness, with leak checks, and seeded numbers. */
#ifndef PERFX_TESTS_SUPPORT_UNIT_H
#define PERFX_TESTS_SUPPORT_UNIT_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/types.h"

/* The harness ends each test with _exit(), which would skip LeakSanitizer. */
[[noreturn]] void unit__exit(int status);
#define _exit(status) unit__exit(status)

/* Its fixtures are functions with no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Some versions of the harness have a macro of this name. */
#pragma push_macro("__printf")
#undef __printf
#include <kselftest_harness.h>
#pragma pop_macro("__printf")

/* In seconds. On a loaded machine, a sanitized test can exceed the harness's 30. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* The next number of the sequence that @state seeds. */
static inline u64 unit__random(u64 *state)
{
	u64 mixed = (*state += 0x9e3779b97f4a7c15ULL);

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}

#endif
