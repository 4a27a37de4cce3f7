// SPDX-License-Identifier: MIT
/* Random calls on memory. Most aim at a recent mapping: at all of it, or a page more or less. */
#include "chaos.h"

static struct range recent[8];

/* Of @pages pages from page @first, or what the arena has of them. */
static struct range arena_range(long first, long pages)
{
	first = first < 0 ? 0 : first % ARENA_PAGES;
	if (pages < 0 || pages > ARENA_PAGES - first)
		pages = ARENA_PAGES - first;
	return (struct range){ (short)first, (short)pages };
}

struct range new_range(long pages)
{
	return arena_range((long)below(ARENA_PAGES - 17), pages);
}

long remember_range(struct range range, long result)
{
	if (result != -1)
		recent[below(ARRAY_SIZE(recent))] = range;
	return result;
}

static long any_length(void)
{
	return ONE_OF(1, below(8), below(40));
}

static struct range any_range(void)
{
	struct range range = recent[below(ARRAY_SIZE(recent))];

	if (!range.pages || one_in(4))
		return new_range(any_length());
	return arena_range(range.first + ONE_OF(0, 0, 0, 0, 1, -1),
			   range.pages + ONE_OF(0, 0, 0, 0, 1, -1));
}

ACTION(map_memory, 6)
{
	struct range range = one_in(4) ? any_range() : new_range(any_length());
	long flags = ONE_OF(MAP_PRIVATE, MAP_SHARED) | ONE_OF(0, MAP_ANONYMOUS) | MAP_FIXED |
		     ONE_OF(0, 0, MAP_POPULATE, MAP_LOCKED, MAP_GROWSDOWN, 1L << below(32));

	return remember_range(
		range,
		syscall(SYS_mmap, start_of(range), size_of(range), ONE_OF(RW, below(8)), flags,
			ONE_OF(recall(FILES), recall(FILES), recall(MAPS), any_descriptor()),
			ONE_OF(0, 0, below(8) * PAGE, awkward_number())));
}

ACTION(change_memory, 10)
{
	struct range range = any_range();
	long call = ONE_OF(SYS_munmap, SYS_mprotect, SYS_mprotect, SYS_madvise, SYS_madvise,
			   SYS_msync, SYS_mlock2, SYS_munlock);

	if (one_in(100))
		return one_in(2) ? mlockall((int)below(8)) : munlockall();
	return syscall(call, start_of(range) + one_in(30), size_of(range),
		       below(call == SYS_madvise ? 26 : 8));
}

ACTION(move_memory, 5)
{
	struct range from = any_range();
	long pages = ONE_OF(from.pages, from.pages, from.pages - 1, from.pages + 1, any_length());
	long flags = ONE_OF(0, MREMAP_MAYMOVE | MREMAP_FIXED | ONE_OF(0, 0, MREMAP_DONTUNMAP));
	struct range to = arena_range(flags ? any_range().first : from.first, pages);

	return remember_range(to, syscall(SYS_mremap, start_of(from), size_of(from), size_of(to),
					  flags, start_of(to)));
}

ACTION(touch_memory, 10)
{
	struct range range = any_range();

	return touch(one_in(4) ? any_pointer() : start_of(range) + 8 * below(size_of(range) / 8),
		     one_in(2));
}

/* Only root can. Whichever call comes to it must fail cleanly. */
ACTION(fail_an_allocation, 2)
{
	return change_setting("/proc/sys/vm/fail_nth", 1 + ONE_OF(below(5), below(60)));
}
