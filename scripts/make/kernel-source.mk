# SPDX-License-Identifier: GPL-2.0-only
# libperf and the kselftest harness come from Linux's source: the tree that KERNEL_SRC names,
# else Debian's linux-source tarball. An installed libperf is preferred to building one.

DEPS ?= build/deps
KERNEL_TARBALL ?= $(lastword $(shell ls -v /usr/src/linux-source-*.tar.xz 2>/dev/null))
KERNEL_TOOLS := $(or $(KERNEL_SRC),$(DEPS)/linux)/tools

$(DEPS)/linux/tools: | $(O)/compile-command
	@test -n "$(KERNEL_TARBALL)" || \
		{ echo "no Linux source: run scripts/bootstrap, or set KERNEL_SRC" >&2; exit 1; }
	rm -rf $(DEPS)/unpacking && mkdir -p $(DEPS)/unpacking $(@D)
	tar -I 'xz -T0' -xf $(KERNEL_TARBALL) -C $(DEPS)/unpacking --strip-components=1 --wildcards \
		--no-wildcards-match-slash '*/tools/lib/perf' '*/tools/lib/api' \
		'*/tools/lib/zalloc.c' '*/tools/include' '*/tools/arch/*/include' \
		'*/tools/testing/selftests/kselftest*.h'
	mv $(DEPS)/unpacking/tools $@ && rmdir $(DEPS)/unpacking

ifeq ($(shell $(PKG_CONFIG) --exists libperf && echo installed),installed)
LIBPERF_CPPFLAGS := $(shell $(PKG_CONFIG) --cflags libperf)
LIBPERF_LIBS := $(shell $(PKG_CONFIG) --libs libperf)
else
TARGET := $(shell $(CC) -dumpmachine | cut -d- -f1)
KERNEL_ARCH := $(shell echo $(TARGET) | sed 's/x86_64\|i.86/x86/; s/aarch64/arm64/; s/s390x/s390/; \
	s/\(powerpc\|riscv\|loongarch\).*/\1/')
LIBPERF_DIR := $(O)/libperf
LIBPERF := $(LIBPERF_DIR)/libperf.a
LIBPERF_CPPFLAGS := -isystem $(LIBPERF_DIR)/include
LIBPERF_LIBS := $(LIBPERF)

# We must see the same struct perf_event_attr as libperf, so its perf_event.h goes with it.
$(LIBPERF): $(O)/compile-command | $(KERNEL_TOOLS)
	mkdir -p $(@D)/include/linux
	cp -r $(KERNEL_TOOLS)/lib/perf/include/perf $(@D)/include/
	cp $(KERNEL_TOOLS)/include/uapi/linux/perf_event.h $(@D)/include/linux/
	cd $(@D) && tools=$(abspath $(KERNEL_TOOLS)) && \
		$(CC) -std=gnu11 -O2 -w -fPIC -D_GNU_SOURCE -I$$tools/lib/perf/include -I$$tools/lib \
		-I$$tools/include -I$$tools/arch/$(KERNEL_ARCH)/include \
		-I$$tools/arch/$(KERNEL_ARCH)/include/uapi -I$$tools/include/uapi \
		-c $$tools/lib/perf/*.c $$tools/lib/api/fd/array.c $$tools/lib/zalloc.c
	$(AR) rcs $@ $(@D)/*.o
endif
