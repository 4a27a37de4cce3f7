// SPDX-License-Identifier: MIT
/* The scheduler: preemption, affinity, SCHED_FIFO, and the registers that a switch must keep. */
#include "harness/test.h"

#include <fenv.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>

static void count_for_ever(volatile long *counter)
{
	for (;;)
		++*counter;
}

static void use_policy(int policy, int priority)
{
	OK(sched_setscheduler(0, policy, &(struct sched_param){ priority }));
}

static long cpu_time_of(pid_t pid)
{
	clockid_t clock;

	CHECK_EQ(clock_getcpuclockid(pid, &clock), 0);
	return clock_ns(clock);
}

TEST(busy_tasks_share_a_cpu_and_a_sleeper_gets_it_soon)
{
	pid_t first = CHILD(burn_ns(SEC)), second = CHILD(burn_ns(SEC));
	long start = now_ns();

	sleep_ns(120 * MSEC);
	CHECK_LT(now_ns() - start, 145 * MSEC);
	CHECK_IN(cpu_time_of(first), 45 * MSEC, 85 * MSEC);
	CHECK_IN(cpu_time_of(second), 45 * MSEC, 85 * MSEC);
}

TEST(busy_tasks_spread_over_the_cpus, .on = SMP)
{
	volatile int *cpus = shared_memory(PAGE);

	for (int i = 0; i < 3; i++)
		CHILD(for (;;) cpus[i] = sched_getcpu());
	while (cpus[0] == cpus[1] || cpus[1] == cpus[2] || cpus[0] == cpus[2])
		sleep_ns(MSEC);
}

TEST(affinity_moves_the_caller_at_once_and_is_inherited, .on = SMP)
{
	for (int cpu = 3; cpu >= 0; cpu--) {
		cpu_set_t set;

		pin_to_cpu(cpu);
		CHECK_EQ(sched_getcpu(), cpu);
		IN_CHILD(CHECK_EQ(sched_getcpu(), cpu); OK(sched_getaffinity(0, sizeof(set), &set));
			 CHECK_EQ(CPU_COUNT(&set), 1));
	}
}

TEST(affinity_moves_another_running_task, .on = SMP)
{
	volatile int *where = shared_memory(PAGE);
	pid_t child = CHILD(for (;;) *where = sched_getcpu());

	for (int cpu = 3; cpu >= 0; cpu--) {
		OK(syscall(SYS_sched_setaffinity, child, 8, &(long){ 1L << cpu }));
		while (*where != cpu)
			sleep_ns(MSEC);
	}
}

TEST(an_affinity_mask_is_cut_to_the_cpus_that_exist)
{
	long mask = -1;

	OK(syscall(SYS_sched_setaffinity, 0, 8, &mask));
	CHECK_EQ(syscall(SYS_sched_getaffinity, 0, 8, &mask), 8);
	CHECK_EQ(mask, 1);
	FAILS(syscall(SYS_sched_setaffinity, 0, 8, &(long){ 2 }), EINVAL);
	FAILS(syscall(SYS_sched_getaffinity, 0, 4, &mask), EINVAL);
	FAILS(syscall(SYS_sched_getaffinity, NO_SUCH_PID, 8, &mask), ESRCH);
	FAILS(syscall(SYS_sched_setaffinity, 0, 8, BAD_POINTER), EFAULT);
	become_user(USER_ID);
	FAILS(syscall(SYS_sched_setaffinity, getppid(), 8, &mask), EPERM);
}

TEST(a_fifo_task_keeps_the_cpu_until_it_sleeps_and_takes_it_back_at_once)
{
	volatile long *counter = shared_memory(PAGE);
	long before, start;

	CHILD(count_for_ever(counter));
	use_policy(SCHED_FIFO, 10);
	before = *counter;
	burn_ns(30 * MSEC);
	CHECK_EQ(*counter, before);
	start = now_ns();
	sleep_ns(2 * MSEC);
	CHECK_IN(now_ns() - start, 2 * MSEC, 2500 * USEC);
	CHECK_GT(*counter, before);
}

TEST(a_fifo_task_that_never_sleeps_can_still_be_stopped, .on = SMP)
{
	volatile long *counter = shared_memory(PAGE);
	pid_t hog;

	pin_to_cpu(1);
	hog = CHILD(use_policy(SCHED_FIFO, 10); count_for_ever(counter));
	while (!*counter)
		sleep_ns(MSEC);
	OK(kill(hog, SIGKILL));
	CHECK_KILLED(hog, SIGKILL);
}

TEST(fifo_tasks_run_by_priority_and_equals_wait_for_a_yield)
{
	volatile long *ran = shared_memory(PAGE);
	pid_t higher;

	use_policy(SCHED_FIFO, 10);
	CHILD(ran[0] = sched_getscheduler(0));
	higher = CHILD(ran[1] = 1);
	burn_ns(15 * MSEC);
	CHECK_EQ(ran[0] | ran[1], 0);
	OK(sched_setparam(higher, &(struct sched_param){ 20 }));
	CHECK_EQ(ran[1], 1);
	CHECK_EQ(ran[0], 0);
	OK(sched_yield());
	CHECK_EQ(ran[0], SCHED_FIFO);
}

