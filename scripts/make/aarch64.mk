# SPDX-License-Identifier: GPL-2.0-only
# `make aarch64` cross-builds build/aarch64/perfx and build/aarch64/static/perfx with clang, against
# Debian's arm64 libraries, which it unpacks under build/. `make test-aarch64` runs the tests on the
# first of them under qemu-user.

SYSROOT := $(abspath $(O))/sysroot-arm64
AARCH64_CC := clang-22 --target=aarch64-linux-gnu --sysroot=$(SYSROOT)
# lld loads the members of libarchive that static.mk leaves unused, and must discard them again.
AARCH64_LDFLAGS := -fuse-ld=lld-22 -Wl,--gc-sections
AARCH64_PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig
AARCH64_VARIABLES := O=$(O)/aarch64 CC='$(AARCH64_CC)' LDFLAGS='$(AARCH64_LDFLAGS)'

$(SYSROOT)/complete: scripts/packages
	scripts/unpack-packages arm64 $(@D) libgcc-12-dev libdebuginfod1 \
		$$(grep -oP ' \K(lib(?!clang)|zlib|nettle).*-dev$$' $<)
	touch $@

aarch64: $(SYSROOT)/complete
	$(AARCH64_PKG_CONFIG) $(MAKE) $(AARCH64_VARIABLES) all static

test-aarch64: $(SYSROOT)/complete
	$(AARCH64_PKG_CONFIG) PERFX_EMULATOR='qemu-aarch64 -L $(SYSROOT)' \
		$(MAKE) $(AARCH64_VARIABLES) test

.PHONY: aarch64 test-aarch64
