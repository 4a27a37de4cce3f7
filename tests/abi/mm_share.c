// SPDX-License-Identifier: MIT
/* Memory that is in more than one place: across fork, between threads, and in files. */
#include "harness/perf.h"
#include "mm.h"

#include <pthread.h>

TEST(after_fork_neither_side_sees_the_other_write)
{
	char *memory = memset(map_pages(2, RW, PRIVATE), 1, 2 * PAGE);
	struct gate written = gate_new();
	pid_t child = CHILD(gate_wait(written); CHECK_EQ(memory[0], 1); memory[PAGE] = 3);

	memory[0] = 2;
	gate_open(written);
	CHECK_EXITS(child, 0);
	CHECK_EQ(memory[PAGE], 1);
}

TEST(neither_the_kernel_nor_mprotect_bypasses_copy_on_write)
{
	char *memory = memset(map_pages(2, RW, PRIVATE), 1, 2 * PAGE);
	int fd = file_of_pages("file", 1);

	IN_CHILD(CHECK_EQ(pread(fd, memory, PAGE, 0), PAGE); CHECK_EQ(memory[100], 'a'));
	IN_CHILD(OK(mprotect(memory, 2 * PAGE, PROT_NONE)); OK(mprotect(memory, 2 * PAGE, RW));
		 memory[PAGE] = 2);
	CHECK_EQ(memory[100], 1);
	CHECK_EQ(memory[PAGE], 1);
}

TEST(a_page_that_was_only_read_never_becomes_writable)
{
	char *first = map_pages(1, PROT_READ, PRIVATE), *second = map_pages(1, PROT_READ, PRIVATE);

	CHECK_EQ(*first | *second, 0);
	OK(mprotect(first, PAGE, RW));
	*(volatile char *)first = 1;
	CHECK_EQ(*(volatile char *)second, 0);
}

TEST(shared_anonymous_memory_reaches_children)
{
	char *memory = map_pages(2, RW, SHARED);
	char *zero = OK(mmap(NULL, PAGE, RW, MAP_SHARED, OK(open("/dev/zero", O_RDWR)), 0));

	memory[0] = 1;
	IN_CHILD(memory[PAGE] = *zero = (char)(memory[0] + 1));
	CHECK_EQ(memory[PAGE], 2);
	CHECK_EQ(*zero, 2);
}

TEST(a_shared_mapping_is_the_file)
{
	int fd = file_of_pages("file", 40);
	char *memory = OK(mmap(NULL, 30 * PAGE, RW, MAP_SHARED, fd, 3 * PAGE));
	char byte;

	for (int i = 29; i >= 0; i--)
		CHECK_EQ(memory[i * PAGE], (char)('d' + i));
	memory[5] = 'x';
	CHECK_EQ(pread(fd, &byte, 1, 3 * PAGE + 5), 1);
	CHECK_EQ(byte, 'x');
	CHECK_EQ(pwrite(fd, "y", 1, 4 * PAGE), 1);
	CHECK_EQ(memory[PAGE], 'y');
	OK(msync(memory, PAGE, MS_SYNC));

	OK(close(fd));
	OK(unlink("file"));
	IN_CHILD(CHECK_EQ(memory[5], 'x'));
}

TEST(a_private_mapping_follows_the_file_until_it_is_written)
{
	int fd = file_of_pages("file", 2);
	char *memory = OK(mmap(NULL, 2 * PAGE, RW, MAP_PRIVATE, fd, 0));
	char byte;

	CHECK_EQ(memory[0], 'a');
	memory[PAGE] = 'x';
	CHECK_EQ(pwrite(fd, "yy", 2, PAGE - 1), 2);
	CHECK_EQ(memory[PAGE - 1], 'y');
	CHECK_EQ(memory[PAGE], 'x');
	memory[1] = 'z';
	CHECK_EQ(pread(fd, &byte, 1, 1), 1);
	CHECK_EQ(byte, 'a');
}

TEST(a_mapping_has_no_more_rights_than_its_descriptor)
{
	int ends[2], reader, writer;

	OK(close(file_of_pages("file", 1)));
	reader = OK(open("file", O_RDONLY));
	writer = OK(open("file", O_WRONLY));
	FAILS(mmap(NULL, PAGE, RW, MAP_SHARED, reader, 0), EACCES);
	FAILS(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, writer, 0), EACCES);
	FAILS(mprotect(OK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reader, 0)), PAGE, RW), EACCES);
	OK(mmap(NULL, PAGE, RW, MAP_PRIVATE, reader, 0));
	FAILS(mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, reader, -PAGE), EOVERFLOW);
	OK(pipe(ends));
	FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, ends[0], 0), ENODEV);
}

