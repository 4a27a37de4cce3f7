// SPDX-License-Identifier: MIT
/* The system calls that send, mask, handle and wait for signals. */
#include <tally/syscall.h>
#include <tally/uaccess.h>

#include "signal.h"

#define KNOWN_ACTION_FLAGS                                                                  \
	(SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_RESTORER | SA_ONSTACK | SA_RESTART | \
	 SA_NODEFER | SA_RESETHAND)

/* If @process_id is not 0, the thread @id must belong to that process. */
static int send_from_user(enum id_kind kind, pid_t id, pid_t process_id, const struct siginfo *info)
{
	guard(spinlock_irqsave)(&tasks_lock);
	struct sender self = { current->cred.uid, current->cred.euid, current->process->sid,
			       capable(CAP_KILL) };

	if ((unsigned int)info->si_signo > NSIG)
		return -EINVAL;
	if (process_id && task_find(id) && task_find(id)->pid != process_id)
		return -ESRCH;
	return send_by_id(kind, id, info, &self);
}

#define USER_SIGINFO(signo, code)                   \
	(&(struct siginfo){ .si_signo = (signo),    \
			    .si_code = (code),      \
			    .si_pid = current->pid, \
			    .si_uid = current->cred.uid })

SYSCALL(kill, pid_t pid, int sig)
{
	pid_t group = pid == -1	 ? EVERY_GROUP
		      : pid == 0 ? READ_ONCE(current->process->pgid)
				 : -(long)pid;

	if (pid == INT_MIN)
		return -ESRCH;
	return send_from_user(pid > 0 ? ID_PROCESS : ID_GROUP, pid > 0 ? pid : group, 0,
			      USER_SIGINFO(sig, SI_USER));
}

SYSCALL(tkill, pid_t pid, int sig)
{
	return pid > 0 ? send_from_user(ID_THREAD, pid, 0, USER_SIGINFO(sig, SI_TKILL)) : -EINVAL;
}

SYSCALL(tgkill, pid_t tgid, pid_t pid, int sig)
{
	return pid > 0 && tgid > 0
		       ? send_from_user(ID_THREAD, pid, tgid, USER_SIGINFO(sig, SI_TKILL))
		       : -EINVAL;
}

static int queue_from_user(enum id_kind kind, pid_t id, pid_t process_id, int signo,
			   const struct siginfo __user *from)
{
	struct siginfo info;

	if (copy_from_user(&info, from, sizeof(info)))
		return -EFAULT;
	/* Only to itself may a task pose as the kernel, or as kill(2). */
	if ((info.si_code >= 0 || info.si_code == SI_TKILL) && id != current->tid)
		return -EPERM;
	info.si_signo = signo;
	return send_from_user(kind, id, process_id, &info);
}

SYSCALL(rt_sigqueueinfo, pid_t pid, int sig, const struct siginfo __user *uinfo)
{
	return queue_from_user(ID_PROCESS, pid, 0, sig, uinfo);
}

SYSCALL(rt_tgsigqueueinfo, pid_t tgid, pid_t pid, int sig, const struct siginfo __user *uinfo)
{
	return pid > 0 && tgid > 0 ? queue_from_user(ID_THREAD, pid, tgid, sig, uinfo) : -EINVAL;
}

SYSCALL(rt_sigaction, int sig, const struct sigaction __user *act, struct sigaction __user *oact,
	size_t sigsetsize)
{
	struct process *process = current->process;
	struct sigaction new, old;

	if (sigsetsize != sizeof(sigset_t))
		return -EINVAL;
	if (act && copy_from_user(&new, act, sizeof(new)))
		return -EFAULT;
	if (sig < 1 || sig > NSIG || (act && sigmask(sig) & UNBLOCKABLE))
		return -EINVAL;

	scoped_guard(spinlock_irqsave, &tasks_lock) {
		old = *action_of(process, sig);
		if (act) {
			new.sa_mask &= ~UNBLOCKABLE;
			new.sa_flags &= KNOWN_ACTION_FLAGS;
			action_set(sig, &new);
			if (action_ignores(process, sig))
				discard_everywhere(process, sigmask(sig));
		}
	}
	return oact ? copy_to_user(oact, &old, sizeof(old)) : 0;
}

void signal_set_mask(sigset_t mask)
{
	guard(spinlock_irqsave)(&tasks_lock);
	if (current->process->has_parked_timers && mask & ~current->blocked)
		timers_unpark(current->process);
	current->blocked = mask & ~UNBLOCKABLE;
	signal_recheck();
}

static int get_user_mask(sigset_t *mask, const sigset_t __user *from, size_t size)
{
	return size == sizeof(*mask) ? get_user(*mask, from) : -EINVAL;
}

SYSCALL(rt_sigprocmask, int how, const sigset_t __user *nset, sigset_t __user *oset,
	size_t sigsetsize)
{
	sigset_t old = current->blocked, mask;

	if (sigsetsize != sizeof(mask))
		return -EINVAL;
	if (nset) {
		if (get_user(mask, nset))
			return -EFAULT;
		if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
			return -EINVAL;
		signal_set_mask(how == SIG_BLOCK     ? old | mask
				: how == SIG_UNBLOCK ? old & ~mask
						     : mask);
	}
	return oset ? put_user(old, oset) : 0;
}

