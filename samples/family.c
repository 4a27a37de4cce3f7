// SPDX-License-Identifier: MIT
/*
 * family: one descriptor counts a task and all its descendants.
 *
 * With inherit set, each fork adds a member to the event's family. A read sums the members, those
 * that have exited too, and an ioctl reaches them all.
 */
#include "sample.h"

#define GENERATIONS 3
#define CHILDREN    3	    /* of each process */
#define WORK	    1000000 /* instructions in each process */

static void run_tree(int generations)
{
	int children = 0;

	while (generations && children < CHILDREN) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		children++;
		if (!pid) {
			generations--;
			children = 0;
		}
	}
	spin(WORK / 2);
	while (wait(NULL) > 0)
		;
}

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel = 1,
	};
	int alone = open_event(&attr, 0, -1), family;
	pid_t founder = getpid();

	attr.inherit = 1;
	family = open_event(&attr, 0, -1);

	run_tree(GENERATIONS);
	if (getpid() != founder)
		_exit(0);

	printf("%9lu instructions in this process\n", read_count(alone));
	printf("%9lu instructions in its family\n", read_count(family));
	return 0;
}
