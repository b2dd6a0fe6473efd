/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the source files that DWARF names. One thread at a time may use it. */
#ifndef PERFX_ANNOTATE_SOURCES_H
#define PERFX_ANNOTATE_SOURCES_H

#include "util/base/diag.h"
#include "util/base/hash.h"
#include "util/base/list.h"
#include "util/elf/binary.h"

/* Set the first three, and leave the rest zeroed. */
struct sources {
	const char *prefix;	  /* put before each path; may be NULL */
	unsigned int strip;	  /* how many leading directories @prefix stands for */
	struct list *paths_found; /* optional: gets the path of each file that was found */
	struct hash files;	  /* private */
};

/* The line, without the space around it, or NULL. @binary is the file whose DWARF names it. */
const char *sources__line(struct sources *sources, const struct binary *binary, const char *path,
			  u32 line);
/* Says which files were asked for and not shown, and how to fix that. */
void sources__report_problems(const struct sources *sources, struct diag *diag);
void sources__exit(struct sources *sources);

#endif
