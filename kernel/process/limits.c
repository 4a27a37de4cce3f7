// SPDX-License-Identifier: MIT
/* What a process may use, and what it has used. */
#include <tally/file.h>
#include <tally/mm.h>
#include <tally/page.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>

#include "process.h"

/* By default an ordinary user gets one task for each this many pages of memory. */
#define PAGES_PER_TASK 64

void limits_init(struct process *first)
{
	unsigned long tasks = min(nr_total_pages() / PAGES_PER_TASK, PID_MAX / 2UL);
	struct rlimit *limits = first->rlimits;

	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		limits[resource] = (struct rlimit){ RLIM_INFINITY, RLIM_INFINITY };
	limits[RLIMIT_STACK].rlim_cur = 8 * MiB;
	limits[RLIMIT_CORE].rlim_cur = 0;
	limits[RLIMIT_NOFILE] = (struct rlimit){ 1024, 4096 };
	limits[RLIMIT_MEMLOCK] = (struct rlimit){ 8 * MiB, 8 * MiB };
	limits[RLIMIT_NPROC] = limits[RLIMIT_SIGPENDING] = (struct rlimit){ tasks, tasks };
	limits[RLIMIT_NICE] = limits[RLIMIT_RTPRIO] = (struct rlimit){ 0, 0 };
}

static int swap_limit(pid_t pid, unsigned int resource, const struct rlimit *asked,
		      struct rlimit *old)
{
	guard(spinlock_irqsave)(&tasks_lock);
	struct task *task = pid ? task_find(pid) : current;
	struct rlimit *limit;

	if (!task)
		return -ESRCH;
	if (task != current && !capable(CAP_SYS_RESOURCE) &&
	    !cred_is_only(&task->cred, current->cred.uid, current->cred.gid))
		return -EPERM;
	if (resource >= RLIM_NLIMITS || (asked && asked->rlim_cur > asked->rlim_max))
		return -EINVAL;

	limit = &task->process->rlimits[resource];
	*old = *limit;
	if (!asked)
		return 0;
	if ((asked->rlim_max > old->rlim_max && !capable(CAP_SYS_RESOURCE)) ||
	    (resource == RLIMIT_NOFILE && asked->rlim_max > NR_OPEN))
		return -EPERM;
	*limit = *asked;
	return 0;
}

static long prlimit(pid_t pid, unsigned int resource, const struct rlimit __user *user_asked,
		    struct rlimit __user *user_old)
{
	struct rlimit asked, old;
	int error;

	if (user_asked && copy_from_user(&asked, user_asked, sizeof(asked)))
		return -EFAULT;
	error = swap_limit(pid, resource, user_asked ? &asked : NULL, &old);
	if (error || !user_old)
		return error;
	return copy_to_user(user_old, &old, sizeof(old));
}

SYSCALL(prlimit64, pid_t pid, unsigned int resource, const struct rlimit __user *new_rlim,
	struct rlimit __user *old_rlim)
{
	return prlimit(pid, resource, new_rlim, old_rlim);
}

SYSCALL(getrlimit, unsigned int resource, struct rlimit __user *rlim)
{
	return rlim ? prlimit(0, resource, NULL, rlim) : -EFAULT;
}

SYSCALL(setrlimit, unsigned int resource, const struct rlimit __user *rlim)
{
	return rlim ? prlimit(0, resource, rlim, NULL) : -EFAULT;
}

void usage_add(struct usage *sum, const struct usage *more)
{
	sum->user_time += more->user_time;
	sum->system_time += more->system_time;
	sum->minor_faults += more->minor_faults;
	sum->major_faults += more->major_faults;
	sum->voluntary_switches += more->voluntary_switches;
	sum->forced_switches += more->forced_switches;
	sum->peak_rss = max(sum->peak_rss, more->peak_rss);
}

/* The total is exact. The ticks' samples split it, and neither part ever falls. */
void task_usage_locked(struct task *task, struct usage *usage)
{
	u64 total = task_runtime(task);
	u64 system_ticks = READ_ONCE(task->system_ticks);
	u64 ticks = READ_ONCE(task->user_ticks) + system_ticks;
	u64 system = ticks ? total / ticks * system_ticks : 0;

	task->reported_system_time =
		clamp(system, task->reported_system_time, total - task->reported_user_time);
	task->reported_user_time = total - task->reported_system_time;
	*usage = (struct usage){
		.user_time = task->reported_user_time,
		.system_time = task->reported_system_time,
		.minor_faults = READ_ONCE(task->minor_faults),
		.major_faults = READ_ONCE(task->major_faults),
		.voluntary_switches = READ_ONCE(task->voluntary_switches),
		.forced_switches = READ_ONCE(task->forced_switches),
		.peak_rss = task->process->dead_threads.peak_rss,
	};
}

void process_usage_locked(struct process *process, struct usage *usage)
{
	struct task *thread;
	struct usage its;

	*usage = process->dead_threads;
	for_each_thread(thread, process) {
		task_usage_locked(thread, &its);
		usage_add(usage, &its);
	}
}

void task_usage(struct task *task, struct usage *usage)
{
	guard(spinlock_irqsave)(&tasks_lock);
	task_usage_locked(task, usage);
}

void process_usage(struct process *process, struct usage *usage)
{
	guard(spinlock_irqsave)(&tasks_lock);
	process_usage_locked(process, usage);
}

static void children_usage(struct usage *usage)
{
	guard(spinlock_irqsave)(&tasks_lock);
	*usage = current->process->dead_children;
}

int put_user_rusage(struct rusage __user *to, const struct usage *usage)
{
	struct rusage result = {
		.ru_utime = ns_to_timeval(usage->user_time),
		.ru_stime = ns_to_timeval(usage->system_time),
		.ru_maxrss = usage->peak_rss * (PAGE_SIZE / KiB),
		.ru_minflt = usage->minor_faults,
		.ru_majflt = usage->major_faults,
		.ru_nvcsw = usage->voluntary_switches,
		.ru_nivcsw = usage->forced_switches,
	};

	return copy_to_user(to, &result, sizeof(result));
}

SYSCALL(getrusage, int who, struct rusage __user *ru)
{
	struct usage usage;

	if (who == RUSAGE_SELF)
		process_usage(current->process, &usage);
	else if (who == RUSAGE_THREAD)
		task_usage(current, &usage);
	else if (who == RUSAGE_CHILDREN)
		children_usage(&usage);
	else
		return -EINVAL;

	if (who != RUSAGE_CHILDREN)
		usage.peak_rss = max(usage.peak_rss, mm_peak_rss(current->mm));
	return put_user_rusage(ru, &usage);
}

SYSCALL(times, struct tms __user *tbuf)
{
	const u64 unit = NSEC_PER_SEC / USER_HZ;
	struct usage own, children;
	struct tms result;

	process_usage(current->process, &own);
	children_usage(&children);
	result = (struct tms){ own.user_time / unit, own.system_time / unit,
			       children.user_time / unit, children.system_time / unit };
	if (tbuf && copy_to_user(tbuf, &result, sizeof(result)))
		return -EFAULT;
	return ktime_get() / unit;
}
