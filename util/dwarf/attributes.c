// SPDX-License-Identifier: GPL-2.0-only
#include "util/dwarf/attributes.h"

#include <dwarf.h>

#define MAX_ORIGINS 16

/*
 * libdw looks a DW_FORM_ref_sup4 up in the wrong file. GNU's form has the same bytes and meaning.
 */
static Dwarf_Attribute *get_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *result)
{
	if (!dwarf_attr(die, name, result))
		return NULL;
	if (result->form == DW_FORM_ref_sup4)
		result->form = DW_FORM_GNU_ref_alt;
	return result;
}

Dwarf_Attribute *die__find_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *result)
{
	Dwarf_Die origin;

	for (int i = 0; die && i < MAX_ORIGINS; i++) {
		if (get_attribute(die, name, result))
			return result;
		die = dwarf_formref_die(get_attribute(die, DW_AT_abstract_origin, result) ?:
						get_attribute(die, DW_AT_specification, result),
					&origin);
	}
	return NULL;
}

const char *die__find_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(die__find_attribute(die, name, &attribute));
}

u64 attribute__get_number(Dwarf_Attribute *attribute, u64 default_value)
{
	Dwarf_Word value;

	return dwarf_formudata(attribute, &value) ? default_value : value;
}

u64 die__get_number(Dwarf_Die *die, unsigned int name, u64 default_value)
{
	return attribute__get_number(dwarf_attr(die, name, &(Dwarf_Attribute){}), default_value);
}
