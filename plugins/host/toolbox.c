// SPDX-License-Identifier: GPL-2.0-only
/*
 * The public containers and tables that are not simply functions of util/ under EXPORT_AS(): those
 * that util/ has inline, and the constructors of opaque types.
 */
#include "plugins/host/host.h"
#include "util/base/quantiles.h"
#include "util/base/text.h"
#include "util/elf/signature.h"

static_assert(sizeof(struct perfx_buf) == sizeof(struct buf), "the same layout");
static_assert(sizeof(struct perfx_json) == sizeof(struct json), "the same layout");
static_assert(sizeof(struct perfx_list) == sizeof(struct list), "the same layout");
static_assert(sizeof(struct perfx_ranking) == sizeof(struct ranking), "the same layout");
static_assert((int)PERFX_ESCAPE_XML == (int)ESCAPE_XML, "the same order");

struct perfx_hash {
	struct hash hash;
};

struct perfx_quantiles {
	struct quantiles quantiles;
};

struct perfx_table {
	struct table table;
};

void *perfx__grow(void *array, size_t *cap, size_t min_capacity, size_t element_size)
{
	size_t old_cap = *cap;

	if (min_capacity <= old_cap)
		return array;
	*cap = max(min_capacity, 2 * old_cap + 8);
	array = mem__resize(array, *cap, element_size);
	memset((u8 *)array + old_cap * element_size, 0, (*cap - old_cap) * element_size);
	return array;
}

struct perfx_hash *perfx_hash__new(size_t value_size)
{
	struct perfx_hash *hash = mem__zalloc(1, sizeof(*hash));

	hash->hash.value_size = round_up(value_size, 8);
	return hash;
}

void perfx_hash__delete(struct perfx_hash *hash)
{
	if (hash)
		hash__exit(&hash->hash);
	free(hash);
}

size_t perfx_hash__nr(const struct perfx_hash *hash)
{
	return hash__nr(&hash->hash);
}

void *perfx_hash__at(const struct perfx_hash *hash, uint32_t id)
{
	return hash__at(&hash->hash, id);
}

uint32_t perfx_hash__id(const void *value)
{
	return hash__id(value);
}

const void *perfx_hash__key(const struct perfx_hash *hash, const void *value)
{
	return hash__key(&hash->hash, value);
}

size_t perfx_hash__key_size(const void *value)
{
	return hash__key_size(value);
}

struct perfx_quantiles *perfx_quantiles__new(void)
{
	return mem__zalloc(1, sizeof(struct perfx_quantiles));
}

void perfx_quantiles__delete(struct perfx_quantiles *quantiles)
{
	if (quantiles)
		quantiles__exit(&quantiles->quantiles);
	free(quantiles);
}

void perfx_quantiles__add(struct perfx_quantiles *quantiles, uint64_t value)
{
	quantiles__add(&quantiles->quantiles, value, QUANTILE_BITS);
}

void perfx_buf__add(struct perfx_buf *buf, const void *data, size_t size)
{
	buf__add((struct buf *)buf, data, size);
}

void perfx_buf__add_text(struct perfx_buf *buf, const char *text)
{
	buf__add_text((struct buf *)buf, text);
}

struct perfx_table *perfx_table__begin(struct perfx_session *host, const char *columns)
{
	struct perfx_table *table = mem__alloc(sizeof(*table));

	table__begin(&table->table, &host->inv.output, host->inv.format);
	table__add_columns(&table->table, columns);
	return table;
}

bool perfx_session__tables_are_aligned(const struct perfx_session *host)
{
	return host->inv.format == TABLE_ALIGNED;
}

void perfx_table__timestamp(struct perfx_table *table, uint64_t ns)
{
	table__timestamp(&table->table, ns);
}

void perfx_table__duration(struct perfx_table *table, uint64_t ns)
{
	table__duration(&table->table, ns);
}

static int compare_plugin_rows(const void *a, const void *b, void *context)
{
	const struct perfx_ranking *ranking = context;

	return ranking->compare_rows(a, b, ranking->context);
}

static void print_plugin_row(struct table *table, void *row, void *context)
{
	const struct perfx_ranking *ranking = context;

	ranking->print_row(container_of(table, struct perfx_table, table), row, ranking->context);
}

void perfx_table__add_ranked_rows(struct perfx_table *table, const struct perfx_ranking *ranking,
				  void *rows, size_t nr_rows)
{
	table__add_ranked_rows(&table->table,
			       &(struct ranking){ compare_plugin_rows, print_plugin_row,
						  (void *)ranking, ranking->limit },
			       rows, nr_rows);
}

int perfx_table__end(struct perfx_table *table)
{
	int err = table__end(&table->table);

	free(table);
	return err;
}
