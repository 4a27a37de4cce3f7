// SPDX-License-Identifier: MIT
/*
 * Fork, exec and exit: how families grow, change and shrink.
 *
 * Locking: each is one step under the mutex, so a control call or a close that races with it
 * comes wholly before or wholly after.
 */
#include "family.h"
#include "output.h"

static PERF_HOT void remove_everything(struct perf_context *context, void *removed)
{
	struct perf_member *leader;

	perf_context_unplace(context);
	perf_for_each_safe(leader, &context->groups, group_node)
		perf_group_remove(leader, removed);
	perf_context_reshape(context);
}

/* Runs @function, which may remove members, on the context of @task. */
static void change_task(struct perf_task *task, perf_call_t *function)
{
	struct perf_context *context = perf_context_pin(task);
	struct perf_list removed;

	if (!context)
		return;
	perf_list_init(&removed);
	perf_context_call(context, function, &removed);
	perf_members_release(&removed);
}

static int clone_group(struct perf_member *model, struct perf_context *context)
{
	struct perf_member *leader = NULL;

	for (; model; model = model->sibling) {
		const struct pmu *pmu = model->event->pmu;
		struct perf_member *member = perf_member_clone(model, context);
		int error;

		if (!member)
			return -ENOMEM;
		error = pmu->attach ? pmu->attach(member) : 0;
		if (error) {
			perf_host_free(member);
			return error;
		}
		perf_member_insert(member, leader);
		leader = member->leader;
	}
	perf_group_update(leader);
	return 0;
}

/* Nobody else can reach @child yet, so the caller is as good as its owner. */
static PERF_HOT int clone_groups(struct perf_context *parent, struct perf_context *child,
				 bool is_thread)
{
	struct perf_member *leader;

	perf_for_each(leader, &parent->groups, group_node) {
		const struct perf_event *event = leader->event;
		int error;

		if (!event->inherit || (event->inherit_thread && !is_thread))
			continue;
		error = clone_group(leader, child);
		if (error)
			return error;
	}
	perf_context_reshape(child);
	return 0;
}

int perf_task_fork(struct perf_task *child, bool is_thread)
{
	struct perf_task *task = perf_host_current();
	struct perf_context *parent, *context;
	u32 left_behind;
	int error;

	if (!perf_load(task->context))
		return 0;

	/* The parent's context needs no pin: its twin would serve just as well. */
	perf_guard_mutex();
	parent = perf_load(task->context);
	if (!parent)
		return 0;
	left_behind = is_thread ? 0 : parent->nr_thread_only;
	if (parent->nr_inheritable == left_behind)
		return 0;

	if (!left_behind && perf_clan_ensure(parent))
		return -ENOMEM;
	context = perf_context_alloc(child);
	if (!context)
		return -ENOMEM;
	if (!left_behind)
		perf_clan_adopt(parent->clan, context);
	error = clone_groups(parent, context, is_thread);
	if (error)
		change_task(child, remove_everything);
	else if (left_behind)
		perf_clan_seek(context);
	perf_context_put(context);
	return error;
}

void perf_task_fork_abort(struct perf_task *child)
{
	if (!perf_load(child->context))
		return;
	perf_guard_mutex();
	change_task(child, remove_everything);
}

void perf_task_fork_done(struct perf_task *child)
{
	if (perf_wants_side_band())
		perf_report_task(PERF_RECORD_FORK, child, perf_host_ids(perf_host_current()));
}

static bool changes_on_exec(const struct perf_member *member)
{
	return member->on_exec || member->event->remove_on_exec;
}

static void exec_member(struct perf_member *member, struct perf_list *removed)
{
	perf_context_unplace(member->context); /* to take many off one by one would be quadratic */
	if (member->pooled)
		perf_clan_leave(member->context);
	if (member->on_exec) {
		member->on_exec = false;
		member->enabled = true;
		perf_group_update(member->leader);
	} else if (member == member->leader) {
		perf_group_remove(member, removed);
	} else {
		perf_member_remove(member, removed);
	}
}

static void apply_exec(struct perf_context *context, void *removed)
{
	struct perf_member *leader, *next;

	perf_for_each_safe(leader, &context->groups, group_node) {
		for (struct perf_member *member = leader; member; member = next) {
			next = member->sibling;
			if (!member->retired && changes_on_exec(member))
				exec_member(member, removed);
		}
	}
	perf_context_reshape(context);
}

void perf_task_exec(bool privileged)
{
	struct perf_task *task = perf_host_current();
	struct perf_context *context;
	bool was_in_clan;

	/* With perf_context_alloc(): we see the context, or its open sees the new credentials. */
	if (!__atomic_load_n(&task->context, __ATOMIC_SEQ_CST))
		return;
	perf_guard_mutex();
	context = perf_load(task->context);
	was_in_clan = context && context->clan;
	change_task(task, privileged ? remove_everything : apply_exec);
	context = perf_load(task->context);
	if (was_in_clan && context && !context->clan)
		perf_clan_seek(context);
}

static void apply_exit(struct perf_context *context, void *removed)
{
	struct perf_member *leader;

	perf_context_unplace(context);
	perf_for_each(leader, &context->groups, group_node)
		for (struct perf_member *member = leader; member; member = member->sibling)
			if (member->event->output)
				perf_report_final_values(member);
	remove_everything(context, removed);
}

void perf_task_exit(u32 parent_pid)
{
	struct perf_task *task = perf_host_current();
	bool has_context;

	/* With perf_context_get(): an open lands in the context that we see, or gets -ESRCH. */
	__atomic_store_n(&task->exited, true, __ATOMIC_SEQ_CST);
	has_context = __atomic_load_n(&task->context, __ATOMIC_SEQ_CST);

	if (perf_is_watching(task) && perf_wants_side_band())
		perf_report_task(PERF_RECORD_EXIT, task,
				 (struct perf_ids){ parent_pid, parent_pid });
	if (has_context) {
		perf_guard_mutex();
		change_task(task, apply_exit);
	}
}
