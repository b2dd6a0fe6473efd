// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/control.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/list.h"
#include "util/base/text.h"

/* Opening a FIFO for both directions does not wait for the other side, which may come and go. */
static int open_fifo(const char *path, struct diag *diag)
{
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISFIFO(status.st_mode))
		return diag__usage(diag, "'%s' for --control is not a FIFO: make one with mkfifo",
				   path);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? diag__cannot(diag, -errno, "open", path) : fd;
}

static int duplicate_descriptor(const char *text, int forbidden_mode, struct diag *diag)
{
	int flags;
	u64 fd;

	if (!text__to_u64(text, &fd) || fd > INT_MAX)
		return diag__usage(diag, "bad descriptor '%s' for --control", text);
	flags = fcntl((int)fd, F_GETFL);
	if (flags < 0 || (flags & O_ACCMODE) == forbidden_mode)
		return diag__usage(diag, "descriptor %s for --control is not open for %s", text,
				   forbidden_mode == O_WRONLY ? "reading" : "writing");
	flags = fcntl((int)fd, F_DUPFD_CLOEXEC, 0);
	return flags < 0 ? diag__cannot(diag, -errno, "duplicate descriptor", text) : flags;
}

int control__open(struct control *control, const char *spec, struct diag *diag)
{
	struct list names __cleanup(list__exit) = {};
	bool is_fifo = spec && text__starts_with(spec, "fifo:");
	int *fds[] = { &control->command_fd, &control->ack_fd };

	*control = (struct control){ .command_fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	if (is_fifo || text__starts_with(spec, "fd:"))
		list__add_split(&names, strchr(spec, ':') + 1);
	if (!names.nr || names.nr > ARRAY_SIZE(fds))
		return diag__usage(diag,
				   "bad value '%s' for --control: use fd:N[,N] or fifo:PATH[,PATH]",
				   spec);
	for (size_t i = 0; i < names.nr; i++) {
		int fd = is_fifo ? open_fifo(names.at[i], diag) :
				   duplicate_descriptor(names.at[i], i ? O_RDONLY : O_WRONLY, diag);

		if (fd < 0)
			return fd;
		*fds[i] = fd;
	}
	return 0;
}

/* As in perf, a command ends at a newline, at a NUL, or with the data that has arrived. */
void control__receive(struct control *control)
{
	struct buf *received = &control->received;
	ssize_t size;

	received->size = control->nr_consumed = 0;
	size = read(control->command_fd, buf__reserve(received, 64 * KiB), 64 * KiB);
	if (size > 0) {
		received->size = size;
	} else if (!size || errno != EAGAIN) {
		close(control->command_fd);
		control->command_fd = -1;
	}
	buf__text(received);
}

char *control__pop_command(struct control *control)
{
	while (control->nr_consumed < control->received.size) {
		char *command = control->received.data + control->nr_consumed;
		size_t length = strcspn(command, "\r\n");

		command[length] = '\0';
		control->nr_consumed += length + 1;
		if (length)
			return command;
	}
	return NULL;
}

/* perf sends the NUL too, and its clients read five bytes. */
void control__acknowledge(const struct control *control)
{
	if (control->ack_fd >= 0)
		file__write(control->ack_fd, "ack\n", sizeof("ack\n"));
}

void control__close(struct control *control)
{
	if (control->command_fd >= 0)
		close(control->command_fd);
	if (control->ack_fd >= 0)
		close(control->ack_fd);
	buf__exit(&control->received);
}
