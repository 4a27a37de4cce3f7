// SPDX-License-Identifier: MIT
/* Processes and threads: fork, vfork, clone, exec, exit and wait. */
#include "harness/test.h"

#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>

static pthread_t start_thread(void *(*run)(void *), void *arg)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, run, arg), 0);
	return thread;
}

static void *join(pthread_t thread)
{
	void *result;

	CHECK_EQ(pthread_join(thread, &result), 0);
	return result;
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void *spin_for_ever(void *unused)
{
	for (;;)
		__asm__ volatile("");
	return NULL;
}

PROGRAM(exit_with_argument)
{
	return (int)strtol(argv[1], NULL, 10);
}

TEST(a_child_has_its_own_pid_and_memory_and_shares_open_files)
{
	int fd = OK(open("file", O_RDWR | O_CREAT, 0644));
	static volatile int value = 1;
	pid_t parent = getpid();

	IN_CHILD(CHECK_NE(getpid(), parent); CHECK_EQ(gettid(), getpid());
		 CHECK_EQ(getppid(), parent); value = 2; CHECK_EQ(write(fd, "abc", 3), 3));
	CHECK_EQ(value, 1);
	CHECK_EQ(lseek(fd, 0, SEEK_CUR), 3);
}

TEST(only_the_low_byte_of_an_exit_status_is_kept)
{
	CHECK_EXITS(CHILD(_exit(0x1ff)), 0xff);
}

TEST(vfork_holds_the_parent_until_exit_or_exec, .on = ICOUNT | SMP)
{
	static volatile int stage;
	char *argv[] = { "exit_with_argument", "7", NULL };
	pid_t child = vfork();

	if (!child) {
		sleep_ns(5 * MSEC); /* NOLINT(clang-analyzer-unix.Vfork) */
		stage = 1;
		_exit(3);
	}
	CHECK_EQ(stage, 1);
	CHECK_EXITS(child, 3);

	/* posix_spawn is a vfork that reports the errno of exec through the shared memory. */
	CHECK_EQ(posix_spawn(&child, "/proc/self/exe", NULL, NULL, argv, environ), 0);
	CHECK_EXITS(child, 7);
	CHECK_EQ(posix_spawn(&child, "/no/such/file", NULL, NULL, argv, environ), ENOENT);
}

TEST(wait_without_children_is_echild_and_wnohang_does_not_block)
{
	pid_t child;

	FAILS(wait(NULL), ECHILD);
	child = CHILD(pause());
	CHECK_EQ(waitpid(child, NULL, WNOHANG), 0);
	FAILS(waitpid(getpid(), NULL, 0), ECHILD);
	FAILS(waitpid(child, NULL, 0x100), EINVAL);
	OK(kill(child, SIGTERM));
	CHECK_KILLED(child, SIGTERM);
	FAILS(waitpid(child, NULL, 0), ECHILD);
}

TEST(wait_chooses_by_process_group)
{
	struct gate moved = gate_new();
	pid_t outside = CHILD(OK(setpgid(0, 0)); gate_open(moved)), inside;

	gate_wait(moved);
	inside = CHILD(sleep_ns(MSEC));
	CHECK_EQ(waitpid(0, NULL, 0), inside);
	FAILS(waitpid(0, NULL, 0), ECHILD);
	CHECK_EQ(waitpid(-outside, NULL, 0), outside);
}

TEST(waitid_fills_in_siginfo_and_wnowait_leaves_the_zombie)
{
	pid_t child = CHILD(become_user(USER_ID); _exit(9));
	siginfo_t info;

	FAILS(waitid(P_PID, child, &info, 0), EINVAL);
	OK(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	CHECK_EQ(info.si_signo, SIGCHLD);
	CHECK_EQ(info.si_code, CLD_EXITED);
	CHECK_EQ(info.si_pid, child);
	CHECK_EQ(info.si_uid, USER_ID);
	CHECK_EQ(info.si_status, 9);
	OK(kill(child, 0));
	CHECK_EXITS(child, 9);
	FAILS(kill(child, 0), ESRCH);

	CHILD(pause());
	OK(waitid(P_ALL, 0, &info, WEXITED | WNOHANG));
	CHECK_EQ(info.si_pid, 0);
}

TEST(sigchld_tells_who_ended_and_how)
{
	siginfo_t info;
	sigset_t set;
	pid_t child;

	block_signal(SIGCHLD);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	child = CHILD(raise(SIGUSR1));
	CHECK_EQ(sigwaitinfo(&set, &info), SIGCHLD);
	CHECK_EQ(info.si_pid, child);
	CHECK_EQ(info.si_code, CLD_KILLED);
	CHECK_EQ(info.si_status, SIGUSR1);
}

TEST(ignoring_sigchld_leaves_no_zombies)
{
	signal(SIGCHLD, SIG_IGN);
	CHILD(sleep_ns(MSEC));
	FAILS(wait(NULL), ECHILD);
	OK(sigaction(SIGCHLD, &(struct sigaction){ .sa_flags = SA_NOCLDWAIT }, NULL));
	CHILD(sleep_ns(MSEC));
	FAILS(wait(NULL), ECHILD);
}

TEST(an_orphan_goes_to_the_nearest_subreaper)
{
	struct gate orphaned = gate_new();
	pid_t self = getpid();
	int status;

	OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	IN_CHILD(CHILD(gate_wait(orphaned); CHECK_EQ(getppid(), self); _exit(5)));
	gate_open(orphaned);
	OK(wait(&status));
	CHECK_EQ(status, W_EXITCODE(5, 0));
}

TEST(a_child_may_ask_for_a_signal_at_its_parents_death)
{
	struct gate asked = gate_new();
	int status;

	OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	IN_CHILD(CHILD(OK(prctl(PR_SET_PDEATHSIG, SIGUSR2)); gate_open(asked); pause());
		 gate_wait(asked));
	OK(wait(&status));
	CHECK_EQ(status, SIGUSR2);
}

static int return_four(void *unused)
{
	return 4;
}

TEST(a_clone_with_no_exit_signal_needs_wclone_or_wall)
{
	static char stack[4096] __attribute__((aligned(16)));
	pid_t stored = 0;
	pid_t child =
		OK(clone(return_four, stack + sizeof(stack), CLONE_PARENT_SETTID, NULL, &stored));

	CHECK_EQ(stored, child);
	FAILS(waitpid(child, NULL, 0), ECHILD);
	CHECK_EXITS(child, 4);
}

static pid_t share_handlers_with(int (*run)(void *), void *arg)
{
	static char stack[65536] __attribute__((aligned(16)));

	return OK(clone(run, stack + sizeof(stack), CLONE_VM | CLONE_SIGHAND | SIGCHLD, arg));
}

static bool has_handler(int signal)
{
	struct sigaction action;

	OK(sigaction(signal, NULL, &action));
	return action.sa_sigaction == do_nothing;
}

static int swap_handlers(void *gate)
{
	gate_wait(*(struct gate *)gate);
	OK(kill(getpid(), SIGUSR1));
	handle_signal(SIGUSR2, do_nothing, 0);
	return 0;
}

TEST(processes_cloned_with_sighand_see_each_others_handlers)
{
	struct gate gate = gate_new();
	pid_t child = share_handlers_with(swap_handlers, &gate);

	handle_signal(SIGUSR1, do_nothing, SA_RESETHAND);
	gate_open(gate);
	CHECK_EXITS(child, 0);
	CHECK(!has_handler(SIGUSR1));
	CHECK(has_handler(SIGUSR2));
}

PROGRAM(install_a_handler)
{
	handle_signal(SIGUSR2, do_nothing, 0);
	return has_handler(SIGUSR1);
}

static int exec_and_install_a_handler(void *unused)
{
	exec_program("install_a_handler", NULL);
}

TEST(exec_ends_the_sharing_of_handlers)
{
	handle_signal(SIGUSR1, do_nothing, 0);
	CHECK_EXITS(share_handlers_with(exec_and_install_a_handler, NULL), 0);
	CHECK(has_handler(SIGUSR1));
	CHECK(!has_handler(SIGUSR2));
}

TEST(clone_flags_that_contradict_each_other_are_einval)
{
	FAILS(syscall(SYS_clone, CLONE_THREAD | CLONE_VM, 0, 0, 0, 0), EINVAL);
	FAILS(syscall(SYS_clone, CLONE_SIGHAND, 0, 0, 0, 0), EINVAL);
}

static __thread int own_value = 10;

static void *check_thread_identity(void *pid)
{
	CHECK_EQ(getpid(), (long)pid);
	CHECK_NE(gettid(), getpid());
	CHECK_EQ(own_value, 10);
	own_value = 20;
	sched_yield();
	CHECK_EQ(own_value, 20);
	return (void *)(long)OK(open("/dev/null", O_RDONLY));
}

TEST(threads_share_the_pid_and_descriptors_but_not_thread_storage)
{
	own_value = 30;
	OK(close((int)(long)join(start_thread(check_thread_identity, (void *)(long)getpid()))));
	CHECK_EQ(own_value, 30);
}

static void *exit_with_six(void *unused)
{
	sleep_ns(2 * MSEC);
	_exit(6);
}

TEST(exit_group_ends_sleeping_and_running_threads, .on = ICOUNT | SMP)
{
	CHECK_EXITS(CHILD(start_thread(sleep_for_ever, NULL); start_thread(spin_for_ever, NULL);
			  start_thread(exit_with_six, NULL); spin_for_ever(NULL)),
		    6);
}

TEST(a_process_lives_until_its_last_thread_ends)
{
	CHECK_EXITS(CHILD(start_thread(exit_with_six, NULL); syscall(SYS_exit, 1)), 6);
}

PROGRAM(check_is_single_threaded)
{
	CHECK_EQ(gettid(), getpid());
	CHECK(strstr(read_file("/proc/self/status"), "Threads:\t1\n"));
	return 8;
}

static void *exec_from_thread(void *unused)
{
	exec_program("check_is_single_threaded", NULL);
}

TEST(exec_in_any_thread_ends_the_others_and_keeps_the_pid, .on = ICOUNT | SMP)
{
	CHECK_EXITS(CHILD(start_thread(spin_for_ever, NULL); exec_from_thread(NULL)), 8);
	CHECK_EXITS(CHILD(start_thread(sleep_for_ever, NULL); start_thread(exec_from_thread, NULL);
			  spin_for_ever(NULL)),
		    8);
}

static void *fork_a_child(void *unused)
{
	return (void *)(long)CHILD(sleep_ns(2 * MSEC); _exit(2));
}

TEST(any_thread_may_wait_for_a_child_of_one_that_has_ended)
{
	CHECK_EXITS((pid_t)(long)join(start_thread(fork_a_child, NULL)), 2);
}

static void *check_name_and_rename(void *unused)
{
	char name[16];

	OK(prctl(PR_GET_NAME, name));
	CHECK_STR(name, "first");
	OK(prctl(PR_SET_NAME, "second"));
	return NULL;
}

TEST(each_thread_has_a_name_that_starts_as_its_creators)
{
	OK(prctl(PR_SET_NAME, "first"));
	join(start_thread(check_name_and_rename, NULL));
	CHECK_STR(read_file("/proc/self/comm"), "first\n");
	FAILS(prctl(PR_SET_NAME, BAD_POINTER), EFAULT);
	FAILS(prctl(0x7fff), EINVAL);
}

static void count_in_children(long *total, int children)
{
	while (children--)
		IN_CHILD(__atomic_fetch_add(total, 1, __ATOMIC_RELAXED));
}

TEST(processes_fork_and_exit_on_all_cpus_at_once, .on = SMP)
{
	long *total = shared_memory(sizeof(*total));
	pid_t children[4];

	for (int i = 0; i < 4; i++)
		children[i] = CHILD(count_in_children(total, 25));
	for (int i = 0; i < 4; i++)
		CHECK_EXITS(children[i], 0);
	CHECK_EQ(*total, 100);
}

TEST(an_unknown_system_call_is_enosys)
{
	FAILS(syscall(1000), ENOSYS);
	FAILS(syscall(-2), ENOSYS);
}
