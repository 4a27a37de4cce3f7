// SPDX-License-Identifier: MIT
/* What an event watches, and how its context comes and goes. */
#include "support/test.h"

TEST(task_is_counted_only_while_it_runs)
{
	struct perf_event *event = watch(INSTRUCTIONS());

	run(100);
	run_task(spawn(), 5000);
	run(20);
	assert_values(event, 120, 120, 120);
}

TEST(count_follows_its_task_to_other_cpus)
{
	struct perf_event *event = watch(INSTRUCTIONS());
	struct perf_event *moves = watch(SOFTWARE(CPU_MIGRATIONS));

	for (int cpu = 1; cpu < NR_CPUS; cpu++) {
		run(100);
		migrate_to(cpu);
	}
	assert_values(event, 300, 300, 300);
	assert_equal(count_of(moves), 3);
}

TEST(open_on_a_task_that_runs_elsewhere_counts_at_once)
{
	struct task *target = spawn();
	struct perf_event *event;

	on_cpu(2);
	switch_to(target);
	run(1000);
	on_cpu(0);
	event = open_on(INSTRUCTIONS(), target, PERF_ANY_CPU);
	run(50);
	assert_values(event, 50, 50, 50);
}

TEST(open_on_a_sleeping_task_counts_from_its_next_run)
{
	struct task *target = spawn();
	struct perf_event *event = open_on(INSTRUCTIONS(), target, PERF_ANY_CPU);

	run(1000);
	assert_values(event, 0, 0, 0);
	run_task(target, 70);
	assert_values(event, 70, 70, 70);
}

TEST(cpu_event_counts_every_task_there_and_no_other)
{
	struct perf_event *instructions = open_on(INSTRUCTIONS(), NULL, 1);
	struct perf_event *cycles = open_on(HARDWARE(CPU_CYCLES), NULL, 1);

	run(1000);
	on_cpu(1);
	run_task(spawn(), 10);
	run_task(spawn(), 20);
	assert_values(instructions, 30, 1030, 1030);
	assert_values(cycles, 1030, 1030, 1030);
}

TEST(time_enabled_runs_on_a_cpu_that_the_event_excludes)
{
	struct perf_event *hard = open_on(INSTRUCTIONS(), this_cpu->current, 1);
	struct perf_event *soft = open_on(FAULTS(), this_cpu->current, 1);

	run(100);
	fault(0);
	migrate_to(1);
	run(30);
	fault(0);
	assert_values(hard, 30, 130, 30);
	assert_values(soft, 1, 130, 30);
}

TEST(filters_keep_user_and_kernel_apart)
{
	struct perf_event *user = watch(INSTRUCTIONS(.exclude_kernel = 1));
	struct perf_event *kernel = watch(INSTRUCTIONS(.exclude_user = 1));
	struct perf_event *user_faults = watch(FAULTS(.exclude_kernel = 1));
	struct perf_event *kernel_faults = watch(FAULTS(.exclude_user = 1));

	run(100);
	fault(0);
	this_cpu->in_kernel = true;
	run(7);
	fault(0);
	fault(0);
	assert_equal(count_of(user), 100);
	assert_equal(count_of(kernel), 7);
	assert_equal(count_of(user_faults), 1);
	assert_equal(count_of(kernel_faults), 2);
}

TEST(open_after_exit_is_esrch_with_or_without_earlier_events)
{
	struct task *tasks[] = { spawn(), spawn() };
	struct perf_event *event;

	open_on(INSTRUCTIONS(), tasks[1], PERF_ANY_CPU);
	for (int i = 0; i < 2; i++) {
		struct perf_request request = { INSTRUCTIONS(), &tasks[i]->perf, PERF_ANY_CPU };

		finish_task(tasks[i], 10);
		assert_equal(try_open(request, &event), -ESRCH);
	}
}

TEST(event_keeps_its_values_after_its_task_exits)
{
	struct task *target = spawn();
	struct perf_event *event = open_on(INSTRUCTIONS(), target, PERF_ANY_CPU);

	finish_task(target, 40);
	perf_event_enable(event, false);
	run(1000);
	assert_values(event, 40, 40, 40);
}

