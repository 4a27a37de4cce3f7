// SPDX-License-Identifier: MIT
/*
 * The two interrupts: the PMU's, and one timer for each CPU.
 *
 * The timer ends turns and throttles, and ticks for the members that ask. It is only ever moved to
 * an earlier time, so a switch seldom touches it. When it goes off, whoever still needs it asks
 * again; if nobody does, it has cost one interrupt.
 */
#include "output.h"

/* A context that runs only now and then would else creep up on the end of its turn. */
#define MIN_TURN_WAIT_NS 100000

/* One interrupt in so many is timed. */
#define TIMED_INTERRUPTS 8

static void set_timer(struct perf_cpu *cpu, u64 deadline)
{
	if (deadline >= cpu->deadline)
		return;
	cpu->deadline = deadline;
	if (PERF_HAS_TIMER)
		perf_host_set_timer(deadline);
}

void perf_request_tick(u64 delay)
{
	set_timer(perf_this_cpu(), perf_host_clock() + delay);
}

PERF_APART void perf_context_set_timer(struct perf_cpu *cpu, struct perf_context *context)
{
	if (context->contended) {
		s64 left = (s64)(context->turn_end - context->time);

		set_timer(cpu, context->stamp + (left > 0 ? perf_max(left, MIN_TURN_WAIT_NS) : 0));
	}
	if (context->throttle_end)
		set_timer(cpu, context->throttle_end);
}

/*
 * A slow machine can be stalled at a rate that max_sample_rate allows. So the throttle also learns
 * of interrupts that take more than max_cpu_percent of the time between them, or that bring other
 * work for more than half of it.
 */
PERF_INLINE void begin_interrupt(struct perf_cpu *cpu)
{
	u64 now = perf_host_clock();
	bool too_soon = now - cpu->interrupted_at < perf_max(cpu->min_interval, 2 * cpu->overhead);

	cpu->starved = too_soon ? cpu->starved + 1 : cpu->starved / 2;
	cpu->interrupted_at = now;
	cpu->overhead = 0;
	cpu->sampled_bytes = 0;
}

static PERF_APART void time_interrupt(struct perf_cpu *cpu)
{
	unsigned int percent = perf_load(perf_settings.max_cpu_percent);

	cpu->min_interval =
		percent % 100 ? (perf_host_clock() - cpu->interrupted_at) * 100 / percent : 0;
}

void perf_interrupt_overhead(u64 ns)
{
	if (perf_load(perf_settings.max_cpu_percent) % 100)
		perf_this_cpu()->overhead += ns;
}

PERF_INLINE void end_interrupt(struct perf_cpu *cpu)
{
	if (perf_unlikely(!(cpu->nr_interrupts++ % TIMED_INTERRUPTS)))
		time_interrupt(cpu);
}

void perf_pmu_interrupt(struct pt_regs *regs)
{
	struct perf_cpu *cpu = perf_this_cpu();

	if (!cpu->pmu)
		return;
	begin_interrupt(cpu);
	cpu->pmu->interrupt(regs);
	if (perf_unlikely(cpu->expired))
		perf_hits_done();
	/* Counters have been loaded again, which changes the offsets on their pages. */
	if (perf_unlikely(cpu->user_access))
		perf_context_publish(cpu->task_context);
	end_interrupt(cpu);
}

static void tick_context(struct perf_cpu *cpu, struct perf_context *context, struct pt_regs *regs)
{
	perf_context_advance(context, perf_host_clock());
	for (struct perf_member *member = context->placed; member; member = member->next_placed)
		if (member->event->pmu->tick)
			member->event->pmu->tick(member, regs);
	perf_hits_done();

	if (context->contended && context->time >= context->turn_end)
		perf_context_end_turn(context);
	if (context->throttle_end && context->stamp >= context->throttle_end)
		perf_unthrottle(context);
	perf_context_commit(context);
	perf_context_set_timer(cpu, context);
}

/*
 * Thousands of members can make the timer's interrupt outlast even a throttle. So tasks get at
 * least as long as it took, by the shorter of the last two: one alone may have been held up. The
 * host's work around it may use all that up, so the pause grows for as long as the CPU is starved.
 */
static void leave_time_for_tasks(struct perf_cpu *cpu)
{
	u64 now = perf_host_clock();
	u64 took = now - cpu->interrupted_at;
	u64 earliest =
		now + perf_min(took, cpu->timer_took) * (1 + cpu->starved / PERF_STARVED_LIMIT);

	cpu->timer_took = took;
	if (cpu->deadline < earliest) {
		cpu->deadline = PERF_NEVER;
		set_timer(cpu, earliest);
	}
}

void perf_timer_interrupt(struct pt_regs *regs)
{
	struct perf_cpu *cpu = perf_this_cpu();

	cpu->deadline = PERF_NEVER;
	begin_interrupt(cpu);
	tick_context(cpu, &cpu->context, regs);
	if (cpu->task_context)
		tick_context(cpu, cpu->task_context, regs);
	end_interrupt(cpu);
	leave_time_for_tasks(cpu);
}
