// SPDX-License-Identifier: MIT
/*
 * A family's totals, at a cost that does not depend on how many of its members are asleep.
 *
 * Fork puts parent and child in one clan, and their inheritable members become pooled. Whatever a
 * pooled member counts also goes to its event's slot for that CPU, as does the time for which it
 * is placed. The time that passes for all of them alike goes to the clan's clock for that CPU,
 * once for the whole context. So a family's total is
 *
 *	event->settled		members that have retired, and what the pooled ones brought along
 *	+ its slots
 *	+ a clan's clock	for each clan in which the event is ticking
 *	+ each lone member	asked one by one
 *
 * event->members lists the lone members and those of each clan's head first. A read stops there.
 * A context leaves its clan when an open or an exec makes it differ from the others. After
 * an exec it seeks a new one, since the rest are likely to do just the same.
 *
 * Locking: the mutex. A slot or a clock belongs to its CPU.
 */
#include "family.h"

/* The next inheritable member of @context after @member, or the first after NULL. */
static struct perf_member *next_inheritable(struct perf_context *context,
					    struct perf_member *member)
{
	struct perf_list *node = member ? &member->leader->group_node : &context->groups;

	if (member && member->sibling)
		return member->sibling;
	for (node = node->next; node != &context->groups; node = node->next) {
		member = perf_list_entry(node, member, group_node);
		if (member->event->inherit)
			return member;
	}
	return NULL;
}

#define for_each_inheritable(member, context) \
	for (struct perf_member * (member) = NULL; ((member) = next_inheritable(context, member));)

static bool heads_clan(const struct perf_context *context)
{
	return context->clan->contexts.next == &context->clan_node;
}

/* The part of a pooled member's running time that no clan's clock stands for. */
static u64 unclocked_running(const struct perf_member *member)
{
	return member->steady ? member->time_running : perf_time_running(member);
}

static void deposit(const struct perf_member *member)
{
	struct perf_values *settled = &member->event->settled;

	settled->count += member->count;
	settled->enabled += member->time_enabled;
	settled->running += unclocked_running(member);
}

static void withdraw(const struct perf_member *member)
{
	struct perf_values *settled = &member->event->settled;

	settled->count -= member->count;
	settled->enabled -= member->time_enabled;
	settled->running -= unclocked_running(member);
}

static void enlist(struct perf_member *member, bool follows)
{
	member->follows = follows;
	if (follows)
		perf_list_append(&member->event->members, &member->family_node);
	else
		perf_list_prepend(&member->event->members, &member->family_node);
}

/* @member has not counted yet. */
void perf_family_add(struct perf_member *member)
{
	member->pooled = member->event->inherit && member->context->clan;
	enlist(member, member->pooled);
}

/* @member has stopped, so its times are plain values. */
void perf_family_remove(struct perf_member *member)
{
	if (!member->pooled && member->event->inherit)
		deposit(member);
	member->pooled = false;
	perf_list_remove(&member->family_node);
}

static void relist(struct perf_member *member, bool follows)
{
	perf_list_remove(&member->family_node);
	enlist(member, follows);
}

static void pool_members(struct perf_context *context, void *clan)
{
	perf_clan_adopt(clan, context);
	context->clan->clocks[perf_host_cpu()].running += context->time;
	for_each_inheritable(member, context) {
		member->pooled = true;
		deposit(member);
		relist(member, !heads_clan(context));
	}
	perf_context_reshape(context);
}

int perf_clan_ensure(struct perf_context *context)
{
	size_t size = perf_nr_cpus * sizeof(struct perf_slot);
	struct perf_clan *clan;

	if (context->clan)
		return 0;
	for_each_inheritable(member, context) {
		struct perf_event *event = member->event;

		if (!event->slots)
			event->slots = perf_host_alloc(size);
		if (!event->slots)
			return -ENOMEM;
	}
	clan = perf_host_alloc(sizeof(*clan) + size);
	if (!clan)
		return -ENOMEM;
	perf_list_init(&clan->contexts);
	perf_context_call(context, pool_members, clan);
	return 0;
}

void perf_clan_adopt(struct perf_clan *clan, struct perf_context *context)
{
	context->clan = clan;
	perf_list_append(&clan->contexts, &context->clan_node);
}

static bool are_alike(struct perf_context *one, struct perf_context *other)
{
	struct perf_member *a = NULL, *b = NULL;

	do {
		a = next_inheritable(one, a);
		b = next_inheritable(other, b);
	} while (a && b && a->event == b->event && a->enabled == b->enabled &&
		 a->on_exec == b->on_exec);
	return !a && !b;
}

