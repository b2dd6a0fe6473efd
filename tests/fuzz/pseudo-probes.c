// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads pseudo probes. The input is a byte that gives the length of .pseudo_probe_desc, that
 * section, and then .pseudo_probe.
 */
#include "tests/support/fuzz.h"
#include "util/pgo/probes.h"

static void check_probe(const struct probes *probes, const struct probe *probe)
{
	const struct probe_scope *scope = probe->scope;
	size_t index = probe - probes->list.at;

	if (index - scope->first_probe >= scope->nr_probes ||
	    probes->sites.at[probes__find_site(probes, probe->address)].address != probe->address ||
	    (probe->is_call && !probes__call_at(probes, probe->address)))
		abort();
	for (; scope; scope = scope->caller)
		if (scope->name->text[scope->name->length])
			abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const functions[] = { "main", "work", "step", "step" };
	struct cursor trees = cursor__over(data, size, false);
	struct cursor descriptions = cursor__slice(&trees, cursor__u8(&trees));
	struct hash names = NAMES_INIT;
	struct probes probes = {};

	probes__init(&probes);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		probes__request(&probes, functions[i], strlen(functions[i]));
		probes__add_symbol(&probes, functions[i], 0x1000 * i, i != 2);
	}
	probes__read(&probes, trees, descriptions, &names);
	vec__for_each(probe, &probes.list)
		check_probe(&probes, probe);
	probes__exit(&probes);
	hash__exit(&names);
	return 0;
}
