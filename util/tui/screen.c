// SPDX-License-Identifier: GPL-2.0-only
#include "util/tui/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termcap.h>
#include <termios.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/percent.h"
#include "util/base/vec.h"

#define ESCAPE_DELAY_MS	 50
#define POLL_INTERVAL_MS 100
#define SCROLL_STEP	 20
#define CONTROL(letter)	 ((letter) & 0x1f)

enum color_pair {
	PAIR_HOT = 1,
	PAIR_WARM,
};

struct screen_private {
	FILE *keyboard; /* standard input may be the recording */
	SCREEN *terminal;
	struct buf line;
};

/* How to undo screen__open() without curses. Global, since a signal handler needs it. */
static struct {
	_Atomic int fd; /* of the terminal, or -1 if no screen is open */
	struct termios modes;
	struct buf sequence;
} restoration = { .fd = -1 };

/* Another thread may be drawing, and after an endwin() it would take the terminal again. */
void screen__restore(void)
{
	int fd = restoration.fd;

	if (fd < 0 || isendwin())
		return;
	close(STDOUT_FILENO);
	file__write(fd, restoration.sequence.data, restoration.sequence.size);
	tcsetattr(fd, TCSANOW, &restoration.modes);
}

static int add_to_sequence(int byte)
{
	buf__add_char(&restoration.sequence, (char)byte);
	return byte;
}

static void prepare_restoration(int fd)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		tputs(tigetstr(capabilities[i]) ?: "", 1, add_to_sequence);
	restoration.fd = fd;
}

static void start_colors(void)
{
	const char *no_color = getenv("NO_COLOR");

	if ((no_color && *no_color) || start_color() == ERR)
		return;
	use_default_colors();
	init_pair(PAIR_HOT, COLOR_RED, -1);
	init_pair(PAIR_WARM, COLOR_GREEN, -1);
}

bool screen__open(struct screen *screen)
{
	struct screen_private *private = mem__zalloc(1, sizeof(*private));

	*screen = (struct screen){ private };
	setlocale(LC_CTYPE, "");
	private->keyboard = fopen("/dev/tty", "r+e");
	tcgetattr(STDOUT_FILENO, &restoration.modes);
	private->terminal = private->keyboard ? newterm(NULL, stdout, private->keyboard) : NULL;
	if (!private->terminal || !tigetstr("cup")) {
		screen__close(screen);
		return false;
	}
	prepare_restoration(fileno(private->keyboard));
	raw();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	start_colors();
	return true;
}

void screen__close(struct screen *screen)
{
	struct screen_private *private = screen->private;

	if (private->terminal)
		endwin();
	restoration.fd = -1;
	buf__exit(&restoration.sequence);
	if (private->terminal)
		delscreen(private->terminal);
	if (private->keyboard)
		fclose(private->keyboard);
	buf__exit(&private->line);
	free(private);
}

/* Fills screen row @y with @text, from its column @left on. */
static void draw_line(int y, const char *text, size_t left, attr_t look)
{
	mbstate_t state = {};
	size_t x = 0;

	attrset(look);
	mvhline(y, 0, ' ' | look, COLS);
	while (*text) {
		wchar_t wide;
		size_t size = mbrtowc(&wide, text, MB_LEN_MAX, &state);
		bool is_printable = size <= MB_LEN_MAX && wcwidth(wide) >= 0;
		size_t width = is_printable ? wcwidth(wide) : 1;

		if (x + width > left + COLS)
			break;
		if (x >= left)
			mvaddnwstr(y, (int)(x - left), is_printable ? &wide : L"?", 1);
		text += size <= MB_LEN_MAX ? size : 1;
		state = (mbstate_t){};
		x += width;
	}
}

static size_t first_row(const struct list_view *view)
{
	return view->columns ? 2 : 1;
}

static size_t page_height(const struct list_view *view)
{
	return max(LINES - 1 - (int)first_row(view), 1);
}

void list_view__center(struct list_view *view, size_t index)
{
	view->cursor = index;
	view->top = index - min(index, page_height(view) / 2);
}

static void draw(struct screen *screen, struct list_view *view)
{
	struct buf *line = &screen->private->line;
	size_t height = page_height(view);

	view->cursor = min(view->cursor, view->nr - !!view->nr);
	view->top = min(view->top, view->nr - min(view->nr, height));
	view->top = min(view->top, view->cursor);
	view->top = max(view->top + height, view->cursor + 1) - height;
	erase();
	draw_line(0, view->title, 0, A_REVERSE);
	if (view->columns)
		draw_line(1, view->columns, view->left, A_BOLD);
	for (size_t i = view->top; i < min(view->top + height, view->nr); i++) {
		double percent;

		line->size = 0;
		percent = view->format(view, i, line);
		draw_line((int)(first_row(view) + i - view->top), buf__text(line), view->left,
			  i == view->cursor	 ? A_REVERSE | A_BOLD :
			  percent >= HOT_PERCENT ? COLOR_PAIR(PAIR_HOT) :
			  percent > WARM_PERCENT ? COLOR_PAIR(PAIR_WARM) :
						   A_NORMAL);
	}
	draw_line(LINES - 1, view->footer, 0, A_REVERSE);
}

