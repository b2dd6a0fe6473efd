# SPDX-License-Identifier: GPL-2.0-only
# `make test` runs the tests. `make test T='report diff'` runs those whose file names contain
# one of those words.

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(patsubst %.c,$(O)/%,$(call select_tests,tests/unit/,.c))
TEST_CPPFLAGS := -isystem $(KERNEL_TOOLS)/testing/selftests

$(O)/tests/%.o: ALL_CPPFLAGS += $(TEST_CPPFLAGS)
$(call objects,$(UNIT_SOURCES) tests/fuzz/driver/replay.c): | $(KERNEL_TOOLS)

$(O)/tests/unit/%: $(O)/tests/unit/%.o $(TEST_LIBS)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

test-programs: $(O)/perfx $(UNIT_TESTS) $(REPLAYS)

test: test-programs
	PERFX=$(abspath $(O)/perfx) PERFX_SANITIZE=$(SANITIZE) tests/run \
		$(UNIT_TESTS) $(REPLAYS) $(call select_tests,tests/cli/test_,.py)

.PHONY: test test-programs
