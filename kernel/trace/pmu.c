// SPDX-License-Identifier: MIT
/*
 * The tracepoint PMU: opening an event turns its tracepoint on, and a hit visits the members that
 * are running on its CPU.
 *
 * Locking: trace_lock covers tracepoint->users and all that hangs off it, except that each list
 *          of running members belongs to its CPU.
 */
#include <asm/regs.h>
#include <tally/bpf.h>
#include <tally/mutex.h>
#include <tally/perf_glue.h>
#include <tally/slab.h>
#include <tally/smp.h>
#include <tally/syscall.h>
#include <tally/task.h>
#include <tally/trace.h>
#include <tally/uaccess.h>

#include "trace.h"

#define MAX_PROGRAMS 64 /* on one tracepoint */

/* The pmu_data of an event. */
struct trace_event {
	struct tracepoint *tracepoint;
	struct trace_users *users;
	struct trace_filter *filter;
	struct bpf_program *program;
	struct trace_event *next_with_program;
};

struct trace_users {
	unsigned long nr_events;
	struct trace_event *with_programs;
	struct {
		struct perf_list members;
		u64 padding[6]; /* to a cache line */
	} running[];
};

static struct mutex trace_lock;
static unsigned int nr_syscall_tracepoints_on;

/* As on Linux, a program sees every hit, whatever its event watches, and any may hide the hit. */
static bool programs_accept(const struct tracepoint *tracepoint, const struct trace_users *users,
			    const struct perf_sample *hit)
{
	bool accepted = true;

	for (const struct trace_event *event = load_acquire(&users->with_programs); event;
	     event = load_acquire(&event->next_with_program))
		if (!bpf_run(event->program, hit, tracepoint->in_syscall))
			accepted = false;
	return accepted;
}

static bool event_accepts(const struct perf_event *event, const struct perf_sample *hit)
{
	const struct trace_event *traced = event->pmu_data;
	const struct trace_filter *filter = load_acquire(&traced->filter);

	if (event->exclude_kernel && !user_mode(hit->regs))
		return false;
	return !filter || trace_filter_accepts(filter, hit->raw, cpu_id(), current->comm);
}

void trace_submit(const struct tracepoint *tracepoint, struct perf_sample *hit, u64 count)
{
	struct trace_users *users = load_acquire(&tracepoint->users);
	struct perf_member *member;
	struct perf_list *running;

	if (unlikely(!users))
		return;
	*(struct trace_header *)hit->raw =
		(struct trace_header){ .id = tracepoint->id, .tid = current->tid };
	if (!IS_ENABLED(CONFIG_BPF) || programs_accept(tracepoint, users, hit)) {
		running = &users->running[cpu_id()].members;
		perf_for_each(member, running, listener)
			if (event_accepts(member->event, hit))
				perf_member_hit(member, count, hit);
	}
	perf_hits_done();
}

static void tracepoint_start(struct perf_member *member)
{
	const struct trace_event *traced = member->event->pmu_data;

	perf_list_append(&traced->users->running[cpu_id()].members, &member->listener);
}

static void tracepoint_stop(struct perf_member *member)
{
	perf_list_remove(&member->listener);
}

static struct trace_users *turn_on(struct tracepoint *tracepoint)
{
	struct trace_users *users = kzalloc(sizeof(*users) + nr_cpus * sizeof(users->running[0]));

	if (!users)
		return NULL;
	for_each_cpu(cpu)
		perf_list_init(&users->running[cpu].members);
	store_release(&tracepoint->users, users);
	if (tracepoint->in_syscall && nr_syscall_tracepoints_on++ == 0)
		syscall_set_tracing(true);
	return users;
}

static void turn_off(struct tracepoint *tracepoint)
{
	struct trace_users *users = tracepoint->users;

	if (tracepoint->in_syscall && --nr_syscall_tracepoints_on == 0)
		syscall_set_tracing(false);
	WRITE_ONCE(tracepoint->users, NULL);
	smp_wait_for_masked_readers();
	kfree(users);
}

