// SPDX-License-Identifier: MIT
/* Process groups and sessions, job-control stops, and ptrace as far as stopping and releasing. */
#include "harness/test.h"

#include <pthread.h>
#include <sys/ptrace.h>

#define CHECK_STOPS(pid, signal) CHECK_EQ(wait_status(pid, WUNTRACED), W_STOPCODE(signal))

static int wait_status(pid_t pid, int options)
{
	int status;

	CHECK_EQ(OK(waitpid(pid, &status, options)), pid);
	return status;
}

static void *count_for_ever(void *counter)
{
	for (;;)
		++*(volatile long *)counter;
	return NULL;
}

static void wait_for_progress(const volatile long *counter)
{
	for (long before = *counter; *counter == before;)
		sleep_ns(MSEC);
}

static void check_no_progress(const volatile long *counter)
{
	long before = *counter;

	sleep_ns(20 * MSEC);
	CHECK_EQ(*counter, before);
}

PROGRAM(exit_with_eleven)
{
	return 11;
}

PROGRAM(stop_at_once)
{
	raise(SIGSTOP);
	return 0;
}

TEST(a_signal_to_a_group_reaches_its_members_only)
{
	pid_t leader = CHILD(pause()), member = CHILD(pause()), outsider = CHILD(pause());

	OK(setpgid(leader, 0));
	OK(setpgid(member, leader));
	CHECK_EQ(getpgid(member), leader);
	CHECK_EQ(getpgid(outsider), getpgrp());
	OK(kill(-leader, SIGTERM));
	CHECK_KILLED(leader, SIGTERM);
	CHECK_KILLED(member, SIGTERM);
	CHECK_EQ(waitpid(outsider, NULL, WNOHANG), 0);
}

TEST(setpgid_is_for_oneself_and_children_before_their_exec)
{
	pid_t child = CHILD(exec_program("stop_at_once", NULL));

	CHECK_STOPS(child, SIGSTOP);
	FAILS(setpgid(child, 0), EACCES);
	FAILS(setpgid(getppid(), 0), ESRCH);
	FAILS(setpgid(0, -1), EINVAL);
	FAILS(setpgid(0, NO_SUCH_PID), EPERM);
	FAILS(getpgid(NO_SUCH_PID), ESRCH);
}

static void lead_a_session(void)
{
	pid_t old_group = getpgrp();

	CHECK_EQ(setsid(), getpid());
	CHECK_EQ(getsid(0), getpid());
	CHECK_EQ(getpgrp(), getpid());
	FAILS(setpgid(0, old_group), EPERM);
}

TEST(setsid_makes_a_session_unless_the_caller_leads_a_group)
{
	FAILS(setsid(), EPERM);
	IN_CHILD(lead_a_session());
}

static void count_in_two_threads(long *counters)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, count_for_ever, &counters[1]), 0);
	count_for_ever(&counters[0]);
}

TEST(a_stop_halts_all_threads_until_sigcont_and_wait_reports_each_once, .on = ICOUNT | SMP)
{
	long *counters = shared_memory(PAGE);
	pid_t child = CHILD(count_in_two_threads(counters));

	wait_for_progress(&counters[1]);
	OK(kill(child, SIGTSTP));
	CHECK_STOPS(child, SIGTSTP);
	CHECK_EQ(waitpid(child, NULL, WUNTRACED | WNOHANG), 0);
	check_no_progress(&counters[0]);
	check_no_progress(&counters[1]);
	OK(kill(child, SIGCONT));
	CHECK(WIFCONTINUED(wait_status(child, WCONTINUED)));
	CHECK_EQ(waitpid(child, NULL, WCONTINUED | WNOHANG), 0);
	wait_for_progress(&counters[0]);
	wait_for_progress(&counters[1]);
}

TEST(a_stopped_process_dies_of_sigkill_at_once_and_of_others_when_continued)
{
	pid_t first = CHILD(raise(SIGSTOP)), second = CHILD(raise(SIGSTOP));

	CHECK_STOPS(first, SIGSTOP);
	CHECK_STOPS(second, SIGSTOP);
	OK(kill(first, SIGKILL));
	CHECK_KILLED(first, SIGKILL);
	OK(kill(second, SIGTERM));
	sleep_ns(10 * MSEC);
	CHECK_EQ(waitpid(second, NULL, WNOHANG), 0);
	OK(kill(second, SIGCONT));
	CHECK_KILLED(second, SIGTERM);
}

