/* SPDX-License-Identifier: GPL-2.0-only */
/* A streaming JSON writer. It inserts the commas; the caller keeps the nesting right. */
#ifndef PERFX_BASE_JSON_H
#define PERFX_BASE_JSON_H

#include "util/base/buf.h"

struct json {
	struct buf *out;
	bool needs_comma;
};

/* @key names a member of an object. It is NULL for an element of an array, or at the top. */
void json__open_object(struct json *json, const char *key);
void json__close_object(struct json *json);
void json__open_array(struct json *json, const char *key);
void json__close_array(struct json *json);

/* A NULL @text is written as null. */
void json__text(struct json *json, const char *key, const char *text);
void json__u64(struct json *json, const char *key, u64 value);
void json__s64(struct json *json, const char *key, s64 value);
void json__bool(struct json *json, const char *key, bool value);
/* A string "0x...", since many readers keep only 53 bits of a number. */
void json__address(struct json *json, const char *key, u64 address);

/* Writes the comma and the key. The caller then adds one value to the buffer. */
void json__start_value(struct json *json, const char *key);

#endif
