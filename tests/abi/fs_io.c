// SPDX-License-Identifier: MIT
/* The contents of regular files and of the memory devices, and locks on them. */
#include "fs.h"

#include <sys/file.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

TEST(holes_and_cut_tails_read_as_zeros)
{
	int fd = make_file("file", "abcdef");
	char bytes[8];

	OK(ftruncate(fd, 2));
	CHECK_EQ(pwrite(fd, "z", 1, 1L << 40), 1);
	CHECK_EQ(lseek(fd, 0, SEEK_END), (1L << 40) + 1);
	CHECK_EQ(pread(fd, bytes, 4, 0), 4);
	CHECK(!memcmp(bytes, "ab\0\0", 4));
	CHECK_EQ(pread(fd, bytes, 8, (1L << 40) - 2), 3);
	CHECK(!memcmp(bytes, "\0\0z", 3));
	CHECK_EQ(stat_of("file").st_blocks, 2 * PAGE / 512);

	OK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 1));
	CHECK_EQ(pread(fd, bytes, 2, 0), 2);
	CHECK(!memcmp(bytes, "a\0", 2));
}

TEST(bad_transfers_are_refused)
{
	int fd = make_file("file", "text"), ends[2];
	struct iovec bad = { BAD_POINTER, 4 };
	char byte;

	OK(pipe(ends));
	FAILS(write(OK(open("file", O_RDONLY)), "x", 1), EBADF);
	FAILS(read(OK(open("file", O_WRONLY)), &byte, 1), EBADF);
	FAILS(readv(fd, &bad, 1), EFAULT);
	FAILS(writev(fd, &bad, 1), EFAULT);
	FAILS(syscall(SYS_readv, fd, &bad, 1025), EINVAL);
	FAILS(pread(fd, &byte, 1, -1), EINVAL);
	FAILS(pread(ends[0], &byte, 1, 0), ESPIPE);
	FAILS(lseek(ends[0], 0, SEEK_CUR), ESPIPE);
	FAILS(lseek(fd, -1, SEEK_SET), EINVAL);
	FAILS(lseek(fd, 0, 99), EINVAL);
	FAILS(ftruncate(OK(open("file", O_RDONLY)), 0), EINVAL);
	FAILS(fsync(ends[1]), EINVAL);
	CHECK_STR(read_once(fd), "text");
}

TEST(a_read_stops_at_the_first_bad_page)
{
	char *area =
		OK(mmap(NULL, 2 * PAGE, PROT_WRITE | PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0));
	int fd = make_file("file", "");

	OK(munmap(area + PAGE, PAGE));
	OK(ftruncate(fd, 2 * PAGE));
	CHECK_EQ(read(fd, area, 2 * PAGE), PAGE);
	CHECK_EQ(lseek(fd, 0, SEEK_CUR), PAGE);
}

TEST(vectors_gather_and_scatter)
{
	char first[3] = {}, second[8] = {};
	struct iovec out[] = { { "ab", 2 }, { NULL, 0 }, { "cde", 3 } };
	struct iovec in[] = { { first, 2 }, { second, 7 } };
	int fd = make_file("file", "");

	CHECK_EQ(writev(fd, out, 3), 5);
	CHECK_EQ(preadv(fd, in, 2, 1), 4);
	CHECK_STR(first, "bc");
	CHECK_STR(second, "de");
}

TEST(a_file_can_be_written_from_its_own_mapping)
{
	int fd = make_file("file", "echo");
	char *map = OK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0));

	CHECK_EQ(pwrite(fd, map, 4, 4), 4);
	CHECK_STR(map, "echoecho");
}

static void append_and_write(int shared)
{
	int log = OK(open("log", O_WRONLY | O_CREAT | O_APPEND, 0644));

	for (int i = 0; i < 500; i++) {
		write_text(log, "12345");
		write_text(shared, "123");
	}
}

TEST(writers_that_share_a_position_lose_nothing, .on = SMP)
{
	int shared = make_file("shared", "");
	pid_t children[4];

	for (int i = 0; i < 4; i++)
		children[i] = CHILD(append_and_write(shared));
	for (int i = 0; i < 4; i++)
		CHECK_EXITS(children[i], 0);
	CHECK_EQ(stat_of("log").st_size, 4 * 500 * 5);
	CHECK_EQ(stat_of("shared").st_size, 4 * 500 * 3);
}

