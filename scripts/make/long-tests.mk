# SPDX-License-Identifier: GPL-2.0-only
# The tests and benchmarks that `make test` leaves out, because they take minutes or need more than
# scripts/packages. Documentation/development.adoc describes each.

WITH_PERFX := PERFX=$(abspath $(O)/perfx)
WITH_STATIC_PERFX := PERFX=$(abspath $(O)/static/perfx) \
	PERFX_AARCH64=$(abspath $(O)/aarch64/static/perfx)

test-consumers: all
	$(WITH_PERFX) tests/run tests/cli/consumers.py

test-lbr-large: all
	$(WITH_PERFX) tests/run tests/cli/large_lbr.py

test-live-memory: all
	$(WITH_PERFX) scripts/bench-live memory

test-live-guest: static
	scripts/run-in-guest tests/live-guest $(O)/live-guest $(O)/static/perfx

test-probe-guests: static aarch64
	$(WITH_STATIC_PERFX) tests/run tests/cli/guest_probes.py

test-stat-guests: static aarch64
	$(WITH_STATIC_PERFX) tests/run tests/cli/guest_stat.py

test-kernel-loop: all static
	LINUX=$(or $(LINUX),$(KERNEL_TARBALL)) tests/kernel-loop $(O)

bench-live: all
	$(WITH_PERFX) scripts/bench-live cost

PERF ?= perf
# $(call compare_stat,RUN_COUNT,ARGUMENTS) times `perfx stat ARGUMENTS` against `perf stat ARGUMENTS`.
compare_stat = $(O)/perfx stat -e task-clock --log-fd 1 -r $(1) \
	--base '$(PERF) stat -o /dev/null $(2)' -- $(O)/perfx stat -o /dev/null $(2)

bench-stat: all
	$(call compare_stat,50,true)
	$(call compare_stat,3,-I 10 sleep 2)

.PHONY: test-consumers test-lbr-large test-live-memory test-live-guest test-probe-guests \
	test-stat-guests test-kernel-loop bench-live bench-stat
