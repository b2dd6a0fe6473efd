// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/gate.h"

#include "tools/diff/table.h"
#include "util/base/text.h"

bool gate__is_requested(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (text__starts_with(argv[i], "--fail-above"))
			return true;
	return false;
}

int gate__parse_limit(const char *text, double *limit, struct diag *diag)
{
	if (text__to_double(text, "%", limit) && *limit >= 0)
		return 0;
	return diag__usage(diag, "bad percentage '%s' for --fail-above", text);
}

int gate__get_status(enum gate gate)
{
	return gate == GATE_REGRESSION ? STATUS_REGRESSION : gate ? STATUS_INCONCLUSIVE : 0;
}

enum gate estimate__check_regression(const struct estimate *estimate, const char *name,
				     const struct cost_format *format, double limit,
				     struct diag *diag)
{
	static const char *const words[] = {
		[GATE_PASSED] = "within",
		[GATE_INCONCLUSIVE] = "too little data to tell from",
		[GATE_REGRESSION] = "a regression of more than",
	};
	double ratio = 1 + limit / 100;
	enum gate gate = estimate->low > ratio	 ? GATE_REGRESSION :
			 estimate->high <= ratio ? GATE_PASSED :
						   GATE_INCONCLUSIVE;
	struct buf total __cleanup(buf__exit) = {};

	estimate__format(estimate, format, &total);
	diag__warn(diag, "%s: %s: %s %+g%%", name, buf__text(&total), words[gate], limit);
	return gate;
}

static enum gate check_event_regression(const struct diff *diff, const struct diff_event *event,
					double limit, struct diag *diag)
{
	struct cost_format format = diff__get_cost_format(diff, event);
	enum gate gate =
		estimate__check_regression(&event->busy, event->name, &format, limit, diag);

	if (gate == GATE_INCONCLUSIVE)
		diag__hint(diag, "record for longer, add runs, or raise the limit%s",
			   diff->shows_event ? "; --event chooses what is judged" : "");
	return gate;
}

enum gate diff__check_regression(const struct diff *diff, double limit, struct diag *diag)
{
	const struct session *session = diff->profile.session;
	enum gate worst = GATE_PASSED;

	for (u32 run = 0; run < diff->nr_runs; run++) {
		if (session__machine(session, run)->nr_samples)
			continue;
		diag__warn(diag, "cannot tell: '%s' has no samples",
			   session__opts(session)->inputs.at[run]);
		return GATE_INCONCLUSIVE;
	}
	if (diag->is_corrupt || !diff->rows.nr) {
		diag__warn(diag, "cannot tell: %s",
			   diag->is_corrupt ? "a recording is corrupt" :
					      "the filters leave no sample");
		return GATE_INCONCLUSIVE;
	}
	vec__for_each(event, &diff->events) {
		enum gate gate = event->is_compared ?
					 check_event_regression(diff, event, limit, diag) :
					 GATE_PASSED;

		worst = max(worst, gate);
	}
	return worst;
}
