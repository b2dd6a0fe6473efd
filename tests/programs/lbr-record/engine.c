// SPDX-License-Identifier: GPL-2.0-only
#include "lbr-record.h"

#include <sys/mman.h>
#include <sys/syscall.h>

enum kind {
	PLAIN,
	CONDITIONAL,
	JUMP,
	CALL,
	RETURN,
	UNSUPPORTED
};

struct insn {
	enum kind kind;
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDecodedInstruction z;
	ZydisDecodedOperand op[ZYDIS_MAX_OPERAND_COUNT];
};

static ZydisDecoder decoder;

static void decode(u64 pc, struct insn *in)
{
	size_t len = peek(pc, in->bytes, sizeof(in->bytes));

	in->kind = UNSUPPORTED;
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, in->bytes, len, &in->z, in->op)) ||
	    in->z.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return;
	switch (in->z.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		in->kind = JUMP;
		break;
	case ZYDIS_MNEMONIC_CALL:
		in->kind = CALL;
		break;
	case ZYDIS_MNEMONIC_RET:
		in->kind = RETURN;
		break;
	case ZYDIS_MNEMONIC_XBEGIN:
		break;
	default:
		in->kind = in->z.raw.imm[0].is_relative ? CONDITIONAL : PLAIN;
	}
}

void run_stepping(void)
{
	for (u64 pc = get_regs().rip, next; nr_branches < opt.max; pc = next) {
		struct insn in;

		announce(pc);
		decode(pc, &in);
		if (in.kind == UNSUPPORTED)
			errx(1, "unsupported instruction at %#lx", pc);
		if (!resume(PTRACE_SINGLESTEP))
			return;
		next = get_regs().rip;
		if (in.kind == CONDITIONAL ? next != pc + in.z.length : in.kind != PLAIN)
			branch_taken((struct branch){ pc, next });
	}
}

/*
 * Both processes map one area at the same address, low enough for 32-bit
 * absolute operands.
 */
#define AREA	  0x70000000
#define SAVED_RAX (AREA + 0)
#define SAVED_RCX (AREA + 8)
#define SAVED_TMP (AREA + 16)
#define GO_TO	  (AREA + 24) /* where the dispatcher continues */
#define LOG_NEXT  (AREA + 32)
#define LOG_END	  (AREA + 40)	  /* trap when LOG_NEXT gets here */
#define LOG	  (AREA + 0x1000) /* struct branch[LOG_SIZE] */
#define LOG_SIZE  0x8000
#define SLOTS	  0x100000	       /* hash table with linear probing */
#define KEYS	  (AREA + 0x100000)    /* native address... */
#define COPIES	  (KEYS + 8 * SLOTS)   /* ...and that of its translation */
#define TRAP	  (COPIES + 8 * SLOTS) /* the first code in the area */
#define AREA_END  (AREA + 0x8000000)

#define WORD(addr) (*(volatile u64 *)(u64)(addr))
#define QUOTE(x)   #x
#define S(x)	   QUOTE(x)

/*
 * Copied to TRAP. "dispatch" gets the branch's source in rcx and its target in
 * rax. It logs the branch and goes to the target's translation, or to the trap
 * if there is none or a sample is due. Either way it first restores all state.
 */
