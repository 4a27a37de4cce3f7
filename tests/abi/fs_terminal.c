// SPDX-License-Identifier: MIT
/* The terminal. TIOCSTI does the typing, with echo off so that the console stays clean. */
#include "fs.h"

#include <sys/ioctl.h>
#include <termios.h>

static int tty;

static void type(const char *keys)
{
	while (*keys)
		OK(ioctl(tty, TIOCSTI, keys++));
}

static void set_mode(tcflag_t lflag, cc_t min, cc_t time)
{
	struct termios mode;

	OK(tcgetattr(tty, &mode));
	mode.c_iflag = lflag ? ICRNL | IUTF8 : 0;
	mode.c_lflag = lflag;
	mode.c_cc[VMIN] = min;
	mode.c_cc[VTIME] = time;
	OK(tcsetattr(tty, TCSANOW, &mode));
}

static void lead_session(int console, void (*body)(void))
{
	OK(setsid());
	FAILS(open("/dev/tty", O_RDWR), ENXIO);
	OK(ioctl(console, TIOCSCTTY, 1));
	tty = OK(open("/dev/tty", O_RDWR));
	set_mode(ISIG | ICANON | IEXTEN, 1, 0);
	body();
	signal(SIGHUP, SIG_IGN);
	OK(ioctl(tty, TIOCNOTTY));
}

/* Runs @body as the leader of a session that the terminal controls, and restores its mode. */
static void in_session(void (*body)(void))
{
	int outside = OK(open("/dev/console", O_RDWR | O_NOCTTY)), status;
	struct termios saved;

	OK(tcgetattr(outside, &saved));
	OK(waitpid(CHILD(lead_session(outside, body)), &status, 0));
	OK(tcsetattr(outside, TCSAFLUSH, &saved));
	CHECK_EQ(status, 0);
}

static void edit_lines(void)
{
	type("helo\177lo wrong\027world\rgone\025caf\xc3\xa9\177e \026\003\npartial\004\004open");
	CHECK_STR(read_once(tty), "hello world\n");
	CHECK_STR(read_once(tty), "cafe \003\n");
	CHECK_STR(read_once(tty), "partial");
	CHECK_STR(read_once(tty), "");
	CHECK_EQ(events_of(tty), POLLOUT);
	set_mode(0, 1, 0);
	CHECK_STR(read_once(tty), "open");
}

TEST(a_line_is_edited_before_it_is_read)
{
	in_session(edit_lines);
}

static void overfill_line(void)
{
	for (int i = 0; i < 5000; i++)
		type("x");
	type("\n");
	CHECK_EQ(strlen(read_once(tty)), 4096);
}

TEST(a_line_that_is_too_long_can_still_end)
{
	in_session(overfill_line);
}

static void read_raw(void)
{
	unsigned char bytes[300];
	long start;

	set_mode(0, 0, 0);
	CHECK_STR(read_once(tty), "");
	for (int i = 0; i < 256; i++)
		OK(ioctl(tty, TIOCSTI, &(char){ (char)i }));
	CHECK_EQ(read(tty, bytes, sizeof(bytes)), 256);
	for (int i = 0; i < 256; i++)
		CHECK_EQ(bytes[i], i);

	set_mode(0, 5, 1);
	type("ab");
	start = now_ns();
	CHECK_STR(read_once(tty), "ab");
	CHECK_GE(now_ns() - start, 90 * MSEC);
}

TEST(raw_input_arrives_byte_for_byte)
{
	in_session(read_raw);
}

/* A job of its own group, which then reads the terminal. */
static pid_t start_job(bool foreground)
{
	struct gate placed = gate_new();
	pid_t job = CHILD(gate_wait(placed), CHECK_STR(read_once(tty), "input\n"));

	OK(setpgid(job, job));
	if (foreground)
		OK(tcsetpgrp(tty, job));
	gate_open(placed);
	return job;
}

static void check_stops(pid_t job, int signal)
{
	int status;

	OK(waitpid(job, &status, WUNTRACED));
	CHECK_EQ(status, W_STOPCODE(signal));
}

static void press_signal_keys(void)
{
	pid_t job = start_job(true);

	CHECK_EQ(tcgetpgrp(tty), job);
	type("\032");
	check_stops(job, SIGTSTP);
	OK(kill(job, SIGCONT));
	type("dropped\003");
	CHECK_KILLED(job, SIGINT);
}

TEST(control_keys_signal_the_foreground_job)
{
	in_session(press_signal_keys);
}

static void read_in_background(void)
{
	pid_t job = start_job(false);

	check_stops(job, SIGTTIN);
	CHECK_EQ(tcgetsid(tty), getpid());
	FAILS(tcsetpgrp(tty, getpgid(getppid())), EPERM);
	OK(tcsetpgrp(tty, job));
	OK(kill(job, SIGCONT));
	type("input\n");
	CHECK_EXITS(job, 0);
}

TEST(a_background_job_stops_when_it_reads)
{
	in_session(read_in_background);
}

static void resize(void)
{
	struct winsize size = { 24, 81, 0, 0 }, old;
	sigset_t pending;

	block_signal(SIGWINCH);
	OK(ioctl(tty, TIOCGWINSZ, &old));
	OK(ioctl(tty, TIOCSWINSZ, &size));
	OK(sigpending(&pending));
	CHECK(sigismember(&pending, SIGWINCH));
	OK(ioctl(tty, TIOCSWINSZ, &old));
}

TEST(a_new_window_size_is_announced)
{
	in_session(resize);
}
