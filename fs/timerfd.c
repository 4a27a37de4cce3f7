// SPDX-License-Identifier: MIT
/*
 * timerfd_create(2), which `perf record --delay` uses. The kernel's timer only wakes the waiters.
 * A read works out how many periods have passed, so a short period that nobody reads costs nothing.
 *
 * Locking: timerfd->lock guards the setting. Waiters read @next without it.
 */
#include "open_file.h"

#include <tally/slab.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <tally/wait.h>

struct timerfd {
	spinlock_t lock;
	u64 next; /* the first expiry that has not been read, or KTIME_NEVER */
	u64 period;
	bool is_realtime;
	struct timer timer;
	struct wait_queue wait;
};

static void timerfd_expire(struct timer *timer, struct pt_regs *regs)
{
	wake_up(&container_of(timer, struct timerfd, timer)->wait);
}

static void set_next(struct timerfd *timerfd, u64 next)
{
	WRITE_ONCE(timerfd->next, next);
	if (next == KTIME_NEVER)
		timer_cancel(&timerfd->timer);
	else
		timer_start(&timerfd->timer, next);
}

static bool has_expired(const struct timerfd *timerfd)
{
	return READ_ONCE(timerfd->next) <= ktime_get();
}

/* The first expiry after @now, or KTIME_NEVER. */
static u64 expiry_after(const struct timerfd *timerfd, u64 now)
{
	if (timerfd->next > now)
		return timerfd->next;
	if (!timerfd->period)
		return KTIME_NEVER;
	return ktime_add(now, timerfd->period - (now - timerfd->next) % timerfd->period);
}

static u64 take_expiries(struct timerfd *timerfd)
{
	guard(spinlock)(&timerfd->lock);
	u64 now = ktime_get(), count;

	if (timerfd->next > now)
		return 0;
	count = 1 + (timerfd->period ? (now - timerfd->next) / timerfd->period : 0);
	set_next(timerfd, expiry_after(timerfd, now));
	return count;
}

static ssize_t timerfd_read(struct file *file, void __user *buf, size_t size)
{
	struct timerfd *timerfd = file->private;
	u64 count;

	if (size < sizeof(count))
		return -EINVAL;
	while (!(count = take_expiries(timerfd))) {
		if (file->flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(&timerfd->wait, has_expired(timerfd)))
			return -ERESTARTSYS;
	}
	return put_user(count, (u64 __user *)buf) ?: (ssize_t)sizeof(count);
}

static unsigned int timerfd_poll(struct file *file, struct poll_table *table)
{
	struct timerfd *timerfd = file->private;

	poll_wait(table, &timerfd->wait);
	return has_expired(timerfd) ? POLLIN : 0;
}

static void timerfd_release(struct file *file)
{
	struct timerfd *timerfd = file->private;

	timer_cancel_sync(&timerfd->timer);
	kfree(timerfd);
}

static const struct file_operations timerfd_ops = {
	.name = "[timerfd]",
	.read = timerfd_read,
	.poll = timerfd_poll,
	.release = timerfd_release,
};

SYSCALL(timerfd_create, int clockid, int flags)
{
	if ((flags & ~(O_CLOEXEC | O_NONBLOCK)) ||
	    (clockid != CLOCK_REALTIME && clockid != CLOCK_MONOTONIC && clockid != CLOCK_BOOTTIME))
		return -EINVAL;

	struct timerfd *timerfd __free(kfree) = kzalloc(sizeof(*timerfd));
	struct file *file = timerfd ? file_alloc(&timerfd_ops, timerfd, O_RDWR | flags) : NULL;

	if (!file)
		return -ENOMEM;
	timerfd->next = KTIME_NEVER;
	timerfd->is_realtime = clockid == CLOCK_REALTIME;
	spin_lock_init(&timerfd->lock);
	timer_init(&timerfd->timer, timerfd_expire);
	wait_queue_init(&no_free_ptr(timerfd)->wait);
	return fd_add(file, flags);
}

static struct itimerspec setting_of(const struct timerfd *timerfd)
{
	u64 now = ktime_get(), next = expiry_after(timerfd, now);

	return (struct itimerspec){ ns_to_timespec(timerfd->period),
				    ns_to_timespec(next == KTIME_NEVER ? 0 : next - now) };
}

/* A time of day is taken as the clock stands now, and does not follow it when it is set. */
static u64 deadline_of(const struct timerfd *timerfd, u64 value, bool absolute)
{
	u64 now = ktime_get();

	if (!value)
		return KTIME_NEVER;
	if (!absolute)
		return ktime_add(now, value);
	return timerfd->is_realtime ? value - min(value, ktime_get_real() - now) : value;
}

SYSCALL(timerfd_settime, int ufd, int flags, const struct itimerspec __user *utmr,
	struct itimerspec __user *otmr)
{
	struct fd f __fdput = fdget(ufd);
	struct timerfd *timerfd;
	struct itimerspec old;
	u64 value, period;
	int err = get_user_timespec(&utmr->it_value, &value)
			  ?: get_user_timespec(&utmr->it_interval, &period);

	if (err || (flags & ~TIMER_ABSTIME))
		return err ?: -EINVAL;
	if (!f.file || f.file->ops != &timerfd_ops)
		return f.file ? -EINVAL : -EBADF;
	timerfd = f.file->private;

	scoped_guard(spinlock, &timerfd->lock) {
		old = setting_of(timerfd);
		timerfd->period = period;
		set_next(timerfd, deadline_of(timerfd, value, flags));
	}
	return otmr ? copy_to_user(otmr, &old, sizeof(old)) : 0;
}

SYSCALL(timerfd_gettime, int ufd, struct itimerspec __user *otmr)
{
	struct fd f __fdput = fdget(ufd);
	struct itimerspec setting;
	struct timerfd *timerfd;

	if (!f.file || f.file->ops != &timerfd_ops)
		return f.file ? -EINVAL : -EBADF;
	timerfd = f.file->private;
	scoped_guard(spinlock, &timerfd->lock)
		setting = setting_of(timerfd);
	return copy_to_user(otmr, &setting, sizeof(setting));
}
