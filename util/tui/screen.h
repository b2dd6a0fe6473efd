/* SPDX-License-Identifier: GPL-2.0-only */
/* The terminal, and the one thing that the browser draws on it: a list with a cursor. */
#ifndef PERFX_TUI_SCREEN_H
#define PERFX_TUI_SCREEN_H

#include <stdio.h>

#include "util/base/buf.h"

/* Keys are characters, or these. */
enum key {
	KEY_IS_ENTER = '\n',
	KEY_IS_ESCAPE = 27,
	KEY_IS_BACK_TAB = -2,
	KEY_IS_QUIT = -3,    /* Ctrl-C, or the terminal has gone: leave every view */
	KEY_IS_REFRESH = -4, /* see struct screen */
};

struct screen {
	struct screen_private *private;
	bool has_quit;
	/*
	 * Optional, and set after opening. It is polled while no key is pressed, and returns 0,
	 * KEY_IS_QUIT, or KEY_IS_REFRESH, which only a view with @is_live gets.
	 */
	int (*poll_event)(void *context);
	void *context;
};

/* Returns false, having changed nothing, if there is no terminal that can show a list. */
bool screen__open(struct screen *screen);
void screen__close(struct screen *screen);
/* Gives the terminal back, if it was taken. For a program that is about to die. */
void screen__restore(void);

struct list_view {
	const char *title, *columns, *footer; /* the second may be NULL */
	size_t nr, cursor;
	bool is_live;
	/* Appends a line, which must be safe to print. Returns its share of 100, for its color. */
	double (*format)(struct list_view *view, size_t index, struct buf *out);
	/* private */
	size_t top, left;
};

/* Moves the cursor to a line, and that line to the middle of the screen. */
void list_view__center(struct list_view *view, size_t index);
/* Draws @view and moves about in it until some other key is pressed. */
int screen__browse(struct screen *screen, struct list_view *view);
/* Shows the lines of @text until the user leaves. */
void screen__show(struct screen *screen, const char *title, const char *text);
/* Lets the user choose one of the lines of @text. Returns its index, or -1. */
int screen__select(struct screen *screen, const char *title, const char *text);
/* Reads a line at the foot of @view. Returns false if the user gave up. */
bool screen__ask(struct screen *screen, struct list_view *view, const char *question,
		 struct buf *answer);

static inline bool key_leaves(int key)
{
	return key == 'q' || key == KEY_IS_ESCAPE || key == KEY_IS_QUIT;
}

#endif
