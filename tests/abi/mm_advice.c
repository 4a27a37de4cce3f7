// SPDX-License-Identifier: MIT
/* mremap, madvise, mincore, msync, the mlock family and NUMA policies. */
#include "mm.h"

#include <linux/mempolicy.h>

static int resident_pages(void *start, long pages)
{
	unsigned char resident[pages];
	int count = 0;

	OK(mincore(start, pages * PAGE, resident));
	for (long i = 0; i < pages; i++)
		count += resident[i] & 1;
	return count;
}

TEST(mremap_resizes_in_place_where_it_can)
{
	char *memory = memset(map_pages(4, RW, PRIVATE), 1, 4 * PAGE);

	CHECK_EQ(mremap(memory, 4 * PAGE, PAGE, 0), memory);
	CHECK_EQ(try_read(memory + PAGE), UNMAPPED);
	CHECK_EQ(mremap(memory, PAGE, 3 * PAGE, 0), memory);
	CHECK_EQ(memory[0], 1);
	CHECK_EQ(memory[2 * PAGE], 0);
	FAILS(mremap(memory, PAGE, 2 * PAGE, 0), ENOMEM);
}

TEST(mremap_moves_the_pages_of_a_part_of_an_area)
{
	char *memory = map_pages(1200, RW, PRIVATE), *moved;

	for (int i = 0; i < 1200; i += 3)
		memory[i * PAGE] = (char)i;
	moved = OK(mremap(memory + 3 * PAGE, 1100 * PAGE, 2000 * PAGE, MREMAP_MAYMOVE));
	for (int i = 0; i < 2000; i++)
		CHECK_EQ(moved[i * PAGE], i < 1100 && i % 3 == 0 ? (char)(i + 3) : 0);
	CHECK_EQ(try_read(memory + 3 * PAGE), UNMAPPED);
	CHECK_EQ(memory[1104 * PAGE], (char)1104);
}

TEST(a_moved_page_is_still_copied_on_write)
{
	char *memory = memset(map_pages(2, RW, PRIVATE), 1, 2 * PAGE);

	IN_CHILD(*(char *)OK(mremap(memory, PAGE, 9 * PAGE, MREMAP_MAYMOVE)) = 2);
	CHECK_EQ(memory[0], 1);
}

TEST(mremap_to_a_fixed_place_replaces_it_and_keeps_the_file_offset)
{
	char *file = OK(mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, file_of_pages("file", 4), 0));
	char *target = memset(map_pages(4, RW, PRIVATE), 1, 4 * PAGE);

	CHECK_EQ(mremap(file + PAGE, PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target),
		 target);
	CHECK_EQ(target[0], 'b');
	CHECK_EQ(target[2 * PAGE], 'd');
	CHECK_EQ(target[3 * PAGE], 1);
}

TEST(mremap_can_leave_the_old_range_or_duplicate_a_shared_one)
{
	char *private = memset(map_pages(1, RW, PRIVATE), 1, PAGE),
	     *shared = map_pages(1, RW, SHARED);
	char *moved = OK(mremap(private, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL));
	char *twin = OK(mremap(shared, 0, PAGE, MREMAP_MAYMOVE));

	CHECK_EQ(*moved, 1);
	CHECK_EQ(*private, 0);
	*twin = 2;
	CHECK_EQ(*(volatile char *)shared, 2);
}

TEST(bad_mremap_arguments_are_refused)
{
	char *memory = map_pages(2, RW, PRIVATE);

	FAILS(mremap(memory + 1, PAGE, PAGE, 0), EINVAL);
	FAILS(mremap(memory, PAGE, 0, 0), EINVAL);
	FAILS(mremap(memory, PAGE, PAGE, 0x80), EINVAL);
	FAILS(mremap(memory, 0, PAGE, MREMAP_MAYMOVE), EINVAL);
	FAILS(mremap(memory, PAGE, PAGE, MREMAP_FIXED, memory + PAGE), EINVAL);
	FAILS(mremap(memory, 2 * PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, memory + PAGE), EINVAL);
	FAILS(mremap(memory - PAGE, PAGE, PAGE, 0), EFAULT);
	FAILS(mremap(memory, 3 * PAGE, 4 * PAGE, MREMAP_MAYMOVE), EFAULT);
	FAILS(mremap(memory, PAGE, 1L << 50, MREMAP_MAYMOVE), ENOMEM);
	CHECK_EQ(count_areas(memory, 2 * PAGE), 1);
}

