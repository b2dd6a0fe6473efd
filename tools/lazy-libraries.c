// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading three libraries would take more than half of perfx's start, though few commands use them:
 * capstone and libpfm4 have 120,000 relocations, and libarchive brings in libxml2, ICU and C++. So
 * this file defines the functions that perfx calls, and loads a library at its first call. The
 * linker drops a library whose functions are all defined here. A static build leaves this file out.
 */
#include <archive.h>
#include <archive_entry.h>
#include <capstone.h>
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tools/builtin.h"
#include "util/base/mem.h"

#define STRINGIFY(token)    #token
#define SONAME(name, major) "lib" #name ".so." STRINGIFY(major)
#define CAPSTONE	    SONAME(capstone, CS_API_MAJOR)
#define LIBPFM		    SONAME(pfm, 4)
#define LIBARCHIVE	    SONAME(archive, 13)

static void *find_function(_Atomic(void *) *cache, const char *library, const char *name)
{
	void *function = *cache, *handle;

	if (function)
		return function;
	handle = dlopen(library, RTLD_NOW);
	function = handle ? dlsym(handle, name) : NULL;
	if (!function)
		perfx__exit_with_message(
			mem__printf("perfx: cannot load a library: %s\n", dlerror()));
	return *cache = function;
}

/* @library's own definition of @function. */
#define GET_FUNCTION(library, function)                                         \
	({                                                                      \
		static _Atomic(void *) cache;                                   \
		(typeof(&(function)))find_function(&cache, library, #function); \
	})

/* The compiler checks each definition against the library's header. */
#define DEFINE(library, type, function, parameters, arguments)    \
	type function parameters                                  \
	{                                                         \
		return GET_FUNCTION(library, function) arguments; \
	}
#define DEFINE0(library, type, function)       DEFINE(library, type, function, (void), ())
#define DEFINE1(library, type, function, A)    DEFINE(library, type, function, (A a), (a))
#define DEFINE2(library, type, function, A, B) DEFINE(library, type, function, (A a, B b), (a, b))
#define DEFINE3(library, type, function, A, B, C) \
	DEFINE(library, type, function, (A a, B b, C c), (a, b, c))
#define DEFINE4(library, type, function, A, B, C, D) \
	DEFINE(library, type, function, (A a, B b, C c, D d), (a, b, c, d))
#define DEFINE5(library, type, function, A, B, C, D, E) \
	DEFINE(library, type, function, (A a, B b, C c, D d, E e), (a, b, c, d, e))

/* clang-format off */
DEFINE1(CAPSTONE, cs_err, cs_close, csh *)
DEFINE5(CAPSTONE, bool, cs_disasm_iter, csh, const uint8_t **, size_t *, uint64_t *, cs_insn *)
DEFINE2(CAPSTONE, void, cs_free, cs_insn *, size_t)
DEFINE1(CAPSTONE, cs_insn *, cs_malloc, csh)
DEFINE3(CAPSTONE, cs_err, cs_open, cs_arch, cs_mode, csh *)

DEFINE1(LIBPFM, int, pfm_find_event, const char *)
DEFINE4(LIBPFM, pfm_err_t, pfm_get_event_attr_info, int, int, pfm_os_t, pfm_event_attr_info_t *)
DEFINE3(LIBPFM, pfm_err_t, pfm_get_event_info, int, pfm_os_t, pfm_event_info_t *)
DEFINE1(LIBPFM, int, pfm_get_event_next, int)
DEFINE4(LIBPFM, pfm_err_t, pfm_get_os_event_encoding, const char *, int, pfm_os_t, void *)
DEFINE2(LIBPFM, pfm_err_t, pfm_get_pmu_info, pfm_pmu_t, pfm_pmu_info_t *)
DEFINE0(LIBPFM, pfm_err_t, pfm_initialize)
DEFINE0(LIBPFM, void, pfm_terminate)

DEFINE1(LIBARCHIVE, mode_t, archive_entry_filetype, struct archive_entry *)
DEFINE1(LIBARCHIVE, void, archive_entry_free, struct archive_entry *)
DEFINE1(LIBARCHIVE, time_t, archive_entry_mtime, struct archive_entry *)
DEFINE1(LIBARCHIVE, long, archive_entry_mtime_nsec, struct archive_entry *)
DEFINE0(LIBARCHIVE, struct archive_entry *, archive_entry_new)
DEFINE1(LIBARCHIVE, const char *, archive_entry_pathname, struct archive_entry *)
DEFINE2(LIBARCHIVE, void, archive_entry_set_mode, struct archive_entry *, mode_t)
DEFINE3(LIBARCHIVE, void, archive_entry_set_mtime, struct archive_entry *, time_t, long)
DEFINE2(LIBARCHIVE, void, archive_entry_set_pathname, struct archive_entry *, const char *)
DEFINE2(LIBARCHIVE, void, archive_entry_set_size, struct archive_entry *, la_int64_t)
DEFINE1(LIBARCHIVE, la_int64_t, archive_entry_size, struct archive_entry *)
DEFINE1(LIBARCHIVE, const char *, archive_error_string, struct archive *)
DEFINE2(LIBARCHIVE, la_int64_t, archive_filter_bytes, struct archive *, int)
DEFINE1(LIBARCHIVE, int, archive_filter_count, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_format, struct archive *)
DEFINE1(LIBARCHIVE, const char *, archive_format_name, struct archive *)
DEFINE3(LIBARCHIVE, la_ssize_t, archive_read_data, struct archive *, void *, size_t)
DEFINE1(LIBARCHIVE, int, archive_read_free, struct archive *)
DEFINE0(LIBARCHIVE, struct archive *, archive_read_new)
DEFINE2(LIBARCHIVE, int, archive_read_next_header, struct archive *, struct archive_entry **)
DEFINE5(LIBARCHIVE, int, archive_read_open, struct archive *, void *, archive_open_callback *,
	archive_read_callback *, archive_close_callback *)
DEFINE3(LIBARCHIVE, int, archive_read_open_fd, struct archive *, int, size_t)
DEFINE3(LIBARCHIVE, int, archive_read_open_memory, struct archive *, const void *, size_t)
DEFINE1(LIBARCHIVE, int, archive_read_support_filter_bzip2, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_filter_lz4, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_filter_xz, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_filter_zstd, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_format_empty, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_format_raw, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_format_tar, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_format_zip_seekable, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_read_support_format_zip_streamable, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_write_add_filter_bzip2, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_write_add_filter_gzip, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_write_add_filter_none, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_write_add_filter_xz, struct archive *)
DEFINE1(LIBARCHIVE, int, archive_write_close, struct archive *)
DEFINE3(LIBARCHIVE, la_ssize_t, archive_write_data, struct archive *, const void *, size_t)
DEFINE1(LIBARCHIVE, int, archive_write_free, struct archive *)
DEFINE2(LIBARCHIVE, int, archive_write_header, struct archive *, struct archive_entry *)
DEFINE0(LIBARCHIVE, struct archive *, archive_write_new)
DEFINE5(LIBARCHIVE, int, archive_write_open, struct archive *, void *, archive_open_callback *,
	archive_write_callback *, archive_close_callback *)
DEFINE2(LIBARCHIVE, int, archive_write_set_bytes_in_last_block, struct archive *, int)
DEFINE1(LIBARCHIVE, int, archive_write_set_format_pax, struct archive *)
/* clang-format on */

void archive_set_error(struct archive *archive, int number, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = mem__vprintf(format, args);
	va_end(args);
	GET_FUNCTION(LIBARCHIVE, archive_set_error)(archive, number, "%s", message);
	free(message);
}