static int refuse_to_prepare(const struct perf_request *request, struct perf_event *event)
{
	return -EMFILE;
}

TEST(open_that_fails_at_its_last_step_leaves_nothing)
{
	struct perf_request request = request_for(INSTRUCTIONS(.sample_period = 9), NULL);
	struct perf_event *event;

	request.prepare = refuse_to_prepare;
	assert_equal(try_open(request, &event), -EMFILE);
	assert_equal(host.allocations, 0);
	assert_false(perf_is_watching(perf_host_current()));
}

TEST(hooks_are_needed_only_while_there_are_events)
{
	struct task *other = spawn();
	struct perf_event *event = watch(INSTRUCTIONS());

	assert_false(perf_is_watching(&other->perf));
	close_event(event);
	assert_false(perf_is_watching(perf_host_current()));

	event = open_on(INSTRUCTIONS(), NULL, 3);
	assert_true(perf_is_watching(&other->perf));
	close_event(event);
	assert_false(perf_is_watching(&other->perf));
}

TEST(switch_in_two_halves_counts_and_reports_the_same)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.context_switch = 1)), 1);

	host.switch_in_halves = true;
	run(5);
	run_task(spawn(), 100);
	run(5);
	assert_values(event, 10, 10, 10);
	assert_equal(drain(event, PERF_RECORD_SWITCH), 2);
}

static void move_the_target_on(void)
{
	struct cpu *caller = this_cpu;

	host.before_call = NULL;
	on_cpu(1);
	migrate_to(2);
	run(5);
	this_cpu = caller;
}

TEST(call_follows_a_task_that_moves_while_it_is_on_its_way)
{
	struct perf_event *event = watch(INSTRUCTIONS());

	migrate_to(1);
	run(10);
	on_cpu(0);
	host.before_call = move_the_target_on;
	perf_event_disable(event, false);
	run(1000);
	assert_values(event, 15, 15, 15);
}

TEST(one_task_takes_a_thousand_events)
{
	struct perf_event *events[1000];
	u64 total = 0;

	for (size_t i = 0; i < COUNT_OF(events); i++)
		events[i] = watch(INSTRUCTIONS());
	run(1000 * MS);
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		struct perf_values values = values_of(events[i]);

		assert_true(values.count && values.count == values.running);
		total += values.count;
	}
	assert_equal(total, BIG_COUNTERS * 1000 * MS);
}

TEST(clocks_count_the_time_of_their_context)
{
	struct perf_event *task_clock = watch(SOFTWARE(TASK_CLOCK));
	struct perf_event *cpu_clock = open_on(SOFTWARE(CPU_CLOCK), NULL, 0);
	struct perf_event *switches = watch(SOFTWARE(CONTEXT_SWITCHES));
	struct perf_event *dummy = watch(SOFTWARE(DUMMY));

	run(10);
	run_task(NULL, 500);
	run(10);
	assert_values(task_clock, 20, 20, 20);
	assert_values(cpu_clock, 520, 520, 520);
	assert_values(switches, 1, 20, 20);
	assert_values(dummy, 0, 20, 20);
}

TEST(local_read_takes_only_what_runs_here)
{
	struct perf_event *own = watch(INSTRUCTIONS());
	struct perf_event *far = open_on(INSTRUCTIONS(), NULL, 1);
	struct perf_event *inherited = watch(INSTRUCTIONS(.inherit = 1));
	struct perf_event *pinned = watch(INSTRUCTIONS(.pinned = 1, .disabled = 1));
	struct perf_values values;

	run(25);
	perf_host_irq_save();
	assert_equal(perf_event_read_local(own, &values), 0);
	assert_true(values.count == 25 && values.enabled == 25 && values.running == 25);
	assert_equal(perf_event_read_local(far, &values), -EINVAL);
	assert_equal(perf_event_read_local(inherited, &values), -EOPNOTSUPP);
	assert_equal(perf_event_read_local(pinned, &values), -EBUSY);
	perf_host_irq_restore(false);
}
