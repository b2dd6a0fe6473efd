// SPDX-License-Identifier: GPL-2.0-only
/* Feeds a fuzz target the files of its directory: replay-NAME reads tests/fuzz/NAME/. */
#include <glob.h>

#include "tests/support/fuzz.h"

#include "tests/support/unit.h"

TEST(saved_inputs_do_no_harm)
{
	char *pattern =
		mem__printf("tests/fuzz/%s/*", strchr(program_invocation_short_name, '-') + 1);
	glob_t found;

	ASSERT_EQ(0, glob(pattern, 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct buf input = {};
		u8 *exact; /* so that the sanitizer sees a read past the end */

		ASSERT_EQ(0, file__load(found.gl_pathv[i], &input, 16 * MiB));
		exact = memcpy(mem__alloc(input.size), input.data, input.size);
		EXPECT_EQ(0, LLVMFuzzerTestOneInput(exact, input.size));
		free(exact);
		buf__exit(&input);
	}
	globfree(&found);
	free(pattern);
}

TEST_HARNESS_MAIN
