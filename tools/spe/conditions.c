// SPDX-License-Identifier: GPL-2.0-only
#include "tools/spe/view.h"
#include "util/auxtrace/arm-spe/spe.h"
#include "util/base/text.h"

int spe_view__check_inputs(const struct session *session)
{
	int err = 0;

	for (size_t i = 0; !err && i < session__nr_machines(session); i++)
		if (!machine__get_spe(session__machine(session, i)))
			err = spe__reject(&session__machine(session, i)->input);
	return err;
}

static void state_condition(const char *name, const char *line, struct buf *comments,
			    struct diag *diag)
{
	const char *colon = *name ? ": " : "";

	if (!comments) {
		diag__warn(diag, "%s%s%s", name, colon, line);
		return;
	}
	buf__add_text(comments, "# ");
	text__add_safely(comments, name);
	buf__printf(comments, "%s%s\n", colon, line);
}

void spe_view__state_conditions(const struct session *session, struct output *output,
				enum table_format format, struct diag *diag)
{
	size_t nr_inputs = session__nr_machines(session);
	struct buf lines __cleanup(buf__exit) = {};

	for (size_t i = 0; i < nr_inputs; i++) {
		const struct machine *machine = session__machine(session, i);
		const char *name = nr_inputs > 1 ? machine->input.name : "";
		char *rest;

		if (!machine__get_spe(machine))
			continue;
		lines.size = 0;
		spe__describe(machine__get_spe(machine), &lines);
		buf__text(&lines);
		for (char *line = strtok_r(lines.data, "\n", &rest); line;
		     line = strtok_r(NULL, "\n", &rest))
			state_condition(name, line, format == TABLE_ALIGNED ? &output->buf : NULL,
					diag);
	}
}
