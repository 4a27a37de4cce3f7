// SPDX-License-Identifier: MIT
/*
 * mmap, munmap and brk. They only make and remove areas: pages come later, by faults.
 *
 * Nothing is random. Mappings go top down from below the stack, into the highest gap that fits.
 *
 * Limits: vm.max_map_count areas; RLIMIT_AS, RLIMIT_DATA and RLIMIT_MEMLOCK; and no single writable
 *         private mapping larger than RAM without MAP_NORESERVE.
 */
#include "internal.h"

#include <tally/fs.h>
#include <tally/page_cache.h>
#include <tally/syscall.h>
#include <uapi/mman.h>

#define MAP_KNOWN                                                                                \
	(MAP_TYPE | MAP_FIXED | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_DENYWRITE | MAP_EXECUTABLE | \
	 MAP_LOCKED | MAP_NORESERVE | MAP_POPULATE | MAP_NONBLOCK | MAP_STACK |                  \
	 MAP_FIXED_NOREPLACE)

static void release_shared_memory(struct file *file)
{
	page_cache_release(file->private);
	kfree(file->private);
}

const struct file_operations shared_memory_ops = { .release = release_shared_memory };

/* Shared anonymous memory is a file that has no name. */
static struct file *make_shared_memory(size_t size)
{
	struct page_cache *cache = kzalloc(sizeof(*cache));
	struct file *file = cache ? file_alloc(&shared_memory_ops, cache, O_RDWR) : NULL;

	if (!file) {
		kfree(cache);
		return NULL;
	}
	spin_lock_init(&cache->lock);
	cache->size = size;
	return file;
}

unsigned long find_place(const struct mm *mm, unsigned long hint, size_t size)
{
	hint &= PAGE_MASK;
	if (hint && hint <= USER_END - size) {
		const struct vm_area *next = area_after(mm, hint);
		size_t gap = next && (next->flags & VM_GROWSDOWN) ? STACK_GUARD_GAP : 0;

		if (!next || next->start >= hint + size + gap)
			return hint;
	}
	return area_tree_find_gap(mm->areas, size, MMAP_MIN_ADDR, mm->layout.mmap_top);
}

unsigned long mm_find_gap(struct mm *mm, size_t size)
{
	guard(mutex)(&mm->lock);
	return find_place(mm, 0, size);
}

static long choose_address(const struct mm *mm, unsigned long address, size_t size, int flags)
{
	if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)))
		return (long)find_place(mm, address, size) ?: -ENOMEM;
	if (address > USER_END - size)
		return -ENOMEM;
	if (!IS_ALIGNED(address, PAGE_SIZE))
		return -EINVAL;
	if (address < MMAP_MIN_ADDR && !capable(CAP_SYS_RAWIO))
		return -EPERM;
	if ((flags & MAP_FIXED_NOREPLACE) && !range_is_free(mm, address, address + size))
		return -EEXIST;
	return (long)address;
}

/* These two return the area's flags, or an errno. */
static int check_file(const struct file *file, int vm_flags)
{
	bool read_only = (vm_flags & VM_SHARED) && !(file->flags & FILE_WRITABLE);

	if (!(file->flags & FILE_READABLE) || (read_only && (vm_flags & VM_WRITE)))
		return -EACCES;
	if ((vm_flags & VM_EXEC) && (file_mount_flags(file) & MS_NOEXEC))
		return -EPERM;
	if (!file->ops->mmap)
		return -ENODEV;
	return read_only ? vm_flags | VM_NEVER_WRITE : vm_flags;
}

static int decode_flags(int prot, int flags, const struct file *file)
{
	int type = flags & MAP_TYPE;
	int vm_flags = (prot & VM_ACCESS) | (type == MAP_PRIVATE ? 0 : VM_SHARED) |
		       (flags & MAP_GROWSDOWN ? VM_GROWSDOWN : 0) |
		       (flags & MAP_LOCKED ? VM_LOCKED : 0) |
		       (flags & MAP_NORESERVE ? VM_NORESERVE : 0);

	if (type != MAP_PRIVATE && type != MAP_SHARED && !(file && type == MAP_SHARED_VALIDATE))
		return -EINVAL;
	if (flags & MAP_HUGETLB)
		return file ? -EINVAL : -ENOMEM;
	if (type == MAP_SHARED_VALIDATE && (flags & ~MAP_KNOWN))
		return -EOPNOTSUPP;
	if ((flags & MAP_GROWSDOWN) && (file || type != MAP_PRIVATE))
		return -EINVAL;
	if ((flags & MAP_LOCKED) && !may_lock(1))
		return -EPERM;
	return file ? check_file(file, vm_flags) : vm_flags;
}

/* What lies between @start and @end does not count against the limits: it is being replaced. */
static int may_replace(const struct mm *mm, unsigned long start, unsigned long end,
		       unsigned int flags)
{
	unsigned int counted = flags & (VM_WRITE | VM_LOCKED);
	size_t more = end - start;

	if (mm->usage.nr_areas > (unsigned int)sysctl_max_map_count)
		return -ENOMEM;
	if (!may_grow(mm, more, flags))
		return 0;
	for_each_area(area, mm, start, end)
		if ((area->flags & counted) == counted)
			more -= min(end, area->end) - max(start, area->start);
	return may_grow(mm, more, flags);
}

