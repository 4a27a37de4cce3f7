// SPDX-License-Identifier: MIT
/* Pipes and FIFOs. */
#include "fs.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

static char bulk[1 << 20];

TEST(a_pipe_ends_when_either_side_goes)
{
	int a[2], b[2], waiting;

	OK(pipe(a));
	write_text(a[1], "last");
	OK(ioctl(a[0], FIONREAD, &waiting));
	CHECK_EQ(waiting, 4);
	close(a[1]);
	CHECK_EQ(events_of(a[0]), POLLIN | POLLHUP);
	CHECK_STR(read_once(a[0]), "last");
	CHECK_STR(read_once(a[0]), "");

	OK(pipe(b));
	close(b[0]);
	CHECK_EQ(events_of(b[1]), POLLOUT | POLLERR);
	CHECK_KILLED(CHILD(write_text(b[1], "x")), SIGPIPE);
	signal(SIGPIPE, SIG_IGN);
	FAILS(write(b[1], "x", 1), EPIPE);
}

TEST(a_full_pipe_takes_a_short_write_whole_or_not_at_all)
{
	int ends[2];

	OK(pipe2(ends, O_NONBLOCK));
	FAILS(read(ends[0], bulk, 1), EAGAIN);
	CHECK_EQ(write(ends[1], bulk, sizeof(bulk)), 65536);
	CHECK_EQ(events_of(ends[1]), 0);
	CHECK_EQ(read(ends[0], bulk, 100), 100);
	FAILS(write(ends[1], bulk, 200), EAGAIN);
	FAILS(fcntl(ends[1], F_SETPIPE_SZ, 4096), EBUSY);
	CHECK_EQ(fcntl(ends[1], F_SETPIPE_SZ, 100000), 131072);
	CHECK_EQ(write(ends[1], bulk, 200), 200);
	become_user(USER_ID);
	FAILS(fcntl(ends[1], F_SETPIPE_SZ, 2 << 20), EPERM);
}

TEST(a_long_write_arrives_in_order, .on = ICOUNT | SMP)
{
	unsigned char piece[5003];
	size_t seen = 0;
	int ends[2];
	pid_t writer;

	for (size_t i = 0; i < sizeof(bulk); i++)
		bulk[i] = (char)(i % 251);
	OK(pipe(ends));
	writer = CHILD(CHECK_EQ(write(ends[1], bulk, sizeof(bulk)), sizeof(bulk)));
	close(ends[1]);
	for (ssize_t got; (got = OK(read(ends[0], piece, sizeof(piece)))); seen += got)
		CHECK(!memcmp(piece, bulk + seen, got));
	CHECK_EQ(seen, sizeof(bulk));
	CHECK_EXITS(writer, 0);
}

static void write_blocks(int fd, char letter)
{
	struct iovec halves[] = { { bulk, 1000 }, { bulk, PIPE_BUF - 1000 } };

	memset(bulk, letter, PIPE_BUF);
	for (int i = 0; i < 100; i++)
		CHECK_EQ(writev(fd, halves, 2), PIPE_BUF);
}

TEST(short_writes_of_several_writers_do_not_mix, .on = SMP)
{
	int ends[2], blocks = 0;
	FILE *stream;

	OK(pipe(ends));
	for (int letter = 'a'; letter < 'd'; letter++)
		CHILD(write_blocks(ends[1], letter));
	close(ends[1]);
	stream = fdopen(ends[0], "r");
	setvbuf(stream, bulk + PIPE_BUF, _IOFBF, 700);
	for (; fread(bulk, PIPE_BUF, 1, stream); blocks++)
		CHECK(!memcmp(bulk, bulk + 1, PIPE_BUF - 1));
	CHECK_EQ(blocks, 300);
}

TEST(a_vector_read_does_not_wait_for_its_second_buffer)
{
	struct iovec parts[] = { { bulk, 2 }, { bulk + 2, 2 } };
	int ends[2];

	OK(pipe(ends));
	write_text(ends[1], "ab");
	CHECK_EQ(readv(ends[0], parts, 2), 2);
}

TEST(a_signal_ends_the_wait_on_a_pipe)
{
	int ends[2];

	OK(pipe(ends));
	handle_signal(SIGALRM, do_nothing, 0);
	ualarm(20000, 20000);
	FAILS(read(ends[0], bulk, 1), EINTR);
	CHECK_EQ(write(ends[1], bulk, sizeof(bulk)), 65536);
}

TEST(a_fifo_waits_for_its_other_end)
{
	pid_t writer;
	int fd;

	OK(mkfifo("fifo", 0644));
	FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
	fd = OK(open("fifo", O_RDONLY | O_NONBLOCK));
	CHECK_EQ(events_of(fd), 0);
	close(OK(open("fifo", O_WRONLY)));
	CHECK_EQ(events_of(fd), POLLHUP);
	close(fd);

	writer = CHILD(write_text(OK(open("fifo", O_WRONLY)), "hello"));
	wait_until_asleep(writer);
	fd = OK(open("fifo", O_RDONLY));
	CHECK_EXITS(writer, 0);
	CHECK_STR(read_once(fd), "hello");
	CHECK_STR(read_once(fd), "");
}

TEST(a_pipe_can_be_opened_again_through_proc)
{
	int ends[2];

	OK(pipe(ends));
	CHECK(!strncmp(link_of(format("/proc/self/fd/%ld", ends[0])), "pipe:[", 6));
	write_text(OK(open(format("/proc/self/fd/%ld", ends[0]), O_WRONLY)), "again");
	CHECK_STR(read_once(ends[0]), "again");
}

TEST(an_asynchronous_pipe_signals_its_owner)
{
	siginfo_t info;
	sigset_t set;
	int ends[2];

	OK(pipe(ends));
	block_signal(SIGRTMIN);
	FAILS(fcntl(ends[0], F_SETOWN, NO_SUCH_PID), ESRCH);
	FAILS(fcntl(ends[0], F_SETSIG, 99), EINVAL);
	OK(fcntl(ends[0], F_SETOWN, getpid()));
	OK(fcntl(ends[0], F_SETSIG, SIGRTMIN));
	OK(fcntl(ends[0], F_SETFL, O_ASYNC));
	CHECK_EQ(fcntl(ends[0], F_GETOWN), getpid());
	write_text(ends[1], "x");

	sigfillset(&set);
	CHECK_EQ(sigtimedwait(&set, &info, &(struct timespec){}), SIGRTMIN);
	CHECK(info.si_fd == ends[0] && info.si_code == POLL_IN && (info.si_band & POLLIN));
}
