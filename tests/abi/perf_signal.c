// SPDX-License-Identifier: MIT
/* Signals on overflow: O_ASYNC with its owner and signal, and sigtrap. */
#include "harness/perf.h"

#include <pthread.h>
#include <ucontext.h>

#define TRAP_PERF 6

/* What follows si_addr in a SIGTRAP with TRAP_PERF. glibc has no names for it. */
struct trap_details {
	u64 data;
	u32 type, flags;
};

static volatile int received, hangups;
static volatile pid_t receiver;
static volatile u64 interrupted_pc;
static siginfo_t last;

static void take_note(int signal, siginfo_t *info, void *context)
{
	last = *info;
	receiver = gettid();
	interrupted_pc = ((ucontext_t *)context)->uc_mcontext.pc;
	hangups += info->si_code == POLL_HUP;
	received++;
}

/* A first signal takes the page faults that the counted ones otherwise would. */
static void listen_for(int signal)
{
	handle_signal(signal, take_note, SA_RESTART);
	OK(raise(signal));
	received = 0;
	warm_up();
}

static int open_signalling(struct perf_event_attr *attr, int signal)
{
	int fd;

	attr->disabled = 1;
	fd = open_self(attr);

	OK(fcntl(fd, F_SETFL, O_ASYNC));
	OK(fcntl(fd, F_SETOWN, getpid()));
	OK(fcntl(fd, F_SETSIG, signal));
	listen_for(signal ?: SIGIO);
	return fd;
}

TEST(o_async_signals_every_overflow_without_a_ring)
{
	int fd = open_signalling(CYCLES(.sample_period = 100000), 0);

	enable(fd);
	spin(2050000);
	disable(fd);
	CHECK_EQ(received, 20);
	CHECK_EQ(last.si_signo, SIGIO);
	CHECK_EQ(last.si_code, SI_KERNEL);
	CHECK(in_spin(interrupted_pc));
}

TEST(o_async_signals_every_overflow_whatever_the_rings_wake_ups)
{
	struct perf_event_attr *attr = FAULT_SAMPLES(0, .wakeup_events = 4);
	int fd = open_signalling(attr, SIGRTMIN);

	ring_map(fd, attr, 1);
	enable(fd);
	fault_pages(10);
	CHECK_EQ(received, 10);
}

TEST(a_short_burst_of_signals_at_a_short_period_is_not_throttled)
{
	int fd = open_signalling(CYCLES(.sample_period = 300), 0);

	enable(fd);
	spin(30000);
	disable(fd);
	CHECK_GE(received, 100);
	CHECK_NEAR(received, read_count(fd) / 300, 1);
}

TEST(f_setsig_brings_the_descriptor_and_poll_in)
{
	int fd = open_signalling(SOFTWARE(TASK_CLOCK, .sample_period = MSEC), SIGRTMIN + 1);

	enable(fd);
	spin(5500000);
	disable(fd);
	CHECK_EQ(received, 5);
	CHECK_EQ(last.si_signo, SIGRTMIN + 1);
	CHECK_EQ(last.si_code, POLL_IN);
	CHECK_EQ(last.si_fd, fd);
	CHECK_EQ(fcntl(fd, F_GETSIG), SIGRTMIN + 1);
	CHECK_EQ(fcntl(fd, F_GETOWN), getpid());
}

TEST(the_last_overflow_of_a_refresh_is_poll_hup)
{
	int fd = open_signalling(CYCLES(.sample_period = 100000), SIGIO);

	OK(ioctl(fd, PERF_EVENT_IOC_REFRESH, 3));
	spin(1000000);
	CHECK_EQ(received, 3);
	CHECK_EQ(hangups, 1);
	CHECK_EQ(last.si_code, POLL_HUP);
}

static void refresh_again(int signal, siginfo_t *info, void *context)
{
	take_note(signal, info, context);
	ioctl(info->si_fd, PERF_EVENT_IOC_REFRESH, 1);
}

TEST(a_handler_can_rearm_its_event_one_overflow_at_a_time)
{
	int fd = open_signalling(CYCLES(.sample_period = 100000), SIGIO);

	handle_signal(SIGIO, refresh_again, 0);
	OK(ioctl(fd, PERF_EVENT_IOC_REFRESH, 1));
	spin(5050000);
	CHECK_EQ(received, 50);
	CHECK_EQ(hangups, 50);
}

TEST(each_sampler_in_a_group_signals_with_its_own_descriptor)
{
	int leader = open_signalling(FAULTS(.sample_period = 5), SIGRTMIN);
	int sibling = open_sibling(FAULTS(.sample_period = 3), leader);

	OK(fcntl(sibling, F_SETFL, O_ASYNC));
	OK(fcntl(sibling, F_SETOWN, getpid()));
	OK(fcntl(sibling, F_SETSIG, SIGRTMIN));
	enable(leader);
	fault_pages(3);
	CHECK_EQ(last.si_fd, sibling);
	fault_pages(2);
	CHECK_EQ(last.si_fd, leader);
	CHECK_EQ(received, 2);
}

TEST(clearing_o_async_stops_the_signals)
{
	int fd = open_signalling(FAULTS(.sample_period = 1), SIGIO);

	enable(fd);
	fault_pages(2);
	OK(fcntl(fd, F_SETFL, 0));
	fault_pages(2);
	CHECK_EQ(received, 2);
}

static void *own_and_wait(void *fd)
{
	OK(fcntl(*(int *)fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid() }));
	enable(*(int *)fd);
	while (!received)
		sleep_ns(MSEC);
	CHECK_EQ(receiver, gettid());
	disable(*(int *)fd);
	return NULL;
}

