// SPDX-License-Identifier: GPL-2.0-only
/*
 * One sweep over the sorted paths finds every box: a box opens where a path leaves the one before
 * it, and closes where a later one leaves it.
 */
#include "flame.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In pixels. */
#define MARGIN		12
#define HEADING_HEIGHT	56
#define LEGEND_HEIGHT	32
#define ROW_HEIGHT	17
#define MIN_BOX_WIDTH	1
#define TEXT_INSET	3
#define CHARACTER_WIDTH 6.7 /* of any monospace font at 11 pixels */

struct sums {
	uint64_t weight, baseline;
};

struct box {
	const struct name *name;
	struct sums before, own; /* all that lies to its left, and its own */
	struct sums self;	 /* of the paths that end in it, or in what is inlined into it */
	uint32_t row;
};

struct flame {
	const struct flame_opts *opts;
	struct perfx_buf *out;
	PERFX_ARRAY(struct box) boxes;
	struct sums total;
	double scale;		 /* pixels for each unit of weight */
	double largest_change;	 /* of any box */
	double deeper_fraction;	 /* of the paths that go on past the rows that are drawn */
	uint32_t depth, nr_rows; /* of the boxes, and of those that are drawn */
};

struct color {
	int hue, saturation, lightness;
	const char *label;
};

static const struct color colors[NR_NAME_KINDS] = {
	[NAME_USER] = { 30, 92, 67, "user" },
	[NAME_INLINED] = { 42, 88, 80, "inlined" },
	[NAME_KERNEL] = { 212, 76, 72, "kernel" },
	[NAME_KERNEL_INLINED] = { 200, 72, 84, "inlined in the kernel" },
	[NAME_JIT] = { 135, 48, 66, "JIT" },
	[NAME_OTHER] = { 0, 0, 78, "unknown" },
	[NAME_THREAD] = { 260, 30, 84, "thread" },
};

static const struct color color_of_more = { 4, 88, 64, "more" };
static const struct color color_of_less = { 214, 80, 62, "less" };
static const struct color color_of_new = { 28, 96, 58, "new" };
static const struct color color_of_gone = { 172, 56, 52, "gone" };
static const struct color color_of_unchanged = { 0, 0, 92, "no change beyond noise" };

static double get_extent(struct sums sums)
{
	return (double)sums.weight + (double)sums.baseline;
}

static double get_change(struct sums sums)
{
	return (double)sums.weight - (double)sums.baseline;
}

/* The change that the color of @box shows. */
static double get_shown_change(const struct flame *flame, const struct box *box)
{
	double difference = get_change(flame->opts->compares_self ? box->self : box->own);

	switch (box->name->change) {
	case NAME_UNTESTED:
		return difference;
	case NAME_MORE:
	case NAME_NEW:
		return fmax(difference, 0);
	case NAME_LESS:
	case NAME_GONE:
		return fmin(difference, 0);
	default:
		return 0;
	}
}

static void close_box(struct flame *flame, struct box box, struct sums end)
{
	box.own =
		(struct sums){ end.weight - box.before.weight, end.baseline - box.before.baseline };
	if (box.row && get_extent(box.own) * flame->scale < MIN_BOX_WIDTH)
		return;
	*perfx_array__add(&flame->boxes) = box;
	flame->largest_change = fmax(flame->largest_change, fabs(get_shown_change(flame, &box)));
	if (box.row >= flame->depth)
		flame->depth = box.row + 1;
}

/*
 * One deep recursion would make the picture tall and almost empty. So a row is drawn only if it has
 * a minimum fraction of the weight: 0 up to row 20, and rising to 10% at row 60.
 */
static double get_min_row_fraction(uint32_t row)
{
	return fmin((row - 20.0) / 400, 0.1);
}

