// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/opts.h"

#include "util/base/text.h"

const char *pgo_format__get_suffix(enum pgo_format format)
{
	static const char *const suffixes[NR_PGO_FORMATS] = {
		[PGO_EXTBINARY] = ".prof",
		[PGO_TEXT] = ".proftext",
		[PGO_BINARY] = ".profbin",
		[PGO_GCOV] = ".afdo",
		[PGO_BOLT] = ".preagg",
		[PGO_PROPELLER] = PROPELLER_CC_SUFFIX,
		[PGO_UNSYMBOLIZED] = ".unsymbolized",
	};

	return suffixes[format];
}

const char *pgo_format__get_title(enum pgo_format format)
{
	return format == PGO_PROPELLER ? "Propeller" : pgo_format__get_suffix(format);
}

enum pgo_format pgo_format__of_path(const char *path)
{
	for (int format = 0; path && format < NR_PGO_FORMATS; format++)
		if (text__ends_with(path, pgo_format__get_suffix(format)))
			return format;
	return PGO_EXTBINARY;
}

enum consumer pgo_format__consumer(enum pgo_format format)
{
	if (format == PGO_BOLT || format == PGO_PROPELLER)
		return CONSUMER_BOLT;
	return format == PGO_GCOV ? CONSUMER_PLAIN : CONSUMER_LLVM;
}

unsigned int pgo_opts__consumers(const struct pgo_opts *opts)
{
	unsigned int consumers = 0;

	for (int format = 0; format < NR_PGO_FORMATS; format++)
		if (opts->formats & BIT(format))
			consumers |= BIT(pgo_format__consumer(format));
	return consumers;
}