TEST(f_setown_ex_sends_the_signal_to_one_thread, .on = ICOUNT | SMP)
{
	int fd = open_signalling(CYCLES(.sample_period = 1000000), SIGIO);
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, own_and_wait, &fd), 0);
	while (!received)
		spin(1000);
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

TEST(a_childs_overflows_signal_the_owner_of_the_family)
{
	int fd = open_signalling(CYCLES(.sample_period = 1000000, .inherit = 1), SIGRTMIN);

	enable(fd);
	IN_CHILD(spin(5500000));
	CHECK_IN(received, 4, 5); /* Linux may swap the periods of parent and child */
}

static int open_trapping(struct perf_event_attr *attr)
{
	attr->sigtrap = attr->remove_on_exec = attr->disabled = 1;
	attr->sig_data = 0xfeedc0ffee;
	listen_for(SIGTRAP);
	return open_self(attr);
}

static const struct trap_details *trap_details(void)
{
	return (const void *)(&last.si_addr + 1);
}

TEST(sigtrap_interrupts_the_task_that_overflowed_with_its_data)
{
	int fd = open_trapping(CYCLES(.sample_period = 100000));

	enable(fd);
	spin(1050000);
	disable(fd);
	CHECK_EQ(received, 10);
	CHECK_EQ(last.si_code, TRAP_PERF);
	CHECK_EQ(trap_details()->data, 0xfeedc0ffee);
	CHECK_EQ(trap_details()->type, PERF_TYPE_HARDWARE);
	CHECK_EQ(trap_details()->flags, 0);
	CHECK(in_spin(interrupted_pc));
}

TEST(sigtrap_carries_the_samples_address)
{
	char *page;

	enable(open_trapping(FAULT_SAMPLES(0)));
	page = fault_pages(1);
	CHECK_EQ(received, 1);
	CHECK_EQ(last.si_addr, page);
	CHECK_EQ(trap_details()->type, PERF_TYPE_SOFTWARE);
}

TEST(a_blocked_sigtrap_waits_and_says_that_it_is_late)
{
	int fd = open_trapping(FAULT_SAMPLES(0));
	sigset_t none;

	block_signal(SIGTRAP);
	enable(fd);
	fault_pages(1);
	disable(fd);
	CHECK_EQ(received, 0);
	sigemptyset(&none);
	OK(sigprocmask(SIG_SETMASK, &none, NULL));
	CHECK_EQ(received, 1);
	CHECK_EQ(trap_details()->flags, 1);
}

static void *spin_and_check_traps(void *unused)
{
	spin(3500000);
	CHECK_IN(received, 2, 3);
	CHECK_EQ(receiver, gettid());
	return NULL;
}

TEST(an_inherited_sigtrap_goes_to_the_thread_that_overflowed)
{
	pthread_t thread;

	enable(open_trapping(CYCLES(.sample_period = 1000000, .inherit = 1, .inherit_thread = 1)));
	CHECK_EQ(pthread_create(&thread, NULL, spin_and_check_traps, NULL), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

TEST(sigtrap_needs_remove_on_exec_and_a_task)
{
	FAILS(perf_open(FAULT_SAMPLES(0, .sigtrap = 1), 0, -1, -1, 0), EINVAL);
	FAILS(perf_open(FAULT_SAMPLES(0, .sigtrap = 1, .remove_on_exec = 1), -1, 0, -1, 0), EINVAL);
}

TEST(a_rings_watermark_signals_without_any_overflow)
{
	struct perf_event_attr *attr = SOFTWARE(DUMMY, .context_switch = 1, .watermark = 1,
						.wakeup_watermark = 1, .sample_period = 1);
	int fd = open_signalling(attr, SIGIO);

	ring_map(fd, attr, 1);
	enable(fd);
	sleep_ns(MSEC);
	disable(fd);
	CHECK_GE(received, 1);
	CHECK_EQ(last.si_code, POLL_IN);
}

TEST(a_closed_event_sends_no_more_signals)
{
	int fd = open_signalling(CYCLES(.sample_period = 100000), SIGIO);

	enable(fd);
	spin(250000);
	OK(close(fd));
	spin(1000000);
	CHECK_EQ(received, 2);
}

TEST(a_sibling_can_be_refreshed_while_its_leader_goes_on)
{
	int leader = open_self(INSTRUCTIONS());
	int fd = open_sibling(CYCLES(.sample_period = 100000, .disabled = 1), leader);

	listen_for(SIGIO);
	OK(fcntl(fd, F_SETFL, O_ASYNC));
	OK(fcntl(fd, F_SETOWN, getpid()));
	OK(ioctl(fd, PERF_EVENT_IOC_REFRESH, 2));
	spin(1000000);
	CHECK_EQ(received, 2);
	CHECK_IN(read_count(fd), 200000, 200000 + SLACK);
	CHECK_GE(read_count(leader), 1000000);
}

PROGRAM(spin_unprepared_for_signals)
{
	spin(2000000);
	return 0;
}

TEST(after_exec_sigtrap_has_gone_and_o_async_goes_on)
{
	IN_CHILD(enable(open_trapping(CYCLES(.sample_period = 20000, .inherit = 1)));
		 exec_program("spin_unprepared_for_signals", NULL));
	CHECK_KILLED(CHILD(enable(open_signalling(CYCLES(.sample_period = 1000000), SIGIO));
			   exec_program("spin_unprepared_for_signals", NULL)),
		     SIGIO);
}