TEST(pages_past_the_end_of_a_file_are_a_bus_error)
{
	int fd = file_of_pages("file", 1);
	char *memory = OK(mmap(NULL, 2 * PAGE, RW, MAP_SHARED, fd, 0));

	CHECK_EQ(try_read(memory + PAGE), PAST_FILE);
	FAILS(pread(fd, memory + PAGE, 1, 0), EFAULT);
	OK(ftruncate(fd, PAGE + 1));
	CHECK_EQ(memory[2 * PAGE - 1], 0);
}

TEST(truncation_reaches_every_mapping)
{
	int fd = file_of_pages("file", 300);
	char *shared = OK(mmap(NULL, 300 * PAGE, RW, MAP_SHARED | MAP_POPULATE, fd, 0));
	char *private = OK(mmap(NULL, 300 * PAGE, RW, MAP_PRIVATE, fd, 0));

	private[0] = private[2 * PAGE] = 'x';
	IN_CHILD(OK(ftruncate(fd, 10)));
	CHECK_EQ(shared[9], 'a');
	CHECK_EQ(shared[10], 0);
	CHECK_EQ(private[0], 'x');
	CHECK_EQ(try_read(shared + PAGE), PAST_FILE);
	CHECK_EQ(try_read(shared + 299 * PAGE), PAST_FILE);
	CHECK_EQ(try_read(private + 2 * PAGE), PAST_FILE);
}

/* Kernel instructions that it takes to empty a file of which @pages are mapped. */
static long cost_of_truncating(long pages)
{
	int fd = OK(open("file", O_RDWR | O_CREAT, 0600)), counter;
	char *memory;

	OK(ftruncate(fd, pages * PAGE));
	memory = OK(mmap(NULL, pages * PAGE, RW, MAP_SHARED | MAP_POPULATE, fd, 0));
	counter = open_self(HARDWARE(INSTRUCTIONS));
	OK(ftruncate(fd, 0));
	disable(counter);
	CHECK_EQ(try_read(memory + (pages - 1) * PAGE), PAST_FILE);
	return read_count(counter);
}

TEST(truncating_a_large_file_looks_at_unrelated_mappings_once)
{
	long alone = cost_of_truncating(4096), areas = 5000;

	for (long i = 0; i < areas; i++)
		map_pages(1, RW, PRIVATE);
	CHECK_LT(cost_of_truncating(4096) - alone, areas * 300);
}

TEST(a_file_can_be_written_from_its_own_mapping)
{
	int fd = file_of_pages("file", 2);
	char *memory = OK(mmap(NULL, 2 * PAGE, RW, MAP_SHARED, fd, 0));

	CHECK_EQ(pwrite(fd, memory, PAGE, PAGE), PAGE);
	CHECK_EQ(memory[PAGE], 'a');
}

TEST(a_sparse_file_maps_far_from_its_start)
{
	const off_t far = 1L << 45;
	int fd = file_of_pages("file", 1);
	char *memory = OK(mmap(NULL, 2 * PAGE, RW, MAP_SHARED, fd, far - PAGE));

	CHECK_EQ(pwrite(fd, "x", 1, far), 1);
	CHECK_EQ(memory[0], 0);
	CHECK_EQ(memory[PAGE], 'x');
}

#define THREADS 3
#define PAGES	64

static bool stop;

/* Counts in its own word of every page. */
static void *count_in_pages(void *first_word)
{
	volatile long *words = first_word;
	long rounds;

	for (rounds = 0; !__atomic_load_n(&stop, __ATOMIC_RELAXED); rounds++)
		for (long page = 0; page < PAGES; page++)
			CHECK_EQ(words[page * PAGE / sizeof(long)]++, rounds);
	return NULL;
}

TEST(no_write_is_lost_while_another_thread_forks, .on = SMP)
{
	long *words = (long *)map_pages(PAGES, RW, PRIVATE);
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, count_in_pages, words + i), 0);
	for (int i = 0; i < 15; i++)
		IN_CHILD(long seen = *(volatile long *)words; sleep_ns(MSEC);
			 CHECK_EQ(*(volatile long *)words, seen));
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

TEST(faults_race_with_truncation_safely, .on = SMP)
{
	int fd = file_of_pages("file", 8);
	char *memory = OK(mmap(NULL, 8 * PAGE, RW, MAP_SHARED, fd, 0));
	pid_t child = CHILD(for (int i = 0; i < 400; i++) OK(ftruncate(fd, i % 2 * 8 * PAGE)));

	for (int i = 0; i < 1000; i++) {
		int outcome = try_write(memory + i % 8 * PAGE);

		CHECK(outcome == 0 || outcome == PAST_FILE);
	}
	CHECK_EXITS(child, 0);
}
