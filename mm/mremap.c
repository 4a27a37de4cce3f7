// SPDX-License-Identifier: MIT
/* mremap: shrinking, growing and moving a part of one area. Pages move by their table entries. */
#include "internal.h"

#include <tally/syscall.h>
#include <uapi/mman.h>

struct remap {
	struct mm *mm;
	unsigned long from, to;
	size_t old_size, new_size;
	unsigned long flags;
};

static int check_arguments(const struct remap *remap)
{
	bool names_target = remap->flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);
	unsigned long end;

	if ((remap->flags & ~(unsigned long)(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP)) ||
	    !IS_ALIGNED(remap->from, PAGE_SIZE) || !remap->new_size || remap->old_size > USER_END)
		return -EINVAL;
	if (!names_target)
		return 0;
	if (!(remap->flags & MREMAP_MAYMOVE) || !IS_ALIGNED(remap->to, PAGE_SIZE) ||
	    ((remap->flags & MREMAP_DONTUNMAP) && remap->old_size != remap->new_size))
		return -EINVAL;
	if (!user_range(remap->to, remap->new_size, &end) ||
	    (remap->from < end && remap->to < remap->from + remap->old_size))
		return -EINVAL;
	return (remap->flags & MREMAP_FIXED) && remap->to < MMAP_MIN_ADDR ? -EPERM : 0;
}

static int check_area(const struct remap *remap, const struct vm_area *area)
{
	size_t kept = min(remap->old_size, remap->new_size);
	size_t more = remap->new_size - (remap->flags & MREMAP_DONTUNMAP ? 0 : kept);

	/* A size of 0 asks for a second view of the same memory. */
	if (!kept && !(area->flags & VM_SHARED))
		return -EINVAL;
	if (area->ops && (remap->flags & MREMAP_DONTUNMAP))
		return -EINVAL;
	if (kept > area->end - remap->from || (more && area->ops))
		return -EFAULT;
	if (remap->new_size > USER_END)
		return -ENOMEM;
	return more ? may_grow(remap->mm, more, area->flags) : 0;
}

static long move(const struct remap *remap)
{
	size_t kept = min(remap->old_size, remap->new_size);
	struct mm *mm = remap->mm;
	const struct vm_area *old = area_at(mm, remap->from);
	struct vm_area *area __free(kfree) = area_copy(old);
	int error;

	if (!area || mm->usage.nr_areas >= (unsigned int)sysctl_max_map_count)
		return -ENOMEM;
	area->pgoff = area_pgoff(old, remap->from);
	area->start = remap->to;
	area->end = remap->to + remap->new_size;

	/* Split first, also where a part stays behind, so that no unmapping below can fail. */
	error = kept ? isolate_range(mm, remap->from, remap->from + kept) : 0;
	if (!error && kept < remap->old_size)
		error = isolate_range(mm, remap->from + kept, remap->from + remap->old_size);
	error = error ?: isolate_range(mm, area->start, area->end);
	if (error)
		return error;

	area_open(area);
	unmap_range(mm, area->start, area->end);
	area_insert(area);
	error = pgtable_move(&mm->pgtable, remap->to, remap->from, kept);
	if (error) {
		unmap_range(mm, remap->to, no_free_ptr(area)->end);
		return error;
	}
	if (kept && !(remap->flags & MREMAP_DONTUNMAP))
		unmap_range(mm, remap->from, remap->from + remap->old_size);
	area_merge(no_free_ptr(area));
	return (long)remap->to;
}

static bool grow_in_place(const struct remap *remap, struct vm_area *area)
{
	unsigned long end;

	if (remap->from + remap->old_size != area->end ||
	    !user_range(remap->from, remap->new_size, &end) ||
	    !range_is_free(remap->mm, area->end, end))
		return false;
	area_resize(area, area->start, end);
	area_merge(area);
	return true;
}

static long resize_or_move(struct remap *remap, struct vm_area *area)
{
	bool must_move = remap->flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);
	unsigned long from = remap->from;
	int error;

	if (!must_move && remap->new_size == remap->old_size)
		return (long)from;
	if (!must_move && remap->new_size < remap->old_size)
		return unmap_range(remap->mm, from + remap->new_size, from + remap->old_size)
			       ?: (long)from;

	error = check_area(remap, area);
	if (error)
		return error;
	if (!must_move && grow_in_place(remap, area))
		return (long)from;
	if (!(remap->flags & MREMAP_MAYMOVE))
		return -ENOMEM;
	if (!(remap->flags & MREMAP_FIXED))
		remap->to = find_place(remap->mm, must_move ? remap->to : 0, remap->new_size);
	return remap->to ? move(remap) : -ENOMEM;
}

SYSCALL(mremap, unsigned long addr, unsigned long old_len, unsigned long new_len,
	unsigned long flags, unsigned long new_addr)
{
	struct remap remap = {
		current->mm, addr, new_addr, PAGE_ALIGN(old_len), PAGE_ALIGN(new_len), flags,
	};
	long result = check_arguments(&remap);
	struct vm_area *area;
	bool must_populate;

	if (result)
		return result;
	guard(mm)(remap.mm);
	area = area_at(remap.mm, addr);
	if (!area)
		return -EFAULT;

	must_populate =
		(area->flags & VM_LOCK_FLAGS) == VM_LOCKED && remap.new_size > remap.old_size;
	result = resize_or_move(&remap, area);
	if (result >= 0 && must_populate)
		populate(remap.mm, result + remap.old_size, result + remap.new_size);
	return result;
}
