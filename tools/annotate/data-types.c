// SPDX-License-Identifier: GPL-2.0-only
#include "tools/annotate/data-types.h"

#include "util/base/text.h"
#include "util/datatype/access.h"
#include "util/profile/hist.h"

#define LINE_SIZE 64
/* Corrupt types may contain each other. */
#define MAX_DEPTH 16
#define MAX_ROWS  100'000

struct member_hit {
	u64 offset;
	struct cost cost;
};

/* Each compilation unit has a copy of a type, so the key is the event, binary, name and layout. */
struct hot_type {
	const struct type *type;
	const struct evsel *evsel;
	const struct dso *dso;
	struct cost cost;
	VEC(struct member_hit) hits;
};

struct type_printer {
	const struct data_type_opts *opts;
	struct output *output;
	struct table table;
	struct hash types;
	u64 *periods; /* by event */
	u64 nr_samples, nr_typed;
	struct buf path, text;
	/* Of the current type. */
	const struct hot_type *hot;
	u64 last_line;
	u32 nr_rows;
};

static const char *get_name(const struct hot_type *hot)
{
	return type__strip_typedefs(hot->type)->name;
}

/* Types of two compilation units or namespaces may have one name, and anonymous types have none. */
static void append_layout(struct buf *key, const struct type *type)
{
	struct member_list members = type__get_members(type);

	vec__for_each(member, &members)
		buf__printf(key, ";%" PRIu64 " %s %s", member->offset, member->type->name,
			    member->name ?: "");
}

static void add_entry(struct type_printer *printer, const struct profile_entry *entry)
{
	struct site *site = entry->self->site;
	struct data_access access = site__find_access(site, false);
	struct member_hit hit = { access.offset, { entry->samples, entry->period } };
	struct buf *key = &printer->text;
	struct hot_type *hot;

	printer->periods[entry->evsel->slot] += entry->period;
	printer->nr_samples += entry->samples;
	if (access.kind != ACCESS_TYPED)
		return;
	printer->nr_typed += entry->samples;
	key->size = 0;
	buf__printf(key, "%u %" PRIu64 " %s %s", (u32)entry->evsel->slot, access.type->size,
		    type__strip_typedefs(access.type)->name, site->dso->name);
	append_layout(key, access.type);
	hot = hash__intern(&printer->types, key->data, key->size, NULL);
	if (!hot->type)
		*hot = (struct hot_type){ access.type, entry->evsel, site->dso };
	cost__add(&hot->cost, hit.cost);
	vec__push(&hot->hits, hit);
}

/* A flexible array has all that follows it. */
static struct cost sum_member(const struct hot_type *hot, const struct member *member)
{
	u64 start = member->offset + member->bit_offset / 8;
	u64 end = member->offset + (member->bit_size ?
					    (member->bit_offset + member->bit_size + 7U) / 8 :
					    member->type->size);
	struct cost sum = {};

	if (member->type == hot->type || (!member->type->size && start >= hot->type->size))
		end = UINT64_MAX;
	vec__for_each(hit, &hot->hits)
		if (start <= hit->offset && hit->offset < end)
			cost__add(&sum, hit->cost);
	return sum;
}

static void add_table_row(struct type_printer *printer, const struct member *member,
			  struct cost cost)
{
	const struct hot_type *hot = printer->hot;
	struct table *table = &printer->table;

	table__text(table, hot->evsel->name);
	table__text(table, hot->dso->name);
	table__text(table, get_name(hot));
	table__text(table, printer->path.size ? buf__text(&printer->path) + 1 : NULL);
	table__text(table, member->type->name);
	table__u64(table, member->offset);
	table__u64(table, member->type->size);
	table__u64(table, cost.samples);
	table__u64(table, cost.period);
	table__percent(table, (double)cost.period, (double)hot->cost.period);
}

static void begin_line(struct type_printer *printer, const struct member *member, struct cost cost,
		       u32 depth)
{
	const struct data_type_opts *opts = printer->opts;
	struct buf *out = &printer->output->buf;

	if (depth == 1 && member->offset / LINE_SIZE > printer->last_line) {
		printer->last_line = member->offset / LINE_SIZE;
		buf__printf(out, "%32s/* cache line %" PRIu64 " */\n", "", printer->last_line);
	}
	if (!cost.samples)
		buf__repeat(out, ' ', 10);
	else if (opts->shows_samples || opts->shows_period)
		buf__add_u64_padded(out, opts->shows_period ? cost.period : cost.samples, 10, ' ');
	else
		buf__printf(out, "%9.2f%%", percent_of(cost.period, printer->hot->cost.period));
	buf__printf(out, " %#8" PRIx64 " %6" PRIu64 "  %*s", member->offset, member->type->size,
		    4 * depth, "");
}

/* "TYPE NAME", with the dimensions of an array after the name. */
static void add_declaration(struct buf *out, const struct member *member, bool is_expanded)
{
	const char *type = member->type->name, *name = member->name ?: "";
	size_t length = strcspn(type, is_expanded ? "{" : "[");

	while (length && type[length - 1] == ' ')
		length--;
	text__escape(out, type, length, ESCAPE_TERMINAL);
	if (*name && length && type[length - 1] != '*')
		buf__add_char(out, ' ');
	text__add_safely(out, name);
	if (!is_expanded)
		text__add_safely(out, type + length);
	if (member->bit_size)
		buf__printf(out, ":%u", member->bit_size);
	buf__add_text(out, is_expanded ? " {\n" : ";\n");
}

