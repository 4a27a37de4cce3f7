// SPDX-License-Identifier: MIT
/*
 * Enable, disable, reset, refresh and a new period: each is a change to every member of a family.
 *
 * Locking: an event that is not inherited has one member, and takes one call on its context. A
 * family is visited under the mutex, so no fork and no read sees it half done.
 */
#include "family.h"
#include "output.h"

struct change {
	struct perf_member *member;
	bool group;
	u64 value;
};

/* Under the mutex. */
static void visit_family(struct perf_event *event, perf_call_t *function, bool group, u64 value)
{
	struct perf_member *member;

	if (group)
		event = event->leader;
	perf_for_each(member, &event->members, family_node)
		perf_context_call(member->context, function,
				  &(struct change){ member, group, value });
}

static PERF_APART void change_far(struct perf_event *event, perf_call_t *function, bool group,
				  u64 value)
{
	if (event->inherit) {
		perf_guard_mutex();
		visit_family(event, function, group, value);
	} else {
		perf_context_call_far(event->first.context, function,
				      &(struct change){ &event->first, group, value });
	}
}

PERF_INLINE void change_members(struct perf_event *event, perf_call_t *function, bool group,
				u64 value)
{
	if (!event->inherit) {
		perf_guard_irqs();
		if (perf_context_is_here(event->first.context)) {
			function(event->first.context,
				 &(struct change){ &event->first, group, value });
			return;
		}
	}
	change_far(event, function, group, value);
}

#define for_each_changed(member, change)                                                \
	for (struct perf_member * (member) = (change)->group ? (change)->member->leader \
							     : (change)->member;        \
	     (member); (member) = (change)->group ? (member)->sibling : NULL)

PERF_INLINE void set_enabled(struct perf_context *context, void *argument)
{
	struct change *change = argument;
	bool changed = false;

	/* An exec may have taken this member alone, and left the rest of its event's group. */
	if (perf_unlikely(change->member->retired) && change->group)
		change->member = &change->member->event->leader->first;
	if (change->member->retired)
		return;
	for_each_changed(member, change) {
		changed |= member->enabled != change->value || member->failed;
		member->enabled = change->value;
		if (change->value)
			perf_store(member->failed, false);
	}
	if (changed) {
		perf_group_update(change->member->leader);
		perf_context_commit(context);
	}
}

void perf_event_enable(struct perf_event *event, bool group)
{
	change_members(event, set_enabled, group, true);
}

void perf_event_disable(struct perf_event *event, bool group)
{
	change_members(event, set_enabled, group, false);
}

/* Counters go on as they are, so the period left survives. */
PERF_INLINE void reset_member(struct perf_member *member)
{
	perf_member_count(member);
	member->count = 0;
}

static void reset_members(struct perf_context *context, void *argument)
{
	const struct change *change = argument;

	for_each_changed(member, change)
		reset_member(member);
	perf_context_publish(context);
}

/* The group is found through its events, because members that have retired are in none. */
PERF_INLINE void reset_first_members(struct perf_context *context, void *argument)
{
	const struct change *change = argument;
	struct perf_event *event = change->member->event;

	if (change->group)
		for (event = event->leader; event; event = event->sibling)
			reset_member(&event->first);
	else
		reset_member(change->member);
	perf_context_publish(context);
}

static PERF_APART void reset_family(struct perf_event *event, bool group)
{
	perf_guard_mutex();
	visit_family(event, reset_members, group, 0);
	perf_family_reset(group ? event->leader : event, group);
}

void perf_event_reset(struct perf_event *event, bool group)
{
	if (event->inherit)
		reset_family(event, group);
	else
		change_members(event, reset_first_members, group, 0);
}

static void refresh_member(struct perf_context *context, void *argument)
{
	struct change *change = argument;

	change->member->event->output->overflows_left += (u32)change->value;
	change->value = true;
	set_enabled(context, change);
}

int perf_event_refresh(struct perf_event *event, int overflows)
{
	if (!event->first.pace || event->output->attr.inherit)
		return perf_refuse(-EINVAL, "REFRESH: the event is inherited, or does not sample");
	change_members(event, refresh_member, false, overflows);
	return 0;
}

static void restart_pace(struct perf_context *context, void *argument)
{
	const struct change *change = argument;

	perf_context_unplace(context);
	perf_pace_restart(change->member->pace, change->value);
	perf_context_commit(context);
}

int perf_event_set_period(struct perf_event *event, u64 period)
{
	struct perf_event_attr *attr;
	int error;

	if (!event->first.pace || !period)
		return perf_refuse(-EINVAL, "PERIOD: it is 0, or the event does not sample");
	attr = &event->output->attr;
	error = perf_check_period(period, attr->freq);
	if (error)
		return error;

	perf_guard_mutex();
	perf_store(attr->sample_period, period);
	if (!attr->freq) /* else each member adapts at its next overflow */
		visit_family(event, restart_pace, false, period);
	return 0;
}
