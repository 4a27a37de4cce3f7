// SPDX-License-Identifier: MIT
/*
 * epoll(7). An item stays on its file's wait queues, and any wake-up there makes it a candidate.
 * A wait asks only the candidates what holds. A level-triggered item that was ready stays one.
 *
 * Lifetime: an item holds neither its epoll nor its file. The release of either removes it.
 * Locking:  epoll_lock guards all items and is held while files are polled. candidates_lock guards
 *           the candidate lists against wake-ups.
 * Limits:   an epoll can be watched by others, or watch others, but not both.
 */
#include "open_file.h"

#include <tally/slab.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <tally/wait.h>

/* How many events are gathered under the lock before they are copied out. */
#define BATCH 32

struct epoll {
	struct list items;
	struct list candidates;
	unsigned int nr_candidates;
	unsigned int nr_nested; /* items that are epolls themselves */
	struct wait_queue wait;
};

struct epoll_item {
	struct epoll *epoll;
	struct file *file;
	int fd;
	struct epoll_event event; /* no events at all once a one-shot has fired */
	struct list node, candidate;
	struct epoll_item *next_watcher;
	struct poll_table table;
};

static const struct file_operations epoll_ops;
static struct mutex epoll_lock;
static spinlock_t candidates_lock;

static void set_candidate(struct epoll_item *item, bool on)
{
	guard(spinlock_irqsave)(&candidates_lock);
	if (on == !list_empty(&item->candidate))
		return;
	if (on)
		list_add_tail(&item->candidate, &item->epoll->candidates);
	else
		list_del_init(&item->candidate);
	item->epoll->nr_candidates += on ? 1 : -1;
}

static void item_notify(struct poll_table *table)
{
	struct epoll_item *item = container_of(table, struct epoll_item, table);

	set_candidate(item, true);
	wake_up(&item->epoll->wait);
}

static bool is_epoll(const struct file *file)
{
	return file->ops == &epoll_ops;
}

static unsigned int item_poll(struct epoll_item *item, struct poll_table *table);

/*
 * Gathers up to @room events, from no more than *@turns candidates. Without @events it only tells
 * whether there is one, and consumes nothing.
 */
static int gather(struct epoll *epoll, struct epoll_event *events, int room, unsigned int *turns)
{
	int count = 0;

	for (; count < room && *turns && !list_empty(&epoll->candidates); --*turns) {
		struct epoll_item *item =
			list_first(&epoll->candidates, struct epoll_item, candidate);
		unsigned int ready;

		/* Before the poll: a change that comes after it makes a candidate again. */
		set_candidate(item, false);
		ready = item_poll(item, NULL);
		if (!ready)
			continue;
		if (!events || !(item->event.events & (EPOLLET | EPOLLONESHOT)))
			set_candidate(item, true);
		if (!events)
			return 1;
		events[count].events = ready;
		events[count++].data = item->event.data;
		if (item->event.events & EPOLLONESHOT)
			item->event.events = 0;
	}
	return count;
}

static unsigned int epoll_poll_locked(struct epoll *epoll, struct poll_table *table)
{
	unsigned int turns;

	poll_wait(table, &epoll->wait);
	turns = READ_ONCE(epoll->nr_candidates);
	return gather(epoll, NULL, 1, &turns) ? POLL_READABLE : 0;
}

static unsigned int item_poll(struct epoll_item *item, struct poll_table *table)
{
	struct file *file = item->file;

	if (!item->event.events)
		return 0;
	return item->event.events &
	       (is_epoll(file) ? epoll_poll_locked(file->private, table) : file_poll(file, table));
}

static unsigned int epoll_poll(struct file *file, struct poll_table *table)
{
	guard(mutex)(&epoll_lock);
	return epoll_poll_locked(file->private, table);
}

static void item_remove(struct epoll_item *item)
{
	struct epoll_item **link = &item->file->watchers;

	poll_table_clear(&item->table);
	set_candidate(item, false);
	list_del(&item->node);
	item->epoll->nr_nested -= is_epoll(item->file);
	while (*link != item)
		link = &(*link)->next_watcher;
	/* Last: once the file has no watchers, its release does not wait for the lock. */
	store_release(link, item->next_watcher);
	kfree(item);
}

void epoll_detach(struct file *file)
{
	guard(mutex)(&epoll_lock);
	while (file->watchers)
		item_remove(file->watchers);
}

static void epoll_release(struct file *file)
{
	struct epoll *epoll = file->private;
	struct epoll_item *item;

	guard(mutex)(&epoll_lock);
	list_for_each_safe(item, &epoll->items, node)
		item_remove(item);
	kfree(epoll);
}

static const struct file_operations epoll_ops = {
	.name = "[eventpoll]",
	.poll = epoll_poll,
	.release = epoll_release,
};

SYSCALL(epoll_create1, int flags)
{
	if (flags & ~O_CLOEXEC)
		return -EINVAL;

	struct epoll *epoll __free(kfree) = kzalloc(sizeof(*epoll));
	struct file *file = epoll ? file_alloc(&epoll_ops, epoll, O_RDWR) : NULL;

	if (!file)
		return -ENOMEM;
	list_init(&epoll->items);
	list_init(&epoll->candidates);
	wait_queue_init(&no_free_ptr(epoll)->wait);
	return fd_add(file, flags);
}

