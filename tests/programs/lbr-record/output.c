// SPDX-License-Identifier: GPL-2.0-only
#include "lbr-record.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MAX_FRAMES   127 /* the kernel's default perf_event_max_stack */
#define RECORDED_PID 4000000
#define START_TIME   1000000000000ULL

#define AT(elf, offset) ((const void *)((const u8 *)(elf) + (offset)))

static const Elf64_Ehdr *map_elf(const char *path)
{
	int fd = open(path, O_RDONLY);
	void *p = MAP_FAILED;
	struct stat st;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &st))
		p = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	return p == MAP_FAILED || memcmp(p, ELFMAG "\2", 5) ? NULL : p;
}

/* Returns the length of the build-id, or 0. */
static size_t read_build_id(const char *path, u8 id[20])
{
	const Elf64_Ehdr *elf = map_elf(path);

	for (int i = 0; elf && i < elf->e_phnum; i++) {
		const Elf64_Phdr *ph = (const Elf64_Phdr *)AT(elf, elf->e_phoff) + i;

		for (u64 pos = 0; ph->p_type == PT_NOTE && pos + 16 <= ph->p_filesz;) {
			const Elf64_Nhdr *note = AT(elf, ph->p_offset + pos);

			if (note->n_type == NT_GNU_BUILD_ID && !memcmp(note + 1, "GNU", 4)) {
				memcpy(id, AT(note, 16), MIN(note->n_descsz, 20));
				return MIN(note->n_descsz, 20);
			}
			pos += 12 + ((note->n_namesz + 3) & ~3) + ((note->n_descsz + 3) & ~3);
		}
	}
	return 0;
}

enum {
	RECORD_FINISHED_ROUND = 68
};
enum {
	FEAT_BUILD_ID = 2,
	FEAT_ARCH = 6,
	FEAT_BRANCH_STACK = 15
};
#define MISC_BUILD_ID_SIZE (1 << 15)
#define ATTR_SIZE	   PERF_ATTR_SIZE_VER5 /* old readers know this size */

struct section {
	u64 offset, size;
};

static struct {
	char magic[8];
	u64 size, attr_size;
	struct section attrs, data, event_types;
	u64 features[4];
} header = { .magic = "PERFILE2", .size = sizeof(header) };

static FILE *out;
static u64 nr_samples;

/* The record being built. */
static union {
	struct perf_event_header head;
	u8 byte[8192];
} rec;

static void begin(u32 type, u16 misc)
{
	rec.head = (struct perf_event_header){ type, misc, sizeof(rec.head) };
}

static void put(const void *p, size_t len)
{
	memcpy(rec.byte + rec.head.size, p, len);
	rec.head.size += len;
}

static void put32(u32 v)
{
	put(&v, 4);
}
static void put64(u64 v)
{
	put(&v, 8);
}
static void put_task(void)
{
	put32(RECORDED_PID);
	put32(RECORDED_PID);
}

static void put_string(const char *s, size_t align)
{
	put(s, strlen(s) + 1);
	for (size_t len = strlen(s) + 1; len % align; len++)
		put("", 1);
}

static void emit(void)
{
	fwrite(&rec, rec.head.size, 1, out);
}

/* Records other than samples end with the sample_id_all fields. */
static void emit_side_band(void)
{
	put_task();
	put64(START_TIME + nr_branches);
	emit();
}

/* Rounds let perf sort a bounded window instead of the whole file. */
static void emit_sample(void)
{
	emit();
	if (++nr_samples % 512 == 0) {
		begin(RECORD_FINISHED_ROUND, 0);
		emit();
	}
}

static struct map {
	u64 start, end, offset;
	char *path;
} maps[256];
static int nr_maps;

static const struct map *find_map(u64 addr)
{
	for (int i = 0; i < nr_maps; i++)
		if (addr >= maps[i].start && addr < maps[i].end)
			return &maps[i];
	return NULL;
}

