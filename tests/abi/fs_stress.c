// SPDX-License-Identifier: MIT
/* Threads change the same few names and descriptors at random. The kernel must lose nothing. */
#include "fs.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/socket.h>

#define FIRST_FD   100
#define NR_FDS	   8
#define NR_THREADS 4

static __thread unsigned int seed;

static int pick(int count)
{
	return rand_r(&seed) % count;
}

static int any_fd(void)
{
	return FIRST_FD + pick(NR_FDS);
}

/* Links point at these too, so no path leads out of the two top names. */
static const char *any_path(void)
{
	static const char *const paths[] = {
		"a", "b", "a/a", "a/b", "b/a", "b/a/", "a/a/b", "a/./b"
	};

	return paths[pick(ARRAY_SIZE(paths))];
}

static void keep(int fd)
{
	if (fd >= 0) {
		dup2(fd, any_fd());
		close(fd);
	}
}

static void keep_pair(int result, const int *fds)
{
	if (!result) {
		keep(fds[0]);
		keep(fds[1]);
	}
}

static long change_a_name(void)
{
	switch (pick(9)) {
	case 0:
		return mkdir(any_path(), 0755);
	case 1:
		return remove(any_path());
	case 2:
		return renameat2(AT_FDCWD, any_path(), AT_FDCWD, any_path(), pick(3));
	case 3:
		return link(any_path(), any_path());
	case 4:
		return symlink(any_path(), any_path());
	case 5:
		return mkfifo(any_path(), 0644);
	case 6:
		return mount("x", any_path(), "tmpfs", 0, NULL);
	default:
		return umount2(any_path(), pick(2) ? MNT_DETACH : 0);
	}
}

static void make_a_descriptor(void)
{
	char path[64];
	int fds[2];

	switch (pick(7)) {
	case 0:
		return keep_pair(pipe2(fds, O_NONBLOCK), fds);
	case 1:
		return keep_pair(
			socketpair(AF_UNIX, (SOCK_STREAM + pick(2)) | SOCK_NONBLOCK, 0, fds), fds);
	case 2:
		return keep(pick(2) ? epoll_create1(0) : eventfd(1, EFD_NONBLOCK));
	case 3:
		sprintf(path, "/proc/self/fd/%d", any_fd());
		return keep(open(path, O_NONBLOCK | pick(3)));
	case 4:
		return keep(open("/proc/self/status", O_RDONLY));
	default:
		return keep(open(any_path(), O_NONBLOCK | (pick(2) ? O_RDONLY : O_RDWR | O_CREAT),
				 0644));
	}
}

static long pass_a_descriptor(void)
{
	struct {
		struct cmsghdr header;
		int fd;
	} control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS }, any_fd() };
	struct iovec part = { (char[1]){}, 1 };
	struct msghdr msg = { NULL, 0, &part, 1, &control, sizeof(control), 0 };

	if (pick(2))
		return sendmsg(any_fd(), &msg, 0);
	if (recvmsg(any_fd(), &msg, 0) > 0 && msg.msg_controllen)
		keep(control.fd);
	return 0;
}

static long use_a_descriptor(void)
{
	static char bytes[6000];
	struct epoll_event event = { EPOLLIN | EPOLLOUT | (pick(2) ? EPOLLET : 0), {} };
	struct flock range = { pick(3), SEEK_SET, pick(20), pick(20), 0 };

	switch (pick(11)) {
	case 0:
		return read(any_fd(), bytes, pick(sizeof(bytes)));
	case 1:
		return write(any_fd(), bytes, pick(sizeof(bytes)));
	case 2:
		return ftruncate(any_fd(), pick(sizeof(bytes)));
	case 3:
		return syscall(SYS_getdents64, any_fd(), bytes, 100);
	case 4:
		return epoll_ctl(any_fd(), EPOLL_CTL_ADD + pick(3), any_fd(), &event);
	case 5:
		return epoll_wait(any_fd(), &event, 1, 0);
	case 6:
		return ppoll(&(struct pollfd){ any_fd(), POLLIN, 0 }, 1,
			     &(struct timespec){ 0, 50 * USEC }, NULL);
	case 7:
		return pick(2) ? fcntl(any_fd(), F_OFD_SETLK, &range)
			       : flock(any_fd(), LOCK_EX | LOCK_NB);
	case 8:
		return fcntl(any_fd(), F_SETOWN, getpid()),
		       fcntl(any_fd(), F_SETFL, O_NONBLOCK | pick(2) * O_ASYNC);
	default:
		return pass_a_descriptor();
	}
}

static void *make_random_calls(void *first_seed)
{
	/* A debug kernel also fails an allocation now and then. */
	int failures = open("/proc/sys/vm/fail_nth", O_WRONLY);

	seed = (unsigned long)first_seed;
	for (int i = 0; i < 4000; i++) {
		if (failures >= 0 && !pick(10))
			dprintf(failures, "%d", 1 + pick(12));
		if (!pick(4))
			change_a_name();
		else if (!pick(4))
			make_a_descriptor();
		else
			use_a_descriptor();
	}
	if (failures >= 0)
		dprintf(failures, "0");
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[NR_THREADS];

	signal(SIGPIPE, SIG_IGN);
	signal(SIGIO, SIG_IGN);
	OK(chdir("arena"));
	for (long i = 0; i < NR_THREADS; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, make_random_calls, (void *)i), 0);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

TEST(random_file_calls_leak_nothing, .on = ICOUNT | SMP, .seconds = 120,
     .tally_only = "Linux frees in the background")
{
	long before;

	OK(mkdir("arena", 0755));
	before = settled_free_kb();
	OK(mount("x", "arena", "tmpfs", 0, NULL));
	IN_CHILD(run_threads());
	OK(umount2("arena", MNT_DETACH));
	CHECK_NEAR(settled_free_kb(), before, 64);
}
