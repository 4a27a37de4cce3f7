// SPDX-License-Identifier: MIT
/* When samples are taken, and the signals, throttling and REFRESH that go with them. */
#include "support/test.h"

static struct perf_event *signalling(struct perf_event *event)
{
	handle_of(event)->wants_signals = true;
	return event;
}

TEST(every_overflow_signals_without_a_ring)
{
	struct perf_event *event = signalling(watch(INSTRUCTIONS(.sample_period = MS)));

	run(10 * MS);
	assert_equal(handle_of(event)->signals, 10);
	assert_equal(handle_of(event)->last_signals, 0);
}

TEST(overflows_before_the_deferred_work_runs_each_get_their_signal)
{
	struct perf_event *event = signalling(watch(FAULTS(.sample_period = 1)));

	perf_host_irq_save();
	for (int i = 0; i < 3; i++)
		fault(0);
	perf_host_irq_restore(false);
	assert_equal(handle_of(event)->signals, 3);
}

static void check_refresh(struct perf_event *event)
{
	assert_equal(perf_event_refresh(signalling(event), 2), 0);
	assert_equal(perf_event_refresh(event, 1), 0);
	run(10 * MS);
	assert_equal(handle_of(event)->signals, 3);
	assert_equal(handle_of(event)->last_signals, 1);
	assert_values(event, 3 * MS, 3 * MS, 3 * MS);
}

TEST(refresh_disables_a_counter_from_its_own_interrupt)
{
	check_refresh(watch(INSTRUCTIONS(.sample_period = MS, .disabled = 1)));
}

TEST(refresh_disables_a_clock_from_its_own_timer)
{
	check_refresh(watch(SOFTWARE(TASK_CLOCK, .sample_period = MS, .disabled = 1)));
}

TEST(refresh_can_end_inside_a_switch)
{
	struct perf_event *event = watch(SOFTWARE(CONTEXT_SWITCHES, .sample_period = 1));
	struct perf_event *sibling = join(event, INSTRUCTIONS());

	assert_equal(perf_event_refresh(event, 2), 0);
	for (int i = 0; i < 5; i++) {
		run(10);
		run_task(NULL, 1000);
	}
	assert_equal(count_of(event), 2);
	assert_equal(count_of(sibling), 20);
}

TEST(refresh_and_period_need_an_event_that_suits)
{
	struct perf_event *counting = watch(INSTRUCTIONS());
	struct perf_event *inherited = watch(INSTRUCTIONS(.sample_period = 9, .inherit = 1));

	assert_equal(perf_event_refresh(counting, 1), -EINVAL);
	assert_equal(perf_event_refresh(inherited, 1), -EINVAL);
	assert_equal(perf_event_set_period(counting, 1), -EINVAL);
	assert_equal(perf_event_set_period(inherited, 0), -EINVAL);
	assert_equal(perf_event_set_period(inherited, 1ULL << 63), -EINVAL);
	assert_equal(perf_event_set_period(inherited, (1ULL << 63) - 1), 0);
	run(1ULL << 33);
	assert_equal(count_of(inherited), 1ULL << 33);
}

TEST(sigtrap_carries_the_data_and_the_address)
{
	watch(FAULTS(.sample_period = 2, .sigtrap = 1, .remove_on_exec = 1, .sig_data = 77));
	fault(0x10);
	fault(0x20);
	assert_equal(host.traps, 1);
	assert_equal(host.trap_data, 77);
	assert_equal(host.trap_address, 0x20);
}

TEST(frequency_is_reached_and_can_be_changed)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.freq = 1, .sample_freq = 1000)), 16);

	run(100 * MS);
	drain(event, PERF_RECORD_SAMPLE);
	run(1000 * MS);
	assert_in_range(drain(event, PERF_RECORD_SAMPLE), 990, 1010);
	assert_equal(perf_event_set_period(event, perf_settings.max_sample_rate + 1), -EINVAL);
	assert_equal(perf_event_set_period(event, 100), 0);
	run(1000 * MS);
	assert_in_range(drain(event, PERF_RECORD_SAMPLE), 95, 110);
}