/* The offset of @member is in the outermost type. Only sampled structs are expanded. */
static void print_member(struct type_printer *printer, const struct member *member, u32 depth)
{
	struct member_list members = type__get_members(member->type);
	struct cost cost = sum_member(printer->hot, member);
	bool is_expanded = members.nr && (cost.samples || !member->name) && depth < MAX_DEPTH;
	bool is_text = printer->opts->format == TABLE_ALIGNED;
	size_t path_size = printer->path.size;

	if ((!cost.samples && printer->opts->skips_empty) || printer->nr_rows++ > MAX_ROWS)
		return;
	if (member->name)
		buf__printf(&printer->path, ".%s", member->name);
	if (is_text) {
		begin_line(printer, member, cost, depth);
		add_declaration(&printer->output->buf, member, is_expanded);
	} else if (member->name || !depth) {
		add_table_row(printer, member, cost);
	}
	for (size_t i = 0; is_expanded && i < members.nr; i++) {
		struct member inner = members.at[i];

		inner.offset += member->offset;
		print_member(printer, &inner, depth + 1);
	}
	if (is_text && is_expanded)
		buf__printf(&printer->output->buf, "%*s};\n", 28 + 4 * depth, "");
	printer->path.size = path_size;
}

static void print_heading(struct type_printer *printer, const struct hot_type *hot)
{
	const struct data_type_opts *opts = printer->opts;
	struct buf *out = &printer->output->buf;

	printer->text.size = 0;
	buf__printf(&printer->text, "%s in %s: %" PRIu64 " sample%s, %.2f%% of %s", get_name(hot),
		    hot->dso->name, hot->cost.samples, text__plural(hot->cost.samples),
		    percent_of(hot->cost.period, printer->periods[hot->evsel->slot]),
		    hot->evsel->name);
	buf__repeat(out, '\n', !!printer->hot);
	text__add_safely(out, buf__text(&printer->text));
	buf__printf(out, "\n%10s %8s %6s  member\n",
		    opts->shows_period	? "period" :
		    opts->shows_samples ? "samples" :
					  "share",
		    "offset", "size");
}

static void print_type(struct type_printer *printer, const struct hot_type *hot)
{
	if (printer->opts->format == TABLE_ALIGNED)
		print_heading(printer, hot);
	printer->hot = hot;
	printer->last_line = printer->nr_rows = 0;
	print_member(printer, &(struct member){ .type = hot->type }, 0);
	output__drain(printer->output);
}

static bool is_selected(const struct type_printer *printer, const struct hot_type *hot)
{
	const char *requested = printer->opts->name, *name = get_name(hot);
	const char *tag = hot->type->kind >= TYPE_STRUCT ? strchr(name, ' ') : NULL;

	if (percent_of(hot->cost.period, printer->periods[hot->evsel->slot]) <
	    printer->opts->percent_limit)
		return false;
	return !requested || !strcmp(requested, name) || (tag && !strcmp(requested, tag + 1));
}

static int compare_types(const void *left, const void *right)
{
	const struct hot_type *a = *(struct hot_type *const *)left;
	const struct hot_type *b = *(struct hot_type *const *)right;

	return compare(a->evsel->slot, b->evsel->slot)	       ?:
		       compare(b->cost.period, a->cost.period) ?:
								 compare(hash__id(a), hash__id(b));
}

static int print_types(struct type_printer *printer, struct diag *diag)
{
	VEC(struct hot_type *) selected __cleanup(vec__cleanup) = {};
	const struct data_type_opts *opts = printer->opts;
	struct hot_type *hot;

	hash__for_each(hot, &printer->types)
		if (is_selected(printer, hot))
			vec__push(&selected, hot);
	if (opts->name && !selected.nr)
		return diag__error(diag, -ENOENT, "no samples access a type named '%s'",
				   opts->name);
	if (printer->nr_samples && !printer->nr_typed) {
		diag__warn(diag, "no sampled instruction accesses a known type");
		diag__hint(diag, "types need the binary's DWARF: build with -g, or give --vmlinux");
	}
	vec__sort(&selected, compare_types);
	table__begin(&printer->table, printer->output, opts->format);
	if (opts->format != TABLE_ALIGNED)
		table__add_columns(&printer->table, "event dso type member member_type offset size "
						    "samples period overhead");
	vec__for_each(type, &selected)
		print_type(printer, *type);
	return table__end(&printer->table);
}

int data_types__print(const struct data_type_opts *opts, struct session *session,
		      struct output *output)
{
	struct type_printer printer = { opts, output, .types = HASH_OF(struct hot_type) };
	struct profile profile __cleanup(profile__exit) = {};
	struct hot_type *hot;
	int err = profile__collect(&profile, session,
				   &(struct profile_opts){ .symbols = true, .unbiased = true });

	if (err)
		return err;
	printer.periods = mem__zalloc(session__nr_events(session), sizeof(u64));
	vec__for_each(entry, &profile.entries)
		add_entry(&printer, *entry);
	err = print_types(&printer, session__diag(session));
	hash__for_each(hot, &printer.types)
		vec__exit(&hot->hits);
	hash__exit(&printer.types);
	buf__exit(&printer.path);
	buf__exit(&printer.text);
	free(printer.periods);
	return err;
}