/* Records tell of other tasks and of the kernel, except those of one task's own calls. */
static bool may_see_records(const struct tracepoint *tracepoint, const struct perf_request *request)
{
	return perfmon_capable() || READ_ONCE(perf_paranoid) < 0 ||
	       (tracepoint->in_syscall && request->task);
}

static int tracepoint_init(struct perf_event *event, const struct perf_request *request)
{
	struct tracepoint *tracepoint = tracepoint_find(request->attr->config);
	struct trace_event *traced __free(kfree) = NULL;

	if (!tracepoint)
		return perf_refuse(-EINVAL, "config: no tracepoint has this id");
	if (request->attr->sample_type & PERF_SAMPLE_RAW && !may_see_records(tracepoint, request))
		return perf_refuse(-EPERM, "sample_type: RAW needs root or perf_event_paranoid -1");
	traced = kzalloc(sizeof(*traced));
	if (!traced)
		return -ENOMEM;

	guard(mutex)(&trace_lock);
	traced->tracepoint = tracepoint;
	traced->users = tracepoint->users ?: turn_on(tracepoint);
	if (!traced->users)
		return -ENOMEM;
	traced->users->nr_events++;
	event->pmu_data = no_free_ptr(traced);
	return 0;
}

int trace_attach_program(struct perf_event *event, struct bpf_program *program)
{
	struct trace_event *traced = event->pmu_data, **link = &traced->users->with_programs;

	guard(mutex)(&trace_lock);
	for (unsigned int count = 1; *link; link = &(*link)->next_with_program, count++) {
		if (*link == traced || (*link)->program == program)
			return -EEXIST;
		if (count == MAX_PROGRAMS)
			return -E2BIG;
	}
	traced->program = program;
	store_release(link, traced);
	return 0;
}

static void detach_program(struct trace_event *traced)
{
	struct trace_event **link = &traced->users->with_programs;

	while (*link != traced)
		link = &(*link)->next_with_program;
	store_release(link, traced->next_with_program);
	smp_wait_for_masked_readers();
	bpf_program_put(traced->program);
}

static void tracepoint_destroy(struct perf_event *event)
{
	struct trace_event *traced __free(kfree) = event->pmu_data;

	guard(mutex)(&trace_lock);
	if (IS_ENABLED(CONFIG_BPF) && traced->program)
		detach_program(traced);
	if (--traced->users->nr_events == 0)
		turn_off(traced->tracepoint);
	kfree(traced->filter);
}

static long set_filter(struct trace_event *traced, const char __user *user_text)
{
	char *text __free(kfree) = kmalloc(TRACE_FILTER_MAX_TEXT);
	long length = text ? strncpy_from_user(text, user_text, TRACE_FILTER_MAX_TEXT) : -ENOMEM;
	struct trace_filter *filter;

	if (length < 0)
		return length;
	if (length == TRACE_FILTER_MAX_TEXT)
		return perf_refuse(-EINVAL, "filter: too long");
	filter = trace_filter_compile(text, traced->tracepoint->fields);
	if (filter == ERR_PTR(-EINVAL))
		return perf_refuse(-EINVAL,
				   "filter: malformed, nested too deeply, or no such field");
	if (IS_ERR(filter))
		return PTR_ERR(filter);

	filter = xchg(&traced->filter, filter);
	if (filter)
		smp_wait_for_masked_readers();
	kfree(filter);
	return 0;
}

static long tracepoint_ioctl(struct perf_event *event, unsigned int command, unsigned long argument)
{
	if (command != PERF_EVENT_IOC_SET_FILTER)
		return -EOPNOTSUPP;
	return set_filter(event->pmu_data, (const char __user *)argument);
}

static struct pmu tracepoint_pmu = {
	.name = "tracepoint",
	.type = PERF_TYPE_TRACEPOINT,
	.init = tracepoint_init,
	.destroy = tracepoint_destroy,
	.start = tracepoint_start,
	.stop = tracepoint_stop,
	.ioctl = tracepoint_ioctl,
};

PERF_SOURCE(tracepoint_pmu);
