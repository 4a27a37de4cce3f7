// SPDX-License-Identifier: MIT
/*
 * Task switches: one context leaves the CPU and another enters.
 *
 * Unless the two are twins: contexts of one clan whose members matter only as parts of their
 * families' totals. Then nobody can tell which task has which, so the tasks trade contexts and the
 * counters are not touched at all. perf_context_pin() is for those who do need to tell.
 *
 * Locking: interrupts are masked, and the host may hold any of its locks.
 */
#include "output.h"

/* The context may be gone: the last close does not wait for a switch that has already begun. */
PERF_INLINE struct perf_context *claim(const struct perf_cpu *cpu, struct perf_task *task)
{
	struct perf_context *context = perf_load_acquire(task->context);
	bool alive;

	if (!context)
		return NULL;
	perf_host_spin_lock(&context->lock);
	/* With the release in leave(), should the host have let its task go with less. */
	(void)perf_load_acquire(context->cpu);
	alive = context->task;
	if (alive)
		perf_store(context->cpu, cpu->id);
	perf_host_spin_unlock(&context->lock);
	return alive ? context : NULL;
}

PERF_INLINE void enter(struct perf_cpu *cpu, struct perf_task *task, u64 now)
{
	struct perf_context *context = claim(cpu, task);

	if (!context)
		return;
	cpu->task_context = context;
	context->stamp = now;
	if (perf_likely(context->epoch == cpu->epoch))
		perf_context_load(cpu, context);
	else
		perf_reschedule(cpu, now);
	if (perf_unlikely(context->nr_readers))
		perf_update_user_access(cpu);
	perf_context_publish(context);
}

PERF_INLINE void leave(struct perf_cpu *cpu, u64 now)
{
	struct perf_context *context = cpu->task_context;
	bool makes_room = cpu->context.crowded && context->claimed;

	perf_context_advance(context, now);
	perf_context_unload(cpu, context);
	cpu->task_context = NULL;
	if (perf_unlikely(cpu->user_access))
		perf_update_user_access(cpu);
	perf_context_publish(context);
	perf_store_release(context->cpu, PERF_NO_CPU);
	if (perf_unlikely(makes_room))
		perf_reschedule(cpu, now);
}

void perf_context_enter(struct perf_cpu *cpu, struct perf_task *task, u64 now)
{
	enter(cpu, task, now);
}

void perf_context_leave(struct perf_cpu *cpu, u64 now)
{
	leave(cpu, now);
}

static void report_out(struct perf_task *prev, struct perf_task *next, bool preempted)
{
	u16 misc = PERF_RECORD_MISC_SWITCH_OUT;

	perf_software_event(PERF_COUNT_SW_CONTEXT_SWITCHES, NULL, 0);
	perf_report_switch(prev, next,
			   preempted ? misc | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : misc);
}

/* Leaves @running on the CPU for @next, if that task's context is its twin. */
PERF_INLINE bool trade(struct perf_context *running, struct perf_task *prev, struct perf_task *next)
{
	struct perf_context *resting;
	bool twins;

	if (!running->twins)
		return false;
	resting = perf_load_acquire(next->context);
	if (!resting)
		return false;

	perf_host_spin_lock(&resting->lock);
	twins = resting->twins == running->twins;
	if (twins) {
		running->task = next;
		resting->task = prev;
		perf_store(next->context, running);
		perf_store(prev->context, resting);
	}
	perf_host_spin_unlock(&resting->lock);
	return twins;
}

static PERF_APART PERF_HOT void replace_context(struct perf_cpu *cpu, struct perf_task *next)
{
	u64 now = perf_host_clock();

	if (cpu->task_context)
		leave(cpu, now);
	enter(cpu, next, now);
}

PERF_INLINE void switch_contexts(struct perf_cpu *cpu, struct perf_task *prev,
				 struct perf_task *next)
{
	if (!cpu->task_context || !trade(cpu->task_context, prev, next))
		replace_context(cpu, next);
}

static PERF_APART void switch_and_report(struct perf_cpu *cpu, struct perf_task *prev,
					 struct perf_task *next, bool preempted)
{
	report_out(prev, next, preempted);
	switch_contexts(cpu, prev, next);
	perf_report_switch(next, prev, 0);
}

void perf_switch(struct perf_task *prev, struct perf_task *next, bool preempted)
{
	struct perf_cpu *cpu = perf_this_cpu();

	if (perf_unlikely(perf_load(perf_nr_switch_watchers)))
		switch_and_report(cpu, prev, next, preempted);
	else
		switch_contexts(cpu, prev, next);
}

void perf_switch_out(struct perf_task *prev, struct perf_task *next, bool preempted)
{
	struct perf_cpu *cpu = perf_this_cpu();

	if (perf_load(perf_nr_switch_watchers))
		report_out(prev, next, preempted);
	if (cpu->task_context)
		perf_context_leave(cpu, perf_host_clock());
}

void perf_switch_in(struct perf_task *prev, struct perf_task *next)
{
	struct perf_cpu *cpu = perf_this_cpu();

	perf_context_enter(cpu, next, perf_host_clock());
	if (perf_load(perf_nr_switch_watchers))
		perf_report_switch(next, prev, 0);
}
