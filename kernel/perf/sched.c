// SPDX-License-Identifier: MIT
/*
 * Who gets the counters.
 *
 * To place a context is to choose which of its groups run, and on which counters; to load it is to
 * start them. A placement outlasts switches, so a switch costs as much as the members that run,
 * however many wait. It is made again when groups take turns or change on a crowded PMU, or when
 * it comes to a CPU with another epoch: a different CPU, or one whose own events have moved.
 *
 * A CPU's context and its task's share the counters. Pinned groups go first. Flexible ones go in
 * the order of their queue up to the first that does not fit, and the next turn starts with that
 * one. The two contexts alternate in going first.
 *
 * Locking: the owner of the contexts.
 */
#include "output.h"

/* With room for a late timer, this keeps every turn within 4 ms. */
#define TURN_NS 3000000

#define ALL_COUNTERS (~0U)

/* Of the placed members from @member up to @end. */
static PERF_APART void start_members(struct perf_member *member, const struct perf_member *end)
{
	for (; member != end; member = member->next_placed)
		if (member->event->pmu->start)
			member->event->pmu->start(member);
}

static PERF_APART void stop_members(struct perf_member *member, const struct perf_member *end)
{
	for (; member != end; member = member->next_placed)
		if (member->event->pmu->stop)
			member->event->pmu->stop(member);
}

void perf_context_load(struct perf_cpu *cpu, struct perf_context *context)
{
	context->loaded = true;
	if (context->has_starters)
		start_members(context->placed, NULL);
	if (perf_unlikely(context->contended || context->throttle_end))
		perf_context_set_timer(cpu, context);
	if (context->counters)
		cpu->pmu->load(context->on_counter, context->counters);
}

void perf_context_unload(struct perf_cpu *cpu, struct perf_context *context)
{
	if (context->counters)
		cpu->pmu->unload(context->on_counter, context->counters);
	if (context->has_starters)
		stop_members(context->placed, NULL);
	context->loaded = false;
}

static PERF_APART PERF_HOT void unplace(struct perf_context *context)
{
	if (context->loaded && context->placed)
		perf_context_unload(perf_this_cpu(), context);
	for (struct perf_member *member = context->placed; member; member = member->next_placed) {
		member->running = false;
		member->time_running += context->time;
	}
	context->epoch = 0;
	context->placed = NULL;
	context->waiting = NULL;
	context->counters = 0;
	context->claimed = 0;
	context->loaded = false;
	context->has_starters = false;
	context->crowded = false;
}

void perf_context_unplace(struct perf_context *context)
{
	if (context->epoch)
		unplace(context);
}

enum fit {
	FITS,
	NO_ROOM,
	OTHER_CPU,
};

/* Chooses counters outside @busy for a group, and returns them in *@chosen. */
PERF_INLINE enum fit fit_group(const struct perf_cpu *cpu, struct perf_member *leader, u32 busy,
			       u32 *chosen)
{
	struct perf_context *context = leader->context;
	const struct perf_event *event = leader->event;

	*chosen = 0;
	if (event->cpu != PERF_ANY_CPU && event->cpu != cpu->id)
		return OTHER_CPU;
	if (event->exclusive && busy)
		busy = ALL_COUNTERS;

	for (struct perf_member *member = leader; member; member = member->sibling) {
		u32 free;

		event = member->event;
		if (!member->enabled)
			continue;
		if (perf_unlikely(!event->counters)) {
			context->has_starters |= event->pmu->start != NULL;
			continue;
		}
		if (event->pmu != cpu->pmu)
			return OTHER_CPU;
		free = event->counters & ~(busy | *chosen);
		if (!free)
			return NO_ROOM;
		member->counter = perf_highest_bit(free);
		context->on_counter[member->counter] = member;
		*chosen |= 1U << member->counter;
	}
	return FITS;
}

