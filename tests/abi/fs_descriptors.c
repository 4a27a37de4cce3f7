// SPDX-License-Identifier: MIT
/* Descriptor tables. */
#include "fs.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

static void set_fd_limit(rlim_t limit)
{
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit }));
}

TEST(the_lowest_free_descriptor_comes_first)
{
	static const int holes[] = { 63, 64, 4095, 4096, 9000, 19999 };
	int fd = make_file("file", "");

	set_fd_limit(20000);
	while (dup(fd) >= 0)
		;
	FAILS(dup(fd), EMFILE);
	FAILS(open("new", O_CREAT, 0644), EMFILE);
	FAILS(access("new", F_OK), ENOENT);

	for (int i = ARRAY_SIZE(holes); i--;)
		OK(close(holes[i]));
	CHECK_EQ(fcntl(fd, F_DUPFD, 4097), 9000);
	OK(close(9000));
	IN_CHILD(CHECK_EQ(dup(19998), holes[0]));
	for (unsigned int i = 0; i < ARRAY_SIZE(holes); i++)
		CHECK_EQ(dup(fd), holes[i]);
}

TEST(duplicates_share_a_position_but_not_close_on_exec)
{
	int fd = make_file("file", "abc");

	set_fd_limit(1000);
	CHECK_EQ(dup3(fd, 999, O_CLOEXEC), 999);
	OK(lseek(fd, 1, SEEK_SET));
	CHECK_STR(read_once(999), "bc");
	CHECK_EQ(fcntl(999, F_GETFD), FD_CLOEXEC);
	CHECK_EQ(dup2(fd, 999), 999);
	CHECK_EQ(fcntl(999, F_GETFD), 0);

	OK(fcntl(fd, F_SETFL, O_APPEND | O_WRONLY));
	OK(ioctl(fd, FIONBIO, &(int){ 1 }));
	CHECK_EQ(fcntl(999, F_GETFL) & 07777, O_RDWR | O_APPEND | O_NONBLOCK);

	FAILS(dup3(fd, fd, 0), EINVAL);
	FAILS(dup2(fd, 1000), EBADF);
	FAILS(dup2(500, 501), EBADF);
	FAILS(fcntl(fd, F_DUPFD, 1000), EINVAL);
	FAILS(fcntl(fd, 12345), EINVAL);
	FAILS(close(500), EBADF);
	FAILS(close(-1), EBADF);
}

PROGRAM(expect_only_descriptor_100)
{
	(void)argc, (void)argv;
	return fcntl(100, F_GETFD) != 0 || fcntl(101, F_GETFD) != -1 || fcntl(300, F_GETFD) != -1;
}

TEST(exec_closes_what_is_marked)
{
	int fd = make_file("file", "");

	OK(dup2(fd, 100));
	OK(dup3(fd, 101, O_CLOEXEC));
	OK(dup2(fd, 300));
	OK(close_range(200, ~0U, CLOSE_RANGE_CLOEXEC));
	IN_CHILD(exec_program("expect_only_descriptor_100", NULL));
	OK(close_range(100, 101, 0));
	FAILS(close(101), EBADF);
	OK(close(300));
}

TEST(a_pipe_that_cannot_be_handed_over_leaves_no_descriptor)
{
	int next = OK(dup(0));

	close(next);
	FAILS(syscall(SYS_pipe2, BAD_POINTER, 0), EFAULT);
	set_fd_limit(next + 1);
	FAILS(pipe((int[2]){}), EMFILE);
	CHECK_EQ(dup(0), next);
}

#define CONTESTED_FD 50

static bool race_is_over;

static void *read_contested(void *unused)
{
	char byte;

	while (!__atomic_load_n(&race_is_over, __ATOMIC_RELAXED)) {
		CHECK_EQ(pread(CONTESTED_FD, &byte, 1, 0), 1);
		CHECK_EQ(byte, 'x');
	}
	return unused;
}

TEST(threads_read_a_descriptor_while_it_is_replaced_and_the_table_grows, .on = SMP)
{
	pthread_t readers[2];

	set_fd_limit(4096);
	OK(dup2(make_file("file", "x"), CONTESTED_FD));
	for (int i = 0; i < 2; i++)
		CHECK_EQ(pthread_create(&readers[i], NULL, read_contested, NULL), 0);
	for (int i = 0; i < 1500; i++) {
		int fd = OK(open("file", O_RDONLY));

		OK(dup2(fd, CONTESTED_FD));
		OK(dup2(STDERR_FILENO, 64 + i));
		OK(close(fd));
	}
	__atomic_store_n(&race_is_over, true, __ATOMIC_RELAXED);
	for (int i = 0; i < 2; i++)
		pthread_join(readers[i], NULL);
}
