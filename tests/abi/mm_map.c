// SPDX-License-Identifier: MIT
/* mmap, munmap, mprotect and brk on anonymous memory, and their limits. */
#include "mm.h"

#define RET 0xd65f03c0

TEST(anonymous_memory_starts_zeroed_and_ends_at_its_last_page)
{
	char *memory = map_pages(2, RW, PRIVATE);

	CHECK_EQ(memory[0] | memory[2 * PAGE - 1], 0);
	memory[1] = 7;
	CHECK_EQ(memory[1], 7);
	CHECK_EQ(memory[PAGE + 1], 0);
	CHECK_EQ(try_read(memory - 1), UNMAPPED);
	CHECK_EQ(try_write(memory + 2 * PAGE), UNMAPPED);
}

TEST(each_first_touch_is_one_minor_fault)
{
	char *memory = map_pages(100, RW, PRIVATE);
	struct rusage before, after;

	OK(getrusage(RUSAGE_SELF, &after));
	OK(getrusage(RUSAGE_SELF, &before));
	for (int i = 0; i < 200; i++)
		memory[i % 100 * PAGE] = 1;
	OK(getrusage(RUSAGE_SELF, &after));
	CHECK_IN(after.ru_minflt - before.ru_minflt, 100, 102);
	CHECK_EQ(after.ru_majflt, before.ru_majflt);
}

