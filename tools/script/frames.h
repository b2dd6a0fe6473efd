/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses with their names, for both of script's formats. */
#ifndef PERFX_TOOLS_SCRIPT_FRAMES_H
#define PERFX_TOOLS_SCRIPT_FRAMES_H

#include "tools/script/line.h"
#include "util/base/json.h"

/* Appends a name from an input, which must not start a line of its own. */
void script__add_name(struct buf *out, const char *name);

/* Whether the sample is shown with a list of frames, and not just its own address. */
bool line__shows_chain(const struct line *line, const struct sample *sample);
/* Whether the sample has an address of its own. A line of text may have none. */
bool sample__has_address(const struct sample *sample);

/* Each frame of the sample's chain: as lines, or as JSON objects with commas between them. */
void line__add_chain(const struct line *line, const struct sample *sample);
/* The sample's own address: as text, or as members of a JSON object. */
void line__add_self(const struct line *line, const struct sample *sample);

/* "symbol+0x1" and " (dso)", as far as the fields ask for their details. */
void frame__add_symbol(const struct frame *frame, u32 fields, struct buf *out);
void frame__add_dso(const struct frame *frame, u32 fields, struct buf *out);
/* The members of a JSON object, likewise. */
void frame__add_json(const struct frame *frame, u32 fields, struct json *json);

#endif