/* Places a group if it fits, and adds what it claims to *@busy. */
PERF_INLINE enum fit place_group(const struct perf_cpu *cpu, struct perf_member *leader, u32 *busy)
{
	struct perf_context *context = leader->context;
	struct perf_member *placed = context->placed;
	u64 time = context->time;
	u32 counters;
	enum fit fit = fit_group(cpu, leader, *busy, &counters);

	if (fit != FITS)
		return fit;
	for (struct perf_member *member = leader; member; member = member->sibling) {
		if (!member->enabled)
			continue;
		member->running = true;
		member->time_running -= time;
		member->next_placed = placed;
		placed = member;
	}
	context->placed = placed;
	leader->group_counters = counters;
	context->counters |= counters;
	context->claimed |= counters;
	if (perf_unlikely(leader->event->exclusive) && counters)
		context->claimed = ALL_COUNTERS;
	*busy |= context->claimed;
	return FITS;
}

/* Places every group of a queue that does not take turns. Returns the counters now busy. */
static PERF_APART u32 place_all(const struct perf_cpu *cpu, struct perf_list *queue, u32 busy)
{
	struct perf_member *leader;

	perf_for_each_safe(leader, queue, queue_node)
		if (place_group(cpu, leader, &busy) == NO_ROOM)
			perf_group_fail(leader);
	return busy;
}

PERF_INLINE u32 place_fixed(const struct perf_cpu *cpu, struct perf_context *context, u32 busy)
{
	if (!perf_list_empty(perf_queue(context, PERF_QUEUE_PINNED)))
		busy = place_all(cpu, perf_queue(context, PERF_QUEUE_PINNED), busy);
	if (!perf_list_empty(perf_queue(context, PERF_QUEUE_SOFT)))
		busy = place_all(cpu, perf_queue(context, PERF_QUEUE_SOFT), busy);
	return busy;
}

/* No turn would help a group that does not fit beside the pinned ones, so none waits for it. */
static PERF_SLOW bool could_fit(const struct perf_member *leader, u32 busy)
{
	if (leader->event->exclusive && busy)
		return false;
	for (const struct perf_member *member = leader; member; member = member->sibling) {
		u32 free = member->event->counters & ~busy;

		if (!member->enabled || !member->event->counters)
			continue;
		if (!free)
			return false;
		busy |= 1U << perf_highest_bit(free);
	}
	return true;
}

PERF_INLINE u32 place_flexible(const struct perf_cpu *cpu, struct perf_context *context, u32 pinned,
			       u32 busy)
{
	struct perf_member *leader;

	perf_for_each(leader, perf_queue(context, PERF_QUEUE_FLEXIBLE), queue_node) {
		if (place_group(cpu, leader, &busy) != NO_ROOM)
			continue;
		context->crowded = true;
		if (could_fit(leader, pinned)) {
			context->waiting = leader;
			break;
		}
	}
	return busy;
}

PERF_INLINE void finish_placement(struct perf_cpu *cpu, struct perf_context *context,
				  bool contended)
{
	if (contended && !context->contended && context->turn_end <= context->time)
		context->turn_end = context->time + TURN_NS;
	context->contended = contended;
	context->epoch = cpu->epoch;
	perf_context_load(cpu, context);
}

/* The CPU's own groups are all pinned or soft, and stay where they are. */
static PERF_HOT void place_task(struct perf_cpu *cpu, struct perf_context *task)
{
	u32 pinned;

	perf_context_unplace(task);
	pinned = place_fixed(cpu, task, cpu->context.claimed);
	place_flexible(cpu, task, pinned, pinned);
	finish_placement(cpu, task, task->waiting);
}

static PERF_APART void place_both(struct perf_cpu *cpu, struct perf_context *task, u64 now)
{
	struct perf_context *own = &cpu->context;
	bool had_changed = !own->epoch;
	u32 had_claimed = own->claimed;
	u32 pinned, busy;

	perf_context_advance(own, now);
	perf_context_unplace(own);
	pinned = place_fixed(cpu, own, 0);
	if (task) {
		perf_context_advance(task, now);
		perf_context_unplace(task);
		pinned = place_fixed(cpu, task, pinned);
	}

	busy = pinned;
	if (task && task->goes_first)
		busy = place_flexible(cpu, task, pinned, busy);
	busy = place_flexible(cpu, own, pinned, busy);
	if (task && !task->goes_first)
		place_flexible(cpu, task, pinned, busy);

	if (had_changed || own->claimed != had_claimed)
		cpu->epoch += PERF_MAX_CPUS;
	finish_placement(cpu, own, own->waiting);
	if (task)
		finish_placement(cpu, task, task->waiting || (own->waiting && task->counters));
	perf_cpu_publish(cpu);
}

