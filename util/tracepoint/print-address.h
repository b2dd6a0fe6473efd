/* SPDX-License-Identifier: GPL-2.0-only */
/* The conversions of the kernel's printf() for network addresses and UUIDs, such as "%pI4". */
#ifndef PERFX_TRACEPOINT_PRINT_ADDRESS_H
#define PERFX_TRACEPOINT_PRINT_ADDRESS_H

#include "util/tracepoint/field.h"

/* The letters after "%p" that print_address() knows. */
#define ADDRESS_LETTERS "IiMmU"

/* @extension is what follows "%p". @bytes are the field, in which missing bytes read as 0. */
void print_address(const char *extension, struct field_value bytes, bool swap, struct buf *out);

#endif