extern const u8 stub_start[], stub_dispatch[], stub_end[];
/* clang-format off */
__asm__(".pushsection .rodata\n"
	"stub_start:\n"
	"	int3\n"
	"	jmp *" S(GO_TO) "\n"
	"stub_dispatch:\n"
	"	mov %rdx, " S(SAVED_TMP) "\n"
	"	mov " S(LOG_NEXT) ", %rdx\n"
	"	mov %rcx, (%rdx)\n"
	"	mov %rax, 8(%rdx)\n"
	"	mov %rax, %rcx\n"
	"	lahf\n"				/* keep the flags in ax */
	"	seto %al\n"
	"	add $16, %rdx\n"
	"	mov %rdx, " S(LOG_NEXT) "\n"
	"	cmp " S(LOG_END) ", %rdx\n"
	"	je 2f\n"
	"	mov %ecx, %edx\n"
	"1:	and $" S(SLOTS) " - 1, %edx\n"
	"	cmp %rcx, " S(KEYS) "(,%rdx,8)\n"
	"	je 3f\n"
	"	inc %edx\n"
	"	cmpq $0, " S(KEYS) " - 8(,%rdx,8)\n"
	"	jne 1b\n"
	"2:	mov $" S(TRAP) ", %edx\n"
	"	jmp 4f\n"
	"3:	mov " S(COPIES) "(,%rdx,8), %rdx\n"
	"4:	mov %rdx, " S(GO_TO) "\n"
	"	add $0x7f, %al\n"		/* overflows if OF was set */
	"	sahf\n"
	"	mov " S(SAVED_RAX) ", %rax\n"
	"	mov " S(SAVED_RCX) ", %rcx\n"
	"	mov " S(SAVED_TMP) ", %rdx\n"
	"	jmp *" S(GO_TO) "\n"
	"stub_end:\n"
	".popsection\n");
/* clang-format on */

enum {
	RAX = 0,
	RCX = 1
};
static u8 *code = (u8 *)TRAP; /* the next free byte */

static void gen(const void *p, size_t len)
{
	if (code + len > (u8 *)AREA_END)
		errx(1, "out of room for translated code");
	code = mempcpy(code, p, len);
}
#define GEN(...) gen((u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }))

static void gen_store(u32 addr, int reg)
{
	GEN(0x48, 0x89, reg << 3 | 4, 0x25);
	gen(&addr, 4);
}
static void gen_load(int reg, u32 addr)
{
	GEN(0x48, 0x8b, reg << 3 | 4, 0x25);
	gen(&addr, 4);
}
static void gen_const(int reg, u64 v)
{
	GEN(0x48, 0xb8 + reg);
	gen(&v, 8);
}

static bool rip_relative(const struct insn *in)
{
	for (int i = 0; i < in->z.operand_count; i++)
		if (in->op[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    in->op[i].mem.base == ZYDIS_REGISTER_RIP)
			return true;
	return false;
}

static bool uses(const struct insn *in, int reg)
{
	for (int i = 0; i < in->z.operand_count; i++)
		if (in->op[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						     in->op[i].reg.value) ==
			    ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, reg))
			return true;
	return false;
}

/* Copy an instruction; disp(%rip) becomes disp(%reg) with a borrowed register. */
static void gen_plain(struct insn *in, u64 next)
{
	u8 *modrm = &in->bytes[in->z.raw.modrm.offset];
	int reg = 7;

	if (!rip_relative(in)) {
		gen(in->bytes, in->z.length);
		return;
	}
	while (reg == 4 || uses(in, reg)) /* 4 would ask for a SIB byte */
		reg--;
	*modrm = 0x80 | (*modrm & 0x38) | reg;
	gen_store(SAVED_TMP, reg);
	gen_const(reg, next);
	gen(in->bytes, in->z.length);
	gen_load(reg, SAVED_TMP);
}

/* Do what the taken branch would do to the stack, then enter the dispatcher. */
static void gen_taken(const struct insn *in, u64 pc)
{
	u64 next = pc + in->z.length;
	int modrm = in->z.raw.modrm.offset;

	gen_store(SAVED_RAX, RAX);
	gen_store(SAVED_RCX, RCX);
	if (in->kind == RETURN) {
		u32 extra = in->z.raw.imm[0].value.u;

		GEN(0x58, 0x48, 0x8d, 0xa4, 0x24); /* pop %rax; lea extra(%rsp), %rsp */
		gen(&extra, 4);
	} else if (in->z.raw.imm[0].is_relative) {
		gen_const(RAX, next + in->z.raw.imm[0].value.s);
	} else if (rip_relative(in)) {
		gen_const(RAX, next + in->z.raw.disp.value);
		GEN(0x48, 0x8b, 0x00); /* mov (%rax), %rax */
	} else {		       /* mov <same operand>, %rax */
		if (in->z.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS))
			GEN(in->z.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS ? 0x64 : 0x65);
		GEN(0x48 | in->z.raw.rex.X << 1 | in->z.raw.rex.B, 0x8b, in->bytes[modrm] & ~0x38);
		gen(in->bytes + modrm + 1, in->z.length - modrm - 1);
	}
	if (in->kind == CALL) {
		gen_const(RCX, next);
		GEN(0x51); /* push %rcx */
	}
	gen_const(RCX, pc);

	u32 rel = TRAP + (stub_dispatch - stub_start) - ((u64)code + 5);

	GEN(0xe9);
	gen(&rel, 4);
}