static void select_rows(struct flame *flame, const struct perfx_paths *paths)
{
	AUTO_FREE double *shares = perfx__zalloc(flame->depth + 1, sizeof(*shares));
	uint32_t requested = flame->opts->nr_rows, nr = 1;

	for (size_t i = 0; i < flame->boxes.nr; i++)
		shares[flame->boxes.at[i].row] +=
			get_extent(flame->boxes.at[i].own) / fmax(get_extent(flame->total), 1);
	while (nr < flame->depth &&
	       (requested ? nr < requested : shares[nr] >= get_min_row_fraction(nr)))
		nr++;
	flame->nr_rows = nr;
	for (size_t i = 0; i < paths->nr; i++) {
		const struct perfx_path *path = paths->at[i];

		if (path->depth >= nr)
			flame->deeper_fraction +=
				get_extent((struct sums){ path->weight, path->baseline }) /
				fmax(get_extent(flame->total), 1);
	}
}

/* @leaf is the last of the open boxes, and the root is before them all. */
static void add_self_cost(struct box *leaf, const struct perfx_path *path)
{
	while (name__is_inlined(leaf->name))
		leaf--;
	leaf->self.weight += path->weight;
	leaf->self.baseline += path->baseline;
}

static void find_boxes(struct flame *flame, const struct perfx_paths *paths,
		       const struct name_table *names)
{
	static const struct name root = { "all", "", sizeof("all") - 1, NAME_THREAD,
					  NAME_UNCHANGED };
	AUTO_FREE PERFX_ARRAY(struct box) open = {};
	struct sums at = {};

	*perfx_array__add(&open) = (struct box){ &root };
	for (size_t i = 0; i < paths->nr; i++) {
		const struct perfx_path *path = paths->at[i];

		while (open.nr > path->nr_shared + 1)
			close_box(flame, open.at[--open.nr], at);
		for (uint32_t depth = path->nr_shared; depth < path->depth; depth++)
			*perfx_array__add(&open) = (struct box){ names->list.at[path->names[depth]],
								 at, .row = depth + 1 };
		add_self_cost(&open.at[open.nr - 1], path);
		at.weight += path->weight;
		at.baseline += path->baseline;
	}
	while (open.nr)
		close_box(flame, open.at[--open.nr], at);
}

static void add_xml(struct perfx_buf *out, const char *text)
{
	perfx_buf__add_escaped(out, text, strlen(text), PERFX_ESCAPE_XML);
}

/* As #rrggbb, since not every viewer of SVG knows hsl(). */
static void add_color(struct perfx_buf *out, struct color color)
{
	double lightness = color.lightness / 100.0;
	double chroma = color.saturation / 100.0 * fmin(lightness, 1 - lightness);

	perfx_buf__add_text(out, "#");
	for (int channel = 0; channel < 3; channel++) {
		double sector = fmod(12 - 4 * channel + color.hue / 30.0, 12);
		double level = lightness - chroma * fmax(-1, fmin(fmin(sector - 3, 9 - sector), 1));

		perfx_buf__printf(out, "%02x", (unsigned int)lround(255 * level));
	}
}

/* A function has the same shade everywhere, and mostly another than its adjacent ones. */
static struct color get_name_color(const struct name *name)
{
	struct color color = colors[name->kind];
	uint32_t hash = 0;

	for (size_t i = 0; i < name->length; i++)
		hash = hash * 31 + (unsigned char)name->text[i];
	color.hue += (int)(hash % 17) - 8;
	color.lightness += (int)(hash / 17 % 9) - 4;
	return color;
}

static struct color get_change_color(const struct flame *flame, const struct box *box)
{
	double difference = get_shown_change(flame, box);
	struct color color = difference > 0 ? color_of_more : color_of_less;
	double strength = sqrt(fabs(difference) / fmax(flame->largest_change, 1));

	if (box->name->change >= NAME_NEW)
		return box->name->change == NAME_NEW ? color_of_new : color_of_gone;
	color.saturation = (int)(color.saturation * fmin(1, 3 * strength));
	color.lightness = (int)(92 - (92 - color.lightness) * strength);
	return color;
}

static const char *get_mark(const struct name *name)
{
	return name->change == NAME_NEW ? "[new] " : name->change == NAME_GONE ? "[gone] " : "";
}

