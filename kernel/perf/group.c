// SPDX-License-Identifier: MIT
/*
 * What follows from the switches of a group's members: which clocks run, and in which queue the
 * group waits.
 *
 * Whoever changes member->enabled or a group's siblings calls perf_group_update(), and at last
 * perf_context_commit(). No clock is ever added to: while one runs it holds its offset from the
 * context's, so a member that waits costs nothing.
 *
 * Locking: the context's owner, and the mutex too for a group that is inherited.
 */
#include "context.h"

static bool is_scheduled(enum perf_queue queue)
{
	return queue >= PERF_QUEUE_PINNED;
}

static enum perf_queue choose_queue(const struct perf_member *leader)
{
	const struct perf_event *event = leader->event;
	enum perf_queue queue = PERF_QUEUE_STEADY;

	if (!leader->enabled || leader->failed)
		return PERF_QUEUE_NONE;
	for (const struct perf_member *member = leader; member; member = member->sibling) {
		const struct pmu *pmu = member->event->pmu;

		if (member->enabled && pmu->cpus)
			return event->pinned ? PERF_QUEUE_PINNED : PERF_QUEUE_FLEXIBLE;
		if (member->enabled && pmu->start)
			queue = PERF_QUEUE_SOFT;
	}
	return event->per_task && event->cpu != PERF_ANY_CPU ? PERF_QUEUE_SOFT : queue;
}

/* A group that stays in its queue keeps its place there. */
PERF_INLINE void requeue(struct perf_member *leader, enum perf_queue queue)
{
	if (queue == leader->queue)
		return;
	if (is_scheduled(leader->queue))
		perf_list_remove(&leader->queue_node);
	if (is_scheduled(queue))
		perf_list_append(perf_queue(leader->context, queue), &leader->queue_node);
	leader->queue = queue;
}

static void set_listening(struct perf_member *member, bool on)
{
	struct perf_list *listeners = member->context->listeners;

	if (on)
		perf_list_append(&listeners[member->event->config - PERF_FIRST_OCCURRENCE],
				 &member->listener);
	else
		perf_list_remove(&member->listener);
}

/* @member is not placed. If it is pooled, its family holds the same offsets. */
PERF_INLINE void set_clocks(struct perf_member *member, bool ticking, bool steady, u64 time)
{
	struct perf_event *event = member->event;

	if (ticking != member->ticking) {
		u64 shift = ticking ? -time : time;

		member->ticking = ticking;
		member->time_enabled += shift;
		if (member->pooled)
			event->settled.enabled += shift;
		if (perf_unlikely(event->pmu == &perf_occurrence_pmu))
			set_listening(member, ticking);
	}
	if (perf_unlikely(steady != member->steady)) {
		u64 shift = steady ? -time : time;

		member->steady = steady;
		member->running = steady;
		member->time_running += shift;
		if (member->pooled)
			event->settled.running += shift;
	}
}

void perf_group_update(struct perf_member *leader)
{
	u64 time = leader->context->time;
	struct perf_member *member = leader;
	enum perf_queue queue;

	if (is_scheduled(leader->queue))
		perf_group_unplace(leader);
	queue = choose_queue(leader);
	requeue(leader, queue);

	if (!leader->enabled) {
		for (; member; member = member->sibling)
			set_clocks(member, false, false, time);
		return;
	}
	for (; member; member = member->sibling)
		set_clocks(member, member->enabled, member->enabled & (queue == PERF_QUEUE_STEADY),
			   time);
	if (is_scheduled(queue))
		perf_group_place(leader);
}

/*
 * A pinned group found no room, and stays off until it is enabled again. This happens without the
 * mutex, so one that is inherited keeps the clocks of its clan: it goes on ticking.
 */
PERF_SLOW void perf_group_fail(struct perf_member *leader)
{
	perf_store(leader->failed, true);
	requeue(leader, PERF_QUEUE_NONE);
	if (!leader->event->inherit) {
		leader->enabled = false;
		perf_group_update(leader);
	}
}
