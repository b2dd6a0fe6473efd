// SPDX-License-Identifier: GPL-2.0-only
#include "tools/trace/signature.h"

#include <stdio.h>

#include "tools/trace/constants.h"
#include "util/base/text.h"

#define UNKNOWN_PARAMETERS "void * arg0,void * arg1,void * arg2,void * arg3,void * arg4,void * arg5"

static bool is_one_of(struct slice word, const char *choices)
{
	char text[32];
	int index;

	snprintf(text, sizeof(text), "%.*s", (int)slice__size(word), word.at);
	return text__to_choice(choices, text, &index);
}

static struct syscall_parameter parse_parameter(struct slice declaration, bool is_64_bit)
{
	struct syscall_parameter parameter = { .name = slice__consume_last_word(&declaration) };
	struct slice type = slice__trim(declaration);
	u8 word_size = is_64_bit ? 8 : 4;

	/* The kernel declares many addresses as unsigned long, and some descriptors too. */
	if (slice__find_char(type, '*') ||
	    is_one_of(type, "cap_user_header_t|cap_user_data_t|__sighandler_t|aio_context_t") ||
	    is_one_of(parameter.name,
		      "addr|start|brk|new_addr|newsp|tls|arg|arg2|arg3|arg4|arg5")) {
		parameter.type = FIELD_ADDRESS;
		parameter.size = word_size;
		parameter.is_string = slice__equals(type, "char *") &&
				      !is_one_of(parameter.name, "buf|list|value|u_msg_ptr");
	} else if (is_one_of(parameter.name, "fd|dfd") ||
		   is_one_of(type, "int|pid_t|clockid_t|key_t|key_serial_t|mqd_t|timer_t|rwf_t|"
				   "__s32|uid_t|gid_t")) {
		parameter.type = FIELD_SIGNED;
		parameter.size = 4;
	} else if (is_one_of(type, "long|off_t|loff_t")) {
		parameter.type = FIELD_SIGNED;
		parameter.size = word_size;
	} else {
		parameter.type = FIELD_UNSIGNED;
		parameter.is_octal = slice__equals(type, "umode_t");
		parameter.size = parameter.is_octal				   ? 2 :
				 is_one_of(type, "unsigned long|size_t|u64|__u64") ? word_size :
										     4;
	}
	return parameter;
}

void syscall_signature__init(struct syscall_signature *signature, const struct syscall *syscall,
			     bool is_64_bit)
{
	const char *list =
		syscall && syscall->parameters ? syscall->parameters : UNKNOWN_PARAMETERS;
	const char *name = syscall ? syscall->name : "";
	struct slice rest = slice__of(list, strlen(list));
	int index;

	*signature = (struct syscall_signature){
		.returns_address = text__to_choice("mmap|mmap2|mremap|brk|shmat", name, &index),
	};
	while (!slice__is_empty(rest) && signature->nr_parameters < SYSCALL_MAX_ARGS) {
		struct syscall_parameter *parameter =
			&signature->parameters[signature->nr_parameters++];

		*parameter = parse_parameter(slice__consume_until(&rest, ','), is_64_bit);
		if (parameter->type != FIELD_ADDRESS && !parameter->is_octal)
			parameter->constants = constant_set__find(name, parameter->name);
	}
}

int syscall_signature__find(const struct syscall_signature *signature, const char *name)
{
	for (size_t i = 0; i < signature->nr_parameters; i++)
		if (slice__equals(signature->parameters[i].name, name))
			return (int)i;
	return -1;
}

bool syscall_signature__has_strings(const struct syscall_signature *signature)
{
	for (size_t i = 0; i < signature->nr_parameters; i++)
		if (signature->parameters[i].is_string)
			return true;
	return false;
}

struct field_value syscall_parameter__read(const struct syscall_parameter *parameter, u64 word)
{
	unsigned int spare_bits = 64 - 8 * parameter->size;

	word <<= spare_bits;
	return (struct field_value){ .type = parameter->type,
				     .number = parameter->type == FIELD_SIGNED ?
						       (u64)((s64)word >> spare_bits) :
						       word >> spare_bits };
}

void syscall_parameter__format(const struct syscall_parameter *parameter, u16 elf_machine, u64 word,
			       struct buf *out)
{
	struct field_value value = syscall_parameter__read(parameter, word);

	if (parameter->constants)
		constant_set__format(parameter->constants, elf_machine, (u32)value.number, out);
	else if (parameter->is_octal)
		buf__printf(out, "%#" PRIo64, value.number);
	else if (value.type == FIELD_ADDRESS && !value.number)
		buf__add_text(out, "NULL");
	else
		field_value__format(&value, out);
}
