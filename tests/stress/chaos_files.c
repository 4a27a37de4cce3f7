// SPDX-License-Identifier: MIT
/* Random calls on descriptors. The files made here have no names. */
#include "chaos.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

static long make_timer_file(void)
{
	struct itimerspec times = { { 0, ONE_OF(0, 2000000) }, { 0, (long)below(5000000) } };
	int fd = timerfd_create((int)below(2), 0);

	timerfd_settime(fd, (int)below(2), &times, NULL);
	return fd;
}

ACTION(make_file, 4)
{
	int ends[2];

	switch (below(7)) {
	case 0:
		return pipe(ends) ? -1 : (remember(FILES, ends[0]), remember(FILES, ends[1]));
	case 1:
	case 2:
		if (socketpair(AF_UNIX, (int)ONE_OF(SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET), 0,
			       ends))
			return -1;
		remember(FILES, remember(SOCKETS, ends[0]));
		return remember(FILES, remember(SOCKETS, ends[1]));
	case 3:
		return remember(FILES, remember(EPOLLS, epoll_create1(0)));
	case 4:
		return remember(FILES, one_in(2) ? eventfd(0, 0) : make_timer_file());
	default:
		return remember(FILES, one_in(3) ? memfd_create("", 0)
						 : open(".", O_TMPFILE | O_RDWR, 0600));
	}
}

ACTION(resize_file, 3)
{
	if (one_in(2))
		return fallocate(recall(FILES), (int)below(4), (off_t)below(20 * PAGE),
				 (off_t)below(8 * PAGE));
	return ftruncate(recall(FILES), (off_t)below(20 * PAGE));
}

ACTION(transfer, 5)
{
	return syscall(ONE_OF(SYS_read, SYS_write, SYS_write, SYS_pread64, SYS_pwrite64),
		       any_descriptor(), any_pointer(), ONE_OF(8, below(3 * PAGE)),
		       below(20 * PAGE));
}

/* Sends two descriptors, or takes what has been sent. */
ACTION(pass_files, 4)
{
	struct {
		struct cmsghdr header;
		int fds[2];
	} control = { { sizeof(control), SOL_SOCKET, SCM_RIGHTS },
		      { any_descriptor(), recall(SOCKETS) } };
	struct iovec part = { any_pointer(), 1 + below(4) };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	maybe_corrupt(&control, sizeof(control), 10);
	if (one_in(2))
		return sendmsg(recall(SOCKETS), &message, MSG_DONTWAIT);
	if (recvmsg(recall(SOCKETS), &message, MSG_DONTWAIT | (int)ONE_OF(0, 0, MSG_PEEK)) < 0)
		return -1;
	return remember(ONE_OF(EVENTS, FILES), control.fds[0]);
}

ACTION(watch_file, 2)
{
	struct epoll_event event = { .events = ONE_OF(EPOLLIN, EPOLLOUT | EPOLLET, random_word()) };

	return epoll_ctl(recall(EPOLLS), (int)ONE_OF(EPOLL_CTL_ADD, below(4)), any_descriptor(),
			 &event);
}

ACTION(await_files, 1)
{
	return epoll_wait(recall(EPOLLS), any_pointer(), 1 + (int)below(4), one_in(10));
}

ACTION(lock_file, 1)
{
	struct flock lock = { .l_type = (short)below(3),
			      .l_start = (off_t)below(8),
			      .l_len = (off_t)below(8) };

	return fcntl(recall(FILES), (int)ONE_OF(F_SETLK, F_SETLKW, F_GETLK, F_OFD_SETLK), &lock);
}

ACTION(close_file, 6)
{
	return one_in(4) ? dup2(any_descriptor(), recall(EVENTS)) : close(any_descriptor());
}

ACTION(read_proc, 2)
{
	static const char *const names[] = { "maps", "status", "stat", "cmdline",
					     "auxv", "exe",    "fd/4" };
	char path[64];
	long result;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", recall(CHILDREN) ?: getpid(),
		 names[below(ARRAY_SIZE(names))]);
	fd = open(path, O_RDONLY | O_NONBLOCK);
	result = read(fd, any_pointer(), 2 * PAGE);
	close(fd);
	return result;
}
