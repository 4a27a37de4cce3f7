// SPDX-License-Identifier: MIT
/* Clocks, sleeps, interval timers, POSIX timers, and accounts of CPU time. */
#include "harness/perf.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#define TICK (12 * MSEC) /* how far a kernel that accounts by ticks may be off */

static volatile int received;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	received++;
}

static struct timespec timespec_of(long ns)
{
	return (struct timespec){ ns / SEC, ns % SEC };
}

static long ns_of(struct timeval time)
{
	return time.tv_sec * SEC + time.tv_usec * USEC;
}

static siginfo_t wait_for_signal(int signal)
{
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	CHECK_EQ(sigwaitinfo(&set, &info), signal);
	return info;
}

static timer_t start_timer(clockid_t clock, struct sigevent *event, long first, long interval)
{
	timer_t timer;

	OK(timer_create(clock, event, &timer));
	OK(timer_settime(timer, 0,
			 &(struct itimerspec){ timespec_of(interval), timespec_of(first) }, NULL));
	return timer;
}

TEST(every_wall_clock_advances_with_a_sleep)
{
	static const clockid_t clocks[] = { CLOCK_REALTIME,
					    CLOCK_MONOTONIC,
					    CLOCK_MONOTONIC_RAW,
					    CLOCK_REALTIME_COARSE,
					    CLOCK_MONOTONIC_COARSE,
					    CLOCK_BOOTTIME,
					    CLOCK_TAI };

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		long start = clock_ns(clocks[i]);
		struct timespec resolution;

		note("clock %d", clocks[i]);
		sleep_ns(100 * MSEC);
		CHECK_NEAR(clock_ns(clocks[i]) - start, 100 * MSEC, TICK);
		OK(clock_getres(clocks[i], &resolution));
		CHECK_IN(resolution.tv_nsec, 1, 10 * MSEC);
	}
	FAILS(syscall(SYS_clock_gettime, 99, &(struct timespec){ 0 }), EINVAL);
	FAILS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, BAD_POINTER), EFAULT);
}

TEST(gettimeofday_agrees_with_the_real_time_clock)
{
	struct timeval time;

	OK(syscall(SYS_gettimeofday, &time, NULL));
	CHECK_IN(clock_ns(CLOCK_REALTIME) - ns_of(time), 0, MSEC);
}

TEST(the_monotonic_clock_never_goes_back_between_cpus, .on = SMP)
{
	long last = 0;

	for (int i = 0; i < 100; i++) {
		long now;

		pin_to_cpu(i % 4);
		now = now_ns();
		CHECK_GE(now, last);
		last = now;
	}
}

TEST(sleeps_are_not_rounded_to_a_tick)
{
	for (long ns = 10 * USEC; ns <= SEC; ns *= 10) {
		long start = now_ns();

		sleep_ns(ns);
		CHECK_IN(now_ns() - start, ns, ns + 300 * USEC);
	}
}

TEST(an_absolute_sleep_ends_at_its_time_or_at_once)
{
	long end = clock_ns(CLOCK_REALTIME) + 20 * MSEC;
	struct timespec time = timespec_of(end);

	for (int i = 0; i < 2; i++) {
		CHECK_EQ(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL), 0);
		CHECK_IN(clock_ns(CLOCK_REALTIME) - end, 0, MSEC);
	}
}

TEST(bad_times_are_einval_and_huge_ones_do_not_overflow)
{
	pid_t child = CHILD(nanosleep(&(struct timespec){ INT64_MAX, SEC - 1 }, NULL));

	FAILS(nanosleep(&(struct timespec){ 0, SEC }, NULL), EINVAL);
	FAILS(nanosleep(&(struct timespec){ -1, 0 }, NULL), EINVAL);
	FAILS(setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000000 }, NULL),
	      EINVAL);
	FAILS(setitimer(9, &(struct itimerval){ 0 }, NULL), EINVAL);
	sleep_ns(10 * MSEC);
	CHECK_EQ(waitpid(child, NULL, WNOHANG), 0);
}

static void *burn_20_ms(void *unused)
{
	burn_ns(20 * MSEC);
	return NULL;
}

TEST(cpu_clocks_count_running_time_of_the_thread_or_of_all_threads)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, burn_20_ms, NULL), 0);
	burn_ns(10 * MSEC);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	sleep_ns(100 * MSEC);
	CHECK_IN(clock_ns(CLOCK_THREAD_CPUTIME_ID), 10 * MSEC, 12 * MSEC);
	CHECK_IN(clock_ns(CLOCK_PROCESS_CPUTIME_ID), 30 * MSEC, 33 * MSEC);
}

PROGRAM(wait_for_alarm)
{
	return pause();
}

TEST(an_alarm_returns_the_time_left_survives_exec_and_is_not_inherited)
{
	CHECK_EQ(alarm(3), 0);
	IN_CHILD(CHECK_EQ(alarm(0), 0));
	CHECK_EQ(alarm(0), 3);
	CHECK_KILLED(CHILD(alarm(1); exec_program("wait_for_alarm", NULL)), SIGALRM);
}

