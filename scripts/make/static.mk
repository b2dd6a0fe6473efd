# SPDX-License-Identifier: GPL-2.0-only
# `make static` gives build/static/perfx, one file to copy into a guest or an initramfs. It has
# every command, but decodes no x86 instructions: distributions ship no static Zydis.

ZYDIS_USERS := $(shell grep -l HAS_ZYDIS $(SOURCES))
STATIC_LIBS = $(filter-out -lZydis -lxml2,$(LIBS) $(shell $(PKG_CONFIG) --static --libs $(PACKAGES)))
# libarchive's table of formats, which we never use, would bring in xar, libxml2, ICU and C++.
STATIC_LDFLAGS := -static -s -Wl,--defsym=archive_write_set_format_xar=abort

$(O)/static/%.o: %.c $(O)/compile-command | $(LIBPERF)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -DHAS_ZYDIS=0 $(ALL_CFLAGS) -MMD -MP -c $< -o $@

STATIC_SOURCES := $(filter-out $(ZYDIS_USERS) tools/allocator.c tools/lazy-libraries.c,$(SOURCES)) \
	$(ZYDIS_USERS:%=static/%)

$(O)/static/perfx: $(call objects,$(STATIC_SOURCES)) $(O)/link-command
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(STATIC_LDFLAGS) $(filter %.o,$^) $(STATIC_LIBS) -o $@

static: $(O)/static/perfx

.PHONY: static
