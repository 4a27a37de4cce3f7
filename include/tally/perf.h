/* SPDX-License-Identifier: MIT */
/* The hooks through which the rest of the kernel tells perf what happens. */
#pragma once

#include <tally/types.h>

struct pt_regs;
struct task;
struct mm_mapping;

/* Part of every task. All zeroes when a task is made. */
struct perf_task {
};

struct perf_notes {
};

/* On each CPU's way from @prev (still `current`) to @next: run queue locked, interrupts off. */
static inline void perf_hook_switch(struct task *prev, struct task *next, bool preempted)
{
}

/* @task, which is not running, moves to another CPU. Interrupts are off. */
static inline void perf_hook_migrate(struct task *task)
{
}

/*
 * In the parent, with no lock held. @child has its ids, but nobody can find it yet. If fork fails
 * after this succeeded, perf_hook_fork_abort() follows; if not, perf_hook_fork_done(), before
 * the child first runs.
 */
static inline int perf_hook_fork(struct task *child, bool is_thread)
{
	return 0;
}
static inline void perf_hook_fork_abort(struct task *child)
{
}
static inline void perf_hook_fork_done(struct task *child)
{
}

/* Past exec's point of no return, before the new name and mappings. @set_id: it gained an id. */
static inline void perf_hook_exec(bool set_id)
{
}

/* The caller exits, with no lock held. It has dropped its memory and files, but not told its
 * parent. */
static inline void perf_hook_exit(void)
{
}

/* The last reference to @task has gone. Any context. */
static inline void perf_hook_task_free(struct task *task)
{
}

/* Task context. */
static inline void perf_hook_rename(struct task *task, bool is_exec)
{
}
static inline void perf_hook_mmap(const struct mm_mapping *mapping)
{
}
static inline void perf_hook_page_fault(struct pt_regs *regs, unsigned long address)
{
}
static inline void perf_hook_page_fault_done(struct pt_regs *regs, unsigned long address,
					     bool major)
{
}
static inline void perf_hook_alignment_fault(struct pt_regs *regs, unsigned long address)
{
}

/* For WORK_PERF: interrupts on, no lock held, before signals are delivered. */
static inline void perf_hook_return_to_user(void)
{
}

/* prctl(2)'s PR_TASK_PERF_EVENTS_ENABLE and _DISABLE. */
static inline int perf_hook_prctl(bool enable)
{
	return -22;
}

/* An EL0 read of a system register trapped. True if that was perf's, and it has been dealt with. */
static inline bool perf_hook_sysreg_trap(struct pt_regs *regs, unsigned long esr)
{
	return false;
}
