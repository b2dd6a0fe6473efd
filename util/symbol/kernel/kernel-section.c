// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/kernel/kernel-section.h"

#include <zstd.h>

#include "util/archive/compress.h"
#include "util/archive/decompress.h"
#include "util/base/cursor.h"

#define VERSION	      1
#define MAX_TEXT_SIZE (256 * MiB)

void kernel_section__write(const struct buf *kallsyms, struct buf *section)
{
	buf__add_le(section, VERSION, sizeof(u32));
	compress__add_frame(kallsyms, section);
}

int kernel_section__read(const struct env *env, struct buf *kallsyms, struct diag *diag)
{
	const struct feature_bytes *section = &env->features[FEATURE_PERFX_KERNEL_SYMBOLS];
	struct cursor cursor = cursor__over(section->data, section->size, HOST_IS_BIG_ENDIAN);
	size_t start = kallsyms->size;
	u32 version = cursor__u32(&cursor);

	if (!section->size)
		return -ENOENT;
	if (version > VERSION) {
		diag__warn(diag, "the recording's kernel symbols are of version %u: %s", version,
			   "only a newer perfx can read them");
		return -EPROTO;
	}
	if (version && ZSTD_findFrameCompressedSize(cursor.at, cursor.left) == cursor.left &&
	    !unpack__bytes(cursor.at, cursor.left, kallsyms, MAX_TEXT_SIZE))
		return 0;
	kallsyms->size = start;
	diag__corruption(diag, "the recording's kernel symbols are corrupt");
	return -EBADMSG;
}
