// SPDX-License-Identifier: MIT
/*
 * When memory runs out. A system call just fails with ENOMEM, but a page fault cannot, so it kills
 * a process and waits for its memory: the largest, if any is large, and otherwise the youngest,
 * since it is then their number that is at fault. There is one victim at a time, unless it takes
 * too long to die: it may be waiting for a lock that the faulting task holds.
 *
 * Locking: oom_lock covers the choice of a victim, and is never held across a wait.
 */
#include "internal.h"

#include <tally/printk.h>
#include <tally/wait.h>

#define PATIENCE    NSEC_PER_SEC
#define LARGE_PAGES (nr_total_pages() / 16)

static struct mutex oom_lock;
static const struct mm *dying_mm; /* only ever compared */
static u64 dying_deadline;
static DEFINE_WAIT_QUEUE(victim_gone);

struct victim {
	struct task *task;
	const struct mm *mm;
	unsigned long pages; /* 0 unless it is large */
};

static bool is_dying(const struct task *task)
{
	return READ_ONCE(task->exiting) || (READ_ONCE(task->pending.set) & sigmask(SIGKILL));
}

/* What its end would free. Borrowed pages count only as far as they may be shared memory. */
static unsigned long pages_held(const struct mm *mm)
{
	return mm_anon_rss(mm) + mm->pgtable.nr_tables +
	       min(mm->pgtable.nr_borrowed, mm->usage.shared);
}

static struct victim assess(struct task *task)
{
	unsigned long pages;

	guard(spinlock)(&task->lock);
	if (!task->mm || is_dying(task))
		return (struct victim){};
	/* The end of init is the end of the machine. As the oldest, it goes last. */
	pages = task->pid == 1 ? 0 : pages_held(task->mm);
	return (struct victim){ task, task->mm, pages >= LARGE_PAGES ? pages : 0 };
}

static bool is_worse(struct victim one, struct victim other)
{
	if (!one.task || !other.task)
		return one.task;
	if (one.pages != other.pages)
		return one.pages > other.pages;
	return one.task->start_time > other.task->start_time;
}

/* The caller puts the task. */
static struct victim choose_victim(void)
{
	struct victim worst = {};
	struct task *task;

	for (pid_t tid = 1; (task = task_get_next(tid));) {
		struct victim candidate = assess(task);

		tid = task->tid + 1;
		if (is_worse(candidate, worst)) {
			task = worst.task;
			worst = candidate;
		}
		if (task)
			task_put(task);
	}
	return worst;
}

/* Returns until when to wait for the victim. */
static u64 make_room(void)
{
	struct victim victim;

	guard(mutex)(&oom_lock);
	if (memory_available(FOR_PAGE_FAULT) ||
	    (READ_ONCE(dying_mm) && ktime_get() < dying_deadline))
		return dying_deadline;

	victim = choose_victim();
	if (victim.task) {
		printk("Out of memory: killed process %d (%s)\n", victim.task->pid,
		       victim.task->comm);
		WRITE_ONCE(dying_mm, victim.mm);
		dying_deadline = ktime_get() + PATIENCE;
		signal_process(victim.task->process, KERNEL_SIGINFO(SIGKILL));
		task_put(victim.task);
	}
	return dying_deadline;
}

bool wait_for_memory(void)
{
	u64 deadline;

	if (is_dying(current))
		return false;
	deadline = make_room();
	WAIT_EVENT(&victim_gone, !READ_ONCE(dying_mm) || memory_available(FOR_PAGE_FAULT),
		   TASK_KILLABLE, deadline);
	return !is_dying(current);
}

void oom_mm_freed(const struct mm *mm)
{
	if (likely(mm != READ_ONCE(dying_mm)))
		return;
	WRITE_ONCE(dying_mm, NULL);
	wake_up(&victim_gone);
}
