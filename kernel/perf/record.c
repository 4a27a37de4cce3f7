// SPDX-License-Identifier: MIT
/* The rarer parts of a record's frame: losses, wake-ups, and the trailer of sample_id_all. */
#include "record.h"

PERF_SLOW void perf_count_lost(struct perf_output *output, struct perf_ring *ring)
{
	if (!ring->nr_pages)
		return;
	__atomic_fetch_add(&ring->lost, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&output->lost, 1, __ATOMIC_RELAXED);
}

/* The LOST record and the next one fit together or not at all. Without room, .ring is NULL. */
PERF_SLOW struct perf_writer perf_reserve_after_loss(struct perf_ring *ring,
						     const struct perf_member *member,
						     struct perf_task *task, size_t size)
{
	size_t lost_size = 3 * sizeof(u64) + member->event->output->trailer_size;
	struct perf_writer writer = { 0 };

	if (perf_ring_reserve(ring, &writer, lost_size + size)) {
		perf_put(&writer, perf_header(PERF_RECORD_LOST, 0, lost_size));
		perf_put(&writer, member->event->id);
		perf_put(&writer, __atomic_exchange_n(&ring->lost, 0, __ATOMIC_RELAXED));
		perf_put_trailer(&writer, member, task);
	}
	return writer;
}

PERF_SLOW void perf_wake_reader(struct perf_output *output, struct perf_ring *ring)
{
	perf_store_release(ring->ready, 1);
	perf_ring_owe_wakeup(ring);
	perf_notify(output, PERF_PENDING_WAKEUP);
}

void perf_put_trailer(struct perf_writer *writer, const struct perf_member *member,
		      struct perf_task *task)
{
	const struct perf_event *event = member->event;
	const struct perf_output *output = event->output;
	u64 type = output->attr.sample_id_all ? output->attr.sample_type : 0;

	if (type & PERF_SAMPLE_TID)
		perf_put(writer, perf_ids_word(task));
	if (type & PERF_SAMPLE_TIME)
		perf_put(writer, perf_record_time(output, perf_host_clock()));
	if (type & PERF_SAMPLE_ID)
		perf_put(writer, event->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		perf_put(writer, perf_stream_id(member));
	if (type & PERF_SAMPLE_CPU)
		perf_put(writer, perf_pair(perf_host_cpu(), 0));
	if (type & PERF_SAMPLE_IDENTIFIER)
		perf_put(writer, event->id);
}