void announce(u64 addr)
{
	char line[PATH_MAX + 128], perm[5];
	FILE *f;

	if (find_map(addr))
		return;
	if (!(f = fopen(proc_path("maps"), "r")))
		err(1, "reading the command's mappings");
	while (fgets(line, sizeof(line), f)) {
		u64 start, end, offset, inode;
		u32 major, minor;
		int name;

		line[strcspn(line, "\n")] = 0;
		if (sscanf(line, "%lx-%lx %4s %lx %x:%x %lu %n", &start, &end, perm, &offset,
			   &major, &minor, &inode, &name) != 7)
			continue;
		/* The only shared code is the translator's own. */
		if (perm[2] != 'x' || perm[3] == 's' || find_map(start))
			continue;
		if (nr_maps == sizeof(maps) / sizeof(maps[0]))
			errx(1, "too many executable mappings");
		maps[nr_maps] = (struct map){ start, end, offset,
					      strdup(line[name] ? line + name : "//anon") };
		begin(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
		put_task();
		put64(start), put64(end - start), put64(offset);
		put32(major), put32(minor), put64(inode), put64(0);
		put32(PROT_EXEC | (perm[0] == 'r' ? PROT_READ : 0) |
		      (perm[1] == 'w' ? PROT_WRITE : 0));
		put32(MAP_PRIVATE);
		put_string(maps[nr_maps++].path, 8);
		emit_side_band();
	}
	fclose(f);
}

void open_output(const char *command)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = ATTR_SIZE,
		.config = 0x20c4, /* Intel's BR_INST_RETIRED.NEAR_TAKEN */
		.sample_period = opt.period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK |
			       (opt.call_graph ? PERF_SAMPLE_CALLCHAIN : 0),
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
	};
	u64 id = 1;
	struct section ids = { sizeof(header), sizeof(id) };
	char comm[16];

	if (!(out = fopen(opt.output, "w+")))
		err(1, "%s", opt.output);
	header.attr_size = ATTR_SIZE + sizeof(ids);
	header.attrs = (struct section){ ids.offset + ids.size, header.attr_size };
	header.data.offset = header.attrs.offset + header.attrs.size;
	fwrite(&header, sizeof(header), 1, out);
	fwrite(&id, sizeof(id), 1, out);
	fwrite(&attr, ATTR_SIZE, 1, out);
	fwrite(&ids, sizeof(ids), 1, out);

	snprintf(comm, sizeof(comm), "%s", basename(command));
	begin(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	put_task();
	put_string(comm, 8);
	emit_side_band();
}

void close_output(void)
{
	static const struct {
		u32 size;
		char name[64];
	} arch = { 64, "x86_64" };
	u64 table_at = ftell(out);
	struct section table[3];

	header.data.size = table_at - header.data.offset;
	header.features[0] = 1 << FEAT_BUILD_ID | 1 << FEAT_ARCH | 1 << FEAT_BRANCH_STACK;
	table[0].offset = table_at + sizeof(table);
	fseek(out, table[0].offset, SEEK_SET);
	for (int i = 0; i < nr_maps; i++) {
		u8 id[24] = { 0 };

		if (maps[i].path[0] != '/' || !(id[20] = read_build_id(maps[i].path, id)))
			continue;
		begin(0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
		put32(-1); /* the host, not a guest */
		put(id, sizeof(id));
		put_string(maps[i].path, 64);
		emit();
	}
	table[0].size = ftell(out) - table[0].offset;
	table[1] = (struct section){ ftell(out), sizeof(arch) };
	fwrite(&arch, sizeof(arch), 1, out);
	table[2] = (struct section){ ftell(out), 0 };

	fseek(out, table_at, SEEK_SET);
	fwrite(table, sizeof(table), 1, out);
	fseek(out, 0, SEEK_SET);
	fwrite(&header, sizeof(header), 1, out);
	if (ferror(out) || fclose(out))
		err(1, "writing %s", opt.output);
}

/*
 * Follow the frame pointers as the kernel does, faults included: on a
 * function's first instruction, the caller is missing from the chain.
 */
static void put_call_chain(u64 ip)
{
	u64 chain[1 + MAX_FRAMES] = { PERF_CONTEXT_USER, ip }, nr = 2;
	struct {
		u64 next, ret;
	} frame = { .next = get_regs().rbp };

	while (nr <= MAX_FRAMES && peek(frame.next, &frame, sizeof(frame)) == sizeof(frame))
		chain[nr++] = frame.ret;
	put64(nr);
	put(chain, nr * sizeof(chain[0]));
}

void write_sample(u64 ip, u64 period, const struct branch *ring)
{
	u64 depth = MIN(nr_branches, LBR_DEPTH);

	begin(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	put64(ip);
	put_task();
	put64(START_TIME + nr_branches);
	put64(period);
	if (opt.call_graph)
		put_call_chain(ip);
	put64(depth);
	for (u64 i = 1; i <= depth; i++) { /* newest first */
		struct branch b = ring[(nr_branches - i) % LBR_DEPTH];
		struct perf_branch_entry entry = { .from = b.from, .to = b.to, .predicted = 1 };

		put(&entry, sizeof(entry));
	}
	emit_sample();
}
