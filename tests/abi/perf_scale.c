// SPDX-License-Identifier: MIT
/* Large families, and calls that race with forks, exits and each other on several CPUs. */
#include "harness/perf.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define WORK 100000L /* instructions in each child */

/* A child that shares the caller's memory is the cheapest that QEMU can make. */
static pid_t clone_child(int (*run)(void *), void *arg, char *stack_top)
{
	return OK(clone(run, stack_top, CLONE_VM | CLONE_FILES | CLONE_FS | SIGCHLD, arg));
}

static int work_and_exit(void *unused)
{
	spin(WORK);
	return 0;
}

struct meeting {
	struct gate arrived, leave;
};

static int work_and_stay(void *arg)
{
	struct meeting *meeting = arg;

	spin(WORK);
	gate_open(meeting->arrived);
	gate_wait(meeting->leave);
	return 0;
}

static void open_six(int *fds)
{
	for (int i = 0; i < NR_EVENT_COUNTERS; i++)
		fds[i] = open_self(INSTRUCTIONS(.inherit = 1));
}

static void check_totals(const int *fds, long children)
{
	for (int i = 0; i < NR_EVENT_COUNTERS; i++)
		CHECK_IN(read_count(fds[i]), children * WORK, children * (WORK + 500));
}

/* Linux frees lazily and keeps caches, so only Tally's free memory tells of a leak. */
static void check_memory_is_back(long before_kb)
{
	sleep_ns(10 * MSEC);
	if (!on_linux())
		CHECK_GT(free_memory_kb(), before_kb - 256);
}

TEST(a_thousand_live_children_carry_six_events_each, .seconds = 20)
{
	static char stacks[1000][1024] __attribute__((aligned(16)));
	struct meeting meeting = { gate_new(), gate_new() };
	int fds[NR_EVENT_COUNTERS];
	long before_kb;

	memset(stacks, 0, sizeof(stacks));
	before_kb = free_memory_kb();
	open_six(fds);
	for (int i = 0; i < 1000; i++) {
		clone_child(work_and_stay, &meeting, stacks[i] + sizeof(stacks[i]));
		gate_wait(meeting.arrived);
	}
	check_totals(fds, 1000);
	for (int i = 0; i < 1000; i++) {
		gate_open(meeting.leave);
		OK(wait(NULL));
	}
	check_totals(fds, 1000);
	check_memory_is_back(before_kb);
}

TEST(ten_thousand_short_lived_children_are_folded_in_and_freed, .seconds = 60)
{
	static char stack[4096] __attribute__((aligned(16)));
	long children = on_linux() ? 1000 : 10000; /* Linux would take a minute */
	long before_kb = free_memory_kb();
	int fds[NR_EVENT_COUNTERS];

	open_six(fds);
	for (int i = 0; i < children; i++)
		CHECK_EXITS(clone_child(work_and_exit, NULL, stack + sizeof(stack)), 0);
	check_totals(fds, children);
	check_memory_is_back(before_kb);
}

TEST(opening_mapping_failing_and_closing_leave_no_memory_behind,
     .tally_only = "free memory tells of leaks on Tally only")
{
	struct perf_event_attr *attr = CYCLES(.sample_period = 100000);
	long before_kb = free_memory_kb();

	for (int i = 0; i < 5000; i++) {
		int fd = open_self(attr);

		FAILS(perf_open(CYCLES(.pinned = 1), 0, -1, fd, 0), EINVAL);
		FAILS(perf_open(HARDWARE(BRANCH_MISSES), 0, -1, fd, 0), ENOENT);
		ring_unmap(ring_map(fd, attr, 1));
		OK(close(fd));
	}
	check_memory_is_back(before_kb);
}

/* Races. Each runs a rival thread against the case's own, for a number of rounds or until time. */

struct rival {
	pthread_t thread;
	void (*step)(struct rival *rival);
	atomic_bool stop;
	atomic_long steps;
	pid_t tid;
};

static void *run_rival(void *arg)
{
	struct rival *rival = arg;

	rival->tid = gettid();
	for (; !rival->stop; rival->steps++)
		rival->step(rival);
	return NULL;
}

static void start_rival(struct rival *rival)
{
	CHECK_EQ(pthread_create(&rival->thread, NULL, run_rival, rival), 0);
	while (!rival->steps)
		sched_yield();
}

static void stop_rival(struct rival *rival)
{
	rival->stop = true;
	CHECK_EQ(pthread_join(rival->thread, NULL), 0);
}

#define for_each_round(rounds) \
	for (long round = 0, end = now_ns() + SEC; round < (rounds) && now_ns() < end; round++)

static void *fault_a_little(void *unused)
{
	fault_pages(3);
	return NULL;
}

static void make_a_thread(struct rival *rival)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, fault_a_little, NULL), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

