// SPDX-License-Identifier: MIT
/* Threads, a growing heap and a spawned child. It spends 3 parts in heavy() to 1 in light(). */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#define TURNS	2000000L
#define THREADS 4

static __attribute__((noinline)) void heavy(void)
{
	for (long i = 0; i < 3 * TURNS; i++)
		__asm__ volatile("");
}

static __attribute__((noinline)) void light(void)
{
	for (long i = 0; i < TURNS; i++)
		__asm__ volatile("");
}

/* Returns @argument, after it has been through every size of block. */
static void *work(void *argument)
{
	void **block = malloc(sizeof(*block));

	*block = argument;
	for (size_t size = 16; size < 10000000; size *= 4) {
		void **larger = realloc(block, size);

		if (!larger)
			abort();
		block = larger;
	}
	heavy();
	light();
	argument = *block;
	free(block);
	return argument;
}

int main(void)
{
	char *const argv[] = { "true", NULL };
	pthread_t threads[THREADS];
	int joined = 0, status;
	pid_t child;

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, &joined))
			return 1;
	for (int i = 0; i < THREADS; i++) {
		void *result;

		joined += !pthread_join(threads[i], &result) && result == &joined;
	}
	if (posix_spawnp(&child, "true", NULL, NULL, argv, argv + 1) || wait(&status) != child)
		return 1;
	printf("joined %d\n", joined);
	return status;
}
