// SPDX-License-Identifier: MIT
/*
 * Locked memory. Nothing is ever paged out, so locking means paging in now, and being counted
 * against RLIMIT_MEMLOCK.
 */
#include "internal.h"

#include <tally/syscall.h>
#include <uapi/mman.h>

bool may_lock(unsigned long pages)
{
	return pages <= rlimit(RLIMIT_MEMLOCK) / PAGE_SIZE || capable(CAP_IPC_LOCK);
}

static bool may_lock_at_all(void)
{
	return rlimit(RLIMIT_MEMLOCK) || capable(CAP_IPC_LOCK);
}

/* Sets the VM_LOCK_FLAGS of every area in a range to @lock. */
static int set_lock(struct mm *mm, unsigned long start, unsigned long end, unsigned int lock)
{
	struct vm_area *area;
	int error = 0;

	while (!error && start < end && (area = area_after(mm, start)) && area->start < end) {
		unsigned long from = max(start, area->start);

		start = min(end, area->end);
		if (!area->ops)
			error = area_set_flags(area, from, start,
					       (area->flags & ~VM_LOCK_FLAGS) | lock);
	}
	return error;
}

static unsigned long unlocked_pages(const struct mm *mm, unsigned long start, unsigned long end)
{
	size_t size = end - start;

	for_each_area(area, mm, start, end)
		if (area->flags & VM_LOCKED)
			size -= min(end, area->end) - max(start, area->start);
	return size / PAGE_SIZE;
}

static int lock_range(unsigned long address, size_t size, unsigned int lock)
{
	unsigned long start = address & PAGE_MASK, end = PAGE_ALIGN(address + size);
	struct mm *mm = current->mm;
	int error;

	if (lock && !may_lock_at_all())
		return -EPERM;
	if (end < start)
		return -EINVAL;
	if (end == start)
		return 0;

	guard(mm)(mm);
	if (!range_is_mapped(mm, start, end) ||
	    (lock && !may_lock(mm->usage.locked + unlocked_pages(mm, start, end))))
		return -ENOMEM;
	error = set_lock(mm, start, end, lock);
	if (error || lock != VM_LOCKED)
		return error;
	error = populate(mm, start, end);
	return error == -ENOMEM ? -EAGAIN : error ? -ENOMEM : 0;
}

SYSCALL(mlock, unsigned long start, size_t len)
{
	return lock_range(start, len, VM_LOCKED);
}

SYSCALL(mlock2, unsigned long start, size_t len, int flags)
{
	if (flags & ~MLOCK_ONFAULT)
		return -EINVAL;
	return lock_range(start, len, flags ? VM_LOCK_FLAGS : VM_LOCKED);
}

SYSCALL(munlock, unsigned long start, size_t len)
{
	return lock_range(start, len, 0);
}

SYSCALL(mlockall, int flags)
{
	unsigned int lock = flags & MCL_ONFAULT ? VM_LOCK_FLAGS : VM_LOCKED;
	struct mm *mm = current->mm;

	if ((flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) || !(flags & ~MCL_ONFAULT))
		return -EINVAL;
	if (!may_lock_at_all())
		return -EPERM;

	guard(mm)(mm);
	if ((flags & MCL_CURRENT) && !may_lock(mm->usage.total))
		return -ENOMEM;
	mm->default_flags = flags & MCL_FUTURE ? lock : 0;
	if (flags & MCL_CURRENT) {
		/* Whole areas: nothing is split, so it cannot fail. */
		set_lock(mm, 0, USER_END, lock);
		if (lock == VM_LOCKED)
			populate(mm, 0, USER_END);
	}
	return 0;
}

SYSCALL(munlockall, void)
{
	guard(mm)(current->mm);
	current->mm->default_flags = 0;
	return set_lock(current->mm, 0, USER_END, 0);
}
