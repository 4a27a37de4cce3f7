// SPDX-License-Identifier: MIT
/* Random calls on processes, signals and timers. None signals outside the worker's group. */
#include "chaos.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#define CALLS_PER_CHILD 40

/* Calls that can harm only the caller, with arguments of no particular meaning. */
ACTION(call_blindly, 10)
{
	long call = ONE_OF(
		SYS_fcntl, SYS_ioctl, SYS_lseek, SYS_fstat, SYS_getdents64, SYS_readv, SYS_writev,
		SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_ppoll, SYS_pselect6, SYS_epoll_pwait,
		SYS_pipe2, SYS_getcwd, SYS_readlinkat, SYS_newfstatat, SYS_faccessat, SYS_mincore,
		SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_nanosleep,
		SYS_clock_nanosleep, SYS_clock_gettime, SYS_getitimer, SYS_timer_create,
		SYS_timer_settime, SYS_timer_delete, SYS_rt_sigpending, SYS_rt_sigtimedwait,
		SYS_sigaltstack, SYS_sched_getaffinity, SYS_getrusage, SYS_times, SYS_uname,
		SYS_sysinfo, SYS_getgroups, SYS_getrlimit, SYS_waitid, SYS_execve, SYS_bpf,
		SYS_perf_event_open, SYS_sendfile, SYS_copy_file_range, SYS_flock, SYS_dup3,
		SYS_close_range, SYS_preadv2, SYS_pwritev2, SYS_sendto, SYS_recvfrom,
		SYS_getsockopt, SYS_setsockopt, SYS_statx, SYS_timerfd_settime, SYS_timer_gettime,
		SYS_membarrier, SYS_mbind, SYS_get_mempolicy, SYS_capset, SYS_prctl, SYS_setrlimit,
		SYS_unshare, SYS_rt_sigaction);
	long words[6];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] =
			ONE_OF(awkward_number(), below(16), (long)any_pointer(), any_descriptor());
	if (call == SYS_fcntl && (words[1] == F_SETOWN || words[1] == F_SETOWN_EX))
		return -1;
	return syscall(call, words[0], words[1], words[2], words[3], words[4], words[5]);
}

ACTION(use_futex, 2)
{
	long operation = ONE_OF(FUTEX_WAIT, FUTEX_WAKE, FUTEX_CMP_REQUEUE, FUTEX_WAKE_OP) |
			 ONE_OF(0, FUTEX_PRIVATE_FLAG);

	return syscall(SYS_futex, any_pointer(), operation, below(2),
		       &(struct timespec){ 0, 100000 }, any_pointer(), awkward_number());
}

/* A child that is still ours, or the caller: a reaped id may be somebody else's by now. */
static pid_t any_relative(void)
{
	pid_t child = recall(CHILDREN);

	return child && getpgid(child) == getpgrp() ? child : getpid();
}

ACTION(send_signal, 4)
{
	pid_t target = any_relative();
	int signal = (int)ONE_OF(SIGUSR1, SIGCONT, SIGCHLD, SIGTRAP, SIGRTMIN + below(40));

	if (target != getpid() && one_in(2))
		signal = (int)ONE_OF(SIGKILL, SIGSTOP, below(NSIG));
	if (one_in(3))
		return sigqueue(target, signal, (union sigval){ 0 });
	return one_in(2) ? kill(target, signal) : tgkill(target, target, signal);
}

ACTION(mask_signals, 2)
{
	uint64_t set = random_word() & ~(1UL << (SIGALRM - 1) | 1UL << (SIGSEGV - 1) |
					 1UL << (SIGBUS - 1) | 1UL << (SIGILL - 1));

	return syscall(SYS_rt_sigprocmask, below(4), &set, one_in(2) ? NULL : any_pointer(),
		       sizeof(set));
}

ACTION(start_timer, 1)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo =
					  (int)ONE_OF(SIGUSR2, SIGCONT, SIGTSTP, below(NSIG)) };
	long interval = one_in(100) ? 1 + (long)below(10000) : ONE_OF(0, 20000000);
	struct itimerspec times = { { 0, interval }, { 0, 1 + (long)below(5000000) } };
	timer_t timer;

	if (timer_create((clockid_t)below(4), &event, &timer))
		return -1;
	return timer_settime(timer, 0, &times, NULL);
}

/* Returns from a signal that never came, with whatever is at the stack pointer as its frame. */
static _Noreturn void return_from_nowhere(void *frame)
{
	__asm__ volatile("mov sp, %0; mov x8, %1; svc #0"
			 :
			 : "r"((uintptr_t)frame & -16UL), "i"(SYS_rt_sigreturn)
			 : "x8");
	_exit(0);
}

static void exec_self(void)
{
	execl("/proc/self/exe", "chaos", NULL);
}

static pid_t fork_or_clone(void)
{
	long flags = ONE_OF(CLONE_FILES, CLONE_FS, CLONE_VFORK, CLONE_PARENT) |
		     ONE_OF(0, SIGCHLD, SIGUSR1);

	return one_in(4) ? (pid_t)syscall(SYS_clone, flags, 0, 0, 0, 0) : fork();
}

ACTION(start_process, 3)
{
	uint64_t seed = random_word();
	pid_t child = generation < 2 ? fork_or_clone() : -1;

	if (child)
		return remember(CHILDREN, child);
	generation++;
	act(seed, (long)below(CALLS_PER_CHILD));
	if (one_in(3))
		exec_self();
	if (one_in(5))
		return_from_nowhere(any_pointer());
	if (one_in(5))
		syscall(SYS_exit, 0); /* its other threads go on without a leader */
	_exit(0);
}

static int rewrite_a_handler(void *unused)
{
	struct sigaction action;

	(void)unused;
	sigaction(SIGUSR2, NULL, &action);
	sigaction(SIGUSR2, &action, NULL);
	if (one_in(3))
		exec_self();
	return 0;
}

/* The child uses the caller's thread-local state, so the caller waits for it. */
ACTION(share_handlers, 1)
{
	char stack[8 * PAGE] __attribute__((aligned(16)));

	return remember(CHILDREN, clone(rewrite_a_handler, stack + sizeof(stack),
					CLONE_VM | CLONE_SIGHAND | CLONE_VFORK | SIGCHLD, NULL));
}

static void *run_thread(void *seed)
{
	generation = 2;
	act((uintptr_t)seed, CALLS_PER_CHILD);
	if (one_in(20))
		exec_self();
	return NULL;
}

ACTION(start_thread, 2)
{
	pthread_t thread;

	if (generation >= 2 || pthread_create(&thread, NULL, run_thread, (void *)random_word()))
		return -1;
	return pthread_detach(thread);
}

ACTION(reap, 2)
{
	return wait4(-1, one_in(2) ? NULL : any_pointer(),
		     WNOHANG | (int)ONE_OF(0, WUNTRACED, WCONTINUED), NULL);
}

ACTION(trace, 2)
{
	return ptrace(ONE_OF(PTRACE_ATTACH, PTRACE_CONT, PTRACE_DETACH), any_relative(), NULL,
		      NULL);
}

ACTION(migrate, 3)
{
	unsigned long cpus = below(32);

	return one_in(3) ? sched_yield()
			 : syscall(SYS_sched_setaffinity, any_relative(), sizeof(cpus), &cpus);
}
