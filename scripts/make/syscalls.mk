# SPDX-License-Identifier: GPL-2.0-only
# The system call tables come from the same Linux source as libperf.

SYSCALL_TABLES := arch/x86/entry/syscalls/*.tbl arch/arm64/tools/syscall_32.tbl scripts/syscall.tbl
SYSCALL_SOURCES := arch/arm64/kernel/*.c arch/x86/kernel/*.c block/ioprio.c drivers/char/random.c \
	fs/*.c fs/notify/*/*.c fs/quota/*.c io_uring/*.c ipc/*.c kernel/*.c kernel/*/*.c mm/*.c \
	net/socket.c security/*.c security/keys/*.c security/landlock/*.c
SYSCALL_TREE := $(or $(KERNEL_SRC),$(DEPS)/linux-syscalls)

$(DEPS)/linux-syscalls: | $(KERNEL_TOOLS)
	rm -rf $@.unpacking && mkdir -p $@.unpacking
	tar -I 'xz -T0' -xf $(KERNEL_TARBALL) -C $@.unpacking --strip-components=1 --wildcards \
		--no-wildcards-match-slash $(patsubst %,'*/%',$(SYSCALL_TABLES) $(SYSCALL_SOURCES))
	mv $@.unpacking $@

$(O)/syscall-tables.h: scripts/make-syscall-tables | $(SYSCALL_TREE)
	@mkdir -p $(@D)
	$< $(SYSCALL_TREE) $(patsubst %,'%',$(SYSCALL_SOURCES)) >$@

$(O)/util/arch/syscalls.o tidy/util/arch/syscalls.c analyze: $(O)/syscall-tables.h
