// SPDX-License-Identifier: GPL-2.0-only
/*
 * The page is page.html, page.css and the scripts, around the profile. Names and other small tables
 * are JSON, and numbers.c writes the large ones.
 */
#include "page.h"

#include <stdlib.h>
#include <string.h>

#include "numbers.h"

/* clang-format off */
static const unsigned char page_html[] = {
#embed "page.html" suffix(, 0)
};

static const unsigned char page_css[] = {
#embed "page.css" suffix(, 0)
};

static const unsigned char page_js[] = {
#embed "profile.js" suffix(,)
#embed "state.js" suffix(,)
#embed "sums.js" suffix(,)
#embed "format.js" suffix(,)
#embed "search.js" suffix(,)
#embed "graph.js" suffix(,)
#embed "heat-map.js" suffix(,)
#embed "tables.js" suffix(,)
#embed "header.js" suffix(,)
#embed "controls.js" suffix(, 0)
};
/* clang-format on */

void page__open(struct page *page, struct perfx_pool *pool, struct perfx_buf *out)
{
	*page = (struct page){ .paths = perfx_paths__new(pool, false),
			       .json.out = out,
			       .pool = pool,
			       .lines = perfx_hash__new(0) };
	perfx_hash__intern(page->lines, "", 0, NULL);
	perfx_buf__printf(out, "%s<style>\n%s</style>\n", page_html, page_css);
	perfx_buf__add_text(out, "<script id=\"profile\" type=\"application/json\">");
	perfx_json__open_object(&page->json, NULL);
}

/* As in a report, the directory is omitted. It would disclose paths of the build machine. */
static uint32_t intern_line(struct page *page, const struct perfx_frame *frame)
{
	struct perfx_buf *text = &page->text;
	const char *slash;

	if (!frame->file || !frame->line)
		return 0;
	slash = strrchr(frame->file, '/');
	text->size = 0;
	perfx_buf__add_text(text, slash ? slash + 1 : frame->file);
	perfx_buf__add(text, ":", 1);
	perfx_buf__add_u64(text, frame->line);
	return perfx_hash__id(perfx_hash__intern(page->lines, text->data, text->size, NULL));
}

uint32_t page__add_frames(void *context, struct perfx_frame *frames, size_t nr,
			  struct perfx_name_ids *ids)
{
	struct page *page = context;

	name_table__add_frames(&page->names, frames, nr, ids);
	return intern_line(page, frames);
}

static void write_names(struct page *page)
{
	struct perfx_json *json = &page->json;
	struct perfx_buf *label = &page->text;

	perfx_json__open_array(json, "names");
	for (size_t i = 0; i < page->names.list.nr; i++) {
		const struct name *name = page->names.list.at[i];
		size_t last_part = name__format_label(name, label);

		perfx_json__open_array(json, NULL);
		perfx_json__text(json, NULL, name->text);
		perfx_json__text(json, NULL, name->binary);
		perfx_json__u64(json, NULL, name->kind);
		if (last_part || label->size != name->length) {
			perfx_json__text(json, NULL, perfx_buf__text(label));
			perfx_json__text(json, NULL, perfx_buf__text(label) + last_part);
		}
		perfx_json__close_array(json);
	}
	perfx_json__close_array(json);
}

static void write_lines(struct page *page)
{
	perfx_json__open_array(&page->json, "lines");
	for (uint32_t i = 0; i < perfx_hash__nr(page->lines); i++)
		perfx_json__text(&page->json, NULL,
				 perfx_hash__key(page->lines, perfx_hash__at(page->lines, i)));
	perfx_json__close_array(&page->json);
}

static void write_buckets(struct perfx_json *json, const struct buckets *buckets)
{
	if (!buckets->nr)
		return;
	perfx_json__open_object(json, "buckets");
	perfx_json__u64(json, "count", buckets->nr);
	perfx_json__u64(json, "widthMs", buckets->width_ms);
	perfx_json__u64(json, "startMs", buckets->starts_ms[0]);
	perfx_json__close_object(json);
}

void page__close(struct page *page)
{
	struct perfx_buf *out = page->json.out;

	name_table__sort_paths(&page->names, page->paths);
	write_buckets(&page->json, &page->buckets);
	write_names(page);
	write_lines(page);
	perfx_json__close_object(&page->json);
	perfx_buf__add_text(out, "</script>\n<script id=\"numbers\" type=\"text/plain\">");
	page__write_numbers(page, out);
	perfx_buf__printf(out, "</script>\n<script>\n%s</script>\n", page_js);
	perfx_paths__delete(page->paths);
	name_table__exit(&page->names);
	perfx_hash__delete(page->lines);
	free(page->entries.at);
	free(page->items.at);
	free(page->buckets.starts_ms);
	free(page->text.data);
}