/* Gives @area its source of pages, and a reference to the file that has them. */
static int attach(struct vm_area *area)
{
	size_t size = area->end - area->start;
	int error = area->file ? area->file->ops->mmap(area->file, area) : 0;

	if (error)
		return error;
	if (area->ops)
		area->flags &= ~VM_LOCK_FLAGS;
	if (!area_is_anonymous(area) || !(area->flags & VM_SHARED)) {
		if (area->file)
			file_get(area->file);
		return 0;
	}

	if (size / PAGE_SIZE > nr_total_pages() && !(area->flags & VM_NORESERVE))
		return -ENOMEM;
	area->file = make_shared_memory(size);
	if (!area->file)
		return -ENOMEM;
	area->cache = area->file->private;
	area->pgoff = 0;
	return 0;
}

/* Puts an area like @wanted in place of whatever is there, which a failure leaves alone. */
static int add_area(const struct vm_area *wanted, bool populate_now)
{
	struct vm_area *area __free(kfree) = area_copy(wanted);
	unsigned long start = wanted->start, end = wanted->end;
	struct mm *mm = wanted->mm;
	int error = area ? may_replace(mm, start, end, area->flags) : -ENOMEM;

	error = error ?: isolate_range(mm, start, end);
	error = error ?: attach(area);
	if (error)
		return error;

	unmap_range(mm, start, end);
	area_insert(area);
	if (populate_now || (area->flags & (VM_LOCKED | VM_LOCKONFAULT)) == VM_LOCKED)
		populate(mm, start, end);
	area_merge(no_free_ptr(area));
	return 0;
}

long mm_map(struct mm *mm, unsigned long address, size_t size, int prot, int flags,
	    struct file *file, unsigned long pgoff)
{
	struct vm_area area = { .mm = mm, .file = file, .pgoff = file ? pgoff : 0 };
	long start;
	int vm_flags;

	if (!size)
		return -EINVAL;
	if (size > USER_END)
		return -ENOMEM;
	size = PAGE_ALIGN(size);
	if (area.pgoff > (PAGE_CACHE_MAX_SIZE - size) / PAGE_SIZE)
		return -EOVERFLOW;

	guard(mm)(mm);
	start = choose_address(mm, address, size, flags);
	if (start < 0)
		return start;
	vm_flags = decode_flags(prot, flags, file);
	if (vm_flags < 0)
		return vm_flags;

	area.start = start;
	area.end = start + size;
	area.flags = vm_flags | mm->default_flags;
	return add_area(&area, (flags & (MAP_POPULATE | MAP_NONBLOCK)) == MAP_POPULATE) ?: start;
}

SYSCALL(mmap, unsigned long addr, unsigned long len, unsigned long prot, unsigned long flags,
	unsigned long fd, unsigned long off)
{
	struct file *file __free(file_put) = flags & MAP_ANONYMOUS ? NULL : fget(fd);
	long start;

	if (!IS_ALIGNED(off, PAGE_SIZE))
		return -EINVAL;
	if (!file && !(flags & MAP_ANONYMOUS))
		return -EBADF;
	start = mm_map(current->mm, addr, len, (int)prot, (int)flags, file, off / PAGE_SIZE);
	if (start >= 0)
		mm_announce(start, start + len);
	return start;
}

SYSCALL(munmap, unsigned long addr, size_t len)
{
	unsigned long end;

	if (!IS_ALIGNED(addr, PAGE_SIZE) || !len || !user_range(addr, len, &end))
		return -EINVAL;
	guard(mm)(current->mm);
	return unmap_range(current->mm, addr, end);
}

static bool move_break(struct mm *mm, unsigned long brk)
{
	const struct vm_area more = {
		.mm = mm,
		.start = PAGE_ALIGN(mm->layout.brk),
		.end = PAGE_ALIGN(brk),
		.flags = VM_READ | VM_WRITE | mm->default_flags,
	};

	if (brk < mm->layout.start_brk || brk > mm->layout.mmap_top)
		return false;
	if (more.end <= more.start)
		return more.end == more.start || !unmap_range(mm, more.end, more.start);
	/* An unmapped page stays between the heap and the next area. */
	return range_is_free(mm, more.start, more.end + PAGE_SIZE) && !add_area(&more, false);
}

/* Returns the break: the old one, if it cannot be moved. */
SYSCALL(brk, unsigned long brk)
{
	struct mm *mm = current->mm;
	unsigned long old;

	scoped_guard(mm, mm) {
		old = mm->layout.brk;
		if (!move_break(mm, brk))
			return (long)old;
		mm->layout.brk = brk;
	}
	mm_announce(PAGE_ALIGN(old), brk);
	return (long)brk;
}
