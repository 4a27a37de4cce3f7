// SPDX-License-Identifier: MIT
/* poll, select, epoll, eventfd and timerfd. */
#include "fs.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/timerfd.h>

/* Adds 1 to an eventfd once the caller has gone to sleep. */
static void post_when_asleep(int fd)
{
	pid_t sleeper = getpid();

	CHILD(wait_until_asleep(sleeper), OK(eventfd_write(fd, 1)));
}

TEST(poll_reports_each_descriptor_for_itself)
{
	int event = OK(eventfd(0, 0));
	struct pollfd fds[] = { { -1, POLLIN, 7 },
				{ 999, POLLIN, 0 },
				{ event, POLLIN, 7 },
				{ make_file("file", ""), POLLOUT, 0 } };

	CHECK_EQ(poll(fds, 4, -1), 2);
	CHECK(!fds[0].revents && !fds[2].revents);
	CHECK(fds[1].revents == POLLNVAL && fds[3].revents == POLLOUT);
	FAILS(syscall(SYS_ppoll, BAD_POINTER, 1, NULL, NULL, 8), EFAULT);
	FAILS(syscall(SYS_ppoll, fds, 1 << 30, NULL, NULL, 8), EINVAL);
	FAILS(ppoll(fds, 1, &(struct timespec){ 0, SEC }, NULL), EINVAL);
}

TEST(poll_sleeps_until_an_event_or_its_time, .on = ICOUNT | SMP)
{
	struct pollfd one = { OK(eventfd(0, 0)), POLLIN, 0 };
	long start = now_ns();

	CHECK_EQ(poll(&one, 1, 20), 0);
	CHECK_GE(now_ns() - start, 20 * MSEC);
	post_when_asleep(one.fd);
	CHECK_EQ(poll(&one, 1, -1), 1);
}

TEST(a_wait_can_unblock_a_signal_for_its_own_duration)
{
	struct epoll_event event;
	sigset_t none, after;

	sigemptyset(&none);
	handle_signal(SIGUSR1, do_nothing, SA_RESTART);
	block_signal(SIGUSR1);
	raise(SIGUSR1);
	FAILS(ppoll(NULL, 0, NULL, &none), EINTR);
	raise(SIGUSR1);
	FAILS(pselect(0, NULL, NULL, NULL, NULL, &none), EINTR);
	raise(SIGUSR1);
	FAILS(epoll_pwait(OK(epoll_create1(0)), &event, 1, -1, &none), EINTR);
	OK(sigprocmask(SIG_BLOCK, NULL, &after));
	CHECK(sigismember(&after, SIGUSR1));
}

TEST(select_leaves_only_the_ready_bits)
{
	int idle = OK(eventfd(0, 0)), posted = OK(dup2(OK(eventfd(0, 0)), 200));
	struct timeval time = { 100, 0 };
	fd_set in, out;

	FD_ZERO(&in);
	FD_SET(idle, &in);
	FD_SET(posted, &in);
	out = in;
	CHECK_EQ(select(201, &(fd_set){}, &out, NULL, NULL), 2);
	post_when_asleep(posted);
	CHECK_EQ(select(201, &in, NULL, NULL, &time), 1);
	CHECK(FD_ISSET(posted, &in) && !FD_ISSET(idle, &in));
	CHECK_IN(time.tv_sec, 90, 99);
	FD_SET(150, &in);
	FAILS(select(201, &in, NULL, NULL, NULL), EBADF);
}

TEST(an_eventfd_counts)
{
	int sum = OK(eventfd(2, EFD_NONBLOCK)), units = OK(eventfd(2, EFD_SEMAPHORE));
	eventfd_t value;

	OK(eventfd_write(sum, 3));
	CHECK(!eventfd_read(sum, &value) && value == 5);
	FAILS(eventfd_read(sum, &value), EAGAIN);
	FAILS(eventfd_write(sum, ~0UL), EINVAL);
	OK(eventfd_write(sum, ~0UL - 1));
	CHECK_EQ(events_of(sum), POLLIN);
	FAILS(eventfd_write(sum, 1), EAGAIN);
	FAILS(read(sum, &value, 4), EINVAL);
	CHECK_STR(link_of(format("/proc/self/fd/%ld", sum)), "anon_inode:[eventfd]");

	post_when_asleep(units);
	for (int i = 0; i < 3; i++)
		CHECK(!eventfd_read(units, &value) && value == 1);
}

static int watch(int epoll, int op, int fd, unsigned int events)
{
	return epoll_ctl(epoll, op, fd, &(struct epoll_event){ events, { .fd = fd } });
}