TEST(an_open_that_races_with_exit_succeeds_or_is_esrch, .on = SMP)
{
	for_each_round(100) {
		pid_t child = CHILD(spin(4 + round * 2000));
		int fd;

		while ((fd = perf_open(CYCLES(), child, -1, -1, 0)) >= 0) {
			CHECK_GE(read_count(fd), 0);
			OK(close(fd));
		}
		CHECK_EQ(errno, ESRCH);
		CHECK_EXITS(child, 0);
	}
}

TEST(a_familys_count_never_goes_backwards_while_members_come_and_go, .on = SMP,
     .tally_only = "Linux makes no such promise")
{
	int fds[] = { open_self(FAULTS(.inherit = 1, .read_format = FORMAT_TIMES)),
		      open_self(CYCLES(.inherit = 1, .read_format = FORMAT_TIMES)) };
	struct rival rivals[2] = { { .step = make_a_thread }, { .step = make_a_thread } };
	struct timed_count last[2] = { 0 };

	start_rival(&rivals[0]);
	start_rival(&rivals[1]);
	for_each_round(20000) {
		struct timed_count count = read_timed(fds[round % 2]);

		CHECK_GE(count.value, last[round % 2].value);
		CHECK_GE(count.enabled, last[round % 2].enabled);
		CHECK_GE(count.running, last[round % 2].running);
		last[round % 2] = count;
	}
	stop_rival(&rivals[0]);
	stop_rival(&rivals[1]);
	CHECK_GE(read_timed(fds[0]).value, 3 * (rivals[0].steps + rivals[1].steps));
}

TEST(a_disable_that_races_with_fork_misses_no_member, .on = SMP,
     .tally_only = "Linux misses one in some runs")
{
	int fd = open_self(SOFTWARE(TASK_CLOCK, .inherit = 1));
	struct rival rival = { .step = make_a_thread };

	start_rival(&rival);
	for_each_round(200) {
		long count, steps;

		enable(fd);
		spin(4 + round * 1000);
		disable(fd);
		count = read_count(fd);
		for (steps = rival.steps; rival.steps < steps + 2;)
			sched_yield();
		CHECK_EQ(read_count(fd), count);
	}
	stop_rival(&rival);
}

TEST(a_close_that_races_with_fork_leaves_no_member_on_the_pmu, .on = SMP)
{
	struct rival rival = { .step = make_a_thread };
	struct timed_count count;
	int fd;

	start_rival(&rival);
	for_each_round(300) {
		fd = open_task(CYCLES(.inherit = 1, .pinned = 1), rival.tid);
		spin(4 + round * 1000);
		OK(close(fd));
	}
	fd = open_task(CYCLES(.inherit = 1, .read_format = FORMAT_TIMES), rival.tid);
	for (long steps = rival.steps; rival.steps < steps + 3;)
		sched_yield();
	stop_rival(&rival);
	count = read_timed(fd);
	CHECK_GT(count.value, 0);
	CHECK_EQ(count.running, count.enabled);
}

static void fault_some_pages(struct rival *rival)
{
	fault_pages(16);
}

TEST(rings_are_mapped_redirected_and_unmapped_under_a_writer, .on = SMP)
{
	struct perf_event_attr *attr = FAULT_SAMPLES(PERF_SAMPLE_TID);
	struct rival rival = { .step = fault_some_pages };
	struct sample sample;
	int writer;

	start_rival(&rival);
	writer = open_task(attr, rival.tid);
	for_each_round(200) {
		int owner = open_task(SOFTWARE(DUMMY), rival.tid);
		struct ring *ring = ring_map(owner, attr, 1);

		OK(ioctl(writer, PERF_EVENT_IOC_SET_OUTPUT, owner));
		OK(close(owner));
		while (!ring_sample(ring, &sample))
			sched_yield();
		CHECK_EQ(sample.tid, rival.tid);
		ring_unmap(ring);
	}
	stop_rival(&rival);
}

TEST(a_reader_on_another_cpu_gets_every_sample_or_is_told_of_its_loss, .on = SMP)
{
	struct perf_event_attr *attr =
		FAULT_SAMPLES(PERF_SAMPLE_IP, .read_format = PERF_FORMAT_LOST, .disabled = 1);
	struct gate go = gate_new();
	pid_t child = CHILD(gate_wait(go); for (int i = 0; i < 50; i++) fault_pages(100));
	struct ring *ring = ring_map(open_task(attr, child), attr, 1);
	long samples = 0, words[2];
	struct sample sample;

	enable(ring->fd);
	gate_open(go);
	for (bool ended = false; !ended;) {
		ended = waitpid(child, NULL, WNOHANG) == child;
		for (; ring_sample(ring, &sample); samples++)
			CHECK_NE(sample.ip, 0);
	}
	CHECK_EQ(read(ring->fd, words, sizeof(words)), sizeof(words));
	CHECK_GE(words[0], 5000);
	CHECK_EQ(samples + words[1], words[0]);
}
