// SPDX-License-Identifier: MIT
/*
 * Descriptor tables.
 *
 * Every change is made under files->lock, but no lookup takes it. A task that has its table to
 * itself simply reads the slot. Threads must not lose the file between that read and their
 * reference, so they mark the one slot as busy meanwhile, and whoever replaces a file waits for
 * the mark to go. Threads that use different descriptors thus never wait for each other.
 *
 * When a shared table grows, the old slots are left busy for good, which sends a late reader to
 * the new ones. They are freed with the table, and together are smaller than it.
 */
#include "open_file.h"

#include <tally/slab.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>

#define WORD_BITS 64U
#define SLOT_BUSY 1UL

/* The slots, and behind them the bitmaps. */
struct fd_array {
	struct fd_array *outgrown;
	struct file *slots[];
};

static struct file *with_busy(struct file *file, unsigned long busy)
{
	return (struct file *)(((unsigned long)file & ~SLOT_BUSY) | busy);
}

struct file *fget(unsigned int fd)
{
	struct files *files = current->files;

	/* Acquire, with grow(): the slots are at least as new as the size. */
	if (fd >= load_acquire(&files->size))
		return NULL;

	for (;;) {
		struct file **slot = &load_acquire(&files->slots)[fd];
		struct file *file = with_busy(READ_ONCE(*slot), 0);

		if (!file)
			return NULL;
		if (try_cmpxchg(slot, &file, with_busy(file, SLOT_BUSY))) {
			store_release(slot, file_get(file));
			return file;
		}
		cpu_relax();
	}
}

/* Stores @file in a slot, or with @retire marks it busy for good. Returns what it held. */
static struct file *slot_swap_shared(struct file **slot, struct file *file, bool retire)
{
	for (;;) {
		struct file *old = with_busy(READ_ONCE(*slot), 0);

		if (try_cmpxchg(slot, &old, retire ? with_busy(old, SLOT_BUSY) : file))
			return old;
		cpu_relax();
	}
}

static __always_inline struct file *slot_swap(struct file **slot, struct file *file)
{
	struct file *old = *slot;

	if (files_are_shared())
		return slot_swap_shared(slot, file, false);
	*slot = file;
	return old;
}

static struct file *file_at(const struct files *files, unsigned int fd)
{
	return fd < files->size ? with_busy(READ_ONCE(files->slots[fd]), 0) : NULL;
}

static bool test_bit(const unsigned long *map, unsigned int bit)
{
	return map[bit / WORD_BITS] & BIT(bit % WORD_BITS);
}

static __always_inline void assign_bit(unsigned long *map, unsigned int bit, bool value)
{
	unsigned long *word = &map[bit / WORD_BITS], mask = BIT(bit % WORD_BITS);

	*word = value ? *word | mask : *word & ~mask;
}

static __always_inline void mark_used(struct files *files, unsigned int fd, bool cloexec)
{
	assign_bit(files->used, fd, true);
	if (unlikely(files->used[fd / WORD_BITS] == ~0UL))
		assign_bit(files->full, fd / WORD_BITS, true);
	assign_bit(files->cloexec, fd, cloexec);
}

static __always_inline void mark_free(struct files *files, unsigned int fd)
{
	if (unlikely(files->used[fd / WORD_BITS] == ~0UL))
		assign_bit(files->full, fd / WORD_BITS, false);
	assign_bit(files->used, fd, false);
	files->lowest_free = min(files->lowest_free, fd);
}