TEST(sigchld_tells_of_stops_unless_sa_nocldstop)
{
	struct timespec a_while = { 0, 10 * MSEC };
	pid_t child = CHILD(pause());
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	block_signal(SIGCHLD);
	OK(kill(child, SIGSTOP));
	OK(sigwaitinfo(&set, &info));
	CHECK_EQ(info.si_code, CLD_STOPPED);
	CHECK_EQ(info.si_status, SIGSTOP);
	OK(kill(child, SIGCONT));
	OK(sigwaitinfo(&set, &info));
	CHECK_EQ(info.si_code, CLD_CONTINUED);

	OK(sigaction(SIGCHLD, &(struct sigaction){ .sa_flags = SA_NOCLDSTOP }, NULL));
	OK(kill(child, SIGSTOP));
	FAILS(sigtimedwait(&set, &info, &a_while), EAGAIN);
}

TEST(a_sleep_goes_on_through_a_stop_and_ends_on_time)
{
	long start = now_ns();
	pid_t child = CHILD(OK(nanosleep(&(struct timespec){ 0, 100 * MSEC }, NULL)));

	sleep_ns(30 * MSEC);
	OK(kill(child, SIGSTOP));
	sleep_ns(30 * MSEC);
	OK(kill(child, SIGCONT));
	CHECK_EXITS(child, 0);
	CHECK_IN(now_ns() - start, 100 * MSEC, 110 * MSEC);
}

TEST(sigcont_discards_a_pending_stop)
{
	sigset_t set;

	block_signal(SIGTSTP);
	OK(raise(SIGTSTP));
	OK(raise(SIGCONT));
	OK(sigpending(&set));
	CHECK(!sigismember(&set, SIGTSTP));
}

TEST(an_orphaned_group_ignores_terminal_stops)
{
	IN_CHILD(OK(setsid()); OK(raise(SIGTSTP)));
}

TEST(a_traced_child_stops_after_exec_until_it_is_released)
{
	for (int detach = 0; detach < 2; detach++) {
		pid_t child = CHILD(OK(ptrace(PTRACE_TRACEME, 0, 0, 0));
				    exec_program("exit_with_eleven", NULL));

		CHECK_EQ(wait_status(child, 0), W_STOPCODE(SIGTRAP));
		OK(ptrace(detach ? PTRACE_DETACH : PTRACE_CONT, child, 0, 0));
		CHECK_EXITS(child, 11);
	}
}

TEST(the_tracer_may_drop_or_replace_each_signal)
{
	pid_t child = CHILD(OK(ptrace(PTRACE_TRACEME, 0, 0, 0)); raise(SIGTERM); raise(SIGCHLD));

	CHECK_EQ(wait_status(child, 0), W_STOPCODE(SIGTERM));
	FAILS(ptrace(PTRACE_CONT, child, 0, 99), EIO);
	OK(ptrace(PTRACE_CONT, child, 0, 0));
	CHECK_EQ(wait_status(child, 0), W_STOPCODE(SIGCHLD));
	OK(ptrace(PTRACE_CONT, child, 0, SIGUSR1));
	CHECK_KILLED(child, SIGUSR1);
}

static void stop_and_release(pid_t target, const long *counter)
{
	OK(ptrace(PTRACE_ATTACH, target, 0, 0));
	CHECK_EQ(wait_status(target, 0), W_STOPCODE(SIGSTOP));
	check_no_progress(counter);
	FAILS(ptrace(PTRACE_ATTACH, target, 0, 0), EPERM);
	OK(ptrace(PTRACE_DETACH, target, 0, 0));
	wait_for_progress(counter);
}

TEST(attach_stops_a_child_or_a_stranger_and_detach_releases_it, .on = ICOUNT | SMP)
{
	long *counter = shared_memory(PAGE);
	pid_t target = CHILD(count_for_ever(counter));

	stop_and_release(target, counter);
	IN_CHILD(stop_and_release(target, counter));
}

TEST(a_tracers_exit_releases_its_tracee)
{
	long *counter = shared_memory(PAGE);
	pid_t target = CHILD(count_for_ever(counter));

	IN_CHILD(OK(ptrace(PTRACE_ATTACH, target, 0, 0)); wait_status(target, 0));
	wait_for_progress(counter);
}

TEST(ptrace_refuses_the_wrong_targets)
{
	pid_t child = CHILD(pause());

	FAILS(ptrace(PTRACE_CONT, child, 0, 0), ESRCH);
	FAILS(ptrace(PTRACE_ATTACH, NO_SUCH_PID, 0, 0), ESRCH);
	FAILS(ptrace(PTRACE_ATTACH, getpid(), 0, 0), EPERM);
	IN_CHILD(OK(ptrace(PTRACE_TRACEME, 0, 0, 0));
		 FAILS(ptrace(PTRACE_TRACEME, 0, 0, 0), EPERM));
	become_user(USER_ID);
	FAILS(ptrace(PTRACE_ATTACH, child, 0, 0), EPERM);
}