TEST(periods_at_a_frequency_add_up_to_the_count)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.freq = 1, .sample_freq = 4000,
							     .sample_type = PERF_SAMPLE_PERIOD)),
					  16);
	const struct record *record;
	u64 total = 0;

	run(100 * MS);
	while ((record = next_record(event)))
		total += record->header.type == PERF_RECORD_SAMPLE ? record->words[0] : 0;
	assert_in_range(total, 100 * MS - 300 * US, 100 * MS);
}

TEST(clock_samples_by_the_time_that_its_task_runs)
{
	struct perf_event *event =
		mapped(watch(SOFTWARE(TASK_CLOCK, .freq = 1, .sample_freq = 1000)), 1);

	for (int i = 0; i < 100; i++) {
		run(300 * US);
		run_task(NULL, 5 * MS);
	}
	assert_equal(drain(event, PERF_RECORD_SAMPLE), 30);
}

TEST(clock_filters_choose_among_its_samples)
{
	struct perf_event *busy =
		open_on(SOFTWARE(CPU_CLOCK, .sample_period = MS, .exclude_idle = 1), NULL, 0);
	struct perf_event *kernel =
		open_on(SOFTWARE(CPU_CLOCK, .sample_period = MS, .exclude_user = 1), NULL, 0);

	mapped(busy, 1);
	mapped(kernel, 1);
	run(3 * MS);
	run_task(NULL, 10 * MS);
	assert_equal(drain(busy, PERF_RECORD_SAMPLE), 3);
	assert_equal(drain(kernel, PERF_RECORD_SAMPLE), 10);
	assert_equal(count_of(busy), 13 * MS);
}

TEST(period_of_one_is_throttled_and_still_counts)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.sample_period = 1)), 64);
	unsigned int seen[PERF_RECORD_SAMPLE + 1] = { 0 };
	const struct record *record;

	run(100 * MS - US);
	while ((record = next_record(event)))
		seen[record->header.type]++;
	assert_in_range(seen[PERF_RECORD_SAMPLE], 9000, 11000);
	assert_true(seen[PERF_RECORD_UNTHROTTLE]);
	assert_equal(seen[PERF_RECORD_THROTTLE], seen[PERF_RECORD_UNTHROTTLE] + 1);
	assert_equal(count_of(event), 100 * MS - US);
}

TEST(throttle_ends_for_a_task_that_slept_through_it)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.sample_period = 1)), 64);

	run(MS);
	assert_equal(drain(event, PERF_RECORD_THROTTLE), 1);
	run_task(NULL, 100 * MS);
	migrate_to(1);
	run(10);
	assert_equal(drain(event, PERF_RECORD_SAMPLE), 10);
}

TEST(slow_machine_is_throttled_below_the_allowed_rate)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.sample_period = 20 * US)), 64);

	host.clock_read_cost = 50 * US;
	run(10 * MS);
	assert_true(drain(event, PERF_RECORD_THROTTLE));
}

TEST(work_that_follows_an_interrupt_counts_towards_the_throttle)
{
	struct perf_event *event = mapped(watch(INSTRUCTIONS(.sample_period = 20 * US)), 64);

	for (u64 overhead = 9 * US; overhead <= 11 * US; overhead += 2 * US) {
		for (int i = 0; i < 100; i++) {
			unsigned long flags;

			run(20 * US);
			flags = perf_host_irq_save();
			perf_interrupt_overhead(overhead);
			perf_host_irq_restore(flags);
		}
		assert_equal(drain(event, PERF_RECORD_THROTTLE), overhead > 10 * US);
	}
}

TEST(occurrences_are_never_throttled)
{
	struct perf_event *event = mapped(watch(FAULTS(.sample_period = 1)), 64);

	perf_settings.max_sample_rate = 1;
	for (int i = 0; i < 10000; i++)
		fault(0);
	assert_equal(drain(event, PERF_RECORD_SAMPLE), 10000);
}
