/* SPDX-License-Identifier: MIT */
/*
 * The frame around every record, be it a sample, side-band or BPF output:
 *
 *	perf_record_enter()		finds the ring
 *	  perf_record_begin()		reserves room, behind a LOST record if one is due
 *	    perf_put() ...
 *	  perf_record_end()		publishes, and wakes the reader
 *	perf_record_leave()
 *
 * Locking: the owner of the member's context.
 */
#pragma once

#include "output.h"

struct perf_record {
	struct perf_writer writer;
	bool locked;
};

void perf_count_lost(struct perf_output *output, struct perf_ring *ring);
struct perf_writer perf_reserve_after_loss(struct perf_ring *ring, const struct perf_member *member,
					   struct perf_task *task, size_t size);
void perf_wake_reader(struct perf_output *output, struct perf_ring *ring);
void perf_put_trailer(struct perf_writer *writer, const struct perf_member *member,
		      struct perf_task *task);

/*
 * Returns the ring to write to, or NULL. Masked interrupts do not hold off a debug exception, so
 * a record may arrive inside another: it is dropped, and counted.
 */
PERF_INLINE struct perf_ring *perf_record_enter(struct perf_cpu *cpu, struct perf_output *output)
{
	struct perf_ring *ring = perf_load_acquire(output->ring);

	if (perf_unlikely(!ring))
		return NULL;
	if (perf_unlikely(cpu->writing)) {
		perf_count_lost(output, ring);
		return NULL;
	}
	cpu->writing = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return ring;
}

PERF_INLINE void perf_record_leave(struct perf_cpu *cpu)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	cpu->writing = false;
}

/* Reserves @size bytes, or drops the record and counts it. @task is whom the record is about. */
PERF_INLINE bool perf_record_begin(struct perf_record *record, struct perf_ring *ring,
				   const struct perf_member *member, struct perf_task *task,
				   size_t size)
{
	bool reserved;

	record->locked = perf_load(ring->shared);
	if (record->locked)
		perf_host_spin_lock(&ring->lock);
	if (perf_unlikely(perf_load(ring->lost))) {
		record->writer = perf_reserve_after_loss(ring, member, task, size);
		reserved = record->writer.ring;
	} else {
		reserved = perf_ring_reserve(ring, &record->writer, size);
	}
	if (perf_likely(reserved))
		return true;

	perf_count_lost(member->event->output, ring);
	if (record->locked)
		perf_host_spin_unlock(&ring->lock);
	return false;
}

/* @wakeup_samples: after how many samples the reader is woken; 0 for other records. */
PERF_INLINE void perf_record_end(struct perf_record *record, struct perf_output *output,
				 u32 wakeup_samples)
{
	struct perf_ring *ring = record->writer.ring;
	bool wake = perf_ring_publish(ring);

	if (wakeup_samples && ++ring->unwoken_samples >= wakeup_samples) {
		ring->unwoken_samples = 0;
		wake = true;
	}
	if (record->locked)
		perf_host_spin_unlock(&ring->lock);
	if (perf_unlikely(wake))
		perf_wake_reader(output, ring);
}

/* The time for a record of @output, given the host's clock. */
PERF_INLINE u64 perf_record_time(const struct perf_output *output, u64 now)
{
	u64 time;

	if (PERF_HAS_CLOCKS && output->attr.use_clockid &&
	    perf_host_read_clock(output->attr.clockid, &time))
		return time;
	return now;
}

PERF_INLINE u64 perf_stream_id(const struct perf_member *member)
{
	return member->pace ? member->pace->stream_id : member->event->id;
}

/* Zeroes for NULL. */
PERF_INLINE u64 perf_ids_word(struct perf_task *task)
{
	struct perf_ids ids = { 0, 0 };

	if (task)
		ids = perf_host_ids(task);
	return perf_pair(ids.pid, ids.tid);
}
