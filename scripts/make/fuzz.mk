# SPDX-License-Identifier: GPL-2.0-only
# `make fuzz-NAME` runs tests/fuzz/NAME.c under libFuzzer and the sanitizers. It starts from
# tests/fuzz/NAME/, which has the seeds and the inputs that once failed, and from FUZZ_SEEDS.
# `make test` replays those directories.

FUZZ_SECONDS ?= 1200
FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

$(O)/fuzz/%: $(O)/tests/fuzz/%.o $(TEST_LIBS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) $^ $(LIBS) -o $@

fuzz-%:
	$(MAKE) O=build/fuzzing CC=clang-22 SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' build/fuzzing/fuzz/$*
	mkdir -p build/fuzzing/corpus/$*
	LSAN_OPTIONS=suppressions=tests/support/known-leaks \
		build/fuzzing/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=3 \
		-artifact_prefix=build/fuzzing/$*- $(FUZZ_FLAGS) build/fuzzing/corpus/$* \
		tests/fuzz/$* $(FUZZ_SEEDS)

fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))

# The same targets with a plain main(), for any compiler.
REPLAYS := $(addprefix $(O)/tests/replay-,$(basename $(notdir $(call select_tests,tests/fuzz/,.c))))

$(O)/tests/replay-%: $(O)/tests/fuzz/%.o $(O)/tests/fuzz/driver/replay.o $(TEST_LIBS)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

.PHONY: fuzz