TEST(the_real_interval_timer_repeats_without_drift)
{
	struct itimerval timer = { { 0, 10000 }, { 0, 10000 } };
	long start = now_ns();

	block_signal(SIGALRM);
	OK(setitimer(ITIMER_REAL, &timer, NULL));
	for (int i = 0; i < 20; i++)
		wait_for_signal(SIGALRM);
	CHECK_IN(now_ns() - start, 200 * MSEC, 201 * MSEC);
	OK(getitimer(ITIMER_REAL, &timer));
	CHECK_EQ(ns_of(timer.it_interval), 10 * MSEC);
	CHECK_IN(ns_of(timer.it_value), 9 * MSEC, 10 * MSEC);
}

TEST(the_profiling_and_virtual_timers_run_on_cpu_time)
{
	struct itimerval timer = { { 0, 10000 }, { 0, 10000 } };

	handle_signal(SIGPROF, count_signal, 0);
	handle_signal(SIGVTALRM, count_signal, 0);
	for (int which = ITIMER_VIRTUAL; which <= ITIMER_PROF; which++) {
		received = 0;
		OK(setitimer(which, &timer, NULL));
		sleep_ns(100 * MSEC);
		CHECK_EQ(received, 0);
		burn_ns(60 * MSEC);
		OK(setitimer(which, &(struct itimerval){ 0 }, NULL));
		CHECK_IN(received, 4, 6);
	}
}

TEST(a_posix_timer_carries_its_value_and_counts_overruns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGRTMIN,
				  .sigev_value.sival_int = 77 };
	siginfo_t info;
	timer_t timer;

	block_signal(SIGRTMIN);
	timer = start_timer(CLOCK_MONOTONIC, &event, 10 * MSEC, 10 * MSEC);
	sleep_ns(55 * MSEC);
	info = wait_for_signal(SIGRTMIN);
	CHECK_EQ(info.si_code, SI_TIMER);
	CHECK_EQ(info.si_int, 77);
	CHECK_EQ(info.si_overrun, 4);
	CHECK_EQ(timer_getoverrun(timer), 4);
	CHECK_EQ(wait_for_signal(SIGRTMIN).si_overrun, 0);
}

TEST(a_posix_timer_is_read_deleted_and_not_inherited)
{
	timer_t timer = start_timer(CLOCK_REALTIME, NULL, 50 * MSEC, 0);
	struct itimerspec left;

	sleep_ns(20 * MSEC);
	OK(timer_gettime(timer, &left));
	CHECK_IN(left.it_value.tv_nsec, 29 * MSEC, 30 * MSEC);
	IN_CHILD(FAILS(timer_gettime(timer, &left), EINVAL));
	OK(timer_delete(timer));
	sleep_ns(100 * MSEC); /* its SIGALRM would kill */
	FAILS(timer_gettime(timer, &left), EINVAL);
	FAILS(timer_create(99, NULL, &timer), EINVAL);
}

static void open_gate(union sigval gate)
{
	gate_open(*(struct gate *)gate.sival_ptr);
}

TEST(a_posix_timer_can_signal_one_thread)
{
	struct gate fired = gate_new();
	struct sigevent event = { .sigev_notify = SIGEV_THREAD,
				  .sigev_notify_function = open_gate,
				  .sigev_value.sival_ptr = &fired };
	long start = now_ns();

	start_timer(CLOCK_MONOTONIC, &event, 10 * MSEC, 0);
	gate_wait(fired);
	CHECK_IN(now_ns() - start, 10 * MSEC, 15 * MSEC);
}

TEST(a_posix_timer_can_run_on_cpu_time)
{
	static const clockid_t clocks[] = { CLOCK_THREAD_CPUTIME_ID, CLOCK_PROCESS_CPUTIME_ID };

	handle_signal(SIGALRM, count_signal, 0);
	for (int i = 0; i < 2; i++) {
		start_timer(clocks[i], NULL, 10 * MSEC, 0);
		sleep_ns(50 * MSEC);
		CHECK_EQ(received, i);
		burn_ns(10 * MSEC + TICK);
		CHECK_EQ(received, i + 1);
	}
}

TEST(getrusage_counts_time_faults_and_switches)
{
	char *memory = shared_memory(200 * PAGE);
	struct rusage usage;

	memset(memory, 1, 200 * PAGE);
	burn_ns(40 * MSEC);
	for (int i = 0; i < 10; i++)
		sleep_ns(MSEC);
	OK(getrusage(RUSAGE_SELF, &usage));
	CHECK_NEAR(ns_of(usage.ru_utime), 40 * MSEC, TICK);
	CHECK_IN(ns_of(usage.ru_utime) + ns_of(usage.ru_stime), 40 * MSEC, 50 * MSEC);
	CHECK_IN(usage.ru_minflt, 200, 400);
	CHECK_IN(usage.ru_nvcsw, 10, 15);
	CHECK_IN(usage.ru_maxrss, 500, 20000);
	OK(getrusage(RUSAGE_THREAD, &usage));
	CHECK_GE(usage.ru_minflt, 200);
	FAILS(getrusage(5, &usage), EINVAL);
}

