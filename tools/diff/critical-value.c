// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/critical-value.h"

#include <math.h>

/* The chance of lying further than @x from 0: for Student's t, or with no @freedom the normal. */
static double get_tail_probability(double x, u32 freedom)
{
	double angle, term, sum = 0;

	if (!freedom)
		return erfc(x / M_SQRT2);
	angle = atan(x / sqrt(freedom));
	term = freedom % 2 ? cos(angle) : 1;
	for (u32 power = freedom % 2; power < freedom - 1; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return 1 - (freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double get_critical_value(double risk, u32 freedom)
{
	double low = 0, high = 1e6;

	while (high - low > 1e-6)
		*(get_tail_probability((low + high) / 2, freedom) > risk ? &low : &high) =
			(low + high) / 2;
	return high;
}