static void add_weight(const struct flame *flame, uint64_t weight, bool needs_unit)
{
	static const char *const time_units[] = { "ns", "µs", "ms", "s" };
	double amount = (double)weight;
	int index = 0;

	if (strcmp(flame->opts->unit, "ns")) {
		perfx_buf__printf(flame->out, "%" PRIu64 "%s", weight, needs_unit ? " " : "");
		add_xml(flame->out, needs_unit ? flame->opts->unit : "");
		return;
	}
	for (; amount >= 1000 && index < 3; index++)
		amount /= 1000;
	perfx_buf__printf(flame->out, "%.*f %s", index ? 2 : 0, amount, time_units[index]);
}

static void add_tooltip(const struct flame *flame, const struct box *box)
{
	const char *binary = box->name->binary;
	struct perfx_buf *out = flame->out;

	perfx_buf__add_text(out, "<title>");
	add_xml(out, get_mark(box->name));
	add_xml(out, box->name->text);
	perfx_buf__add_text(out, " (");
	if (flame->opts->is_differential) {
		add_weight(flame, box->own.baseline, false);
		perfx_buf__add_text(out, " to ");
	}
	add_weight(flame, box->own.weight, true);
	if (!flame->opts->is_differential)
		perfx_buf__printf(out, ", %.2f%%",
				  100 * get_extent(box->own) / fmax(get_extent(flame->total), 1));
	else if (box->own.baseline)
		perfx_buf__printf(out, ", %+.1f%%", 100 * get_change(box->own) / box->own.baseline);
	perfx_buf__add_text(out, *binary ? ") in " : ")");
	add_xml(out, binary);
	perfx_buf__add_text(out, "</title>");
}

/* The size of the start of @text that fits in @available_width columns. CJK and beyond take two. */
static size_t fit_text(const char *text, size_t available_width)
{
	size_t size = 0;

	for (; text[size]; size++) {
		unsigned char byte = text[size];
		size_t width = byte >= 0xe3 ? 2 : (byte & 0xc0) != 0x80;

		if (width > available_width)
			break;
		available_width -= width;
	}
	return size;
}

static void add_label(struct perfx_buf *out, const struct name *name, double x, int y, double width)
{
	size_t available_width = (size_t)fmax(0, (width - 2 * TEXT_INSET) / CHARACTER_WIDTH),
	       last_part;
	AUTO_FREE struct perfx_buf label = {};
	const char *mark = get_mark(name), *text;
	bool is_truncated;

	if (available_width < 3)
		return;
	/* A narrow box omits the mark, since its color has the same meaning. */
	if (available_width < 2 * strlen(mark))
		mark = "";
	available_width -= strlen(mark);
	last_part = name__format_label(name, &label);
	text = perfx_buf__text(&label);
	if (text[fit_text(text, available_width)])
		text += last_part;
	is_truncated = text[fit_text(text, available_width)];
	perfx_buf__printf(out, "<text x=\"%.1f\" y=\"%d\">%s", x + TEXT_INSET, y + ROW_HEIGHT - 5,
			  mark);
	perfx_buf__add_escaped(out, text, fit_text(text, available_width - is_truncated),
			       PERFX_ESCAPE_XML);
	perfx_buf__add_text(out, is_truncated ? "…</text>" : "</text>");
}

static void add_box(const struct flame *flame, const struct box *box)
{
	uint32_t row = flame->opts->is_inverted ? box->row : flame->nr_rows - 1 - box->row;
	double x = MARGIN + get_extent(box->before) * flame->scale;
	double width =
		box->row ? get_extent(box->own) * flame->scale : flame->opts->width - 2 * MARGIN;
	int y = HEADING_HEIGHT + (int)row * ROW_HEIGHT;
	struct perfx_buf *out = flame->out;

	perfx_buf__add_text(out, "<g>");
	add_tooltip(flame, box);
	perfx_buf__printf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"", x,
			  y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
	add_color(out, flame->opts->is_differential ? get_change_color(flame, box) :
						      get_name_color(box->name));
	perfx_buf__add_text(out, "\"/>");
	add_label(out, box->name, x, y, width);
	perfx_buf__add_text(out, "</g>\n");
}

