// SPDX-License-Identifier: GPL-2.0-only
/* Makes up words, and counts and sorts them. It has no libc, so that its archive is all ours. */
#define NR_WORDS  20000
#define NR_SLOTS  32768
#define NR_ROUNDS 300
#define KEEP	  __attribute__((noipa))

struct slot {
	unsigned long word, count;
};

static unsigned long words[NR_WORDS];
static struct slot slots[NR_SLOTS];

static unsigned long next_random(unsigned long *state)
{
	*state = *state * 6364136223846793005UL + 1442695040888963407UL;
	return *state >> 33;
}

static KEEP void make_words(unsigned long *state)
{
	for (int i = 0; i < NR_WORDS; i++) {
		words[i] = 0;
		for (unsigned long length = 1 + next_random(state) % 3; length; length--)
			words[i] = words[i] << 8 | ('a' + next_random(state) % 26);
	}
}

static KEEP struct slot *find_slot(unsigned long word)
{
	unsigned long at = word * 2654435761UL;

	while (slots[at % NR_SLOTS].word && slots[at % NR_SLOTS].word != word)
		at++;
	return &slots[at % NR_SLOTS];
}

static KEEP void count_words(void)
{
	for (int i = 0; i < NR_WORDS; i++) {
		struct slot *slot = find_slot(words[i]);

		slot->word = words[i];
		slot->count++;
	}
}

static KEEP void sort_words(void)
{
	for (int gap = NR_WORDS / 3; gap; gap = gap == 2 ? 1 : gap / 3) {
		for (int i = gap; i < NR_WORDS; i++) {
			unsigned long word = words[i];
			int at = i;

			for (; at >= gap && words[at - gap] > word; at -= gap)
				words[at] = words[at - gap];
			words[at] = word;
		}
	}
}

int main(void)
{
	unsigned long state = 1;

	for (int round = 0; round < NR_ROUNDS; round++) {
		make_words(&state);
		count_words();
		sort_words();
	}
	return 0;
}

__asm__(".text\n.globl _start\n.type _start, @function\n_start:\n"
	".cfi_startproc\n.cfi_undefined rip\n"
	"call main\nmov %eax, %edi\nmov $60, %eax\nsyscall\n"
	".cfi_endproc\n"
	".size _start, . - _start");
