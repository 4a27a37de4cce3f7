// SPDX-License-Identifier: MIT
/*
 * Members enter and leave their contexts.
 *
 * A member leaves in two steps. The context's owner removes it, which stops it and folds it into
 * its family. Then, with interrupts on again, it is released. An event's first member is part of
 * the event, so it keeps its last values and its context until the close.
 *
 * Locking: the mutex.
 */
#include "family.h"
#include "output.h"

/* Its values mean something for its own task, and not just as a part of the family's. */
static bool is_personal(const struct perf_member *member)
{
	const struct perf_event *event = member->event;
	const struct perf_output *output = event->output;

	return !event->inherit || event->pinned || event->user_access || member->pace ||
	       (output && output->attr.inherit_stat);
}

/* @change is 1 or -1. */
PERF_INLINE void keep_count(const struct perf_member *member, int change)
{
	const struct perf_event *event = member->event;
	struct perf_context *context = member->context;
	unsigned int wants = event->output ? event->output->wants : 0;

	if (event->inherit)
		context->nr_inheritable += change;
	if (event->inherit_thread)
		context->nr_thread_only += change;
	if (is_personal(member))
		context->nr_personal += change;
	if (wants)
		context->nr_side_band += change;
	if (wants & PERF_WANTS_SWITCH)
		context->nr_switch_recorders += change;
	if (event->user_access)
		context->nr_readers += change;
	if (event->user_access == PERF_ACCESS_ASKED)
		context->nr_askers += change;
}

/* A child's copy of @model, for perf_member_insert(). Its pace lies behind it. */
struct perf_member *perf_member_clone(struct perf_member *model, struct perf_context *context)
{
	struct perf_member *member =
		model->pace ? perf_host_alloc(sizeof(*member) + sizeof(*model->pace))
			    : perf_host_alloc(sizeof(*member));

	if (!member)
		return NULL;
	member->event = model->event;
	member->context = context;
	member->enabled = model->enabled;
	member->on_exec = model->on_exec;
	if (model->pace) {
		member->pace = (struct perf_pace *)(member + 1);
		member->pace->stream_id = ++perf_last_id;
		perf_pace_restart(member->pace, perf_load(model->pace->period));
	}
	return member;
}

/* Adds @member to the group of @leader, or as a group of its own. perf_group_update() follows. */
void perf_member_insert(struct perf_member *member, struct perf_member *leader)
{
	struct perf_context *context = member->context;

	if (leader) {
		struct perf_member *last = leader;

		while (last->sibling)
			last = last->sibling;
		last->sibling = member;
		member->leader = leader;
	} else {
		member->leader = member;
		perf_list_append(&context->groups, &member->group_node);
	}
	context->refs++;
	keep_count(member, 1);
	perf_family_add(member);
}

/* @member has stopped, and nothing leads to it any more. */
static void retire(struct perf_member *member, struct perf_list *removed)
{
	member->retired = true;
	member->enabled = false;
	member->leader = member;
	member->sibling = NULL;
	keep_count(member, -1);
	perf_family_remove(member);
	perf_list_append(removed, &member->family_node);
}

static void switch_off(struct perf_member *member)
{
	member->enabled = false;
	perf_group_update(member->leader);
}

void perf_group_remove(struct perf_member *leader, struct perf_list *removed)
{
	struct perf_member *next;

	switch_off(leader);
	perf_list_remove(&leader->group_node);
	for (struct perf_member *member = leader; member; member = next) {
		next = member->sibling;
		retire(member, removed);
	}
}

/* The siblings of a leader go on as groups of their own. */
void perf_member_remove(struct perf_member *member, struct perf_list *removed)
{
	struct perf_member *before = member->leader;
	struct perf_member *sibling;

	switch_off(member);
	if (member != before) {
		while (before->sibling != member)
			before = before->sibling;
		before->sibling = member->sibling;
	} else {
		while ((sibling = member->sibling)) {
			member->sibling = sibling->sibling;
			sibling->sibling = NULL;
			sibling->leader = sibling;
			perf_list_append(&member->context->groups, &sibling->group_node);
			perf_group_update(sibling);
		}
		perf_list_remove(&member->group_node);
	}
	retire(member, removed);
}

void perf_members_release(struct perf_list *removed)
{
	struct perf_member *member;

	perf_for_each_safe(member, removed, family_node) {
		struct perf_event *event = member->event;

		if (event->pmu->detach)
			event->pmu->detach(member);
		if (event->output && perf_list_empty(&event->members))
			perf_output_hang_up(event->output);
		if (member != &event->first) {
			perf_context_put(member->context);
			perf_host_free(member);
		}
	}
}
