// SPDX-License-Identifier: MIT
/*
 * ptrace(2), as far as stopping and releasing: a traced task stops before each signal, and its
 * tracer hears of that through wait(2). The tracer's list holds a reference to each tracee.
 */
#include <tally/syscall.h>
#include <uapi/wait.h>

#include "../signal/signal.h"

static void ptrace_link(struct task *task, struct process *tracer)
{
	task->ptrace =
		(struct ptrace){ .tracer = tracer, .is_privileged = capable(CAP_SYS_PTRACE) };
	list_add_tail(&task_get(task)->ptrace.node, &tracer->tracees);
}

void ptrace_unlink(struct task *task)
{
	list_del(&task->ptrace.node);
	task->ptrace.tracer = NULL;
	task_put(task);
}

static void resume(struct task *task, int signo)
{
	task->ptrace.signal = signo;
	task->ptrace.stopped = false;
	task->ptrace.has_report = false;
	wake_up_state(task, TASK_TRACED);
}

/* The tracer has gone. A signal that it never heard of goes through. */
void ptrace_release(struct task *task)
{
	if (task->ptrace.stopped)
		resume(task, task->ptrace.has_report ? task->ptrace.signal : 0);
	ptrace_unlink(task);
}

static void report(int status, int signo)
{
	current->ptrace.report = status;
	current->ptrace.has_report = true;
	notify_parent(current->ptrace.tracer, current, signo, status);
}

int ptrace_stop(int signo)
{
	struct ptrace *trace = &current->ptrace;

	trace->stopped = true;
	trace->signal = signo;
	report(STATUS_STOPPED(signo),
	       action_of(trace->tracer, SIGCHLD)->sa_flags & SA_NOCLDSTOP ? 0 : SIGCHLD);
	while (trace->stopped && !fatal_signal_pending())
		sleep_unlocked(TASK_TRACED);

	trace->stopped = false;
	trace->has_report = false;
	return fatal_signal_pending() ? 0 : trace->signal;
}

/* A tracer that is also the parent hears of the exit once, as the parent. */
void ptrace_exit(int status)
{
	struct process *process = current->process;

	if (current == process->leader && current->ptrace.tracer == process->parent)
		ptrace_unlink(current);
	else
		report(status, SIGCHLD);
}

static int trace_me(void)
{
	struct process *parent = current->process->parent;

	if (current->ptrace.tracer || parent == &idle_process)
		return -EPERM;
	ptrace_link(current, parent);
	return 0;
}

static int attach(struct task *task)
{
	if (task->process == current->process || task->exiting || task->ptrace.tracer ||
	    !may_inspect_locked(task))
		return -EPERM;
	ptrace_link(task, current->process);
	send_signal(task->process, task, KERNEL_SIGINFO(SIGSTOP));
	wake_up_state(task, TASK_STOPPED); /* to stop again, for its tracer */
	return 0;
}

SYSCALL(ptrace, long request, long pid, unsigned long addr, unsigned long data)
{
	struct task *task;

	guard(spinlock_irqsave)(&tasks_lock);
	if (request == PTRACE_TRACEME)
		return trace_me();

	task = task_find(pid);
	if (task && request == PTRACE_ATTACH)
		return attach(task);
	if (!task || task->ptrace.tracer != current->process)
		return -ESRCH;
	if (request == PTRACE_KILL)
		return send_signal(task->process, task, KERNEL_SIGINFO(SIGKILL));
	if (!task->ptrace.stopped)
		return -ESRCH;
	if ((request != PTRACE_CONT && request != PTRACE_DETACH) || data > NSIG)
		return -EIO;

	resume(task, data);
	if (request == PTRACE_DETACH)
		ptrace_unlink(task);
	return 0;
}
