// SPDX-License-Identifier: MIT
/* The glue of this host: it opens and reads events, and remembers which are still to be closed. */
#include "test.h"

#define MAX_OPEN 4096

static struct perf_event *open_events[MAX_OPEN];

static void replace_open_event(struct perf_event *old, struct perf_event *new)
{
	for (struct perf_event **slot = open_events;; slot++) {
		struct perf_event *expected = old;

		require(slot < open_events + MAX_OPEN);
		if (perf_load(*slot) == old &&
		    __atomic_compare_exchange_n(slot, &expected, new, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			return;
	}
}

int try_open(struct perf_request request, struct perf_event **event)
{
	struct perf_event_attr attr = *request.attr;
	int error;

	attr.read_format |= TIMES;
	request.attr = &attr;
	request.host_size = sizeof(struct handle);
	last_refusal = NULL;
	error = perf_event_open(&request, event);
	if (!error)
		replace_open_event(NULL, *event);
	return error;
}

static struct perf_event *must_open(struct perf_request request)
{
	struct perf_event *event;

	if (try_open(request, &event))
		die(__FILE__, __LINE__, last_refusal ? last_refusal : "an open to succeed");
	return event;
}

struct perf_event *open_on(const struct perf_event_attr *attr, struct task *task, int cpu)
{
	return must_open((struct perf_request){ attr, task ? &task->perf : NULL, cpu });
}

struct perf_request request_for(const struct perf_event_attr *attr, struct perf_event *leader)
{
	return (struct perf_request){ attr, perf_host_current(), PERF_ANY_CPU, leader };
}

struct perf_event *join(struct perf_event *leader, const struct perf_event_attr *attr)
{
	return must_open(request_for(attr, leader));
}

struct perf_event *watch(const struct perf_event_attr *attr)
{
	return join(NULL, attr);
}

struct perf_event *watch_group(const struct perf_event_attr *attr, int size)
{
	struct perf_event *leader = watch(attr);

	while (--size)
		join(leader, attr);
	return leader;
}

int open_error(const struct perf_event_attr *attr, struct perf_event *leader)
{
	struct perf_event *event;

	return try_open(request_for(attr, leader), &event);
}

void close_event(struct perf_event *event)
{
	while (handle_of(event)->mappings)
		unmap(event);
	replace_open_event(event, NULL);
	perf_event_close(event);
}

void close_all_events(void)
{
	for (int slot = 0; slot < MAX_OPEN; slot++)
		if (open_events[slot])
			close_event(open_events[slot]);
}

struct perf_values values_of(struct perf_event *event)
{
	u64 words[5];

	require(perf_event_read(event, words, sizeof(words)) > 0);
	return (struct perf_values){ words[0], words[1], words[2] };
}

u64 count_of(struct perf_event *event)
{
	return values_of(event).count;
}