static void item_arm(struct epoll_item *item, struct epoll_event event, struct poll_table *table)
{
	item->event = event;
	item->event.events |= POLLERR | POLLHUP;
	if (item_poll(item, table))
		item_notify(&item->table);
}

static int item_add(struct file *owner, struct file *file, int fd, struct epoll_event event)
{
	struct epoll_item *item;

	if (is_epoll(file) && (owner->watchers || ((struct epoll *)file->private)->nr_nested))
		return -ELOOP;
	item = kmalloc(sizeof(*item));
	if (!item)
		return -ENOMEM;
	*item = (struct epoll_item){ owner->private, file, fd, .next_watcher = file->watchers,
				     .table.notify = item_notify };
	file->watchers = item;
	list_init(&item->candidate);
	list_add_tail(&item->node, &item->epoll->items);
	item->epoll->nr_nested += is_epoll(file);

	item_arm(item, event, &item->table);
	if (!item->table.out_of_memory)
		return 0;
	item_remove(item);
	return -ENOMEM;
}

static int control(struct file *owner, int op, struct file *file, int fd, struct epoll_event event)
{
	struct epoll_item *item;

	guard(mutex)(&epoll_lock);
	for (item = file->watchers; item && (item->epoll != owner->private || item->fd != fd);)
		item = item->next_watcher;
	if (op == EPOLL_CTL_ADD)
		return item ? -EEXIST : item_add(owner, file, fd, event);
	if (op != EPOLL_CTL_MOD && op != EPOLL_CTL_DEL)
		return -EINVAL;
	if (!item)
		return -ENOENT;
	if (op == EPOLL_CTL_MOD)
		item_arm(item, event, NULL);
	else
		item_remove(item);
	return 0;
}

SYSCALL(epoll_ctl, int epfd, int op, int fd, const struct epoll_event __user *event)
{
	struct fd owner __fdput = fdget(epfd), target __fdput = fdget(fd);
	struct epoll_event wanted = {};

	if (op != EPOLL_CTL_DEL && copy_from_user(&wanted, event, sizeof(wanted)))
		return -EFAULT;
	if (!owner.file || !target.file || (target.file->flags & O_PATH))
		return -EBADF;
	if (!target.file->ops->poll)
		return -EPERM;
	if (!is_epoll(owner.file) || owner.file == target.file)
		return -EINVAL;
	return control(owner.file, op, target.file, fd, wanted);
}

/* Each of the present candidates gets one turn, so no item is reported twice. */
static int report(struct epoll *epoll, struct epoll_event __user *events, int room)
{
	unsigned int turns = READ_ONCE(epoll->nr_candidates);
	struct epoll_event batch[BATCH] = {};
	int total = 0, count = 0;

	do {
		scoped_guard(mutex, &epoll_lock)
			count = gather(epoll, batch, min(room - total, BATCH), &turns);
		if (copy_to_user(events + total, batch, count * sizeof(*batch)))
			return total ?: -EFAULT;
		total += count;
	} while (count == BATCH);
	return total;
}

static int wait_for_events(struct epoll *epoll, struct epoll_event __user *events, int room,
			   u64 deadline)
{
	int count;

	while (!(count = report(epoll, events, room)) && ktime_get() < deadline)
		if (wait_event_until(&epoll->wait, !list_empty(&epoll->candidates), deadline) ==
		    -ERESTARTSYS)
			return -EINTR;
	return count;
}

static int epoll_wait(int fd, struct epoll_event __user *events, int room, u64 span,
		      const sigset_t __user *mask, size_t mask_size)
{
	struct fd f __fdput = fdget(fd);
	int count;

	if (room <= 0 || room > (int)(INT_MAX / sizeof(*events)))
		return -EINVAL;
	if (!f.file || !is_epoll(f.file))
		return f.file ? -EINVAL : -EBADF;
	count = signal_set_temporary_mask(mask, mask_size);
	if (count)
		return count;
	count = wait_for_events(f.file->private, events, room, ktime_add(ktime_get(), span));
	signal_end_temporary_mask(count == -EINTR);
	return count;
}

SYSCALL(epoll_pwait, int epfd, struct epoll_event __user *events, int maxevents, int timeout,
	const sigset_t __user *sigmask, size_t sigsetsize)
{
	u64 span = timeout < 0 ? KTIME_NEVER : timeout * NSEC_PER_MSEC;

	return epoll_wait(epfd, events, maxevents, span, sigmask, sigsetsize);
}

SYSCALL(epoll_pwait2, int epfd, struct epoll_event __user *events, int maxevents,
	const struct timespec __user *timeout, const sigset_t __user *sigmask, size_t sigsetsize)
{
	u64 span = KTIME_NEVER;
	int err = timeout ? get_user_timespec(timeout, &span) : 0;

	return err ?: epoll_wait(epfd, events, maxevents, span, sigmask, sigsetsize);
}
