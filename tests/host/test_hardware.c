// SPDX-License-Identifier: MIT
/* Counters: their width, their periods, their overflows, and machines with two kinds of them. */
#include "support/test.h"

#define LITTLE_CPUS 0xc

#define SAMPLER(period) INSTRUCTIONS(.sample_period = period, .sample_type = PERF_SAMPLE_PERIOD)

TEST(count_is_64_bits_wide_on_a_32_bit_counter)
{
	struct perf_event *event = watch(INSTRUCTIONS());

	run(5ULL << 32);
	assert_equal(count_of(event), 5ULL << 32);
}

TEST(interrupt_that_is_half_a_range_late_loses_nothing)
{
	struct perf_event *event = watch(INSTRUCTIONS());

	perf_host_irq_save();
	run(0xffffffff);
	perf_host_irq_restore(false);
	assert_equal(count_of(event), 0xffffffff);
}

TEST(period_may_be_longer_than_the_counter)
{
	struct perf_event *event = mapped(watch(SAMPLER(3ULL << 32)), 1);

	run((3ULL << 32) - 1);
	assert_null(next_record(event));
	run(1);
	assert_record(event, SAMPLE, 3ULL << 32);
}

TEST(open_and_fork_take_no_counter)
{
	struct task *sleeper = spawn();

	open_on(INSTRUCTIONS(), sleeper, PERF_ANY_CPU);
	assert_true(fake_is_off());
	watch(INSTRUCTIONS(.inherit = 1));
	fork_process();
	assert_equal(__builtin_popcount(fake_registers[0].enabled), 1);
}

TEST(period_left_survives_switch_migration_disable_and_reset)
{
	struct perf_event *event = mapped(watch(SAMPLER(1000)), 1);

	run(200);
	run_task(spawn(), 5000);
	run(200);
	migrate_to(1);
	run(200);
	perf_event_disable(event, false);
	run(5000);
	perf_event_enable(event, false);
	run(200);
	perf_event_reset(event, false);
	run(199);
	assert_null(next_record(event));
	run(1);
	assert_record(event, SAMPLE, 1000);
	assert_equal(count_of(event), 200);
}

TEST(overflow_pending_at_switch_out_reaches_its_owner_and_not_the_next)
{
	struct task *first = this_cpu->current, *next = spawn();
	struct perf_event *ours = mapped(watch(SAMPLER(100)), 1);
	struct perf_event *theirs = mapped(open_on(SAMPLER(100), next, PERF_ANY_CPU), 1);

	perf_host_irq_save();
	run(110);
	switch_to(next);
	perf_host_irq_restore(false);
	run(50);
	assert_null(next_record(theirs));

	switch_to(first);
	run(1);
	assert_record(ours, SAMPLE, 100);
	run(89);
	assert_record(ours, SAMPLE, 100);
	assert_equal(count_of(ours), 200);
}

TEST(values_of_a_group_in_a_sample_agree)
{
	struct perf_event *leader =
		watch(INSTRUCTIONS(.sample_period = 500, .sample_type = PERF_SAMPLE_READ,
				   .read_format = PERF_FORMAT_GROUP));

	join(mapped(leader, 1), HARDWARE(CPU_CYCLES));
	join(leader, SOFTWARE(TASK_CLOCK));
	run(1000);
	assert_record(leader, SAMPLE, 3, 500, 500, 500, 500, 500);
	assert_record(leader, SAMPLE, 3, 1000, 1000, 1000, 1000, 1000);
}

TEST(cycles_take_their_own_counter)
{
	struct perf_event *group = watch_group(INSTRUCTIONS(), BIG_COUNTERS);
	struct perf_event *cycles = watch(HARDWARE(CPU_CYCLES));

	run(50 * MS);
	assert_values(group, 50 * MS, 50 * MS, 50 * MS);
	assert_values(cycles, 50 * MS, 50 * MS, 50 * MS);
}