TEST(policies_and_priorities_are_checked)
{
	struct sched_param param;

	CHECK_EQ(sched_getscheduler(0), SCHED_OTHER);
	CHECK_EQ(sched_get_priority_min(SCHED_FIFO), 1);
	CHECK_EQ(sched_get_priority_max(SCHED_FIFO), 99);
	CHECK_EQ(sched_get_priority_max(SCHED_OTHER), 0);
	FAILS(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 0 }), EINVAL);
	FAILS(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 100 }), EINVAL);
	FAILS(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 1 }), EINVAL);
	FAILS(sched_setscheduler(0, 77, &(struct sched_param){ 0 }), EINVAL);
	use_policy(SCHED_FIFO, 42);
	OK(sched_getparam(0, &param));
	CHECK_EQ(param.sched_priority, 42);
	use_policy(SCHED_OTHER, 0);
	become_user(USER_ID);
	FAILS(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }), EPERM);
}

TEST(a_user_may_raise_the_nice_value_but_not_lower_it)
{
	become_user(USER_ID);
	OK(setpriority(PRIO_PROCESS, 0, 5));
	IN_CHILD(CHECK_EQ(getpriority(PRIO_PROCESS, 0), 5));
	FAILS(setpriority(PRIO_PROCESS, 0, 4), EACCES);
}

/* Loads all 32 vector registers from @in, counts down from @rounds, and stores them to @out. */
void hold_vectors(const void *in, void *out, long rounds);
__asm__(".pushsection .text\n"
	".globl hold_vectors\n"
	".macro all_vectors op, base\n"
	".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	\\op q\\n, [\\base, #16 * \\n]\n"
	".endr\n"
	".endm\n"
	"hold_vectors: sub sp, sp, #512\n"
	"	all_vectors str, sp\n"
	"	all_vectors ldr, x0\n"
	"1:	subs x2, x2, #1\n"
	"	b.ne 1b\n"
	"	all_vectors str, x1\n"
	"	all_vectors ldr, sp\n"
	"	add sp, sp, #512\n"
	"	ret\n"
	".popsection");

static void check_vectors_are_kept(int seed, long rounds)
{
	char in[512], out[512];

	for (size_t i = 0; i < sizeof(in); i++)
		in[i] = (char)(seed + i * 7 + i / 16);
	hold_vectors(in, out, rounds);
	CHECK(!memcmp(in, out, sizeof(in)));
}

static void check_fp_state_is_kept(int seed)
{
	int mode = seed % 2 ? FE_UPWARD : FE_TOWARDZERO;

	fesetround(mode);
	check_vectors_are_kept(seed, 8000000);
	CHECK_EQ(fegetround(), mode);
}

TEST(fp_and_vector_registers_survive_preemption, .on = ICOUNT | SMP)
{
	pid_t children[6];

	for (int i = 0; i < 6; i++)
		children[i] = CHILD(check_fp_state_is_kept(i));
	for (int i = 0; i < 6; i++)
		CHECK_EXITS(children[i], 0);
}

static volatile int interruptions;

static void spoil_fp_state(int signal, siginfo_t *info, void *context)
{
	fesetround(FE_DOWNWARD);
	__asm__ volatile("movi v0.16b, #1; movi v17.16b, #2; movi v31.16b, #3; cmp xzr, xzr"
			 :
			 :
			 : "v0", "v17", "v31", "cc");
	interruptions++;
}

TEST(fp_and_vector_registers_survive_signal_handlers)
{
	handle_signal(SIGALRM, spoil_fp_state, 0);
	ualarm(1000, 1000);
	check_fp_state_is_kept(1);
	CHECK_GT(interruptions, 10);
}

PROGRAM(check_default_rounding)
{
	return fegetround() != FE_TONEAREST;
}

TEST(fork_copies_the_fp_state_and_exec_resets_it)
{
	fesetround(FE_UPWARD);
	IN_CHILD(CHECK_EQ(fegetround(), FE_UPWARD); exec_program("check_default_rounding", NULL));
}

TEST(a_process_that_closes_its_files_at_exit_can_be_preempted,
     .tally_only = "Linux releases the files afterwards, in another order")
{
	int first[2], last[2];
	char byte;

	OK(pipe(first));
	OK(pipe(last));
	use_policy(SCHED_FIFO | SCHED_RESET_ON_FORK, 10);
	CHILD(OK(fcntl(last[1], F_DUPFD, 100)));
	OK(close(first[1]));
	OK(close(last[1]));
	CHECK_EQ(read(first[0], &byte, 1), 0);
	CHECK_EQ(poll(&(struct pollfd){ last[0], POLLIN }, 1, 0), 0);
}
