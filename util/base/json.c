// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/json.h"

#include "util/base/text.h"

static void add_string(struct buf *out, const char *text)
{
	buf__add_char(out, '"');
	text__escape(out, text, strlen(text), ESCAPE_JSON);
	buf__add_char(out, '"');
}

void json__start_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		buf__add_char(json->out, ',');
	json->needs_comma = true;
	if (key) {
		add_string(json->out, key);
		buf__add_char(json->out, ':');
	}
}
EXPORT_AS(perfx_json__start_value, json__start_value);

static void add_bracket(struct json *json, char bracket, bool needs_comma)
{
	buf__add_char(json->out, bracket);
	json->needs_comma = needs_comma;
}

void json__open_object(struct json *json, const char *key)
{
	json__start_value(json, key);
	add_bracket(json, '{', false);
}
EXPORT_AS(perfx_json__open_object, json__open_object);

void json__close_object(struct json *json)
{
	add_bracket(json, '}', true);
}
EXPORT_AS(perfx_json__close_object, json__close_object);

void json__open_array(struct json *json, const char *key)
{
	json__start_value(json, key);
	add_bracket(json, '[', false);
}
EXPORT_AS(perfx_json__open_array, json__open_array);

void json__close_array(struct json *json)
{
	add_bracket(json, ']', true);
}
EXPORT_AS(perfx_json__close_array, json__close_array);

void json__text(struct json *json, const char *key, const char *text)
{
	json__start_value(json, key);
	if (text)
		add_string(json->out, text);
	else
		buf__add_text(json->out, "null");
}
EXPORT_AS(perfx_json__text, json__text);

void json__u64(struct json *json, const char *key, u64 value)
{
	json__start_value(json, key);
	buf__add_u64(json->out, value);
}
EXPORT_AS(perfx_json__u64, json__u64);

void json__s64(struct json *json, const char *key, s64 value)
{
	json__start_value(json, key);
	buf__add_s64(json->out, value);
}
EXPORT_AS(perfx_json__s64, json__s64);

void json__bool(struct json *json, const char *key, bool value)
{
	json__start_value(json, key);
	buf__add_text(json->out, value ? "true" : "false");
}

void json__address(struct json *json, const char *key, u64 address)
{
	json__start_value(json, key);
	buf__add_text(json->out, "\"0x");
	buf__add_hex(json->out, address);
	buf__add_char(json->out, '"');
}