TEST(dontneed_forgets_private_changes_only)
{
	char *anonymous = map_pages(1, RW, PRIVATE), *shared = map_pages(1, RW, SHARED);
	char *file = OK(mmap(NULL, PAGE, RW, MAP_PRIVATE, file_of_pages("file", 1), 0));

	*anonymous = *shared = *file = 'x';
	OK(madvise(anonymous, PAGE, MADV_DONTNEED));
	OK(madvise(shared, PAGE, MADV_DONTNEED));
	OK(madvise(file, PAGE, MADV_DONTNEED));
	CHECK_EQ(*anonymous, 0);
	CHECK_EQ(*shared, 'x');
	CHECK_EQ(*file, 'a');
	OK(madvise(anonymous, PAGE, MADV_FREE));
	FAILS(madvise(file, PAGE, MADV_FREE), EINVAL);
}

TEST(madvise_goes_on_past_a_hole_and_reports_it)
{
	char *memory = memset(map_pages(3, RW, PRIVATE), 1, 3 * PAGE);

	FAILS(madvise(memory, PAGE, 77), EINVAL);
	FAILS(madvise(memory + 1, PAGE, MADV_NORMAL), EINVAL);
	FAILS(madvise(memory, -1UL, MADV_NORMAL), EINVAL);
	OK(munmap(memory + PAGE, PAGE));
	FAILS(madvise(memory, 3 * PAGE, MADV_DONTNEED), ENOMEM);
	CHECK_EQ(memory[0] | memory[2 * PAGE], 0);
	FAILS(msync(memory, 3 * PAGE, MS_SYNC), ENOMEM);
	FAILS(msync(memory, PAGE, MS_SYNC | MS_ASYNC), EINVAL);
}

TEST(remove_punches_a_hole_in_shared_memory)
{
	char *memory = memset(map_pages(3, RW, SHARED), 1, 3 * PAGE);

	IN_CHILD(OK(madvise(memory + PAGE, PAGE, MADV_REMOVE)));
	CHECK_EQ(memory[PAGE], 0);
	CHECK_EQ(memory[PAGE - 1] + memory[2 * PAGE], 2);
	FAILS(madvise(map_pages(1, RW, PRIVATE), PAGE, MADV_REMOVE), EINVAL);
}

TEST(advice_decides_what_a_child_gets)
{
	char *memory = memset(map_pages(3, RW, PRIVATE), 1, 3 * PAGE);

	OK(madvise(memory, PAGE, MADV_DONTFORK));
	OK(madvise(memory + PAGE, PAGE, MADV_WIPEONFORK));
	IN_CHILD(CHECK_EQ(try_read(memory), UNMAPPED); CHECK_EQ(memory[PAGE], 0);
		 CHECK_EQ(memory[2 * PAGE], 1));
	OK(madvise(memory, 3 * PAGE, MADV_DOFORK));
	OK(madvise(memory, 3 * PAGE, MADV_KEEPONFORK));
	IN_CHILD(CHECK_EQ(memory[0] + memory[PAGE], 2));
}

TEST(mincore_shows_what_was_touched_or_populated)
{
	char *memory = map_pages(300, RW, PRIVATE);
	unsigned char resident[2];

	CHECK_EQ(resident_pages(memory, 300), 0);
	memory[0] = memory[299 * PAGE] = 1;
	CHECK_EQ(resident_pages(memory, 300), 2);
	OK(madvise(memory + PAGE, 10 * PAGE, MADV_POPULATE_WRITE));
	CHECK_EQ(resident_pages(memory, 300), 12);
	CHECK_EQ(resident_pages(map_pages(5, RW, PRIVATE | MAP_POPULATE), 5), 5);
	FAILS(mincore(memory + 1, PAGE, resident), EINVAL);
	FAILS(mincore(memory + 299 * PAGE, 2 * PAGE, resident), ENOMEM);
	FAILS(mincore(memory, PAGE, BAD_POINTER), EFAULT);
}

