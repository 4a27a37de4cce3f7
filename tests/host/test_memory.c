// SPDX-License-Identifier: MIT
/*
 * Each allocation of a call fails in turn: the call gives ENOMEM, the events that exist go on
 * counting, and closing them gives all memory back.
 */
#include "support/test.h"

static struct perf_event *witness, *ring;

static void set_the_scene(void)
{
	witness = watch(INHERITED());
	join(witness, FAULTS(.inherit = 1, .sample_period = 1));
	watch(SOFTWARE(TASK_CLOCK, .inherit = 1));
	ring = mapped(watch(SOFTWARE(DUMMY)), 1);
	run(100);
}

static void fail_each_allocation(int (*call)(void))
{
	for (long number = 1;; number++) {
		int error;

		set_the_scene();
		host.allocations_to_oom = number;
		error = call();
		if (host.allocations_to_oom) {
			host.allocations_to_oom = 0;
			assert_equal(error, 0);
			assert_true(number > 1);
			return;
		}
		assert_equal(error, -ENOMEM);
		run(20);
		assert_equal(call(), 0);
		finish_task(fork_process(), 3);
		assert_values(witness, 123, 123, 123);
		close_all_events();
		assert_equal(host.allocations, 0);
	}
}

static int open_on_a_new_task(void)
{
	struct task *task = spawn();
	struct perf_request request = { INSTRUCTIONS(.sample_period = 9), &task->perf,
					PERF_ANY_CPU };
	long before = host.allocations;
	struct perf_event *event;
	int error = try_open(request, &event);

	assert_true(!error || (host.allocations == before && !perf_is_watching(&task->perf)));
	return error;
}

TEST(open_on_a_task_without_events_fails_cleanly)
{
	fail_each_allocation(open_on_a_new_task);
}

static int open_into_group_and_ring(void)
{
	struct perf_request request = request_for(INHERITED(), witness);
	struct perf_event *event;

	request.output = ring;
	return try_open(request, &event);
}

TEST(open_into_a_group_and_a_ring_fails_cleanly)
{
	fail_each_allocation(open_into_group_and_ring);
}

static int fork_twice(void)
{
	struct task *child;
	int error = try_fork(false, &child);

	if (!error)
		error = try_fork(true, &child);
	assert_equal(perf_is_watching(&child->perf), !error);
	return error;
}

TEST(fork_with_inherited_groups_fails_cleanly)
{
	fail_each_allocation(fork_twice);
}

static int map_the_witness(void)
{
	int error = try_map(witness, 8, false);

	assert_equal(perf_event_poll(witness), error ? PERF_POLL_HANGUP : PERF_POLL_QUIET);
	return error;
}

TEST(mapping_fails_cleanly)
{
	fail_each_allocation(map_the_witness);
}

static int redirect_the_witness(void)
{
	return perf_event_set_output(witness, ring);
}

TEST(redirect_fails_cleanly)
{
	fail_each_allocation(redirect_the_witness);
}

TEST(exec_copes_without_memory_and_exit_control_and_close_need_none)
{
	struct task *parent;

	set_the_scene();
	watch(INHERITED(.remove_on_exec = 1));
	parent = switch_to(fork_process());
	host.allocations_to_oom = 1;
	perf_task_exec(false);
	run(5);
	host.allocations_to_oom = 1;
	exit_task();
	switch_to(parent);
	perf_event_disable(witness, true);
	perf_event_enable(witness, true);
	assert_equal(count_of(witness), 105);
	perf_event_reset(witness, true);
	close_all_events();
	assert_equal(host.allocations_to_oom, 1);
}