/* Makes room for @fd. Sizes are powers of two, so the bitmaps have no ragged end. */
static int grow(struct files *files, unsigned int fd)
{
	unsigned int size = fd < WORD_BITS ? WORD_BITS : 2U << ilog2(fd), words = size / WORD_BITS;
	unsigned int old_words = files->size / WORD_BITS;
	size_t longs = size + 2 * words + DIV_ROUND_UP(words, WORD_BITS);
	struct fd_array *array = kzalloc(sizeof(*array) + longs * sizeof(long));
	bool shared = load_acquire(&files->users) > 1;
	unsigned long *maps;

	if (!array)
		return -ENOMEM;
	maps = (unsigned long *)&array->slots[size];
	for (unsigned int word = 0; word < old_words; word++) {
		maps[word] = files->used[word];
		maps[words + word] = files->cloexec[word];
		assign_bit(maps + 2 * words, word, maps[word] == ~0UL);
	}
	for (unsigned int i = 0; i < files->size; i++)
		array->slots[i] =
			shared ? slot_swap_shared(&files->slots[i], NULL, true) : files->slots[i];

	array->outgrown = files->array;
	if (!shared && files->array) {
		array->outgrown = files->array->outgrown;
		kfree(files->array);
	}
	files->array = array;
	files->used = maps;
	files->cloexec = maps + words;
	files->full = maps + 2 * words;
	store_release(&files->slots, array->slots);
	store_release(&files->size, size);
	return 0;
}

/* The first clear bit at or after @from in a map of @size bits, or at least @size. */
static unsigned int next_clear(const unsigned long *map, unsigned int size, unsigned int from)
{
	for (; from < size; from = ALIGN(from + 1, WORD_BITS)) {
		unsigned long clear = ~map[from / WORD_BITS] >> (from % WORD_BITS);

		if (clear)
			return from + __builtin_ctzl(clear);
	}
	return from;
}

/* The lowest free descriptor from @fd on. It may lie beyond the table. */
static unsigned int find_free(const struct files *files, unsigned int fd)
{
	unsigned int word_end = ALIGN(fd + 1, WORD_BITS), word;

	if (fd >= files->size)
		return fd;
	fd = next_clear(files->used, word_end, fd);
	if (fd < word_end)
		return fd;
	word = next_clear(files->full, files->size / WORD_BITS, word_end / WORD_BITS);
	return next_clear(files->used, files->size, min(word * WORD_BITS, files->size));
}

static __always_inline int reserve_from(unsigned int lowest, unsigned int flags)
{
	struct files *files = current->files;
	unsigned int fd;

	guard(spinlock)(&files->lock);
	fd = max(lowest, files->lowest_free);
	if (unlikely(fd >= files->size || test_bit(files->used, fd)))
		fd = find_free(files, fd);
	if (unlikely(fd >= rlimit(RLIMIT_NOFILE)))
		return -EMFILE;
	if (unlikely(fd >= files->size) && grow(files, fd))
		return -ENOMEM;
	if (lowest <= files->lowest_free)
		files->lowest_free = fd + 1;
	mark_used(files, fd, flags & O_CLOEXEC);
	return (int)fd;
}

int fd_reserve(unsigned int flags)
{
	return reserve_from(0, flags);
}

void fd_unreserve(unsigned int fd)
{
	guard(spinlock)(&current->files->lock);
	mark_free(current->files, fd);
}

static __noinline void install_shared(struct files *files, unsigned int fd, struct file *file)
{
	guard(spinlock)(&files->lock);
	store_release(&files->slots[fd], file);
}

void fd_install(unsigned int fd, struct file *file)
{
	/* The slot is the caller's already: the lock only keeps the table from moving. */
	if (files_are_shared())
		install_shared(current->files, fd, file);
	else
		store_release(&current->files->slots[fd], file);
}

int fd_add_from(unsigned int lowest, struct file *file, unsigned int flags)
{
	int fd = reserve_from(lowest, flags);

	if (fd < 0)
		file_put(file);
	else
		fd_install(fd, file);
	return fd;
}

int fd_add(struct file *file, unsigned int flags)
{
	return fd_add_from(0, file, flags);
}

