// SPDX-License-Identifier: MIT
/*
 * perf_event_attr, on the host of tests/host. The input is one attr after another. A refusal has
 * to give its reason, and what is accepted has to work: it joins a group, counts and samples.
 */
#include "../host/support/test.h"
#include "fuzz.h"

#define MAX_ATTRS 3

static struct perf_event *open_from(const unsigned char *bytes, struct perf_event *leader)
{
	struct perf_event_attr attr;
	struct perf_request request;
	struct perf_event *event;

	__builtin_memcpy(&attr, bytes, sizeof(attr));
	request = request_for(&attr, leader);
	/* The core does not look at the size, so that field chooses the target. */
	request.cpu = (int)(attr.size % 8) - 2;
	if (attr.size & 8)
		request.task = NULL;

	if (!try_open(request, &event))
		return mapped(event, 2);
	promise(last_refusal);
	return NULL;
}

/* A fixed number of interrupts, however short the period. */
static void live_a_little(void)
{
	const struct perf_mapping mapping = { .prot = PERF_PROT_EXEC, .name = "code" };

	for (int i = 0; i < 4; i++) {
		this_cpu->in_kernel = i % 2;
		step(MS);
		fault(0);
	}
	perf_task_mmap(&mapping);
	perf_task_exec(false);
	perf_task_rename(perf_host_current(), "name", true);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
	static u64 words[PERF_MAX_READ_SIZE / sizeof(u64)];
	struct perf_event *events[MAX_ATTRS] = { 0 };
	struct task *parent;

	if (!this_cpu)
		boot(0x8);
	for (size_t i = 0; i < MAX_ATTRS && (i + 1) * sizeof(struct perf_event_attr) <= size; i++)
		events[i] = open_from(data + i * sizeof(struct perf_event_attr), events[0]);

	parent = switch_to(fork_thread());
	live_a_little();
	exit_task();
	switch_to(parent);
	live_a_little();

	for (size_t i = 0; i < MAX_ATTRS; i++) {
		if (!events[i])
			continue;
		promise(perf_event_read(events[i], words, sizeof(words)) >= 0);
		if (!perf_event_attr(events[i])->write_backward)
			drain(events[i], PERF_RECORD_SAMPLE);
		close_event(events[i]);
	}
	promise(!host.allocations);
	return 0;
}
