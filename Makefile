# SPDX-License-Identifier: GPL-2.0-only
# `make` gives build/perfx. Documentation/development.adoc lists the other targets and variables.

VERSION := 0.2.0
O ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PACKAGES := libbpf libdw libelf libtraceevent libtracefs libzstd libdeflate zlib libarchive libmd ncursesw capstone
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla \
	-Wwrite-strings $(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

all: $(O)/perfx

include scripts/make/track.mk
include scripts/make/kernel-source.mk

ALL_CPPFLAGS = -D_GNU_SOURCE -DPERFX_VERSION='"$(VERSION)"' -I. -Iplugins/include -I$(O) \
	$(LIBPERF_CPPFLAGS) $(PACKAGE_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu23 -pthread -ffile-prefix-map=$(CURDIR)=. $(WARNINGS) $(SANITIZE_FLAGS) \
	$(CFLAGS)
ALL_LDFLAGS = -Wl,--build-id -Wl,--as-needed $(LDFLAGS)
PACKAGE_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES)))
LIBS := $(LIBPERF_LIBS) $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lZydis -lpfm -lm

# Tests link everything except the files at the top of tools/.
LIBRARY_SOURCES := $(sort $(shell find util plugins tools/*/ -name '*.c'))
# A sanitizer has its own allocator.
TOOL_SOURCES := $(filter-out $(if $(SANITIZE),tools/allocator.c),$(wildcard tools/*.c))
SOURCES := $(LIBRARY_SOURCES) $(TOOL_SOURCES)
objects = $(patsubst %.c,$(O)/%.o,$(1))
# The files PREFIX*SUFFIX whose names contain a word of T.
select_tests = $(sort $(wildcard $(foreach word,$(or $(T),*),$(1)*$(word)*$(2))))
TEST_LIBS := $(call objects,$(wildcard tests/support/*.c)) $(O)/libperfx.a

# A change of the compiler or of its flags rebuilds the files that it affects.
COMPILE_COMMAND := $(shell $(CC) --version 2>&1 | head -n 1): $(CC) \
	$(subst $(O),,$(ALL_CPPFLAGS)) $(ALL_CFLAGS)
LINK_COMMAND := $(ALL_LDFLAGS) $(subst $(O),,$(LIBS))
$(eval $(call track,$(O)/compile-command,COMPILE_COMMAND,scripts/check-compiler $(CC)))
$(eval $(call track,$(O)/link-command,LINK_COMMAND))

$(O)/%.o: %.c $(O)/compile-command | $(LIBPERF)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(O)/libperfx.a: $(call objects,$(LIBRARY_SOURCES)) $(O)/link-command
	@rm -f $@
	$(AR) rcsT $@ $(filter %.o,$^)

$(O)/perfx: $(call objects,$(SOURCES)) $(LIBPERF) $(O)/link-command
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(filter %.o,$^) $(LIBS) -o $@

clean:
	rm -rf $(O)

include $(sort $(filter-out %/kernel-source.mk %/track.mk,$(wildcard scripts/make/*.mk)))
-include $(shell find $(O) -type f -name '*.d' 2>/dev/null)

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