TEST(bad_mmap_arguments_are_refused)
{
	char *taken = map_pages(1, RW, PRIVATE);

	FAILS(mmap(NULL, 0, RW, PRIVATE, -1, 0), EINVAL);
	FAILS(mmap(NULL, -1UL, RW, PRIVATE, -1, 0), ENOMEM);
	FAILS(mmap(NULL, 1UL << 48, PROT_NONE, PRIVATE, -1, 0), ENOMEM);
	FAILS(mmap(NULL, 1UL << 40, RW, PRIVATE, -1, 0), ENOMEM);
	FAILS(mmap(NULL, PAGE, RW, MAP_ANONYMOUS, -1, 0), EINVAL);
	FAILS(mmap(NULL, PAGE, RW, MAP_PRIVATE, -1, 0), EBADF);
	FAILS(syscall(SYS_mmap, NULL, PAGE, RW, PRIVATE, -1, 1), EINVAL);
	FAILS(mmap(taken + 1, PAGE, RW, PRIVATE | MAP_FIXED, -1, 0), EINVAL);
	FAILS(mmap((void *)-PAGE, PAGE, RW, PRIVATE | MAP_FIXED, -1, 0), ENOMEM);
	FAILS(mmap(taken, PAGE, RW, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
	FAILS(munmap(taken + 1, PAGE), EINVAL);
	FAILS(munmap(taken, 0), EINVAL);
	FAILS(munmap(taken, -PAGE), EINVAL);
	become_user(USER_ID);
	FAILS(mmap(NULL, PAGE, RW, PRIVATE | MAP_FIXED, -1, 0), EPERM);
}

TEST(a_hint_is_taken_only_where_there_is_room)
{
	char *hint = (char *)0x4000000000;

	CHECK_EQ(mmap(hint, PAGE, RW, PRIVATE, -1, 0), hint);
	CHECK_NE(OK(mmap(hint, PAGE, RW, PRIVATE, -1, 0)), hint);
}

TEST(map_fixed_replaces_just_its_range)
{
	char *memory = memset(map_pages(3, RW, PRIVATE), 1, 3 * PAGE);

	CHECK_EQ(mmap(memory + PAGE, PAGE, RW, PRIVATE | MAP_FIXED, -1, 0), memory + PAGE);
	CHECK_EQ(memory[PAGE - 1], 1);
	CHECK_EQ(memory[PAGE], 0);
	CHECK_EQ(memory[2 * PAGE], 1);
}

TEST(munmap_makes_a_hole_and_accepts_one)
{
	char *memory = memset(map_pages(3, RW, PRIVATE), 1, 3 * PAGE);

	OK(munmap(memory + PAGE, 1));
	CHECK_EQ(try_read(memory + PAGE), UNMAPPED);
	CHECK_EQ(memory[0] + memory[2 * PAGE], 2);
	OK(munmap(memory, 3 * PAGE));
	CHECK_EQ(count_areas(memory, 3 * PAGE), 0);
}

TEST(a_huge_reservation_costs_nothing_until_it_is_used)
{
	const long size = 64L << 40;
	long tables = status_kb("VmPTE");
	char *memory = OK(mmap(NULL, size, PROT_NONE, PRIVATE, -1, 0));

	CHECK_EQ(try_read(memory + size / 2), FORBIDDEN);
	OK(mprotect(memory + size / 2, PAGE, RW));
	memory[size / 2] = 5;
	IN_CHILD(CHECK_EQ(memory[size / 2], 5));
	CHECK_LT(status_kb("VmPTE") - tables, 64);
	OK(munmap(memory, size));
	OK(mmap(NULL, size, RW, PRIVATE | MAP_NORESERVE, -1, 0));
}

TEST(mprotect_takes_rights_away_and_keeps_the_contents)
{
	char *memory = memset(map_pages(3, RW, PRIVATE), 1, 3 * PAGE);

	OK(mprotect(memory + PAGE, PAGE, PROT_READ));
	CHECK_EQ(try_write(memory + PAGE), FORBIDDEN);
	CHECK_EQ(try_write(memory) | try_write(memory + 2 * PAGE), 0);
	OK(mprotect(memory + PAGE, PAGE, PROT_NONE));
	CHECK_EQ(try_read(memory + PAGE), FORBIDDEN);
	CHECK_EQ(count_areas(memory, 3 * PAGE), 3);

	OK(mprotect(memory + PAGE, PAGE, RW));
	CHECK_EQ(memory[PAGE], 1);
	CHECK_EQ(try_write(memory + PAGE), 0);
	CHECK_EQ(count_areas(memory, 3 * PAGE), 1);
}

TEST(mprotect_stops_at_a_hole)
{
	char *memory = map_pages(3, RW, PRIVATE);

	FAILS(mprotect(memory + 1, PAGE, PROT_READ), EINVAL);
	FAILS(mprotect(memory, PAGE, 0x100), EINVAL);
	OK(munmap(memory + PAGE, PAGE));
	FAILS(mprotect(memory, 3 * PAGE, PROT_READ), ENOMEM);
	CHECK_EQ(try_write(memory), FORBIDDEN);
	CHECK_EQ(try_write(memory + 2 * PAGE), 0);
}

TEST(only_executable_memory_runs)
{
	uint32_t *code = (uint32_t *)map_pages(1, RW, PRIVATE);

	*code = RET;
	__builtin___clear_cache((char *)code, (char *)(code + 1));
	CHECK_EQ(try_call(code), FORBIDDEN);
	OK(mprotect(code, PAGE, PROT_READ | PROT_EXEC));
	CHECK_EQ(try_call(code), 0);
	OK(mprotect(code, PAGE, PROT_READ));
	CHECK_EQ(try_call(code), FORBIDDEN);
}

TEST(kernel_addresses_are_out_of_reach, .on = ICOUNT | A57)
{
	static const uintptr_t addresses[] = { 0xffff000040200000, 0xffff800080000000, 1UL << 48 };
	int ends[2];

	OK(pipe(ends));
	CHECK_EQ(write(ends[1], map_pages(1, RW, PRIVATE), PAGE), PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		CHECK_EQ(try_read((void *)addresses[i]) >> 8, SIGSEGV);
		for (size_t size = 1; size <= 512; size *= 8) {
			FAILS(write(ends[1], (void *)addresses[i], size), EFAULT);
			FAILS(read(ends[0], (void *)addresses[i], size), EFAULT);
		}
	}
}

TEST(system_calls_respect_the_rights_of_pages, .on = ICOUNT | A57)
{
	char *memory = memset(map_pages(2, RW, PRIVATE), 1, 2 * PAGE);
	int fd = file_of_pages("file", 2);

	OK(mprotect(memory, PAGE, PROT_READ));
	OK(mprotect(memory + PAGE, PAGE, PROT_NONE));
	for (size_t size = 1; size <= PAGE; size *= 8) {
		FAILS(pread(fd, memory, size, 0), EFAULT);
		FAILS(pwrite(fd, memory + PAGE, size, 0), EFAULT);
	}
	CHECK_EQ(memory[0], 1);
}

TEST(a_copy_into_a_hole_stops_at_the_exact_byte, .on = ICOUNT | A57)
{
	char *end = map_pages(1, RW, PRIVATE) + PAGE;
	int fd = file_of_pages("file", 1);

	for (long room = 1; room < 900; room += 13) {
		memset(end - room, 0, room);
		CHECK_EQ(pread(fd, end - room, 1000, 0), room);
		CHECK_EQ(end[-room] + end[-1], 2 * 'a');
	}
}

TEST(copies_of_every_size_move_exactly_their_bytes, .on = ICOUNT | A57)
{
	static char from[700], to[700];
	int fd = file_of_pages("file", 0);

	for (size_t i = 0; i < sizeof(from); i++)
		from[i] = (char)(1 + i % 251);
	for (size_t size = 0; size < 600; size++) {
		memset(to, 0, sizeof(to));
		CHECK_EQ(pwrite(fd, from + size % 9, size, 0), size);
		CHECK_EQ(pread(fd, to + 1, size, 0), size);
		CHECK_EQ(memcmp(to + 1, from + size % 9, size), 0);
		CHECK_EQ(to[0] | to[1 + size], 0);
	}
}

TEST(a_path_may_end_at_the_last_mapped_byte)
{
	char *end = map_pages(1, RW, PRIVATE) + PAGE;

	for (long length = 1; length < 20; length++) {
		end[-1] = '\0';
		OK(access(memset(end - 1 - length, '/', length), F_OK));
		end[-1] = '/';
		FAILS(access(end - 1 - length, F_OK), EFAULT);
	}
}

TEST(brk_grows_shrinks_and_stops_before_a_mapping)
{
	char *start = (char *)((syscall(SYS_brk, 0) + PAGE - 1) & -PAGE);

	CHECK_EQ(syscall(SYS_brk, start + 2 * PAGE), start + 2 * PAGE);
	start[PAGE] = 1;
	CHECK_EQ(syscall(SYS_brk, start + 1), start + 1);
	CHECK_EQ(try_read(start + PAGE), UNMAPPED);
	CHECK_EQ(syscall(SYS_brk, start + 2 * PAGE), start + 2 * PAGE);
	CHECK_EQ(start[PAGE], 0);

	OK(mmap(start + 8 * PAGE, PAGE, PROT_READ, PRIVATE | MAP_FIXED, -1, 0));
	CHECK_EQ(syscall(SYS_brk, start + 9 * PAGE), start + 2 * PAGE);
	CHECK_EQ(syscall(SYS_brk, -1L), start + 2 * PAGE);
	CHECK_EQ(syscall(SYS_brk, PAGE), start + 2 * PAGE);
}

TEST(the_stack_grows_as_far_as_its_limit)
{
	char *here = __builtin_frame_address(0);

	set_limit(RLIMIT_STACK, 4 * MiB);
	CHECK_EQ(try_write(here - 3 * MiB), 0);
	CHECK_EQ(try_write(here - 5 * MiB), UNMAPPED);
	set_limit(RLIMIT_STACK, 8 * MiB);
	CHECK_EQ(try_write(here - 5 * MiB), 0);
}

TEST(address_space_and_data_limits_hold)
{
	set_limit(RLIMIT_DATA, status_kb("VmData") * 1024 + MiB);
	FAILS(mmap(NULL, 2 * MiB, RW, PRIVATE, -1, 0), ENOMEM);
	FAILS(mprotect(map_pages(512, PROT_READ, PRIVATE), 2 * MiB, RW), ENOMEM);
	OK(mmap(NULL, 2 * MiB, RW, SHARED, -1, 0));

	set_limit(RLIMIT_AS, status_kb("VmSize") * 1024 + MiB);
	FAILS(mmap(NULL, 2 * MiB, PROT_NONE, PRIVATE, -1, 0), ENOMEM);
	OK(mmap(NULL, MiB / 2, PROT_NONE, PRIVATE, -1, 0));
}

TEST(the_number_of_areas_is_limited)
{
	char *memory = map_pages(2000, PROT_NONE, PRIVATE);
	long page = 1;

	set_sysctl("vm/max_map_count", 1000);
	while (page < 2000 && !mprotect(memory + page * PAGE, PAGE, PROT_READ))
		page += 2;
	CHECK_EQ(errno, ENOMEM);
	CHECK_IN(page, 950, 1000);
	OK(munmap(memory, 2000 * PAGE));
}

TEST(resident_size_follows_use_and_its_peak_stays)
{
	long before = status_kb("VmRSS");
	char *memory = map_pages(16 * MiB / PAGE, RW, PRIVATE);
	struct rusage usage;

	for (long at = 0; at < 16 * MiB; at += PAGE)
		memory[at] = 1;
	CHECK_NEAR(status_kb("VmRSS") - before, 16L * 1024, 1024);
	OK(munmap(memory, 16 * MiB));
	CHECK_NEAR(status_kb("VmRSS"), before, 1024);
	OK(getrusage(RUSAGE_SELF, &usage));
	CHECK_GT(usage.ru_maxrss, 15L * 1024);
}

/* Every page remembers its rights and one byte; the kernel must agree after each random call. */
TEST(random_calls_agree_with_a_model)
{
	enum {
		PAGES = 1100,
		HOLE = -1
	};
	static int rights[PAGES];
	static char bytes[PAGES];
	char *memory = map_pages(PAGES, PROT_NONE, PRIVATE);
	unsigned int seed = 1;

	for (int round = 0; round < 1500; round++) {
		int first = rand_r(&seed) % PAGES, count = 1 + rand_r(&seed) % 40;
		int call = rand_r(&seed) % 4,
		    prot = (int[]){ PROT_NONE, PROT_READ, RW, RW }[rand_r(&seed) % 4];
		char *start = memory + first * PAGE;

		count = first + count > PAGES ? PAGES - first : count;
		note("round %d", round);
		if (call == 0)
			OK(munmap(start, count * PAGE));
		else if (call == 1)
			OK(mmap(start, count * PAGE, prot, PRIVATE | MAP_FIXED, -1, 0));
		else
			mprotect(start, count * PAGE, prot);
		for (int i = first; i < first + count && (call < 2 || rights[i] != HOLE); i++) {
			rights[i] = call ? prot : HOLE;
			bytes[i] = (char)(call < 2 ? 0 : bytes[i]);
		}

		for (int probe = 0; probe < 4; probe++) {
			int i = (first + rand_r(&seed) % 50) % PAGES;

			if (rights[i] > 0)
				CHECK_EQ(memory[i * PAGE], bytes[i]);
			if (rights[i] == RW)
				memory[i * PAGE] = bytes[i] = (char)round;
			else
				CHECK_EQ(try_write(memory + i * PAGE),
					 rights[i] == HOLE ? UNMAPPED : FORBIDDEN);
		}
	}
}
