/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's --control: another program sends commands, one a line, and may await acknowledgements. */
#ifndef PERFX_LIVE_CONTROL_H
#define PERFX_LIVE_CONTROL_H

#include "util/base/buf.h"
#include "util/base/diag.h"

struct control {
	int command_fd; /* -1 if there is none, or once its writers have closed it */
	int ack_fd;	/* -1 if there is none */
	struct buf received;
	size_t nr_consumed;
};

/* @spec is "fd:N[,N]", "fifo:PATH[,PATH]" or NULL. Call control__close() in any case. */
[[nodiscard]] int control__open(struct control *control, const char *spec, struct diag *diag);
/* Reads what has arrived. Call it when @command_fd is ready, and all commands have been taken. */
void control__receive(struct control *control);
/* Takes the next command that was received, or returns NULL. */
char *control__pop_command(struct control *control);
/* Tells the sender that one more command has taken effect. */
void control__acknowledge(const struct control *control);
void control__close(struct control *control);

#endif