/* Translate from pc up to the first branch that is always taken. */
static void translate(u64 pc)
{
	for (struct insn in;; pc += in.z.length) {
		decode(pc, &in);
		if (in.kind == PLAIN) {
			gen_plain(&in, pc + in.z.length);
		} else if (in.kind == CONDITIONAL) {
			bool on_rcx = in.z.opcode >= 0xe0; /* loop, jrcxz */

			if (in.z.address_width == 32)
				GEN(0x67);
			/* jcc taken; jmp not_taken; taken: ...; not_taken: */
			GEN(on_rcx ? in.z.opcode : 0x70 | (in.z.opcode & 15), 2, 0xeb, 0);
			u8 *taken = code;

			gen_taken(&in, pc);
			taken[-1] = code - taken;
		} else if (in.kind == UNSUPPORTED) {
			GEN(0x0f, 0x0b); /* ud2: an error only if it is reached */
			return;
		} else {
			gen_taken(&in, pc);
			return;
		}
	}
}

static u64 translation_of(u64 pc)
{
	static size_t used;
	u64 *keys = (u64 *)KEYS, *copies = (u64 *)COPIES, i = pc % SLOTS;

	while (keys[i] && keys[i] != pc)
		i = (i + 1) % SLOTS;
	if (!keys[i]) {
		if (++used > SLOTS / 2)
			errx(1, "too many branch targets");
		announce(pc);
		keys[i] = pc;
		copies[i] = (u64)code;
		translate(pc);
	}
	return copies[i];
}

void run_translated(void)
{
	struct user_regs_struct regs = get_regs();

	gen(stub_start, stub_end - stub_start);
	regs.rip = translation_of(regs.rip);
	ptrace(PTRACE_SETREGS, child, 0, &regs);
	while (nr_branches < opt.max) {
		const struct branch *b = (struct branch *)LOG;
		u64 batch = MIN(branches_until_stop(), LOG_SIZE);

		WORD(LOG_NEXT) = LOG;
		WORD(LOG_END) = LOG + batch * sizeof(*b);
		bool alive = resume(PTRACE_CONT);

		for (const struct branch *end = (void *)WORD(LOG_NEXT); b < end; b++)
			branch_taken(*b);
		if (!alive)
			return;
		if (WORD(GO_TO) != TRAP)
			errx(1, "the command hit a breakpoint of its own");
		WORD(GO_TO) = translation_of(b[-1].to);
	}
}

/* --step maps the area too, so that both engines see the same process. */
void launch_with_area(char **argv)
{
	int fd = memfd_create("lbr-record", 0), flags = MAP_SHARED | MAP_FIXED_NOREPLACE;
	size_t size = AREA_END - AREA;

	if (fd < 0 || ftruncate(fd, size) ||
	    mmap((void *)AREA, size, PROT_READ | PROT_WRITE, flags, fd, 0) == MAP_FAILED)
		err(1, "creating the shared area");
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	launch(argv);
	if (remote_syscall(SYS_mmap, AREA, size, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd) !=
	    AREA)
		errx(1, "cannot map the shared area in the command");
	remote_syscall(SYS_close, fd, 0, 0, 0, 0);
}
