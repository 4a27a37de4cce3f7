// SPDX-License-Identifier: MIT
/* Futexes, alone and under glibc's locks. */
#include "harness/test.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>

static long futex(int *word, int op, int value, const void *timeout, int *word2, int value3)
{
	return syscall(SYS_futex, word, op, value, timeout, word2, value3);
}

static pid_t start_waiter(int *word, int bits)
{
	pid_t child = CHILD(OK(futex(word, FUTEX_WAIT_BITSET, 0, NULL, NULL, bits)));

	wait_until_asleep(child);
	return child;
}

TEST(futex_wait_checks_its_arguments_and_the_word)
{
	static int words[2];

	FAILS(futex(words, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0), EAGAIN);
	FAILS(futex((int *)((char *)words + 1), FUTEX_WAIT, 0, NULL, NULL, 0), EINVAL);
	FAILS(futex(BAD_POINTER, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0), EFAULT);
	FAILS(futex(words, FUTEX_WAIT, 0, &(struct timespec){ 0, SEC }, NULL, 0), EINVAL);
	FAILS(futex(words, FUTEX_WAIT_BITSET, 0, NULL, NULL, 0), EINVAL);
	FAILS(futex(words, 99, 0, NULL, NULL, 0), ENOSYS);
	CHECK_EQ(futex(words, FUTEX_WAKE, 1, NULL, NULL, 0), 0);
}

TEST(futex_timeouts_are_relative_for_wait_and_absolute_for_bitsets)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_REALTIME };
	long start = now_ns();
	static int word;

	FAILS(futex(&word, FUTEX_WAIT, 0, &(struct timespec){ 0, 10 * MSEC }, NULL, 0), ETIMEDOUT);
	CHECK_IN(now_ns() - start, 10 * MSEC, 15 * MSEC);
	for (int i = 0; i < 2; i++) {
		long end = clock_ns(clocks[i]) + 10 * MSEC;

		FAILS(futex(&word, FUTEX_WAIT_BITSET | i * FUTEX_CLOCK_REALTIME, 0,
			    &(struct timespec){ end / SEC, end % SEC }, NULL, -1),
		      ETIMEDOUT);
		CHECK_IN(clock_ns(clocks[i]) - end, 0, 5 * MSEC);
	}
}

TEST(a_handler_interrupts_futex_wait)
{
	static int word;

	handle_signal(SIGALRM, do_nothing, 0);
	ualarm(1000, 0);
	FAILS(futex(&word, FUTEX_WAIT, 0, NULL, NULL, 0), EINTR);
}

TEST(futex_wake_crosses_processes_and_obeys_its_count_and_bits)
{
	int *word = shared_memory(PAGE);
	pid_t first = start_waiter(word, 1), second = start_waiter(word, 2);
	pid_t third = start_waiter(word, 1);

	CHECK_EQ(futex(word, FUTEX_WAKE_BITSET, INT_MAX, NULL, NULL, 2), 1);
	CHECK_EXITS(second, 0);
	CHECK_EQ(futex(word, FUTEX_WAKE, 1, NULL, NULL, 0), 1);
	CHECK_EXITS(first, 0);
	CHECK_EQ(futex(word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0), 1);
	CHECK_EXITS(third, 0);
}

TEST(a_futex_in_a_file_is_the_same_at_any_address_and_one_in_private_memory_is_not_shared)
{
	int fd = OK(open("file", O_RDWR | O_CREAT, 0644)), *views[2];
	static int private_word;

	OK(ftruncate(fd, PAGE));
	for (int i = 0; i < 2; i++)
		views[i] = OK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	start_waiter(views[0], -1);
	start_waiter(&private_word, -1);
	CHECK_EQ(futex(views[1], FUTEX_WAKE, 1, NULL, NULL, 0), 1);
	CHECK_EQ(futex(&private_word, FUTEX_WAKE, 1, NULL, NULL, 0), 0);
}

TEST(futex_requeue_moves_waiters_to_another_word)
{
	int *words = shared_memory(PAGE);

	for (int i = 0; i < 4; i++)
		start_waiter(words, -1);
	FAILS(futex(words, FUTEX_CMP_REQUEUE, 1, (void *)2, words + 1, 5), EAGAIN);
	CHECK_EQ(futex(words, FUTEX_CMP_REQUEUE, 1, (void *)2, words + 1, 0), 3);
	CHECK_EQ(futex(words + 1, FUTEX_WAKE, INT_MAX, NULL, NULL, 0), 2);
	CHECK_EQ(futex(words, FUTEX_WAKE, INT_MAX, NULL, NULL, 0), 1);
}

TEST(a_robust_mutex_tells_of_its_owners_death)
{
	pthread_mutex_t *mutex = shared_memory(sizeof(*mutex));
	struct gate locked = gate_new();
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
	CHECK_EQ(pthread_mutex_init(mutex, &attr), 0);
	CHILD(pthread_mutex_lock(mutex); gate_open(locked); sleep_ns(5 * MSEC));
	gate_wait(locked);
	CHECK_EQ(pthread_mutex_lock(mutex), EOWNERDEAD);
}

#define PLAYERS 6
#define TURNS	300

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn;

static void *take_turns(void *player)
{
	for (long mine = (long)player; mine < TURNS; mine += PLAYERS) {
		pthread_mutex_lock(&lock);
		while (turn != mine)
			pthread_cond_wait(&changed, &lock);
		turn++;
		pthread_cond_broadcast(&changed);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

TEST(threads_that_take_turns_lose_no_wake_up, .on = SMP)
{
	pthread_t threads[PLAYERS];

	for (long i = 0; i < PLAYERS; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, take_turns, (void *)i), 0);
	for (int i = 0; i < PLAYERS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	CHECK_EQ(turn, TURNS);
}
