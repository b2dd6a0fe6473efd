/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_ARCH_REGISTERS_H
#define PERFX_ARCH_REGISTERS_H

#include "util/base/buf.h"

/* Masks of sampled registers, as each architecture's asm/perf_regs.h numbers them. */
#define X86_64_USER_REGS  0xff0fffULL /* all but DS, ES, FS and GS, which the kernel rejects */
#define AARCH64_USER_REGS (BIT(33) - 1)
#define AARCH64_LR	  30
#define AARCH64_VG	  46 /* the length of an SVE vector */

/* Those that unwinding may need on this machine. */
#if defined(__x86_64__)
#define USER_REGS X86_64_USER_REGS
#elif defined(__aarch64__)
#define USER_REGS AARCH64_USER_REGS
#define LINK_REG  BIT(AARCH64_LR)
#define SVE_REG	  BIT(AARCH64_VG)
#elif defined(__riscv) || defined(__loongarch__)
#define USER_REGS (BIT(32) - 1)
#else
#define USER_REGS 0
#endif
#ifndef LINK_REG
#define LINK_REG 0
#define SVE_REG	 0
#endif

/* Appends perf's name for the register that an architecture's perf_regs.h numbers @nr. */
void register__format_name(u16 elf_machine, unsigned int nr, struct buf *out);

#endif