TEST(the_file_size_limit_cuts_a_write_and_then_signals)
{
	int fd = make_file("file", "");

	OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 3, 3 }));
	CHECK_EQ(write(fd, "12345", 5), 3);
	CHECK_KILLED(CHILD(write_text(fd, "4")), SIGXFSZ);
	signal(SIGXFSZ, SIG_IGN);
	FAILS(ftruncate(fd, 4), EFBIG);
}

TEST(a_running_program_cannot_be_written)
{
	FAILS(open("/proc/self/exe", O_WRONLY), ETXTBSY);
}

TEST(the_kernel_copies_between_files)
{
	int in = make_file("in", "0123456789"), out = make_file("out", ""), ends[2];
	off_t offset = 7;

	OK(pipe(ends));
	CHECK_EQ(sendfile(ends[1], in, &offset, 100), 3);
	CHECK_EQ(offset, 10);
	CHECK_STR(read_once(ends[0]), "789");
	CHECK_EQ(sendfile(out, in, NULL, 4), 4);
	CHECK_EQ(copy_file_range(in, NULL, out, NULL, 100, 0), 6);
	CHECK_STR(read_file("out"), "0123456789");
	FAILS(sendfile(out, ends[0], NULL, 1), EINVAL);
}

TEST(a_memfd_is_a_file_without_a_name)
{
	int fd = OK(memfd_create("notes", MFD_CLOEXEC));

	write_text(fd, "text");
	CHECK_STR(read_file(format("/proc/self/fd/%ld", fd)), "text");
	CHECK_STR(link_of(format("/proc/self/fd/%ld", fd)), "/memfd:notes (deleted)");
	CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
}

TEST(the_memory_devices_do_what_their_names_say)
{
	static const char zeros[5000];
	char a[5000], b[5000];

	CHECK_EQ(read(OK(open("/dev/null", O_RDONLY)), a, 1), 0);
	write_text(OK(open("/dev/null", O_WRONLY | O_TRUNC)), "gone");
	FAILS(write(OK(open("/dev/full", O_WRONLY)), "x", 1), ENOSPC);
	CHECK_EQ(read(OK(open("/dev/urandom", O_RDONLY)), a, sizeof(a)), sizeof(a));
	CHECK_EQ(read(OK(open("/dev/urandom", O_RDONLY)), b, sizeof(b)), sizeof(b));
	CHECK(memcmp(a + 4900, b + 4900, 100));
	CHECK_EQ(read(OK(open("/dev/zero", O_RDONLY)), a, sizeof(a)), sizeof(a));
	CHECK(!memcmp(a, zeros, sizeof(a)));
	CHECK(!isatty(OK(open("/dev/zero", O_RDONLY))) && errno == ENOTTY);
}

TEST(flock_belongs_to_the_open_file)
{
	int first = make_file("file", ""), second = OK(open("file", O_RDONLY));
	pid_t waiter;

	OK(flock(first, LOCK_SH));
	OK(flock(second, LOCK_SH));
	FAILS(flock(second, LOCK_EX | LOCK_NB), EWOULDBLOCK);
	OK(flock(first, LOCK_EX));
	waiter = CHILD(close(first), OK(flock(second, LOCK_EX)));
	wait_until_asleep(waiter);
	close(first);
	CHECK_EXITS(waiter, 0);
}

static int lock_range(int fd, short type, off_t start, off_t length)
{
	return fcntl(fd, F_SETLK, &(struct flock){ type, SEEK_SET, start, length, 0 });
}

static void check_first_lock(int fd, off_t from, short type, off_t start, off_t length)
{
	struct flock query = { F_WRLCK, SEEK_SET, from, 1, 0 };

	OK(fcntl(fd, F_OFD_GETLK, &query));
	CHECK_EQ(query.l_type, type);
	CHECK(query.l_start == start && query.l_len == length);
}

TEST(record_locks_split_merge_and_go_with_any_close)
{
	int fd = make_file("file", "");

	OK(lock_range(fd, F_WRLCK, 0, 100));
	OK(lock_range(fd, F_UNLCK, 40, 20));
	check_first_lock(fd, 70, F_WRLCK, 60, 40);
	IN_CHILD(FAILS(lock_range(fd, F_RDLCK, 39, 2), EAGAIN),
		 OK(lock_range(fd, F_WRLCK, 40, 20)));
	OK(lock_range(fd, F_WRLCK, 60, -20));
	check_first_lock(fd, 70, F_WRLCK, 0, 100);
	close(OK(open("file", O_RDONLY)));
	check_first_lock(fd, 70, F_UNLCK, 70, 1);
}
