// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/time-conv.h"

int time_conv__read(struct time_conv *result, struct cursor body)
{
	struct time_conv conv = { .mask = UINT64_MAX };
	u64 cycles, mask;

	conv.shift = cursor__u64(&body);
	conv.mult = cursor__u64(&body);
	conv.zero = cursor__u64(&body);
	if (body.overrun || conv.shift > 63)
		return -EBADMSG;
	/* Old records end here, and so read as having a whole counter. */
	cycles = cursor__u64(&body);
	mask = cursor__u64(&body);
	cursor__u8(&body); /* cap_user_time_zero */
	if (cursor__u8(&body)) {
		conv.cycles = cycles;
		conv.mask = mask;
	}
	*result = conv;
	return 0;
}