TEST(unknown_events_are_enoent)
{
	assert_equal(open_error(HARDWARE(BUS_CYCLES), NULL), -ENOENT);
	assert_equal(open_error(ATTR(PERF_TYPE_HW_CACHE, 0), NULL), -ENOENT);
	assert_equal(open_error(ATTR(PERF_TYPE_SOFTWARE, 99), NULL), -ENOENT);
	assert_equal(open_error(ATTR(1234, 0), NULL), -ENOENT);
}

#define ON_PMU(pmu, ...) ATTR((pmu).type, PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)

TEST(event_of_one_pmu_runs_only_on_its_cpus, .little = LITTLE_CPUS)
{
	struct perf_event *big = watch(ON_PMU(big_pmu));
	struct perf_event *little = watch(ON_PMU(little_pmu));

	run(10 * MS);
	migrate_to(2);
	run(30 * MS);
	migrate_to(1);
	run(1 * MS);
	assert_values(big, 11 * MS, 41 * MS, 11 * MS);
	assert_values(little, 30 * MS, 41 * MS, 30 * MS);
}

TEST(generic_event_names_its_pmu_in_the_top_of_config, .little = LITTLE_CPUS)
{
	u64 config = (u64)little_pmu.type << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_INSTRUCTIONS;
	struct perf_event *event = watch(ATTR(PERF_TYPE_HARDWARE, config));

	run(100);
	migrate_to(3);
	run(7);
	assert_values(event, 7, 107, 7);
}

TEST(cpu_event_goes_to_the_pmu_of_that_cpu, .little = LITTLE_CPUS)
{
	struct perf_request misses = { HARDWARE(CACHE_MISSES), NULL, 2 };
	struct perf_request wrong_pmu = { ON_PMU(big_pmu), NULL, 2 };
	struct perf_event *event = open_on(HARDWARE(CPU_CYCLES), NULL, 2);

	run(10 * MS);
	assert_equal(count_of(event), 10 * MS);
	assert_equal(try_open(misses, &event), -ENOENT);
	assert_equal(try_open(wrong_pmu, &event), -ENOENT);
	misses.cpu = 0;
	assert_equal(try_open(misses, &event), 0);
}

TEST(group_is_held_to_the_size_of_its_own_pmu, .little = LITTLE_CPUS)
{
	struct perf_event *big = watch_group(ON_PMU(big_pmu), LITTLE_COUNTERS);
	struct perf_event *little = watch_group(ON_PMU(little_pmu), LITTLE_COUNTERS);

	assert_equal(open_error(ON_PMU(little_pmu), big), -EINVAL);
	assert_equal(open_error(ON_PMU(little_pmu), little), -EINVAL);
	assert_equal(open_error(ON_PMU(big_pmu), big), 0);
	assert_equal(open_error(ON_PMU(little_pmu, .config1 = FAKE_ASK_ACCESS), NULL), -EOPNOTSUPP);
}

TEST(pinned_event_waits_out_the_other_kind_of_cpu, .little = LITTLE_CPUS)
{
	struct perf_event *event = watch(ON_PMU(little_pmu, .pinned = 1));

	run(100);
	migrate_to(2);
	run(5);
	assert_values(event, 5, 105, 5);
}

TEST(family_samples_on_both_kinds_of_cpu_into_one_ring, .little = LITTLE_CPUS)
{
	struct perf_event *big = watch(ON_PMU(big_pmu, .inherit = 1, .sample_period = 2 * MS));
	struct perf_event *little =
		watch(ON_PMU(little_pmu, .inherit = 1, .sample_period = 5 * MS));
	struct task *child = fork_process();

	assert_equal(perf_event_set_output(little, mapped(big, 1)), 0);
	on_cpu(3);
	finish_task(child, 20 * MS);
	assert_equal(drain(big, PERF_RECORD_SAMPLE), 10 + 4);
	assert_values(big, 20 * MS, 40 * MS, 20 * MS);
	assert_values(little, 20 * MS, 40 * MS, 20 * MS);
}
