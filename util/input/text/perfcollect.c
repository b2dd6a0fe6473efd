// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/text/perfcollect.h"

#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/input/perf-map.h"
#include "util/input/text-file.h"

#define MAX_BYTES (1024 * MiB)

struct mapped_symbol {
	u64 start, size;
	const char *name;
	bool has_size_mismatch; /* another lay there too, and nothing tells when */
};

struct symbol_map {
	VEC(struct mapped_symbol) symbols;
};

/* One load of an image. Each process has its own. */
struct image_load {
	u64 base;
	const char *map_name;
};

struct image {
	VEC(struct image_load) loads; /* by base */
};

void perfcollect__init(struct perfcollect *symbols)
{
	*symbols = (struct perfcollect){
		.maps = HASH_OF(struct symbol_map),
		.images = HASH_OF(struct image),
	};
}

void perfcollect__exit(struct perfcollect *symbols)
{
	struct symbol_map *map;
	struct image *image;

	hash__for_each(map, &symbols->maps)
		vec__exit(&map->symbols);
	hash__for_each(image, &symbols->images)
		vec__exit(&image->loads);
	hash__exit(&symbols->maps);
	hash__exit(&symbols->images);
	arena__exit(&symbols->arena);
}

/* "ImageLoad;/path/System.dll;{GUID};7f0000000000;" */
static void add_image(struct perfcollect *symbols, struct slice line)
{
	struct slice path, guid, stem;
	struct image_load *load;
	struct image *image;
	const char *slash;

	slice__consume_until(&line, ';');
	stem = path = slice__consume_until(&line, ';');
	guid = slice__trim(slice__consume_until(&line, ';'));
	if (slice__is_empty(path) || slice__is_empty(guid))
		return;
	slash = slice__find_last_char(path, '/');
	stem.at = slash ? slash + 1 : path.at;
	stem.end = slice__find_last_char(stem, '.') ?: stem.end;
	slice__consume_suffix(&stem, ".ni");

	image = hash__intern(&symbols->images, path.at, slice__size(path), NULL);
	load = vec__add(&image->loads);
	load->map_name = arena__printf(&symbols->arena, "%.*s.ni.%.*s.map", (int)slice__size(stem),
				       stem.at, (int)slice__size(guid), guid.at);
	slice__consume_prefix(&line, "0x");
	slice__consume_number(&line, 16, &load->base);
}

static void add_symbol(struct perfcollect *symbols, struct symbol_map *map, struct slice line)
{
	struct mapped_symbol symbol = {};

	if (!perf_map__consume_number(&line, &symbol.start) ||
	    !perf_map__consume_number(&line, &symbol.size))
		return;
	line = slice__trim(line);
	symbol.name = arena__strndup(&symbols->arena, line.at, slice__size(line));
	vec__push(&map->symbols, symbol);
}

static void mark_overlaps(struct symbol_map *map)
{
	struct mapped_symbol *furthest = map->symbols.at;

	vec__for_each(symbol, &map->symbols) {
		u64 end = furthest->start + furthest->size;

		if (symbol->start < end &&
		    (furthest->has_size_mismatch || strcmp(symbol->name, furthest->name)))
			symbol->has_size_mismatch = furthest->has_size_mismatch = true;
		if (symbol->start + symbol->size > end)
			furthest = symbol;
	}
}

static void add_map(struct perfcollect *symbols, const char *file_name, struct slice text)
{
	struct symbol_map *map;
	bool is_new;

	if (text__starts_with(file_name, "perfinfo-")) {
		while (!slice__is_empty(text))
			add_image(symbols, slice__consume_until(&text, '\n'));
		return;
	}
	map = hash__intern(&symbols->maps, file_name, strlen(file_name), &is_new);
	if (!is_new)
		return;
	while (!slice__is_empty(text))
		add_symbol(symbols, map, slice__consume_until(&text, '\n'));
	vec__sort_by(&map->symbols, start);
	if (text__starts_with(file_name, "perf-"))
		mark_overlaps(map);
}

int perfcollect__read_maps(struct perfcollect *symbols, const struct input *input)
{
	const struct unpacked_archive *unpacked = input->env.unpacked;
	const struct archive_member *member;
	size_t budget = MAX_BYTES;
	struct image *image;
	struct buf text __cleanup(buf__exit) = {};
	int err = 0;

	if (!unpacked)
		return 0;
	hash__for_each(member, &unpacked->members) {
		if (!text__ends_with(member->path, ".map"))
			continue;
		text.size = 0;
		err = text_file__load_member(unpacked, member, &text, budget);
		if (err) {
			diag__error(input->diag, err, "cannot read '%s' in '%s': %s", member->path,
				    input->name, strerror(-err));
			break;
		}
		budget -= text.size;
		add_map(symbols, text__basename(member->path), slice__of(text.data, text.size));
	}
	hash__for_each(image, &symbols->images)
		vec__sort_by(&image->loads, base);
	return err;
}

static bool name_from_map(const struct perfcollect *symbols, const char *map_name, u64 address,
			  struct named_frame *frame)
{
	const struct symbol_map *map = hash__find(&symbols->maps, map_name, strlen(map_name));
	const struct mapped_symbol *symbol =
		map ? search__floor(map->symbols.at, map->symbols.nr, start, address) : NULL;

	if (!symbol || symbol->has_size_mismatch || address - symbol->start >= symbol->size)
		return false;
	frame->symbol = symbol->name;
	frame->symbol_offset = address - symbol->start;
	frame->has_offset = true;
	return true;
}

void perfcollect__name_frame(const struct perfcollect *symbols, struct named_frame *frame)
{
	const struct image *image = hash__find(&symbols->images, frame->dso, strlen(frame->dso));
	const struct image_load *load =
		image ? search__floor(image->loads.at, image->loads.nr, base, frame->address) :
			NULL;

	if (load && name_from_map(symbols, load->map_name, frame->address - load->base, frame))
		return;
	/* Some versions of perf print an address within the image. */
	name_from_map(symbols, image ? image->loads.at->map_name : text__basename(frame->dso),
		      frame->address, frame);
}