/* Places and loads this CPU's contexts afresh. That of its task has been advanced to @now. */
PERF_APART void perf_reschedule(struct perf_cpu *cpu, u64 now)
{
	struct perf_context *own = &cpu->context;
	struct perf_context *task = cpu->task_context;

	if (task && own->epoch && perf_list_empty(perf_queue(own, PERF_QUEUE_FLEXIBLE)))
		place_task(cpu, task);
	else
		place_both(cpu, task, now);
}

/*
 * While a task's context is loaded and nobody on its CPU is short of counters, one group can come
 * or go without disturbing the others. Otherwise this is NULL, and a change leads to a new
 * placement.
 */
PERF_INLINE struct perf_cpu *cpu_with_room(const struct perf_context *context)
{
	struct perf_cpu *cpu;

	if (!context->loaded || context->crowded || context->claimed != context->counters)
		return NULL;
	cpu = perf_this_cpu();
	return context == cpu->task_context && !cpu->context.crowded ? cpu : NULL;
}

/* Takes a scheduled group off its CPU, whether it is on or not. */
void perf_group_unplace(struct perf_member *leader)
{
	struct perf_context *context = leader->context;
	struct perf_cpu *cpu = cpu_with_room(context);
	struct perf_member **link = &context->placed, *member;
	u32 counters = leader->group_counters;
	u64 time = context->time;

	if (!cpu) {
		perf_context_unplace(context);
		return;
	}
	if (!leader->running)
		return;
	if (counters)
		cpu->pmu->unload(context->on_counter, counters);
	context->counters &= ~counters;
	context->claimed = context->counters;

	/* Its members lie together in the list. */
	while ((*link)->leader != leader)
		link = &(*link)->next_placed;
	for (member = *link; member && member->leader == leader; member = member->next_placed) {
		member->running = false;
		member->time_running += time;
	}
	if (context->has_starters)
		stop_members(*link, member);
	*link = member;
}

/* Puts a scheduled group that is not placed on its CPU, now or with the next placement. */
void perf_group_place(struct perf_member *leader)
{
	struct perf_context *context = leader->context;
	struct perf_cpu *cpu = cpu_with_room(context);
	struct perf_member *others = context->placed;
	u32 busy = cpu ? context->claimed | cpu->context.claimed : 0;

	if (!cpu || place_group(cpu, leader, &busy) == NO_ROOM) {
		perf_context_unplace(context);
		return;
	}
	if (context->has_starters)
		start_members(context->placed, others);
	if (leader->running && leader->group_counters)
		cpu->pmu->load(context->on_counter, leader->group_counters);
}

void perf_context_commit(struct perf_context *context)
{
	if (perf_unlikely(!context->epoch) && context->cpu != PERF_NO_CPU)
		perf_reschedule(perf_this_cpu(), context->stamp);
	if (perf_unlikely(context->nr_readers) && context->cpu != PERF_NO_CPU)
		perf_update_user_access(perf_this_cpu());
	perf_context_publish(context);
}

/* perf_context_commit() follows. */
void perf_context_end_turn(struct perf_context *context)
{
	if (context->waiting) {
		struct perf_list *queue = perf_queue(context, PERF_QUEUE_FLEXIBLE);

		/* The list is a circle: move its head to just before the group that waits. */
		perf_list_remove(queue);
		perf_list_append(&context->waiting->queue_node, queue);
	}
	context->goes_first = !context->goes_first;
	context->turn_end = context->time + TURN_NS;
	perf_context_unplace(context);
}