static void add_swatch(const struct flame *flame, struct color color, double *x)
{
	int y = HEADING_HEIGHT + (int)flame->nr_rows * ROW_HEIGHT + MARGIN;

	perfx_buf__printf(flame->out,
			  "<rect x=\"%.1f\" y=\"%d\" width=\"10\" height=\"10\" fill=\"", *x, y);
	add_color(flame->out, color);
	perfx_buf__printf(flame->out, "\"/><text x=\"%.1f\" y=\"%d\" fill=\"#555\">%s</text>\n",
			  *x + 14, y + 9, color.label);
	*x += 28 + CHARACTER_WIDTH * (double)strlen(color.label);
}

static void add_legend(const struct flame *flame)
{
	unsigned int kinds = 0, changes = 0;
	double x = MARGIN;

	for (size_t i = 0; i < flame->boxes.nr; i++) {
		kinds |= 1U << flame->boxes.at[i].name->kind;
		changes |= 1U << flame->boxes.at[i].name->change;
	}
	if (flame->opts->is_differential) {
		add_swatch(flame, color_of_more, &x);
		add_swatch(flame, color_of_less, &x);
		if (changes & 1U << NAME_NEW)
			add_swatch(flame, color_of_new, &x);
		if (changes & 1U << NAME_GONE)
			add_swatch(flame, color_of_gone, &x);
		if (!(changes & 1U << NAME_UNTESTED))
			add_swatch(flame, color_of_unchanged, &x);
		return;
	}
	for (int kind = 0; kind < NAME_THREAD; kind++)
		if (kinds & 1U << kind)
			add_swatch(flame, colors[kind], &x);
}

static void add_heading(const struct flame *flame)
{
	uint32_t height = HEADING_HEIGHT + flame->nr_rows * ROW_HEIGHT + LEGEND_HEIGHT;
	const struct flame_opts *opts = flame->opts;
	struct perfx_buf *out = flame->out;

	perfx_buf__printf(out,
			  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
			  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
			  "viewBox=\"0 0 %u %u\" font-size=\"11\" fill=\"#1a1a1a\" "
			  "font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n"
			  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
			  "<text x=\"%d\" y=\"25\" font-family=\"sans-serif\" font-size=\"16\" "
			  "font-weight=\"bold\">",
			  opts->width, height, opts->width, height, MARGIN);
	add_xml(out, opts->title);
	perfx_buf__printf(out,
			  "</text>\n<text x=\"%d\" y=\"43\" font-family=\"sans-serif\" "
			  "font-size=\"12\" fill=\"#555\">",
			  MARGIN);
	add_xml(out, opts->subtitle);
	if (flame->deeper_fraction >= 0.0005)
		perfx_buf__printf(out, "; %.1f%% goes deeper than is drawn",
				  100 * flame->deeper_fraction);
	perfx_buf__add_text(out, "</text>\n");
}

void flame__draw(struct perfx_paths *paths, const struct name_table *names,
		 const struct flame_opts *opts, struct perfx_buf *out)
{
	struct flame flame = { .opts = opts, .out = out };

	name_table__sort_paths(names, paths);
	for (size_t i = 0; i < paths->nr; i++) {
		flame.total.weight += paths->at[i]->weight;
		flame.total.baseline += paths->at[i]->baseline;
	}
	flame.scale = (opts->width - 2 * MARGIN) / fmax(get_extent(flame.total), 1);
	find_boxes(&flame, paths, names);
	select_rows(&flame, paths);
	add_heading(&flame);
	for (size_t i = flame.boxes.nr; i--;)
		if (flame.boxes.at[i].row < flame.nr_rows)
			add_box(&flame, &flame.boxes.at[i]);
	add_legend(&flame);
	perfx_buf__add_text(out, "</svg>\n");
	free(flame.boxes.at);
}
