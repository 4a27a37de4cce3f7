// SPDX-License-Identifier: MIT
/*
 * Opening and closing events.
 *
 * An open validates, allocates, and then commits in one call on the context, which cannot fail.
 *
 * Locking: the mutex. The links between the events of a group change in the call on the first
 * member's context, so the owner of that context may follow them too.
 */
#include "family.h"
#include "output.h"

u64 perf_last_id;

static struct perf_event *alloc_event(const struct perf_request *request, size_t size)
{
	const struct perf_event_attr *attr = request->attr;
	const struct perf_event *leader = request->leader;
	struct perf_event *event = perf_host_alloc(size);

	if (!event)
		return NULL;
	event->per_task = request->task != NULL;
	event->tid = request->task ? perf_host_ids(request->task).tid : 0;
	event->cpu = (short)request->cpu;
	event->read_format = attr->read_format;
	event->inherit = request->task && attr->inherit;
	event->inherit_thread =
		leader ? leader->inherit_thread : request->task && attr->inherit_thread;
	event->remove_on_exec = attr->remove_on_exec;
	event->pinned = attr->pinned;
	event->exclusive = attr->exclusive;
	event->exclude_user = attr->exclude_user;
	event->exclude_kernel = attr->exclude_kernel;
	event->leader = event;
	event->group_size = 1;
	event->read_size = perf_read_size(event->read_format, 1);
	perf_list_init(&event->members);

	event->first.event = event;
	event->first.enabled = !attr->disabled;
	event->first.on_exec = attr->enable_on_exec;
	return event;
}

static void free_event(struct perf_event *event)
{
	if (event->pmu && event->pmu->destroy)
		event->pmu->destroy(event);
	if (event->output)
		perf_host_free(event->output);
	if (event->slots)
		perf_host_free(event->slots);
	perf_host_free(event);
}

static PERF_APART void resize_group(struct perf_event *leader, unsigned int size)
{
	leader->group_size = size;
	for (struct perf_event *event = leader; event; event = event->sibling)
		event->read_size = perf_read_size(event->read_format, size);
}

static void join_group(struct perf_event *event, struct perf_event *leader)
{
	struct perf_event *last = leader;

	while (last->sibling)
		last = last->sibling;
	last->sibling = event;
	event->leader = leader;
	resize_group(leader, leader->group_size + 1);
}

static void leave_group(struct perf_event *event)
{
	struct perf_event *before = event->leader;
	struct perf_event *sibling;

	if (event != before) {
		while (before->sibling != event)
			before = before->sibling;
		before->sibling = event->sibling;
		resize_group(event->leader, event->leader->group_size - 1);
		return;
	}
	while ((sibling = event->sibling)) {
		event->sibling = sibling->sibling;
		sibling->sibling = NULL;
		sibling->leader = sibling;
		resize_group(sibling, 1);
	}
}

/* The member of @leader that watches the task it was opened on, if that is in @context. */
static struct perf_member *find_leader(struct perf_context *context, const struct perf_event *event,
				       struct perf_event *leader)
{
	struct perf_member *member = &leader->first;

	if (!leader->inherit)
		return member->context == context && !member->retired ? member : NULL;

	/* Twins trade contexts, so any of the family may be the one. */
	if (leader->tid == event->tid)
		perf_for_each(member, &context->groups, group_node)
			if (member->event == leader)
				return member;
	return NULL;
}

/* All that can still fail once the context is known. first.leader is NULL for a new group. */
static int prepare(struct perf_event *event, const struct perf_request *request)
{
	struct perf_member *member = &event->first;
	int error = 0;

	if (request->leader) {
		member->leader = find_leader(member->context, event, request->leader);
		if (!member->leader)
			return perf_refuse(-EINVAL, "group_fd: it watches another task or CPU");
		error = perf_check_group(event, request);
	}
	if (!error && request->output)
		error = perf_output_prepare_redirect(event, request->output);
	if (!error && request->prepare)
		error = request->prepare(request, event);
	if (!error && event->pmu->attach)
		error = event->pmu->attach(member);
	return error;
}

/* Keeps the counts by which hooks are skipped. @change is 1 or -1. */
static void tell_hooks(const struct perf_event *event, int change)
{
	bool listens = event->pmu == &perf_occurrence_pmu;

	if (!event->per_task)
		perf_store(perf_nr_cpu_events, perf_nr_cpu_events + change);
	if (listens)
		perf_store(perf_nr_listeners[event->config],
			   perf_nr_listeners[event->config] + change);
	if ((listens && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	    (event->output && (event->output->wants & PERF_WANTS_SWITCH)))
		perf_store(perf_nr_switch_watchers, perf_nr_switch_watchers + change);
}

static void commit(struct perf_context *context, void *argument)
{
	struct perf_event *event = argument;
	struct perf_member *member = &event->first;

	if (event->inherit && context->clan)
		perf_clan_leave(context);
	if (member->leader)
		join_group(event, member->leader->event);
	perf_member_insert(member, member->leader);
	perf_group_update(member->leader);
	perf_context_reshape(context);
}

static void abandon(struct perf_context *context, void *unused)
{
	(void)unused;
	perf_context_reshape(context);
}

static int install(struct perf_event *event, const struct perf_request *request)
{
	struct perf_context *context;
	int error;

	perf_guard_mutex();
	error = perf_context_get(request->task, request->cpu, &context);
	if (!context)
		return error;
	event->first.context = context;
	if (!error)
		error = prepare(event, request);

	if (error) {
		perf_context_call(context, abandon, NULL);
	} else {
		event->id = ++perf_last_id;
		if (event->first.pace)
			event->first.pace->stream_id = event->id;
		if (request->output)
			perf_output_redirect(event, request->output);
		tell_hooks(event, 1);
		perf_context_call(context, commit, event);
	}
	perf_context_put(context);
	return error;
}

int perf_event_open(const struct perf_request *request, struct perf_event **opened)
{
	struct perf_event *event;
	size_t size = sizeof(*event) + request->host_size;
	int error = perf_check_request(request);

	if (error)
		return error;
	event = alloc_event(request, size);
	if (!event)
		return -ENOMEM;

	error = perf_pmu_bind(event, request);
	if (!error && perf_needs_output(request->attr))
		error = perf_output_create(event, request->attr);
	if (!error)
		error = install(event, request);
	if (error)
		free_event(event);
	else
		*opened = event;
	return error;
}

struct removal {
	struct perf_member *member;
	struct perf_list removed;
};

static void remove_member(struct perf_context *context, void *argument)
{
	struct removal *removal = argument;
	struct perf_member *member = removal->member;

	if (member == &member->event->first)
		leave_group(member->event);
	if (!member->retired)
		perf_member_remove(member, &removal->removed);
	perf_context_reshape(context);
}

static void uninstall(struct perf_event *event)
{
	struct removal removal = { .member = &event->first };

	perf_guard_mutex();
	perf_list_init(&removal.removed);
	perf_context_call(event->first.context, remove_member, &removal);
	while (!perf_list_empty(&event->members)) {
		removal.member = perf_list_entry(event->members.prev, removal.member, family_node);
		perf_context_call_far(removal.member->context, remove_member, &removal);
	}
	perf_members_release(&removal.removed);

	if (event->output)
		perf_output_close(event->output);
	tell_hooks(event, -1);
	perf_context_put(event->first.context);
}

void perf_event_close(struct perf_event *event)
{
	uninstall(event);
	free_event(event);
}
