// SPDX-License-Identifier: MIT
/*
 * Telling readers: wake-ups, signals and poll.
 *
 * A record may be written under the scheduler's lock, where nobody can be woken. So a writer only
 * notes what is owed, and the host runs the rest when it is safe.
 *
 * Lifetime: whoever makes output->pending non-zero queues the output on its own CPU. A close runs
 * the deferred work of every CPU before it frees the output.
 */
#include "output.h"

/* In one run of the deferred work. Each may go to a whole group of processes. */
#define MAX_SIGNALS 8192

PERF_APART void perf_notify(struct perf_output *output, u32 pending)
{
	struct perf_cpu *cpu = perf_this_cpu();
	u32 old, flags = pending % PERF_PENDING_SIGNAL;

	if (!PERF_HAS_WAKEUPS)
		return;
	old = perf_load(output->pending);
	while (!__atomic_compare_exchange_n(&output->pending, &old, (old | flags) + pending - flags,
					    true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
		;
	if (!old) {
		output->next_pending = cpu->pending;
		cpu->pending = output;
		perf_host_defer();
	}
}

/* A reader may poll any of the events that write to a ring. One round serves all that asked. */
static void wake_users(struct perf_ring *ring)
{
	struct perf_output *user;

	if (!__atomic_exchange_n(&ring->wake_owed, 0, __ATOMIC_ACQUIRE))
		return;
	perf_host_spin_lock(&ring->users_lock);
	perf_for_each(user, &ring->users, user_node)
		if (PERF_HAS_WAKEUPS)
			perf_host_wake(user->event);
	perf_host_spin_unlock(&ring->users_lock);
}

/* One for each overflow; or one for a wake-up that came without any. */
static void send_signals(struct perf_event *event, u32 pending, u32 *allowance)
{
	u32 count = perf_max(pending / PERF_PENDING_SIGNAL, 1);

	if (!PERF_HAS_SIGNALS || !perf_host_wants_signals(event))
		return;
	count = perf_min(count, *allowance);
	*allowance -= count;
	while (count--)
		perf_host_signal(event, !count && (pending & PERF_PENDING_LAST));
}

/* What its own wake-ups add waits for the next call, so that this one ends whatever they trace. */
void perf_run_deferred(void)
{
	struct perf_cpu *cpu = perf_this_cpu();
	struct perf_output *output, *next = cpu->pending;
	u32 allowance = MAX_SIGNALS;

	cpu->pending = NULL;
	while ((output = next)) {
		struct perf_ring *ring = perf_load_acquire(output->ring);
		u32 pending;

		next = output->next_pending;
		pending = __atomic_exchange_n(&output->pending, 0, __ATOMIC_ACQ_REL);
		if (ring && (pending & (PERF_PENDING_WAKEUP | PERF_PENDING_LAST)))
			wake_users(ring);
		send_signals(output->event, pending, &allowance);
	}
}

/* The last of the family has gone. */
PERF_APART void perf_output_hang_up(struct perf_output *output)
{
	perf_store_release(output->hung_up, true);
	if (PERF_HAS_WAKEUPS)
		perf_host_wake(output->event);
}

enum perf_poll perf_event_poll(struct perf_event *event)
{
	struct perf_output *output = perf_load_acquire(event->output);
	struct perf_ring *ring;

	if (!output || perf_load_acquire(output->hung_up))
		return PERF_POLL_HANGUP;

	perf_guard_irqs();
	ring = perf_load_acquire(output->ring);
	if (!ring)
		return PERF_POLL_HANGUP;
	return __atomic_exchange_n(&ring->ready, 0, __ATOMIC_ACQUIRE) ? PERF_POLL_READY
								      : PERF_POLL_QUIET;
}
