// SPDX-License-Identifier: MIT
/* Mappings, the metadata page, and reading counters from user space. */
#include "support/test.h"

#define READABLE(what, ...) HARDWARE(what, .config1 = FAKE_ASK_ACCESS, __VA_ARGS__)

static void set_user_access(enum perf_user_access setting)
{
	perf_settings.user_access = setting;
	perf_apply_user_access();
}

static struct perf_event *watch_readable(void)
{
	set_user_access(PERF_ACCESS_ASKED);
	return mapped(watch(READABLE(INSTRUCTIONS)), 0);
}

TEST(page_may_be_mapped_alone)
{
	struct perf_event *event =
		watch(INSTRUCTIONS(.sample_period = 10, .read_format = PERF_FORMAT_LOST));

	run(25);
	assert_equal(page_of(mapped(event, 0))->offset, 25);
	run(100);
	assert_null(perf_event_page(event, 1));
	assert_equal(page_of(event)->data_head, 0);
	assert_equal(page_of(event)->data_size, 0);
	assert_equal(perf_event_pause_output(event, true), -EINVAL);
}

TEST(two_mappings_share_the_ring_and_must_be_one_size)
{
	struct perf_event *event = mapped(watch(FAULTS(.sample_period = 1)), 2);
	void *page = page_of(event);

	assert_equal(try_map(event, 4, false), -EINVAL);
	assert_ptr_equal(page_of(mapped(event, 2)), page);
	unmap(event);
	fault(0);
	assert_equal(drain(event, PERF_RECORD_SAMPLE), 1);
}

TEST(unmap_permits_a_mapping_of_any_size)
{
	struct perf_event *event = watch(INSTRUCTIONS());

	for (size_t pages = 1; pages <= 2048; pages *= 2) {
		assert_equal(page_of(mapped(event, pages))->data_size, pages * PERF_PAGE_SIZE);
		assert_non_null(perf_event_page(event, pages));
		unmap(event);
	}
}

TEST(failed_mapping_leaves_none)
{
	struct perf_event *event = watch(INSTRUCTIONS());

	assert_equal(try_map(event, 3, false), -EINVAL);
	assert_equal(try_map(event, 2 * PERF_MAX_RING_PAGES, false), -ENOMEM);
	assert_equal(perf_event_poll(event), PERF_POLL_HANGUP);
	assert_equal(try_map(event, 1, false), 0);
}

TEST(index_names_the_counter_while_user_space_may_read_it)
{
	struct perf_event *event = watch_readable();
	struct perf_event *cycles = mapped(watch(READABLE(CPU_CYCLES)), 0);
	struct perf_event *unasked = mapped(watch(INSTRUCTIONS()), 0);
	struct task *task;

	assert_in_range(page_of(event)->index, 1, BIG_COUNTERS);
	assert_equal(page_of(cycles)->index, 32);
	assert_equal(page_of(unasked)->index, 0);
	assert_true(page_of(event)->cap_user_rdpmc && !page_of(unasked)->cap_user_rdpmc);
	assert_equal(page_of(event)->pmc_width, 32);

	perf_event_disable(cycles, false);
	assert_equal(page_of(cycles)->index, 0);
	task = switch_to(NULL);
	assert_equal(page_of(event)->index, 0);
	switch_to(task);
	set_user_access(PERF_ACCESS_NONE);
	assert_equal(page_of(event)->index, 0);
}

TEST(reader_agrees_with_read_across_the_32_bit_marks)
{
	struct perf_event *event = watch_readable();

	for (u64 count = 0; count < 3ULL << 32; count += 0x3fffffff) {
		assert_equal(count_from_page(event), count);
		run(0x3fffffff);
	}
	perf_event_reset(event, false);
	assert_equal(count_from_page(event), 0);
}

TEST(reader_agrees_with_read_across_turns_and_migrations)
{
	struct perf_event *event = watch_readable();

	watch_group(INSTRUCTIONS(), BIG_COUNTERS);
	open_on(INSTRUCTIONS(), NULL, 1);
	for (int i = 0; i < 200; i++) {
		run(700 * US);
		if (i % 7 == 0)
			migrate_to((this_cpu->id + 1) % NR_CPUS);
		assert_true(fake_registers[this_cpu->id].user_access);
		assert_equal(count_from_page(event), count_of(event));
	}
}

TEST(counters_are_open_only_while_a_task_that_asked_runs)
{
	struct perf_event *event = watch_readable();
	struct task *other = spawn(), *asker;

	open_on(INSTRUCTIONS(), other, PERF_ANY_CPU);
	asker = switch_to(other);
	assert_false(fake_registers[0].user_access);
	switch_to(asker);
	assert_true(fake_registers[0].user_access);
	close_event(event);
	assert_false(fake_registers[0].user_access);
}

TEST(counters_stay_closed_until_the_setting_allows)
{
	watch(READABLE(INSTRUCTIONS));
	assert_false(fake_registers[0].user_access);
	on_cpu(1);
	set_user_access(PERF_ACCESS_ASKED);
	assert_true(fake_registers[0].user_access);
	assert_false(fake_registers[1].user_access);
}

TEST(times_on_the_page_can_be_brought_up_to_date_with_the_clock)
{
	struct perf_event *event = watch_readable();
	const struct perf_event_mmap_page *page = page_of(event);
	u64 since;

	run(100);
	run_task(NULL, 5000);
	run(20);
	assert_true(page->cap_user_time);
	since = page->time_offset + (host.now * page->time_mult >> page->time_shift);
	assert_equal(page->time_enabled + since, 120);
	assert_equal(page->time_running + since, 120);
}

TEST(each_update_moves_the_sequence_count_whatever_user_space_wrote)
{
	struct perf_event *event = watch_readable();
	u32 before = page_of(event)->lock;

	page_of(event)->lock = 12345;
	run_task(NULL, 1);
	assert_true(page_of(event)->lock > before && page_of(event)->lock % 2 == 0);
}
