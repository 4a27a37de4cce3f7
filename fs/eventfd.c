// SPDX-License-Identifier: MIT
/* eventfd(2): a 64-bit counter to wait on. The counter is atomic, so there is no lock. */
#include "open_file.h"

#include <tally/slab.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <tally/wait.h>

#define MAX_COUNT (U64_MAX - 1)

struct eventfd {
	u64 count;
	bool is_semaphore;
	struct wait_queue wait;
};

/* Returns what it took, which is 0 if there was nothing. */
static u64 try_take(struct eventfd *event)
{
	u64 seen = READ_ONCE(event->count);

	while (seen && !try_cmpxchg(&event->count, &seen, event->is_semaphore ? seen - 1 : 0))
		;
	return event->is_semaphore ? !!seen : seen;
}

static bool try_add(struct eventfd *event, u64 value)
{
	u64 seen = READ_ONCE(event->count);

	while (value <= MAX_COUNT - seen)
		if (try_cmpxchg(&event->count, &seen, seen + value))
			return true;
	return false;
}

static ssize_t eventfd_read(struct file *file, void __user *buf, size_t count)
{
	struct eventfd *event = file->private;
	u64 value;

	if (count < sizeof(value))
		return -EINVAL;
	while (!(value = try_take(event))) {
		if (file->flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(&event->wait, READ_ONCE(event->count)))
			return -ERESTARTSYS;
	}
	wake_up(&event->wait);
	return put_user(value, (u64 __user *)buf) ?: (ssize_t)sizeof(value);
}

static ssize_t eventfd_write(struct file *file, const void __user *buf, size_t count)
{
	struct eventfd *event = file->private;
	u64 value;

	if (count != sizeof(value))
		return -EINVAL;
	if (copy_from_user(&value, buf, sizeof(value)))
		return -EFAULT;
	if (value > MAX_COUNT)
		return -EINVAL;
	while (!try_add(event, value)) {
		if (file->flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(&event->wait,
					     value <= MAX_COUNT - READ_ONCE(event->count)))
			return -ERESTARTSYS;
	}
	wake_up(&event->wait);
	return sizeof(value);
}

static unsigned int eventfd_poll(struct file *file, struct poll_table *table)
{
	struct eventfd *event = file->private;
	u64 count;

	poll_wait(table, &event->wait);
	count = READ_ONCE(event->count);
	return (count ? POLLIN : 0) | (count < MAX_COUNT ? POLLOUT : 0);
}

static void eventfd_release(struct file *file)
{
	kfree(file->private);
}

static const struct file_operations eventfd_ops = {
	.name = "[eventfd]",
	.read = eventfd_read,
	.write = eventfd_write,
	.poll = eventfd_poll,
	.release = eventfd_release,
};

SYSCALL(eventfd2, unsigned int count, int flags)
{
	if (flags & ~(EFD_SEMAPHORE | O_CLOEXEC | O_NONBLOCK))
		return -EINVAL;

	struct eventfd *event __free(kfree) = kmalloc(sizeof(*event));
	struct file *file =
		event ? file_alloc(&eventfd_ops, event, O_RDWR | (flags & O_NONBLOCK)) : NULL;

	if (!file)
		return -ENOMEM;
	event->count = count;
	event->is_semaphore = flags & EFD_SEMAPHORE;
	wait_queue_init(&no_free_ptr(event)->wait);
	return fd_add(file, flags);
}
