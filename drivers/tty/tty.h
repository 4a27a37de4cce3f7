/* SPDX-License-Identifier: MIT */
/*
 * The terminal. There is one, on the console's UART. Output is never queued: it has been sent when
 * a write returns.
 *
 * Locking: tty->lock guards everything, and is taken in the UART's interrupt. The console's lock,
 *          tasks_lock and the wait queue's lock nest inside it.
 * Limits:  4,095 bytes of input can wait, and so a line can be that long. When they do, the UART
 *          is left unread, and nothing is lost.
 */
#pragma once

#include <tally/tty.h>
#include <tally/wait.h>
#include <uapi/termios.h>

#define INPUT_SIZE 4096U

/* Marks on a character in the input queue. */
#define ENDS_LINE BIT(8)
#define IS_EOF	  BIT(9) /* ends a line, and is not delivered */

struct tty {
	spinlock_t lock;
	struct termios termios;
	struct winsize size;
	pid_t session, foreground; /* 0 while it is nobody's controlling terminal */

	/* Free-running: read <= complete <= typed. The open line lies between the last two. */
	u16 input[INPUT_SIZE];
	unsigned int read, complete, typed;
	bool throttled;	 /* the UART waits for console_resume_input() */
	bool quote_next; /* after VLNEXT */

	bool stopped;			  /* output waits for VSTART */
	unsigned int column, line_column; /* of the cursor, and of the open line's start */

	struct wait_queue wait;
};

extern struct tty console_tty;

/* discipline.c, under tty->lock */

void tty_input(struct tty *tty, u8 c);
void tty_output(struct tty *tty, const char *bytes, size_t size);
/* Moves input that is ready to @buf, up to the end of one line, which sets *@line_ended. */
size_t tty_take(struct tty *tty, char *buf, size_t size, bool *line_ended);
void tty_flush_input(struct tty *tty);
void tty_set_termios(struct tty *tty, const struct termios *termios);
void tty_set_stopped(struct tty *tty, bool stopped);
bool tty_has_room(const struct tty *tty);

static inline unsigned int tty_nr_ready(const struct tty *tty)
{
	return READ_ONCE(tty->complete) - READ_ONCE(tty->read);
}

/* jobs.c */

/* Under tty->lock. */
void tty_signal_foreground(struct tty *tty, int signo);
bool tty_is_mine(struct tty *tty);
/* A job in the background is stopped with @signo. Returns 0 if the caller may go on. */
int tty_check_foreground(struct tty *tty, int signo);
/* Makes it the controlling terminal of the caller's session. Root may @steal it from another. */
int tty_acquire(struct tty *tty, bool steal);
long tty_jobs_ioctl(struct tty *tty, unsigned int cmd, unsigned long arg);
