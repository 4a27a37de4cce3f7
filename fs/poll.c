// SPDX-License-Identifier: MIT
/*
 * poll(2) and select(2), which is translated into it.
 *
 * A first look at the files costs no memory. Only if none is ready does a second one put an entry
 * on each file's wait queues. Any wake-up then leads to another look.
 */
#include "open_file.h"

#include <tally/slab.h>
#include <tally/string.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <tally/wait.h>

struct poll_entry {
	struct waiter waiter;
	struct wait_queue *queue;
	struct poll_table *table;
	struct poll_entry *next;
};

static void poll_entry_wake(struct waiter *waiter)
{
	struct poll_table *table = container_of(waiter, struct poll_entry, waiter)->table;

	table->notify(table);
}

void poll_wait(struct poll_table *table, struct wait_queue *queue)
{
	struct poll_entry *entry;

	if (!table)
		return;
	entry = kmalloc(sizeof(*entry));
	if (!entry) {
		table->out_of_memory = true;
		return;
	}
	*entry = (struct poll_entry){ { .wake = poll_entry_wake }, queue, table, table->entries };
	table->entries = entry;
	wait_add(queue, &entry->waiter);
	smp_mb(); /* with wake_up(): it sees the entry, or the caller sees what changed */
}

void poll_table_clear(struct poll_table *table)
{
	for (struct poll_entry *entry; (entry = table->entries);) {
		table->entries = entry->next;
		wait_remove(entry->queue, &entry->waiter);
		kfree(entry);
	}
}

unsigned int file_poll(struct file *file, struct poll_table *table)
{
	return file->ops->poll ? file->ops->poll(file, table) : POLL_READABLE | POLL_WRITABLE;
}

/* One call. It holds its files, and with them the queues that it is on. */
struct poller {
	struct poll_table table;
	struct task *task;
	bool woken;
	unsigned int nr;
	struct pollfd *fds;
	struct file **files;
	unsigned int unasked; /* the events that count without being asked for */
};

static void poller_notify(struct poll_table *table)
{
	struct poller *poller = container_of(table, struct poller, table);

	store_release(&poller->woken, true);
	wake_up_task(poller->task);
}

static int poller_init(struct poller *poller, unsigned int nr, unsigned int unasked)
{
	*poller = (struct poller){ { .notify = poller_notify }, current, .unasked = unasked };
	poller->files = kcalloc(nr, sizeof(struct file *) + sizeof(struct pollfd));
	if (!poller->files)
		return -ENOMEM;
	poller->fds = (struct pollfd *)(poller->files + nr);
	poller->nr = nr;
	return 0;
}

static void poller_end(struct poller *poller)
{
	poll_table_clear(&poller->table);
	for (unsigned int i = 0; i < poller->nr; i++)
		if (poller->files[i])
			file_put(poller->files[i]);
	kfree(poller->files);
}

#define __poller_end __attribute__((cleanup(poller_end)))

/* Returns how many descriptors have something to report. */
static int look(struct poller *poller, struct poll_table *table)
{
	int ready = 0;

	for (unsigned int i = 0; i < poller->nr; i++) {
		struct pollfd *fd = &poller->fds[i];
		struct file *file = poller->files[i];

		if (file && !(file->flags & O_PATH))
			fd->revents =
				(s16)(file_poll(file, table) & (fd->events | poller->unasked));
		else
			fd->revents = fd->fd < 0 ? 0 : POLLNVAL;
		ready += fd->revents != 0;
	}
	return ready;
}

static void sleep_until_woken(struct poller *poller, u64 deadline)
{
	prepare_to_sleep(TASK_INTERRUPTIBLE);
	if (!READ_ONCE(poller->woken) && !signal_pending())
		schedule_until(deadline);
	finish_sleep();
	/* Acquire, and before the next look: a change that it misses sets the flag again. */
	(void)xchg(&poller->woken, false);
}

static int poll_until(struct poller *poller, u64 deadline)
{
	int ready;

	for (unsigned int i = 0; i < poller->nr; i++)
		poller->files[i] = fget(poller->fds[i].fd);
	ready = look(poller, NULL);
	if (!ready && ktime_get() < deadline)
		ready = look(poller, &poller->table);

	for (; !ready; ready = look(poller, NULL)) {
		if (poller->table.out_of_memory)
			return -ENOMEM;
		if (signal_pending())
			return -ERESTARTNOHAND;
		if (ktime_get() >= deadline)
			break;
		sleep_until_woken(poller, deadline);
	}
	return ready;
}

/* The time that is left is written back, which is also how a restarted call knows it. */
static int poll_timed(struct poller *poller, struct timespec __user *timeout,
		      const sigset_t __user *mask, size_t mask_size)
{
	u64 span = KTIME_NEVER, deadline;
	int ready = timeout ? get_user_timespec(timeout, &span) : 0;

	ready = ready ?: signal_set_temporary_mask(mask, mask_size);
	if (ready)
		return ready;
	deadline = ktime_add(ktime_get(), span);
	ready = poll_until(poller, deadline);
	signal_end_temporary_mask(ready == -ERESTARTNOHAND);

	if (!timeout || !span || deadline == KTIME_NEVER)
		return ready;
	if (put_user_timespec(timeout, deadline - min(deadline, ktime_get())) &&
	    ready == -ERESTARTNOHAND)
		return -EINTR;
	return ready;
}

