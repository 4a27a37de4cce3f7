// SPDX-License-Identifier: MIT
/*
 * The workload, of 100 million instructions. An argument changes it:
 *   threads   two threads share the work        forever   it repeats until killed
 *   sleepy    it sleeps ten times on the way    kernel    it reads /dev/zero instead
 *   libc      it sorts and formats instead
 */
#include "workload.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS_IN_1_PERCENT 20000L
#define NR_WORDS	    5000

#define keep_apart __attribute__((noinline, used))

static keep_apart void heavy(void)
{
	spin(5 * ROUNDS_IN_1_PERCENT);
}

static keep_apart void light(void)
{
	spin(3 * ROUNDS_IN_1_PERCENT);
}

static keep_apart void one_tenth(void)
{
	heavy();
	light();
	in_library(2 * ROUNDS_IN_1_PERCENT);
}

static keep_apart void *one_half(void *sleepy)
{
	for (int i = 0; i < 5; i++) {
		one_tenth();
		if (sleepy)
			usleep(1000);
	}
	return NULL;
}

static int run_in_threads(void)
{
	pthread_t threads[2];

	return pthread_create(&threads[0], NULL, one_half, NULL) ||
	       pthread_create(&threads[1], NULL, one_half, NULL) ||
	       pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}

static int read_zeros(void)
{
	static char buffer[1 << 16];
	int fd = open("/dev/zero", O_RDONLY);

	if (fd < 0)
		return 1;
	for (int i = 0; i < 2000; i++) {
		if (read(fd, buffer, sizeof(buffer)) != sizeof(buffer))
			return 1;
	}
	return 0;
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int sort_words(void)
{
	static char words[NR_WORDS][16];

	for (int i = 0; i < NR_WORDS; i++)
		snprintf(words[i], sizeof(words[i]), "%d", i * 7919 % NR_WORDS);
	qsort(words, NR_WORDS, sizeof(words[0]), compare_words);
	return strcmp(words[0], "0") != 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	void *sleepy = !strcmp(mode, "sleepy") ? argv : NULL;

	if (!strcmp(mode, "threads"))
		return run_in_threads();
	if (!strcmp(mode, "kernel"))
		return read_zeros();
	if (!strcmp(mode, "libc"))
		return sort_words();
	do {
		one_half(sleepy);
		one_half(sleepy);
	} while (!strcmp(mode, "forever"));
	return 0;
}
