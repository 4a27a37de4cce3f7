// SPDX-License-Identifier: MIT
/*
 * The metadata page, and who may read counters from user space.
 *
 * A page shows its event's first member. A reader takes `lock`, reads the fields and the counter,
 * and starts again if `lock` is odd or has changed.
 *
 * Locking: the owner of that member's context is the page's one writer. This runs from the
 * scheduler, so it allocates nothing, wakes nobody and follows no user pointer.
 */
#include "output.h"

/* The fields that never change. Nobody can see the page yet. */
void perf_page_init(struct perf_output *output)
{
	struct perf_event_mmap_page *page = output->own->page;

	page->size = offsetof(struct perf_event_mmap_page, __reserved);
	page->cap_bit0_is_deprecated = 1;
	page->cap_user_rdpmc = output->event->user_access != PERF_ACCESS_NONE;
	page->pmc_width = output->event->user_width;
	if (PERF_HAS_CLOCKS) {
		perf_host_clock_scale(&page->time_mult, &page->time_shift);
		page->time_mask = ~0ULL;
		page->cap_user_time = 1;
		page->cap_user_time_zero = 1;
		page->cap_user_time_short = 1;
	}
}

static bool is_readable(const struct perf_member *member)
{
	const struct perf_event *event = member->event;

	return event->user_access && member->running && member->context->loaded &&
	       event->user_access <= perf_load(perf_settings.user_access);
}

/* The counter's last value as a reader sees it, who sign-extends it from pmc_width bits. */
static u64 as_reader_sees(const struct perf_member *member)
{
	unsigned int shift = 64 - member->event->user_width;

	return (u64)((s64)(member->prev << shift) >> shift);
}

PERF_INLINE void publish(struct perf_output *output)
{
	struct perf_event_mmap_page *page = output->own->page;
	const struct perf_member *member = &output->event->first;
	u64 offset = member->count;
	u32 sequence = output->sequence;
	u32 index = 0;

	if (is_readable(member)) {
		index = member->counter + 1;
		offset -= as_reader_sees(member);
	}

	perf_store(page->lock, sequence + 1);
	/* With the reader's second barrier: whoever sees a new field sees `lock` change. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	perf_store(page->index, index);
	perf_store(page->offset, offset);
	perf_store(page->time_enabled, perf_time_enabled(member));
	perf_store(page->time_running, perf_time_running(member));
	perf_store(page->time_offset, -member->context->stamp);
	/* With the reader's first barrier: whoever sees this `lock` sees these fields. */
	perf_store_release(page->lock, sequence + 2);
	output->sequence = sequence + 2;
}

PERF_APART void perf_publish_pages(struct perf_context *context)
{
	struct perf_output *output;

	perf_for_each(output, &context->pages, page_node)
		publish(output);
}

void perf_cpu_publish(struct perf_cpu *cpu)
{
	perf_context_publish(&cpu->context);
	if (cpu->task_context)
		perf_context_publish(cpu->task_context);
	if (cpu->user_access)
		perf_update_user_access(cpu);
}

/* Access follows a task's events and not their placement, so taking turns never makes it fault. */
static bool grants_access(const struct perf_context *context)
{
	int setting = perf_load(perf_settings.user_access);

	return (setting >= PERF_ACCESS_ASKED && context->nr_askers) ||
	       (setting >= PERF_ACCESS_OWN && context->nr_readers);
}

PERF_APART void perf_update_user_access(struct perf_cpu *cpu)
{
	bool allow = cpu->task_context && grants_access(cpu->task_context);

	if (cpu->pmu && cpu->pmu->allow_user && (allow || cpu->user_access)) {
		cpu->pmu->allow_user(allow);
		cpu->user_access = allow;
	}
}

static void apply_here(void *unused)
{
	struct perf_cpu *cpu = perf_this_cpu();

	(void)unused;
	perf_update_user_access(cpu);
	if (cpu->task_context)
		perf_context_publish(cpu->task_context);
}

void perf_apply_user_access(void)
{
	perf_call_cpus(apply_here, NULL);
}