static bool has_hung_up(const struct screen *screen)
{
	return poll(&(struct pollfd){ fileno(screen->private->keyboard) }, 1, 0) > 0;
}

/* A SIGWINCH that arrives just before getch() blocks is noticed only at the next timeout. */
static int wait_for_key(struct screen *screen, bool accepts_refresh)
{
	timeout(POLL_INTERVAL_MS);
	while (!screen->has_quit) {
		int key;

		errno = 0;
		key = getch();
		if (key != ERR)
			return key;
		if (errno == EINTR)
			return KEY_RESIZE;
		if (errno == EIO || has_hung_up(screen))
			break;
		key = screen->poll_event ? screen->poll_event(screen->context) : 0;
		if (key == KEY_IS_QUIT || (key && accepts_refresh))
			return key;
	}
	return KEY_IS_QUIT;
}

static int read_key(struct screen *screen, bool accepts_refresh)
{
	int key = wait_for_key(screen, accepts_refresh);

	switch (key) {
	case KEY_IS_QUIT:
	case CONTROL('c'):
		screen->has_quit = true;
		return KEY_IS_QUIT;
	case CONTROL('z'):
		kill(0, SIGTSTP);
		return KEY_RESIZE;
	case CONTROL('l'):
		clearok(curscr, TRUE);
		return KEY_RESIZE;
	case KEY_ENTER:
	case '\r':
		return KEY_IS_ENTER;
	case KEY_BTAB:
		return KEY_IS_BACK_TAB;
	case KEY_F(1):
		return '?';
	default:
		return key;
	}
}

/* Returns false if @key is not one that moves. */
static bool move_by_key(struct list_view *view, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : page_height(view);

	if (key == KEY_UP || key == KEY_PPAGE) {
		view->cursor -= min(view->cursor, step);
		view->top -= step > 1 ? min(view->top, step) : 0;
	} else if (key == KEY_DOWN || key == KEY_NPAGE || key == ' ') {
		view->cursor += step;
		view->top += step > 1 ? step : 0;
	} else if (key == KEY_HOME || key == KEY_END) {
		view->cursor = key == KEY_HOME ? 0 : view->nr;
	} else if (key == KEY_LEFT) {
		view->left -= min(view->left, SCROLL_STEP);
	} else if (key == KEY_RIGHT) {
		view->left += SCROLL_STEP;
	} else {
		return key == KEY_RESIZE;
	}
	return true;
}

int screen__browse(struct screen *screen, struct list_view *view)
{
	int key;

	do {
		draw(screen, view);
		key = read_key(screen, view->is_live);
	} while (move_by_key(view, key));
	return key;
}

struct text_view {
	struct list_view view;
	VEC(const char *) lines;
};

static double format_text(struct list_view *view, size_t index, struct buf *out)
{
	const char *line = container_of(view, struct text_view, view)->lines.at[index];

	buf__add_char(out, ' ');
	buf__add(out, line, strcspn(line, "\n"));
	return 0;
}

static int browse_text(struct screen *screen, const char *title, const char *footer,
		       const char *text)
{
	struct text_view list = { { .title = title, .footer = footer, .format = format_text } };
	int key;

	for (; *text; text += !!*text) {
		vec__push(&list.lines, text);
		text += strcspn(text, "\n");
	}
	list.view.nr = list.lines.nr;
	do
		key = screen__browse(screen, &list.view);
	while (key != KEY_IS_ENTER && !key_leaves(key));
	vec__exit(&list.lines);
	return key == KEY_IS_ENTER && list.view.nr ? (int)list.view.cursor : -1;
}

void screen__show(struct screen *screen, const char *title, const char *text)
{
	browse_text(screen, title, "q back", text);
}

int screen__select(struct screen *screen, const char *title, const char *text)
{
	return browse_text(screen, title, "Enter choose   q back", text);
}

static void erase_character(struct buf *text)
{
	while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
		;
}

bool screen__ask(struct screen *screen, struct list_view *view, const char *question,
		 struct buf *answer)
{
	struct list_view asking = *view;
	struct buf prompt __cleanup(buf__exit) = {};
	int key;

	answer->size = 0;
	do {
		prompt.size = 0;
		buf__printf(&prompt, "%s%s_", question, buf__text(answer));
		view->footer = buf__text(&prompt);
		draw(screen, view);
		key = read_key(screen, false);
		if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f)
			erase_character(answer);
		else if (key >= ' ' && key <= UINT8_MAX)
			buf__add_char(answer, (char)key);
	} while (key != KEY_IS_ENTER && key != KEY_IS_ESCAPE && key != KEY_IS_QUIT);
	view->footer = asking.footer;
	return key == KEY_IS_ENTER;
}
