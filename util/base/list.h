/* SPDX-License-Identifier: GPL-2.0-only */
/* The values of an option that takes a comma list, or may be repeated. */
#ifndef PERFX_BASE_LIST_H
#define PERFX_BASE_LIST_H

#include "util/base/vec.h"

DEFINE_VEC(list, char *); /* it owns the strings */

void list__add(struct list *list, const char *item);
void list__add_all(struct list *list, const struct list *items);
/* Splits at commas, except those inside <> or (), where C++ names have them. */
void list__add_split(struct list *list, const char *items);
void list__exit(struct list *list);

#endif
