// SPDX-License-Identifier: MIT
/*
 * "exhaust WAY..." lets an ordinary user's process take all the memory that it can in each way.
 * It prints how that ended, and fails unless all of the memory comes back.
 */
#include "ledger.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE  4096L
#define HUGE  (1L << 46)
#define HOARD "/tmp/hoard"

static char *reserve(int type)
{
	char *memory = mmap(NULL, HUGE, PROT_READ | PROT_WRITE,
			    type | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* Each returns when it is refused, unless it is killed first. */
static void private_pages(void)
{
	for (volatile char *at = reserve(MAP_PRIVATE);; at += PAGE)
		*at = 1;
}

static void shared_pages(void)
{
	for (volatile char *at = reserve(MAP_SHARED);; at += PAGE)
		*at = 1;
}

static void page_tables(void)
{
	for (volatile char *at = reserve(MAP_PRIVATE); !*at; at += 512 * PAGE)
		;
}

static void pages_by_read(void)
{
	if (read(open("/dev/zero", O_RDONLY), reserve(MAP_PRIVATE), 1L << 30) >= 0)
		errx(1, "the read ended");
}

static void file_data(void)
{
	static const char block[16 * PAGE];
	int fd = creat(HOARD, 0600);

	while (write(fd, block, sizeof(block)) > 0)
		;
}

static void pipes(void)
{
	static const char block[16 * PAGE];
	int ends[2];

	while (!pipe2(ends, O_NONBLOCK) && write(ends[1], block, sizeof(block)) > 0)
		;
}

static void events(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.disabled = 1 };

	while (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
		;
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void threads(void)
{
	pthread_t thread;

	while (!(errno = pthread_create(&thread, NULL, sleep_for_ever, NULL)))
		;
}

/* Every process forks for as long as it lives. The first one leaves when it is refused. */
static void fork_bomb(void)
{
	pid_t first = getpid();

	for (;;) {
		if (fork() >= 0)
			continue;
		if (getpid() == first)
			return;
		sleep(1);
	}
}

static const struct way {
	const char *name;
	void (*take)(void);
} ways[] = {
	{ "private-pages", private_pages },
	{ "shared-pages", shared_pages },
	{ "page-tables", page_tables },
	{ "pages-by-read", pages_by_read },
	{ "file-data", file_data },
	{ "pipes", pipes },
	{ "events", events },
	{ "threads", threads },
	{ "fork-bomb", fork_bomb },
};

static void exhaust(const struct way *way)
{
	struct ledger before = ledger_now();
	pid_t hog = fork();
	int status;

	if (!hog) {
		if (setpgid(0, 0) ||
		    setrlimit(RLIMIT_NPROC, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) ||
		    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1 << 20, 1 << 20 }) || setuid(1000))
			err(1, "becoming a user");
		way->take();
		_exit(errno);
	}
	if (waitpid(hog, &status, 0) != hog)
		err(1, "waitpid");
	kill(-hog, SIGKILL);
	while (wait(NULL) > 0)
		;
	unlink(HOARD);
	printf("%s: %s\n", way->name,
	       WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status))
				   : strerrorname_np(WEXITSTATUS(status)));
	if (!ledger_is_back_to(&before))
		errx(1, "%s leaks", way->name);
}

int main(int argc, char **argv)
{
	ledger_init();
	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
			if (!strcmp(argv[word], ways[i].name))
				exhaust(&ways[i]);
	return 0;
}