static int nr_ready(int epoll)
{
	struct epoll_event events[200];

	return OK(epoll_wait(epoll, events, ARRAY_SIZE(events), 0));
}

TEST(epoll_reports_levels_edges_and_single_shots)
{
	int epoll = OK(epoll_create1(0)), ends[2];

	OK(pipe(ends));
	OK(watch(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN));
	CHECK_EQ(nr_ready(epoll), 0);
	write_text(ends[1], "x");
	CHECK_EQ(nr_ready(epoll) + nr_ready(epoll), 2);

	OK(watch(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLET));
	CHECK_EQ(nr_ready(epoll) + nr_ready(epoll), 1);
	write_text(ends[1], "x");
	CHECK_EQ(nr_ready(epoll) + nr_ready(epoll), 1);

	OK(watch(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLONESHOT));
	CHECK_EQ(nr_ready(epoll), 1);
	write_text(ends[1], "x");
	CHECK_EQ(nr_ready(epoll), 0);
}

TEST(epoll_gives_every_ready_file_a_turn)
{
	int epoll = OK(epoll_create1(0));
	bool seen[200] = {};

	for (int i = 0; i < 100; i++)
		OK(watch(epoll, EPOLL_CTL_ADD, OK(eventfd(1, 0)), EPOLLIN));
	CHECK_EQ(nr_ready(epoll), 100);
	for (int i = 0; i < 100; i++) {
		struct epoll_event event;

		CHECK_EQ(epoll_wait(epoll, &event, 1, 0), 1);
		CHECK(!seen[event.data.fd]);
		seen[event.data.fd] = true;
	}
}

TEST(epoll_forgets_a_file_at_its_last_close)
{
	int epoll = OK(epoll_create1(0)), fd = OK(eventfd(1, 0)), copy = OK(dup(fd));

	OK(watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN));
	close(fd);
	CHECK_EQ(nr_ready(epoll), 1);
	close(copy);
	CHECK_EQ(nr_ready(epoll), 0);
}

TEST(an_epoll_wakes_the_epoll_that_watches_it, .on = ICOUNT | SMP)
{
	int inner = OK(epoll_create1(0)), outer = OK(epoll_create1(0)), fd = OK(eventfd(0, 0));
	struct epoll_event event;

	OK(watch(inner, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLET));
	OK(watch(outer, EPOLL_CTL_ADD, inner, EPOLLIN));
	FAILS(watch(inner, EPOLL_CTL_ADD, outer, EPOLLIN), ELOOP);
	post_when_asleep(fd);
	CHECK_EQ(epoll_wait(outer, &event, 1, -1), 1);
	CHECK(event.data.fd == inner && events_of(inner) == POLLIN);
	CHECK_EQ(nr_ready(inner), 1);
	CHECK_EQ(nr_ready(outer), 0);
}

TEST(epoll_refuses_what_it_cannot_watch)
{
	int epoll = OK(epoll_create1(0)), fd = OK(eventfd(0, 0));
	struct epoll_event event;

	FAILS(watch(epoll, EPOLL_CTL_ADD, make_file("file", ""), EPOLLIN), EPERM);
	FAILS(watch(epoll, EPOLL_CTL_ADD, epoll, EPOLLIN), EINVAL);
	FAILS(watch(fd, EPOLL_CTL_ADD, epoll, EPOLLIN), EINVAL);
	FAILS(watch(epoll, EPOLL_CTL_ADD, 999, EPOLLIN), EBADF);
	FAILS(watch(epoll, EPOLL_CTL_DEL, fd, 0), ENOENT);
	OK(watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN));
	FAILS(watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN), EEXIST);
	FAILS(syscall(SYS_epoll_pwait, epoll, &event, 0, 0, NULL, 8), EINVAL);
}

TEST(a_timerfd_counts_the_periods_that_have_passed)
{
	struct itimerspec setting = { { 0, 10 * MSEC }, { 0, 20 * MSEC } };
	struct pollfd one = { OK(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK)), POLLIN, 0 };
	long start = now_ns();
	uint64_t count;

	OK(timerfd_settime(one.fd, 0, &setting, NULL));
	FAILS(read(one.fd, &count, 8), EAGAIN);
	CHECK_EQ(poll(&one, 1, -1), 1);
	CHECK_GE(now_ns() - start, 20 * MSEC);
	sleep_ns(35 * MSEC);
	CHECK(read(one.fd, &count, 8) == 8 && count == 4);

	OK(timerfd_settime(one.fd, 0, &(struct itimerspec){}, &setting));
	CHECK_IN(setting.it_value.tv_nsec, 1, 5 * MSEC);
	CHECK_EQ(poll(&one, 1, 30), 0);
}