SYSCALL(rt_sigpending, sigset_t __user *uset, size_t sigsetsize)
{
	sigset_t pending =
		(READ_ONCE(current->pending.set) | READ_ONCE(current->process->pending.set)) &
		current->blocked;

	return sigsetsize > sizeof(pending) ? -EINVAL : copy_to_user(uset, &pending, sigsetsize);
}

static void use_temporary_mask(sigset_t mask)
{
	current->saved_blocked = current->blocked;
	atomic_or(&current->work, WORK_RESTORE_MASK);
	signal_set_mask(mask);
}

int signal_set_temporary_mask(const sigset_t __user *from, size_t size)
{
	sigset_t mask;
	int error = from ? get_user_mask(&mask, from, size) : 0;

	if (from && !error)
		use_temporary_mask(mask);
	return error;
}

void signal_end_temporary_mask(bool interrupted)
{
	if (interrupted || !(READ_ONCE(current->work) & WORK_RESTORE_MASK))
		return;
	atomic_clear(&current->work, WORK_RESTORE_MASK);
	signal_set_mask(current->saved_blocked);
}

SYSCALL(rt_sigsuspend, const sigset_t __user *unewset, size_t sigsetsize)
{
	sigset_t mask;
	int error = get_user_mask(&mask, unewset, sigsetsize);

	if (error)
		return error;
	use_temporary_mask(mask);
	sleep_until(KTIME_NEVER);
	return -ERESTARTNOHAND;
}

static int await_signal(sigset_t wanted, u64 deadline, struct siginfo *info)
{
	bool in_time = true;

	for (;;) {
		scoped_guard(spinlock_irqsave, &tasks_lock) {
			int signo = dequeue_signal(wanted, info);

			current->awaited = 0;
			signal_recheck();
			if (signo)
				return signo;
			if (!in_time)
				return -EAGAIN;
			if (signal_pending())
				return -EINTR;
			current->awaited = wanted;
		}
		in_time = !sleep_until(deadline);
	}
}

SYSCALL(rt_sigtimedwait, const sigset_t __user *uthese, struct siginfo __user *uinfo,
	const struct timespec __user *uts, size_t sigsetsize)
{
	u64 timeout = KTIME_NEVER;
	struct siginfo info;
	sigset_t wanted;
	int result = get_user_mask(&wanted, uthese, sigsetsize);

	if (!result && uts)
		result = get_user_timespec(uts, &timeout);
	if (result)
		return result;
	result = await_signal(wanted & ~UNBLOCKABLE, ktime_add(ktime_get(), timeout), &info);
	if (result > 0 && uinfo &&
	    (clear_user(uinfo, SI_MAX_SIZE) || copy_to_user(uinfo, &info, sizeof(info))))
		return -EFAULT;
	return result;
}

/* A stack that disarms itself is never in use, whatever SP says. */
static bool on_altstack(unsigned long sp)
{
	const struct sigaltstack *stack = &current->altstack;

	return !(stack->ss_flags & SS_AUTODISARM) && sp > stack->ss_sp &&
	       sp - stack->ss_sp <= stack->ss_size;
}

unsigned long signal_stack_top(unsigned long sp, const struct sigaction *action)
{
	const struct sigaltstack *stack = &current->altstack;

	return action->sa_flags & SA_ONSTACK && stack->ss_size && !on_altstack(sp)
		       ? stack->ss_sp + stack->ss_size
		       : sp;
}

int signal_set_altstack(const struct sigaltstack *stack, unsigned long sp)
{
	unsigned int mode = stack->ss_flags & ~SS_AUTODISARM;

	if (on_altstack(sp))
		return -EPERM;
	if (mode == SS_DISABLE) {
		current->altstack = (struct sigaltstack){ .ss_flags = SS_DISABLE };
		return 0;
	}
	if (mode && mode != SS_ONSTACK)
		return -EINVAL;
	if (stack->ss_size < MINSIGSTKSZ)
		return -ENOMEM;
	current->altstack = (struct sigaltstack){
		.ss_sp = stack->ss_sp,
		.ss_flags = stack->ss_flags & SS_AUTODISARM,
		.ss_size = stack->ss_size,
	};
	return 0;
}

SYSCALL(sigaltstack, const struct sigaltstack __user *uss, struct sigaltstack __user *uoss)
{
	unsigned long sp = task_regs(current)->sp;
	struct sigaltstack new, old = current->altstack;
	int error = 0;

	if (on_altstack(sp))
		old.ss_flags |= SS_ONSTACK;
	if (uss)
		error = copy_from_user(&new, uss, sizeof(new)) ?: signal_set_altstack(&new, sp);
	if (error || !uoss)
		return error;
	return copy_to_user(uoss, &old, sizeof(old));
}

SYSCALL(restart_syscall, void)
{
	struct resume resume = current->resume;

	current->resume.call = NULL;
	return resume.call ? resume.call(&resume) : -EINTR;
}
