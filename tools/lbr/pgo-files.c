// SPDX-License-Identifier: GPL-2.0-only
#include "tools/lbr/lbr.h"

#include <sys/stat.h>

#include "util/base/text.h"
#include "util/input/text-file.h"
#include "util/pgo/generator.h"
#include "util/pgo/write.h"

#define MAX_UNSYMBOLIZED_SIZE (8192 * MiB)

struct writer {
	const struct collection *collection;
	const struct pgo_opts *opts;
	struct invocation *inv;
	struct diag *diag;
	struct prefetcher *prefetcher;
	struct hash file_names; /* those taken in the output directory */
	size_t nr_written;
};

/* Binaries of one name are told apart by their build-ids. */
static char *make_path_in_directory(struct writer *writer, const struct target *target,
				    enum pgo_format format)
{
	struct buf path = {};
	size_t start;
	bool is_new;

	buf__printf(&path, "%s/", writer->inv->output_path);
	start = path.size;
	for (const char *at = target->name; *at; at++)
		if (*at != '[' && *at != ']')
			buf__add_char(&path, *at == '/' ? '_' : *at);
	for (size_t stem = path.size;; stem = path.size) {
		buf__add_text(&path, pgo_format__get_suffix(format));
		hash__intern(&writer->file_names, path.data + start, path.size - start, &is_new);
		if (is_new)
			break;
		path.size = stem;
		buf__add_char(&path, '-');
		build_id__format(&target->build_id, &path);
	}
	buf__text(&path);
	return path.data;
}

static int write_file(struct writer *writer, const char *path, enum pgo_format format,
		      const struct buf *content)
{
	bool is_text = format == PGO_TEXT || format >= PGO_BOLT;
	struct output output;
	int err = invocation__open_output(writer->inv, &output, path, is_text ? 0 : OUTPUT_BINARY);

	return err ?: output__close(&output, output__write(&output, content->data, content->size));
}

/* @path is their prefix, or clang's file. Neither is replaced unless both can be written. */
static int write_propeller_files(struct writer *writer, const char *path,
				 const struct propeller_profile *profile,
				 const struct buf *clusters)
{
	int length = strlen(path) -
		     (text__ends_with(path, PROPELLER_CC_SUFFIX) ? strlen(PROPELLER_CC_SUFFIX) : 0);
	char *cc_path = mem__printf("%.*s" PROPELLER_CC_SUFFIX, length, path);
	char *ld_path = mem__printf("%.*s" PROPELLER_LD_SUFFIX, length, path);
	struct output output;
	int err = invocation__open_output(writer->inv, &output, ld_path, 0);

	if (!err) {
		propeller_profile__write_symbol_order(profile, &output.buf);
		err = output__close(&output,
				    output__flush(&output) ?:
					    write_file(writer, cc_path, PGO_PROPELLER, clusters));
	}
	free(cc_path);
	free(ld_path);
	return err;
}

static int write_profile(struct writer *writer, const struct profile_generator *generator,
			 enum pgo_format format, const struct buf *content)
{
	const char *path = writer->inv->output_path;
	char *made_path = NULL;
	int err;

	if (pgo_opts__needs_directory(writer->opts)) {
		if (mkdir(path, 0777) && errno != EEXIST)
			return diag__cannot(writer->diag, -errno, "create", path);
		path = made_path = make_path_in_directory(writer, generator->target, format);
	}
	if (format == PGO_PROPELLER)
		err = write_propeller_files(writer, path, &generator->propeller, content);
	else
		err = write_file(writer, path, format, content);
	writer->nr_written += !err;
	free(made_path);
	return err;
}

static int read_unsymbolized(struct writer *writer, struct profile_generator *generator,
			     const char *path)
{
	struct buf text __cleanup(buf__exit) = {};
	int err = text_file__load(path, &text, MAX_UNSYMBOLIZED_SIZE);

	if (err)
		return diag__cannot(writer->diag, err, "read", path);
	return context_counters__read(profile_generator__get_counters(generator, CONSUMER_LLVM),
				      path, &text, writer->diag);
}