int fd_add_pair(struct file *first, struct file *second, unsigned int flags, int __user *fds)
{
	int pair[2] = { fd_reserve(flags) };
	int err;

	if (pair[0] < 0)
		return pair[0];
	pair[1] = fd_reserve(flags);
	err = pair[1] < 0 ? pair[1] : copy_to_user(fds, pair, sizeof(pair));
	if (err) {
		fd_unreserve(pair[0]);
		if (pair[1] >= 0)
			fd_unreserve(pair[1]);
		return err;
	}
	fd_install(pair[0], file_get(first));
	fd_install(pair[1], file_get(second));
	return 0;
}

bool fd_is_cloexec(unsigned int fd)
{
	guard(spinlock)(&current->files->lock);
	return test_bit(current->files->cloexec, fd);
}

void fd_set_cloexec(unsigned int fd, bool cloexec)
{
	guard(spinlock)(&current->files->lock);
	assign_bit(current->files->cloexec, fd, cloexec);
}

struct file *fdtable_next(struct files *files, unsigned long *fd)
{
	while (*fd < files->size) {
		unsigned long used = files->used[*fd / WORD_BITS] >> (*fd % WORD_BITS);
		struct file *file;

		if (!used) {
			*fd = ALIGN(*fd + 1, WORD_BITS);
			continue;
		}
		*fd += __builtin_ctzl(used);
		file = file_at(files, *fd);
		if (file)
			return file;
		++*fd; /* only reserved */
	}
	return NULL;
}

/* Drops the reference that a descriptor of @files had. */
static __always_inline void file_close(struct file *file, struct files *files)
{
	if (unlikely(file->ops->close))
		file->ops->close(file, files);
	else
		file_put(file);
}

int fd_close(unsigned int fd)
{
	struct files *files = current->files;
	struct file *file = NULL;

	scoped_guard(spinlock, &files->lock) {
		if (likely(fd < files->size))
			file = slot_swap(&files->slots[fd], NULL);
		if (unlikely(!file))
			return -EBADF;
		mark_free(files, fd);
	}
	file_close(file, files);
	return 0;
}

int fd_duplicate(unsigned int old_fd, unsigned int fd, unsigned int flags)
{
	struct files *files = current->files;
	struct file *replaced = NULL;

	scoped_guard(spinlock, &files->lock) {
		struct file *file = file_at(files, old_fd);

		if (!file || fd >= rlimit(RLIMIT_NOFILE))
			return -EBADF;
		if (fd >= files->size && grow(files, fd))
			return -ENOMEM;
		if (test_bit(files->used, fd) && !file_at(files, fd))
			return -EBUSY; /* another thread is opening it */
		replaced = slot_swap(&files->slots[fd], file_get(file));
		mark_used(files, fd, flags & O_CLOEXEC);
	}
	if (replaced)
		file_close(replaced, files);
	return (int)fd;
}

struct files *fdtable_alloc(unsigned int highest_fd)
{
	struct files *files __free(kfree) = kzalloc(sizeof(*files));

	if (!files || grow(files, highest_fd))
		return NULL;
	files->users = 1;
	spin_lock_init(&files->lock);
	return no_free_ptr(files);
}

struct files *fdtable_copy(struct files *files)
{
	unsigned int words;
	struct files *copy;
	struct file *file;

	guard(spinlock)(&files->lock);
	for (words = files->size / WORD_BITS; words > 1 && !files->used[words - 1];)
		words--;
	copy = fdtable_alloc(words * WORD_BITS - 1);
	for (unsigned long fd = 0; copy && (file = fdtable_next(files, &fd)); fd++) {
		copy->slots[fd] = file_get(file);
		mark_used(copy, fd, test_bit(files->cloexec, fd));
	}
	return copy;
}

void fdtable_put(struct files *files)
{
	struct file *file;

	if (!refcount_put(&files->users))
		return;
	for (unsigned long fd = 0; (file = fdtable_next(files, &fd)); fd++)
		file_close(file, files);
	for (struct fd_array *array = files->array, *older; array; array = older) {
		older = array->outgrown;
		kfree(array);
	}
	kfree(files);
}

SYSCALL(close, unsigned int fd)
{
	return fd_close(fd);
}
