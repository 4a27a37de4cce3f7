// SPDX-License-Identifier: MIT
/*
 * The events of PERF_TYPE_SOFTWARE, as three PMUs.
 *
 * Occurrences (faults, switches, migrations) and the dummy need nothing done at a switch: an
 * enabled member is simply on its context's list of listeners. The clocks count the time of their
 * context, and sample from the timer.
 */
#include "output.h"

/* However short its period, a clock leaves this long between two samples. */
#define MIN_CLOCK_WAIT_NS 10000

/* Any longer wait is made in steps, so that no deadline overflows. */
#define MAX_CLOCK_WAIT_NS (3600 * PERF_NSEC_PER_SEC)

static int init_occurrence(struct perf_event *event, const struct perf_request *request)
{
	if (request->attr->config - PERF_FIRST_OCCURRENCE >= PERF_NR_OCCURRENCES)
		return -ENOENT;
	event->config = request->attr->config;
	return 0;
}

struct pmu perf_occurrence_pmu = {
	.name = "software",
	.type = PERF_TYPE_SOFTWARE,
	.init = init_occurrence,
};

PERF_INLINE void tell_listeners(struct perf_context *context, enum perf_sw_ids id,
				struct pt_regs *regs, u64 address)
{
	struct perf_list *listeners = &context->listeners[id - PERF_FIRST_OCCURRENCE];

	if (!perf_list_empty(listeners))
		perf_hit_listeners(listeners, regs, address);
}

PERF_HOT void perf_software_event(enum perf_sw_ids id, struct pt_regs *regs, u64 address)
{
	struct perf_cpu *cpu;

	perf_guard_irqs();
	cpu = perf_this_cpu();
	cpu->sampled_bytes = 0;
	tell_listeners(&cpu->context, id, regs, address);
	if (cpu->task_context)
		tell_listeners(cpu->task_context, id, regs, address);
	if (perf_unlikely(cpu->expired))
		perf_hits_done();
}

/* Without cgroups, no task ever switches from one to another. */
static int init_dummy(struct perf_event *event, const struct perf_request *request)
{
	u64 config = request->attr->config;

	(void)event;
	return config == PERF_COUNT_SW_DUMMY || config == PERF_COUNT_SW_CGROUP_SWITCHES ? 0
											: -ENOENT;
}

struct pmu perf_dummy_pmu = {
	.type = PERF_TYPE_SOFTWARE,
	.init = init_dummy,
};

static int init_clock(struct perf_event *event, const struct perf_request *request)
{
	const struct perf_event_attr *attr = request->attr;

	if (attr->config != PERF_COUNT_SW_CPU_CLOCK && attr->config != PERF_COUNT_SW_TASK_CLOCK)
		return -ENOENT;
	if (attr->sample_period && !PERF_HAS_TIMER)
		return perf_refuse(-EOPNOTSUPP, "sample_period: this host has no timer");
	event->config = attr->config;
	return 0;
}

static void read_clock(struct perf_member *member)
{
	perf_member_add(member, member->context->time - member->prev);
	member->prev = member->context->time;
}

static void request_sample(const struct perf_pace *pace, s64 min_wait)
{
	u64 wait = pace->left > min_wait ? pace->left : min_wait;

	if (!pace->throttled)
		perf_request_tick(perf_min(wait, MAX_CLOCK_WAIT_NS));
}

static void start_clock(struct perf_member *member)
{
	member->prev = member->context->time;
	if (member->pace)
		request_sample(member->pace, 0);
}

/* A clock counts all the time, and its filters choose only among its samples. */
static bool wants_sample(const struct perf_event *event, const struct pt_regs *regs)
{
	struct perf_task *task = perf_host_current();

	if (event->output->attr.exclude_idle && !(task && perf_host_ids(task).tid))
		return false;
	return !(perf_host_in_user(regs) ? event->exclude_user : event->exclude_kernel);
}

static void tick_clock(struct perf_member *member, struct pt_regs *regs)
{
	bool due;

	if (!member->pace)
		return;
	read_clock(member);
	due = member->pace->left <= 0;
	perf_timed_overflow(member, regs, wants_sample(member->event, regs));
	request_sample(member->pace, due ? MIN_CLOCK_WAIT_NS : 0);
}

struct pmu perf_clock_pmu = {
	.type = PERF_TYPE_SOFTWARE,
	.init = init_clock,
	.start = start_clock,
	.stop = read_clock,
	.read = read_clock,
	.tick = tick_clock,
};