TEST(time_in_system_calls_is_system_time)
{
	int zero = OK(open("/dev/zero", O_RDONLY));
	static char buffer[1 << 18];
	struct rusage usage;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 24 * MSEC)
		OK(read(zero, buffer, sizeof(buffer)));
	OK(getrusage(RUSAGE_SELF, &usage));
	CHECK_GT(ns_of(usage.ru_stime), ns_of(usage.ru_utime));
}

TEST(wait_adds_up_the_time_of_descendants)
{
	pid_t child = CHILD(burn_ns(20 * MSEC); IN_CHILD(burn_ns(20 * MSEC)));
	struct rusage usage;
	struct tms ticks;

	CHECK_EQ(wait4(child, NULL, 0, &usage), child);
	CHECK_IN(ns_of(usage.ru_utime) + ns_of(usage.ru_stime), 40 * MSEC, 45 * MSEC);
	OK(getrusage(RUSAGE_CHILDREN, &usage));
	CHECK_IN(ns_of(usage.ru_utime) + ns_of(usage.ru_stime), 40 * MSEC, 45 * MSEC);
	OK(times(&ticks));
	CHECK_IN(ticks.tms_cutime + ticks.tms_cstime, 3, 4);
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

/* Each tick looks at every one of these timers, and their clock is the sum over every thread. */
TEST(many_cpu_timers_and_threads_leave_the_process_running)
{
	struct itimerspec far = { .it_value.tv_sec = 1000 };
	pthread_attr_t small;
	pthread_t thread;
	timer_t timer;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	for (int i = 0; i < 400; i++)
		CHECK_EQ(pthread_create(&thread, &small, sleep_for_ever, NULL), 0);
	for (int i = 0; i < 400; i++) {
		OK(timer_create(CLOCK_PROCESS_CPUTIME_ID, NULL, &timer));
		OK(timer_settime(timer, 0, &far, NULL));
	}
	burn_ns(20 * MSEC);
	OK(timer_gettime(timer, &far));
	CHECK_EQ(far.it_value.tv_sec, 999);
}

static void start_timers(int count, long interval)
{
	struct itimerspec often = { { .tv_nsec = interval }, { .tv_nsec = interval } };
	timer_t timer;

	while (count--) {
		OK(timer_create(CLOCK_MONOTONIC, NULL, &timer));
		OK(timer_settime(timer, 0, &often, NULL));
	}
}

TEST(timers_whose_signal_is_ignored_cannot_flood_the_machine,
     .tally_only = "Linux 6.12 keeps them firing")
{
	signal(SIGALRM, SIG_IGN);
	OK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 8000, 8000 }));
	start_timers(6000, 1);
	sleep_ns(10 * MSEC);

	/* The sleep takes fewer instructions than one more round of these timers would. */
	int fd = OK(perf_open(HARDWARE(INSTRUCTIONS), -1, 0, -1, 0));

	sleep_ns(300 * MSEC);
	CHECK_IN(read_count(fd), 1, 6000 * 10);
}

TEST(an_ignored_timer_signals_again_once_it_is_handled_or_blocked)
{
	signal(SIGALRM, SIG_IGN);
	start_timers(1, MSEC);
	sleep_ns(10 * MSEC);
	handle_signal(SIGALRM, count_signal, 0);
	sleep_ns(10 * MSEC);
	CHECK_GT(received, 0);

	signal(SIGALRM, SIG_IGN);
	sleep_ns(10 * MSEC);
	block_signal(SIGALRM);
	wait_for_signal(SIGALRM);
}

/* Sending either signal discards the other, which must not set that one's timer going again. */
TEST(timers_that_discard_each_others_signals_cannot_flood_the_machine)
{
	struct itimerspec often = { { .tv_nsec = 1 }, { .tv_nsec = 1 } };
	int signals[] = { SIGCONT, SIGTSTP }, fd;
	timer_t timer;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		block_signal(signals[i]);
		OK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){ .sigev_signo = signals[i] },
				&timer));
		OK(timer_settime(timer, 0, &often, NULL));
	}
	fd = open_self(HARDWARE(INSTRUCTIONS));
	spin(1000000);
	CHECK_IN(read_count(fd), 1000000, 1100000);
}

/* Each tick then takes longer than a tick. */
TEST(very_many_cpu_timers_leave_the_process_running)
{
	struct itimerspec far = { .it_value.tv_sec = 1000 };
	timer_t timer;

	OK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 100000, 100000 }));
	for (int i = 0; i < 90000; i++)
		OK(timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer));
	OK(timer_settime(timer, 0, &far, NULL));
	spin(100000000);
	OK(timer_gettime(timer, &far));
	CHECK_EQ(far.it_value.tv_sec, 999);
}
