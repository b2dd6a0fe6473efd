/* SPDX-License-Identifier: GPL-2.0-only */
/* For AArch64, with -nostdlib: executes 2 * 0x3000000 + 4 instructions in user mode. */
	.globl	_start
_start:
	mov	x1, #0x3000000
1:	subs	x1, x1, #1
	b.ne	1b
	mov	x0, #0
	mov	x8, #93		/* exit */
	svc	#0