/* It is a failure only for a binary that the user named. */
static int report_no_profile(struct writer *writer, struct profile_generator *generator,
			     enum pgo_format format)
{
	const struct target *target = generator->target;
	struct buf message __cleanup(buf__exit) = {};

	buf__printf(&message, "no %s profile for '%s': %s", pgo_format__get_title(format),
		    target->name, buf__text(&generator->problem));
	if (!target->file) {
		diag__warn(writer->diag, "%s", buf__text(&message));
		return 0;
	}
	diag__error(writer->diag, 0, "%s", buf__text(&message));
	if (generator->hint)
		diag__hint(writer->diag, "%s", generator->hint);
	targets__hint_at_samples(&writer->collection->targets, writer->diag);
	return -ENODATA;
}

/* @formats has a bit for each that was written. LLVM's all have the same content. */
static void report_profiles(struct profile_generator *generator, unsigned int formats,
			    struct diag *diag)
{
	if (!formats || diag->verbosity < 0)
		return;
	profile_generator__account(generator, pgo_format__consumer(__builtin_ctz(formats)), diag);
	for (int format = 0; format < NR_PGO_FORMATS; format++) {
		if (!(formats & BIT(format)))
			continue;
		profile_generator__report_coverage(generator, format, diag);
		formats &= ~LLVM_FORMATS;
	}
}

static int write_profiles(struct writer *writer, struct target *target)
{
	int err = 0, missing_input = 0;
	unsigned int written_formats = 0;
	struct buf content __cleanup(buf__exit) = {};
	struct profile_generator generator;

	for (int i = 0; i < NR_CONSUMERS; i++)
		if (i != CONSUMER_BOLT && counts__has_samples(&target->counts[i]))
			prefetcher__read_code(writer->prefetcher, target->code, &target->counts[i]);
	profile_generator__init(&generator, target,
				prefetcher__get_program(writer->prefetcher, target->code),
				writer->opts, writer->prefetcher->pool);
	vec__for_each(path, &writer->opts->unsymbolized)
		err = err ?: read_unsymbolized(writer, &generator, *path);
	for (int format = 0; format < NR_PGO_FORMATS && !err; format++) {
		content.size = 0;
		if (!(writer->opts->formats & BIT(format)))
			continue;
		if (!profile_generator__generate(&generator, format, &content)) {
			missing_input = report_no_profile(writer, &generator, format);
			continue;
		}
		err = write_profile(writer, &generator, format, &content);
		written_formats |= BIT(format);
	}
	if (!err)
		report_profiles(&generator, written_formats, writer->diag);
	profile_generator__exit(&generator);
	return err ?: missing_input;
}

/* One binary's failure does not keep the others from their profiles. */
static int write_all(struct writer *writer)
{
	const struct collection *collection = writer->collection;
	int result = 0;

	vec__for_each(at, &collection->targets.list) {
		struct target *target = *at;
		int err = 0;

		if (target->is_hit || writer->opts->unsymbolized.nr)
			err = write_profiles(writer, target);
		else if (target->file)
			err = collection__report_no_samples(collection, target, writer->diag);
		result = result ?: err;
	}
	collection__list_missing_files(collection, writer->diag);
	if (!result && !writer->nr_written)
		return collection__report_no_samples(collection, NULL, writer->diag);
	if (!result && collection->nr_outside_targets)
		diag__warn(writer->diag,
			   "%" PRIu64 " of the %" PRIu64 " samples lie wholly in other code",
			   collection->nr_outside_targets, collection->nr_samples);
	return result;
}

int pgo_files__write(const struct collection *collection, struct prefetcher *prefetcher,
		     struct invocation *inv)
{
	struct writer writer = { collection, collection->targets.opts, inv, inv->diag, prefetcher };
	int err = write_all(&writer);

	hash__exit(&writer.file_names);
	return err;
}