void perf_clan_seek(struct perf_context *context)
{
	struct perf_member *own = next_inheritable(context, NULL), *member;

	if (!own)
		return;
	perf_for_each(member, &own->event->members, family_node) {
		if (member->follows)
			break;
		if (member->pooled && are_alike(context, member->context)) {
			perf_context_call(context, pool_members, member->context->clan);
			return;
		}
	}
	(void)perf_clan_ensure(context); /* without memory it stays lone, which only costs time */
}

PERF_APART void perf_clan_leave(struct perf_context *context)
{
	struct perf_clan *clan = context->clan;
	bool was_head = heads_clan(context);
	struct perf_context *heir;

	for_each_inheritable(member, context) {
		withdraw(member);
		member->pooled = false;
		relist(member, false);
	}
	clan->clocks[perf_host_cpu()].running -= context->time;
	perf_list_remove(&context->clan_node);
	context->clan = NULL;
	context->twins = NULL;

	if (perf_list_empty(&clan->contexts)) {
		perf_host_free(clan);
	} else if (was_head) {
		heir = perf_list_entry(clan->contexts.next, heir, clan_node);
		for_each_inheritable(member, heir)
			relist(member, false);
	}
}

PERF_APART void perf_clan_advance(struct perf_context *context, u64 elapsed)
{
	unsigned int cpu = perf_host_cpu();

	context->clan->clocks[cpu].running += elapsed;
	for (struct perf_member *member = context->placed; member; member = member->next_placed)
		if (member->pooled)
			member->event->slots[cpu].running += elapsed;
}

/* Brings this CPU's slots up to date with the pooled members that are running on it. */
static void flush_cpu(void)
{
	const struct perf_cpu *cpu = perf_this_cpu();
	struct perf_context *context = cpu->task_context;

	if (!context || !context->clan)
		return;
	perf_context_advance(context, perf_host_clock());
	if (context->counters)
		cpu->pmu->update(context->on_counter, context->counters);
	if (context->has_starters)
		for (struct perf_member *member = context->placed; member;
		     member = member->next_placed)
			if (!member->event->counters && member->event->pmu->read)
				member->event->pmu->read(member);
}

static struct perf_event *next_event(const struct perf_event *event, bool group)
{
	return group ? event->sibling : NULL;
}

/* @member speaks for its whole clan. */
static void add_clan_time(struct perf_totals *totals, const struct perf_member *member, u64 time)
{
	if (member->ticking)
		totals->enabled += time;
	if (member->steady)
		totals->running += time;
}

static void add_cpu(void *argument)
{
	struct perf_totals *totals = argument;
	struct perf_event *head = totals->head;
	unsigned int cpu = perf_host_cpu();
	u64 *count = totals->counts;
	struct perf_member *member;

	flush_cpu();
	totals->running += head->slots[cpu].running;
	for (struct perf_event *event = head; event; event = next_event(event, totals->group)) {
		if (event->slots)
			*count += event->slots[cpu].count;
		count += totals->stride;
	}
	perf_for_each(member, &head->members, family_node) {
		if (member->follows)
			break;
		if (member->pooled)
			add_clan_time(totals, member, member->context->clan->clocks[cpu].running);
	}
}

struct visit {
	struct perf_totals *totals;
	struct perf_member *member;
};

static void add_lone_member(struct perf_context *context, void *argument)
{
	const struct visit *visit = argument;
	struct perf_totals *totals = visit->totals;
	struct perf_member *member = visit->member;
	u64 *count = totals->counts;

	(void)context;
	totals->enabled += perf_time_enabled(member);
	totals->running += perf_time_running(member);

	/* The member's group lacks the events that joined after its fork. */
	for (struct perf_event *event = totals->head; event && member;
	     event = next_event(event, totals->group)) {
		if (member->event == event) {
			*count += perf_member_count(member);
			member = member->sibling;
		}
		count += totals->stride;
	}
}

/* Adds all but event->settled. */
void perf_family_read(struct perf_totals *totals)
{
	struct perf_member *member;

	if (totals->head->slots)
		perf_call_cpus(add_cpu, totals);
	perf_for_each(member, &totals->head->members, family_node) {
		if (member->follows)
			break;
		if (!member->pooled)
			perf_context_call(member->context, add_lone_member,
					  &(struct visit){ totals, member });
	}
}

static void reset_cpu(void *argument)
{
	const struct perf_totals *totals = argument;

	flush_cpu();
	for (struct perf_event *event = totals->head; event;
	     event = next_event(event, totals->group))
		if (event->slots)
			event->slots[perf_host_cpu()].count = 0;
}

/* Zeroes all but the members' own counts. */
void perf_family_reset(struct perf_event *head, bool group)
{
	if (head->slots)
		perf_call_cpus(reset_cpu, &(struct perf_totals){ .head = head, .group = group });
	for (struct perf_event *event = head; event; event = next_event(event, group))
		event->settled.count = 0;
}
