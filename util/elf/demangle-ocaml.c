// SPDX-License-Identifier: GPL-2.0-only
/*
 * ocamlopt prefixes "caml" to the module's name, writes "__" or "." between the parts of a path,
 * and "$" with two hex digits for any other punctuation. The number at the end is kept, because it
 * distinguishes functions of one name: camlLedger__$2b$2b_81 is Ledger.++_81.
 */
#include <ctype.h>
#include <stdlib.h>

#include "util/elf/demangle.h"

bool demangle_ocaml(const char *mangled, struct buf *out)
{
	const char *text = mangled + strlen("caml");

	if (!isupper((u8)*text))
		return false;
	while (*text) {
		if (text[0] == '_' && text[1] == '_') {
			buf__add_char(out, '.');
			text += 2;
		} else if (text[0] == '$' && isxdigit((u8)text[1]) && isxdigit((u8)text[2])) {
			char byte = (char)strtoul((char[]){ text[1], text[2], '\0' }, NULL, 16);

			if (!byte)
				return false;
			buf__add_char(out, byte);
			text += 3;
		} else {
			buf__add_char(out, *text++);
		}
	}
	return true;
}
