// SPDX-License-Identifier: GPL-2.0-only
/* Linux's Documentation/core-api/printk-formats.rst defines the letters. */
#include "util/tracepoint/print-address.h"

#include <arpa/inet.h>

#include "util/base/cursor.h"
#include "util/base/slice.h"

/* Each hexadecimal digit of @layout is the index of a byte to print. The rest is copied. */
static void print_layout(const char *layout, const u8 *bytes, struct buf *out)
{
	for (; *layout; layout++) {
		if (digit_value(*layout) < 16)
			buf__add_hex_padded(out, bytes[digit_value(*layout)], 2, '0');
		else
			buf__add_char(out, *layout);
	}
}

static void print_ip4(const char *extension, const u8 *bytes, bool swap, struct buf *out)
{
	bool is_reversed =
		strchr(extension, 'l') || (strchr(extension, 'h') && swap == HOST_IS_BIG_ENDIAN);

	for (int i = 0; i < 4; i++) {
		buf__repeat(out, '.', !!i);
		buf__add_u64_padded(out, bytes[is_reversed ? 3 - i : i], *extension == 'i' ? 3 : 0,
				    '0');
	}
}

static void print_ip6(const char *extension, const u8 *bytes, struct buf *out)
{
	char text[INET6_ADDRSTRLEN];

	if (*extension == 'i')
		print_layout("0123456789abcdef", bytes, out);
	else if (strchr(extension, 'c'))
		buf__add_text(out, inet_ntop(AF_INET6, bytes, text, sizeof(text)));
	else
		print_layout("01:23:45:67:89:ab:cd:ef", bytes, out);
}

static void print_socket_address(const char *extension, const u8 *bytes, bool swap, struct buf *out)
{
	bool has_port = strchr(extension, 'p');
	u16 family = load_u16(bytes, swap);

	if (family == AF_INET) {
		print_ip4(extension, bytes + offsetof(struct sockaddr_in, sin_addr), swap, out);
	} else if (family == AF_INET6) {
		buf__repeat(out, '[', has_port);
		print_ip6(extension, bytes + offsetof(struct sockaddr_in6, sin6_addr), out);
		buf__repeat(out, ']', has_port);
	} else {
		return;
	}
	if (has_port)
		buf__printf(out, ":%u",
			    ntohs(load_u16(bytes + offsetof(struct sockaddr_in, sin_port), false)));
}

static const char *get_layout(const char *extension)
{
	if (*extension == 'U')
		return strpbrk(extension, "lL") ? "3210-54-76-89-abcdef" : "0123-45-67-89-abcdef";
	if (*extension == 'm')
		return extension[1] == 'R' ? "543210" : "012345";
	return extension[1] == 'R' ? "5:4:3:2:1:0" :
	       extension[1] == 'F' ? "0-1-2-3-4-5" :
				     "0:1:2:3:4:5";
}

void print_address(const char *extension, struct field_value bytes, bool swap, struct buf *out)
{
	u8 copy[sizeof(struct sockaddr_in6)] = {};

	if (bytes.size)
		memcpy(copy, bytes.text, min(bytes.size, sizeof(copy)));
	if (!strchr("Ii", *extension))
		print_layout(get_layout(extension), copy, out);
	else if (extension[1] == '4')
		print_ip4(extension, copy, swap, out);
	else if (extension[1] == '6')
		print_ip6(extension, copy, out);
	else
		print_socket_address(extension, copy, swap, out);
}
