/* SPDX-License-Identifier: GPL-2.0-only */
/* Pseudo probes: the marks that clang leaves on blocks and calls, in place of source lines. */
#ifndef PERFX_PGO_PROBES_H
#define PERFX_PGO_PROBES_H

#include "util/base/cursor.h"
#include "util/pgo/program.h"

#define PROBE_ENTRY_INDEX 1

/* A function, or an inlined copy of one. */
struct probe_scope {
	const struct probe_scope *caller; /* NULL unless it is inlined */
	const struct name *name;
	u64 checksum;	/* of the function's control flow, by which clang knows a stale profile */
	u32 index;	/* in probes->scopes */
	u32 call_index; /* of the probe in @caller that it was inlined at */
	u32 first_probe, nr_probes; /* in probes->list */
};

struct probe {
	u64 address;
	const struct probe_scope *scope;
	u32 index;
	u32 discriminator;
	bool is_call;
};

struct probe_address {
	u64 address;
	const struct probe *probe;
};

struct probes {
	VEC(struct probe) list;
	VEC(const struct probe_scope *) scopes;
	VEC(struct probe_address) sites; /* by address, and else in the order of @list */
	/* private */
	struct hash symbols, requested;
	struct arena arena;
};

void probes__init(struct probes *probes);
void probes__exit(struct probes *probes);

/* Only the probes of the functions that were asked for are kept. */
void probes__request(struct probes *probes, const char *function, size_t length);
/*
 * Addresses count from symbols. Add each one of the requested functions, and with them every symbol
 * of the same name, in the order of the symbol table.
 */
void probes__add_symbol(struct probes *probes, const char *name, u64 address, bool is_requested);

/* Reads .pseudo_probe and .pseudo_probe_desc. Returns NULL, or what is wrong with them. */
const char *probes__read(struct probes *probes, struct cursor trees, struct cursor descriptions,
			 struct hash *names);

/* The key of @probe in a profile. */
static inline u64 probe__get_location(const struct probe *probe)
{
	return location__of(probe->index, probe->discriminator);
}

/* The index of the first site at or after @address. */
size_t probes__find_site(const struct probes *probes, u64 address);
/* The first call probe at @address, or NULL. */
const struct probe *probes__call_at(const struct probes *probes, u64 address);

/* Declares @site, each one from @first up to and including @last. */
#define probes__for_each_site(site, probes, first, last)                                          \
	for (const struct probe_address *site =                                                   \
		     (probes)->sites.nr ? (probes)->sites.at + probes__find_site(probes, first) : \
					  NULL;                                                   \
	     site && site < (probes)->sites.at + (probes)->sites.nr && site->address <= (last);   \
	     site++)

#endif
