// SPDX-License-Identifier: MIT
/*
 * What a process does about each signal. Processes that share their actions are rare, so each has
 * its own table, and a change is written to them all.
 *
 * Locking: tasks_lock.
 */
#include "signal.h"

bool action_ignores(const struct process *process, int signo)
{
	unsigned long handler = action_of(process, signo)->sa_handler;

	/* init gets only the signals that it has a handler for. */
	return handler == SIG_IGN || (handler == SIG_DFL && (sigmask(signo) & IGNORED_BY_DEFAULT ||
							     process == init_process));
}

static void store_action(struct process *process, int signo, const struct sigaction *action)
{
	process->actions[signo - 1] = *action;
	if (process->has_parked_timers && !action_ignores(process, signo))
		timers_unpark(process);
}

void action_set(int signo, const struct sigaction *action)
{
	struct process *peer;

	store_action(current->process, signo, action);
	list_for_each(peer, &current->process->action_peers, action_peers)
		store_action(peer, signo, action);
}

void action_reset_handler(int signo)
{
	struct sigaction action = *action_of(current->process, signo);

	action.sa_handler = SIG_DFL;
	action_set(signo, &action);
}
