/* SPDX-License-Identifier: MIT */
/* The kernel's tracepoints. The scheduler's run under its lock, the signals' under tasks_lock. */
#pragma once

#include <tally/types.h>

struct pt_regs;
struct siginfo;
struct task;

static inline void trace_sys_enter(struct pt_regs *regs)
{
}
static inline void trace_sys_exit(struct pt_regs *regs, long number, long result)
{
}

static inline void trace_sched_switch(struct task *prev, struct task *next, bool preempted)
{
}
static inline void trace_sched_waking(struct task *task)
{
}
static inline void trace_sched_wakeup(struct task *task)
{
}
static inline void trace_sched_wakeup_new(struct task *task)
{
}
static inline void trace_sched_stat_runtime(struct task *task, u64 runtime)
{
}
static inline void trace_sched_migrate_task(struct task *task, unsigned int to_cpu)
{
}
static inline void trace_sched_process_fork(struct task *parent, struct task *child)
{
}
static inline void trace_sched_process_exec(struct task *task, pid_t old_tid, const char *path)
{
}
static inline void trace_sched_process_exit(struct task *task)
{
}

/* @result: 0 delivered, 1 ignored, 2 already pending, 3 queue full, 4 sent without its siginfo. */
static inline void trace_signal_generate(const struct siginfo *info, struct task *task,
					 bool to_process, int result)
{
}
static inline void trace_signal_deliver(const struct siginfo *info, unsigned long handler,
					unsigned long flags)
{
}

static inline void trace_irq_handler_entry(unsigned int irq, const char *name)
{
}
static inline void trace_irq_handler_exit(unsigned int irq)
{
}