TEST(mlock_pages_in_and_is_counted_until_munlock)
{
	char *memory = map_pages(8, RW, PRIVATE);

	OK(mlock(memory + PAGE + 1, PAGE));
	CHECK_EQ(resident_pages(memory, 8), 2);
	CHECK_EQ(status_kb("VmLck"), 8);
	FAILS(madvise(memory + PAGE, PAGE, MADV_DONTNEED), EINVAL);
	IN_CHILD(CHECK_EQ(status_kb("VmLck"), 0));
	OK(mlock2(memory, 8 * PAGE, MLOCK_ONFAULT));
	CHECK_EQ(resident_pages(memory, 8), 2);
	OK(munlock(memory, 8 * PAGE));
	CHECK_EQ(status_kb("VmLck"), 0);
	FAILS(mlock(memory, 9 * PAGE), ENOMEM);
}

TEST(a_user_locks_no_more_than_the_limit)
{
	char *memory = map_pages(8, RW, PRIVATE);

	become_user(USER_ID);
	set_limit(RLIMIT_MEMLOCK, 4 * PAGE);
	OK(mlock(memory, 3 * PAGE));
	OK(mlock(memory, 4 * PAGE));
	FAILS(mlock(memory, 5 * PAGE), ENOMEM);
	FAILS(mmap(NULL, PAGE, RW, PRIVATE | MAP_LOCKED, -1, 0), EAGAIN);
	FAILS(mremap(memory, 4 * PAGE, 5 * PAGE, MREMAP_MAYMOVE), EAGAIN);
	FAILS(mlockall(MCL_CURRENT), ENOMEM);
	set_limit(RLIMIT_MEMLOCK, 0);
	FAILS(mlock(memory, PAGE), EPERM);
}

TEST(mlockall_covers_later_mappings_until_munlockall)
{
	FAILS(mlockall(0), EINVAL);
	OK(mlockall(MCL_CURRENT | MCL_FUTURE));
	CHECK_EQ(resident_pages(map_pages(4, RW, PRIVATE), 4), 4);
	OK(munlockall());
	CHECK_EQ(resident_pages(map_pages(4, RW, PRIVATE), 4), 0);
	CHECK_EQ(status_kb("VmLck"), 0);
}

TEST(numa_policies_know_one_node)
{
	unsigned long nodes[2] = { -1UL, -1UL }, node_0 = 1, node_1 = 2;
	char *memory = map_pages(1, RW, PRIVATE);
	int answer = -1;

	OK(syscall(SYS_get_mempolicy, &answer, nodes, 129, NULL, 0));
	CHECK_EQ(answer | nodes[0] | nodes[1], MPOL_DEFAULT);
	OK(syscall(SYS_get_mempolicy, NULL, nodes, 129, NULL, MPOL_F_MEMS_ALLOWED));
	CHECK_EQ(nodes[0], node_0);
	OK(syscall(SYS_get_mempolicy, &answer, NULL, 0, memory, MPOL_F_NODE | MPOL_F_ADDR));
	CHECK_EQ(answer, 0);
	FAILS(syscall(SYS_get_mempolicy, &answer, NULL, 0, memory - 1, MPOL_F_ADDR), EFAULT);
	FAILS(syscall(SYS_get_mempolicy, &answer, NULL, 0, NULL, MPOL_F_NODE), EINVAL);

	OK(syscall(SYS_set_mempolicy, MPOL_BIND, &node_0, 64));
	FAILS(syscall(SYS_set_mempolicy, MPOL_BIND, &node_1, 64), EINVAL);
	FAILS(syscall(SYS_set_mempolicy, MPOL_DEFAULT, &node_0, 64), EINVAL);
	OK(syscall(SYS_mbind, memory, PAGE, MPOL_INTERLEAVE, &node_0, 64, 0));
	FAILS(syscall(SYS_mbind, memory, 2 * PAGE, MPOL_BIND, &node_0, 64, 0), EFAULT);
}
