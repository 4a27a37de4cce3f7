// SPDX-License-Identifier: MIT
/*
 * count [COMMAND...]: the instructions and cycles of a command and its children, in user mode
 * and in the kernel. Without a command, it measures busybox compressing and hashing a few MB.
 *
 * The four events form a group, so they are on the PMU at the same times. They are opened on a
 * child that waits: enable_on_exec starts them with the command, and inherit follows its forks.
 */
#include "sample.h"

#include <stdbool.h>

enum {
	USER_INSTRUCTIONS,
	KERNEL_INSTRUCTIONS,
	USER_CYCLES,
	KERNEL_CYCLES,
	NR_EVENTS
};

static char *default_command[] = { "busybox", "sh", "-c",
				   "cat /bin/busybox /bin/busybox | gzip -1 | sha256sum", NULL };

/* Forks a child that runs the command once a byte is written to *@release. */
static pid_t fork_waiting(char **command, int *release)
{
	int ends[2];
	pid_t child;
	char byte;

	if (pipe(ends))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		close(ends[1]);
		if (read(ends[0], &byte, 1) != 1)
			exit(1);
		close(ends[0]);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	close(ends[0]);
	*release = ends[1];
	return child;
}

static int open_counter(pid_t child, int leader, uint64_t config, bool kernel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = config,
		.exclude_user = kernel,
		.exclude_kernel = !kernel,
		.inherit = 1,
		/* A group runs when its leader does. */
		.disabled = leader < 0,
		.enable_on_exec = leader < 0,
	};

	return open_event(&attr, child, leader);
}

static void print_row(const char *name, int user_fd, int kernel_fd)
{
	uint64_t user = read_count(user_fd), kernel = read_count(kernel_fd);

	printf("%-12s %14lu %14lu %14lu\n", name, user, kernel, user + kernel);
}

int main(int argc, char **argv)
{
	int fds[NR_EVENTS], leader, release, status;
	pid_t child = fork_waiting(argc > 1 ? argv + 1 : default_command, &release);

	leader = open_counter(child, -1, PERF_COUNT_HW_INSTRUCTIONS, false);
	fds[USER_INSTRUCTIONS] = leader;
	fds[KERNEL_INSTRUCTIONS] = open_counter(child, leader, PERF_COUNT_HW_INSTRUCTIONS, true);
	fds[USER_CYCLES] = open_counter(child, leader, PERF_COUNT_HW_CPU_CYCLES, false);
	fds[KERNEL_CYCLES] = open_counter(child, leader, PERF_COUNT_HW_CPU_CYCLES, true);

	if (write(release, "", 1) != 1 || waitpid(child, &status, 0) != child)
		err(1, "running the command");

	printf("%-12s %14s %14s %14s\n", "", "user", "kernel", "total");
	print_row("instructions", fds[USER_INSTRUCTIONS], fds[KERNEL_INSTRUCTIONS]);
	print_row("cycles", fds[USER_CYCLES], fds[KERNEL_CYCLES]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
