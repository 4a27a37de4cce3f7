// SPDX-License-Identifier: MIT
/* Checks, and the way a failure reaches the runner from any process or thread of a case. */
#include "outcome.h"
#include "test.h"

#include <stdarg.h>

void fail_at(const char *file, int line, const char *format, ...)
{
	char text[640];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	if (!outcome || !outcome->leader) {
		dprintf(STDOUT_FILENO, "# %s:%d: %s\n", file, line, text);
	} else if (!atomic_exchange(&outcome->failed, true)) {
		snprintf(outcome->message, sizeof(outcome->message), "%s:%d: %s", file, line, text);
		/* The leader may be waiting for something that this process will now never do. */
		kill(outcome->leader, SIGKILL);
	}
	_exit(1);
}

void note(const char *format, ...)
{
	va_list args;

	if (!outcome)
		return;
	va_start(args, format);
	vsnprintf(outcome->note, sizeof(outcome->note), format, args);
	va_end(args);
}

const char *errno_name(int error)
{
	return strerrorname_np(error) ?: "an unknown errno";
}

void check_in(const char *file, int line, const char *text, long value, long low, long high)
{
	if (value < low || value > high)
		fail_at(file, line, "%s is %ld, not in %ld..%ld", text, value, low, high);
}

void check_near(const char *file, int line, const char *text, long value, long want, long margin)
{
	check_in(file, line, text, value, want - margin, want + margin);
}

void check_str(const char *file, int line, const char *text, const char *value, const char *want)
{
	if (!value || strcmp(value, want) != 0)
		fail_at(file, line, "%s is \"%s\", not \"%s\"", text, value ?: "(null)", want);
}

void check_fails(const char *file, int line, const char *text, long result, int error)
{
	if (result != -1)
		fail_at(file, line, "%s gave %ld, not %s", text, result, errno_name(error));
	if (errno != error)
		fail_at(file, line, "%s gave %s, not %s", text, errno_name(errno),
			errno_name(error));
}

void check_end(const char *file, int line, pid_t pid, int want_status)
{
	int status;

	while (waitpid(pid, &status, __WALL) < 0) {
		if (errno != EINTR)
			fail_at(file, line, "waitpid: %s", errno_name(errno));
	}
	if ((status & ~WCOREFLAG) == want_status)
		return;
	if (WIFSIGNALED(status))
		fail_at(file, line, "the child died: %s", strsignal(WTERMSIG(status)));
	fail_at(file, line, "the child exited with %d", WEXITSTATUS(status));
}