SYSCALL(ppoll, struct pollfd __user *ufds, unsigned int nfds, struct timespec __user *tsp,
	const sigset_t __user *sigmask, size_t sigsetsize)
{
	struct poller poller __poller_end = {};
	int ready;

	if (nfds > rlimit(RLIMIT_NOFILE))
		return -EINVAL;
	ready = poller_init(&poller, nfds, POLLERR | POLLHUP)
			?: copy_from_user(poller.fds, ufds, nfds * sizeof(*ufds))
			?: poll_timed(&poller, tsp, sigmask, sigsetsize);
	if (ready < 0 && ready != -ERESTARTNOHAND)
		return ready;
	for (unsigned int i = 0; i < nfds; i++)
		if (put_user(poller.fds[i].revents, &ufds[i].revents))
			return -EFAULT;
	return ready;
}

/* select's three sets: what each asks for, and what else makes a descriptor ready in it. */
#define NR_SETS 3
static const u16 set_asks[NR_SETS] = { POLLIN, POLLOUT, POLLPRI };
static const u16 set_also[NR_SETS] = { POLLERR | POLLHUP, POLLERR, 0 };

struct fd_sets {
	unsigned int nr_fds;
	size_t words; /* of each set */
	unsigned long __user *given[NR_SETS];
	unsigned long *bits; /* the sets, one after another */
};

static unsigned long *word_of(const struct fd_sets *sets, int set, unsigned int fd)
{
	return &sets->bits[set * sets->words + fd / 64];
}

static unsigned int events_for(const struct fd_sets *sets, unsigned int fd)
{
	unsigned int events = 0;

	for (int set = 0; set < NR_SETS; set++)
		if (*word_of(sets, set, fd) & BIT(fd % 64))
			events |= set_asks[set] | set_also[set];
	return events;
}

static int sets_to_poller(const struct fd_sets *sets, struct poller *poller)
{
	unsigned int nr = 0;

	for (int set = 0; set < NR_SETS; set++)
		if (sets->given[set] && copy_from_user(word_of(sets, set, 0), sets->given[set],
						       sets->words * sizeof(long)))
			return -EFAULT;
	for (unsigned int fd = 0; fd < sets->nr_fds; fd++)
		nr += events_for(sets, fd) != 0;
	if (poller_init(poller, nr, 0))
		return -ENOMEM;
	for (unsigned int fd = 0, i = 0; i < nr; fd++)
		if (events_for(sets, fd))
			poller->fds[i++] = (struct pollfd){ (int)fd, (s16)events_for(sets, fd), 0 };
	return 0;
}

static int poller_to_sets(const struct poller *poller, const struct fd_sets *sets)
{
	int ready = 0;

	memset(sets->bits, 0, NR_SETS * sets->words * sizeof(long));
	for (const struct pollfd *fd = poller->fds; fd < poller->fds + poller->nr; fd++) {
		if (fd->revents & POLLNVAL)
			return -EBADF;
		for (int set = 0; set < NR_SETS; set++) {
			if ((fd->events & set_asks[set]) &&
			    (fd->revents & (set_asks[set] | set_also[set]))) {
				*word_of(sets, set, fd->fd) |= BIT(fd->fd % 64);
				ready++;
			}
		}
	}
	for (int set = 0; set < NR_SETS; set++)
		if (sets->given[set] && copy_to_user(sets->given[set], word_of(sets, set, 0),
						     sets->words * sizeof(long)))
			return -EFAULT;
	return ready;
}

SYSCALL(pselect6, int n, unsigned long __user *inp, unsigned long __user *outp,
	unsigned long __user *exp, struct timespec __user *tsp, const void __user *sig)
{
	unsigned int nr_fds = min((unsigned int)n, READ_ONCE(current->files->size));
	size_t words = DIV_ROUND_UP(nr_fds, 64);
	unsigned long *bits __free(kfree) = kcalloc(NR_SETS * words, sizeof(long));
	struct fd_sets sets = { nr_fds, words, { inp, outp, exp }, bits };
	struct poller poller __poller_end = {};
	struct {
		const sigset_t __user *mask;
		size_t size;
	} block = {};
	int ready;

	if (n < 0)
		return -EINVAL;
	if (!bits)
		return -ENOMEM;
	if (sig && copy_from_user(&block, sig, sizeof(block)))
		return -EFAULT;
	ready = sets_to_poller(&sets, &poller) ?: poll_timed(&poller, tsp, block.mask, block.size);
	return ready < 0 ? ready : poller_to_sets(&poller, &sets);
}
