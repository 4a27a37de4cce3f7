// SPDX-License-Identifier: MIT
/* Regions whose instruction counts are known. Built as C and as C++, in several ways. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <tally.h>
#include <unistd.h>

/* Exactly 2 * @turns + 2 instructions. */
#define SPIN(turns)                                  \
	__asm__ volatile("movz x9, #:abs_g1:%0\n"    \
			 "movk x9, #:abs_g0_nc:%0\n" \
			 "1: subs x9, x9, #1\n"      \
			 "b.ne 1b" ::"i"(turns)      \
			 : "x9", "cc")

void in_library(void);

static void *worker(void *unused)
{
	TALLY_BEGIN("threads");
	SPIN(10000000);
	TALLY_END();
	/* Short regions, so that some preemptions land inside a mark. */
	for (int i = 0; i < 20000; i++) {
		TALLY_BEGIN("preempted");
		SPIN(4);
		TALLY_END();
	}
	return unused;
}

static void recurse(int depth)
{
	TALLY_SCOPE("recursive");
	SPIN(50000);
	if (depth)
		recurse(depth - 1);
}

static void nest(void)
{
	TALLY_BEGIN("empty");
	TALLY_END();

	TALLY_BEGIN("outer");
	SPIN(49);
	TALLY_BEGIN("inner");
	SPIN(499);
	TALLY_END();
	TALLY_BEGIN("empty");
	TALLY_END();
	TALLY_END();
}

int main(int argc, char **argv)
{
	volatile double half = 0.5;
	double kept = half * argc;
	pthread_t threads[2];

	nest();
	recurse(9);
	in_library();
	for (int i = 1; i < argc; i++) {
		TALLY_BEGIN_AS(argv[i]);
		SPIN(9);
		TALLY_END();
	}

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);

	if (fork() == 0) {
		TALLY_BEGIN("child");
		SPIN(99);
		TALLY_END();
		_exit(0);
	}
	wait(NULL);
	printf("%g\n", kept);
	return 0;
}
