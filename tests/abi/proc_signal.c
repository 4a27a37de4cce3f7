// SPDX-License-Identifier: MIT
/* Signals: sending, masks, queues, handlers and their frames, faults, and restarted calls. */
#include "harness/test.h"

#include <poll.h>
#include <pthread.h>
#include <sys/time.h>
#include <ucontext.h>

#define STACK_SIZE (16 * PAGE)

static volatile int received;
static volatile pid_t receiver;
static char *volatile handler_stack;
static siginfo_t last;
static sigset_t mask_in_handler;

static void take_note(int signal, siginfo_t *info, void *context)
{
	last = *info;
	receiver = gettid();
	handler_stack = __builtin_frame_address(0);
	sigprocmask(SIG_BLOCK, NULL, &mask_in_handler);
	received++;
}

static sigset_t set_of(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	if (signal)
		sigaddset(&set, signal);
	return set;
}

static void unblock_all(void)
{
	sigset_t none = set_of(0);

	OK(sigprocmask(SIG_SETMASK, &none, NULL));
}

static bool is_blocked(int signal)
{
	sigset_t set;

	OK(sigprocmask(SIG_BLOCK, NULL, &set));
	return sigismember(&set, signal);
}

static bool is_pending(int signal)
{
	sigset_t set;

	OK(sigpending(&set));
	return sigismember(&set, signal);
}

static void alarm_in_ms(int ms, int flags)
{
	handle_signal(SIGALRM, take_note, flags);
	OK(setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = ms * 1000L }, NULL));
}

TEST(siginfo_names_the_sender_and_the_way)
{
	become_user(USER_ID);
	handle_signal(SIGUSR1, take_note, 0);
	OK(kill(getpid(), SIGUSR1));
	CHECK_EQ(last.si_code, SI_USER);
	CHECK_EQ(last.si_pid, getpid());
	CHECK_EQ(last.si_uid, USER_ID);
	OK(tgkill(getpid(), gettid(), SIGUSR1));
	CHECK_EQ(last.si_code, SI_TKILL);
	OK(sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_int = 42 }));
	CHECK_EQ(last.si_code, SI_QUEUE);
	CHECK_EQ(last.si_int, 42);
	CHECK_EQ(received, 3);
}

TEST(bad_signals_and_targets_are_refused)
{
	pid_t root = CHILD(pause());

	FAILS(kill(getpid(), 65), EINVAL);
	FAILS(kill(NO_SUCH_PID, SIGTERM), ESRCH);
	FAILS(kill(-NO_SUCH_PID, SIGTERM), ESRCH);
	FAILS(tgkill(root, gettid(), SIGTERM), ESRCH);
	FAILS(sigaction(SIGKILL, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL), EINVAL);
	FAILS(sigaction(SIGSTOP, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL), EINVAL);
	FAILS(syscall(SYS_rt_sigaction, SIGUSR1, BAD_POINTER, NULL, 8), EFAULT);
	FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, NULL, 16), EINVAL);
	FAILS(syscall(SYS_rt_sigprocmask, 9, &(long){ 0 }, NULL, 8), EINVAL);
	FAILS(syscall(SYS_rt_sigqueueinfo, root, SIGUSR1, &(siginfo_t){ .si_code = SI_USER }),
	      EPERM);
	become_user(USER_ID);
	FAILS(kill(root, SIGTERM), EPERM);
	FAILS(kill(root, 0), EPERM);
}

TEST(each_signal_has_its_default_action)
{
	for (int signal = 1; signal <= 64; signal++) {
		bool stops = signal >= SIGSTOP && signal <= SIGTTOU;
		bool ignored = signal == SIGCHLD || signal == SIGCONT || signal == SIGURG ||
			       signal == SIGWINCH;

		note("signal %d", signal);
		if (ignored)
			OK(kill(getpid(), signal));
		else if (!stops)
			CHECK_KILLED(CHILD(kill(getpid(), signal)), signal);
	}
}

TEST(sigkill_cannot_be_blocked)
{
	sigset_t all;

	sigfillset(&all);
	OK(sigprocmask(SIG_SETMASK, &all, NULL));
	CHECK(!is_blocked(SIGKILL) && !is_blocked(SIGSTOP));
	CHECK_KILLED(CHILD(kill(getpid(), SIGKILL)), SIGKILL);
}

TEST(a_blocked_standard_signal_waits_and_arrives_once)
{
	handle_signal(SIGUSR1, take_note, 0);
	block_signal(SIGUSR1);
	OK(raise(SIGUSR1));
	OK(raise(SIGUSR1));
	CHECK(is_pending(SIGUSR1));
	IN_CHILD(CHECK(is_blocked(SIGUSR1)); CHECK(!is_pending(SIGUSR1)));
	CHECK_EQ(received, 0);
	unblock_all();
	CHECK_EQ(received, 1);
}

TEST(real_time_signals_queue_in_order_and_the_lowest_comes_first)
{
	static const int order[] = { 1, 3, 0, 2 };
	sigset_t set = set_of(SIGRTMIN);
	siginfo_t info;

	sigaddset(&set, SIGRTMIN + 1);
	OK(sigprocmask(SIG_BLOCK, &set, NULL));
	for (int i = 0; i < 4; i++)
		OK(sigqueue(getpid(), SIGRTMIN + 1 - i % 2, (union sigval){ .sival_int = i }));
	for (int i = 0; i < 4; i++) {
		CHECK_EQ(sigwaitinfo(&set, &info), SIGRTMIN + i / 2);
		CHECK_EQ(info.si_int, order[i]);
	}
	FAILS(sigtimedwait(&set, &info, &(struct timespec){ 0, MSEC }), EAGAIN);
}

TEST(ignoring_a_signal_discards_it_if_pending)
{
	block_signal(SIGUSR1);
	OK(raise(SIGUSR1));
	signal(SIGUSR1, SIG_IGN);
	CHECK(!is_pending(SIGUSR1));
}

TEST(a_handler_runs_with_its_signal_and_its_mask_blocked)
{
	struct sigaction action = { .sa_sigaction = take_note,
				    .sa_flags = SA_SIGINFO,
				    .sa_mask = set_of(SIGUSR2) };

	OK(sigaction(SIGUSR1, &action, NULL));
	OK(raise(SIGUSR1));
	CHECK(sigismember(&mask_in_handler, SIGUSR1) && sigismember(&mask_in_handler, SIGUSR2));
	CHECK(!is_blocked(SIGUSR1) && !is_blocked(SIGUSR2));

	handle_signal(SIGUSR1, take_note, SA_NODEFER | SA_RESETHAND);
	OK(raise(SIGUSR1));
	CHECK(!sigismember(&mask_in_handler, SIGUSR1));
	CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
}

PROGRAM(check_signals_after_exec)
{
	stack_t stack;

	CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
	CHECK(signal(SIGUSR2, SIG_IGN) == SIG_IGN);
	CHECK(is_blocked(SIGTERM) && is_pending(SIGTERM));
	OK(sigaltstack(NULL, &stack));
	CHECK_EQ(stack.ss_flags, SS_DISABLE);
	return 0;
}

static char *use_alternate_stack(void)
{
	stack_t stack = { .ss_sp = shared_memory(STACK_SIZE), .ss_size = STACK_SIZE };

	OK(sigaltstack(&stack, NULL));
	return stack.ss_sp;
}

TEST(exec_resets_handlers_and_keeps_ignored_blocked_and_pending_signals)
{
	handle_signal(SIGUSR1, take_note, 0);
	signal(SIGUSR2, SIG_IGN);
	block_signal(SIGTERM);
	use_alternate_stack();
	IN_CHILD(raise(SIGTERM); exec_program("check_signals_after_exec", NULL));
}

TEST(sigsuspend_and_ppoll_change_the_mask_only_while_they_wait)
{
	sigset_t none = set_of(0);

	block_signal(SIGALRM);
	alarm_in_ms(1, SA_RESTART);
	FAILS(sigsuspend(&none), EINTR);
	CHECK(is_blocked(SIGALRM));
	OK(raise(SIGALRM));
	FAILS(ppoll(NULL, 0, NULL, &none), EINTR);
	CHECK(is_blocked(SIGALRM));
	CHECK_EQ(received, 2);
}

TEST(sa_restart_restarts_reads_and_waits)
{
	struct gate gate = gate_new();
	pid_t child = CHILD(sleep_ns(20 * MSEC); gate_open(gate); sleep_ns(20 * MSEC));
	char byte;

	alarm_in_ms(2, 0);
	FAILS(read(gate.fds[0], &byte, 1), EINTR);
	alarm_in_ms(2, SA_RESTART);
	CHECK_EQ(read(gate.fds[0], &byte, 1), 1);
	alarm_in_ms(2, 0);
	FAILS(wait(NULL), EINTR);
	alarm_in_ms(2, SA_RESTART);
	CHECK_EQ(wait(NULL), child);
	CHECK_EQ(received, 4);
}

TEST(a_handler_ends_a_sleep_even_with_sa_restart)
{
	struct timespec left;

	alarm_in_ms(100, SA_RESTART);
	FAILS(nanosleep(&(struct timespec){ 1, 0 }, &left), EINTR);
	CHECK_NEAR(left.tv_sec * SEC + left.tv_nsec, 900 * MSEC, 5 * MSEC);
	alarm_in_ms(1, SA_RESTART);
	FAILS(poll(NULL, 0, 1000), EINTR);
	alarm_in_ms(1, SA_RESTART);
	FAILS(pause(), EINTR);
}

static void check_on_stack(int signal, siginfo_t *info, void *context)
{
	stack_t stack;

	take_note(signal, info, context);
	OK(sigaltstack(NULL, &stack));
	CHECK_EQ(stack.ss_flags, SS_ONSTACK);
	CHECK_EQ(((ucontext_t *)context)->uc_stack.ss_sp, stack.ss_sp);
	FAILS(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL), EPERM);
}

TEST(sa_onstack_runs_the_handler_on_the_alternate_stack)
{
	char *stack = use_alternate_stack();

	handle_signal(SIGUSR1, check_on_stack, SA_ONSTACK);
	OK(raise(SIGUSR1));
	CHECK_IN(handler_stack - stack, 0, STACK_SIZE);
	handle_signal(SIGUSR1, take_note, 0);
	OK(raise(SIGUSR1));
	CHECK(handler_stack < stack || handler_stack > stack + STACK_SIZE);
	FAILS(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = 1024 }, NULL), ENOMEM);
	FAILS(sigaltstack(&(stack_t){ stack, 99, STACK_SIZE }, NULL), EINVAL);
}

static void exit_with_three(int signal, siginfo_t *info, void *context)
{
	_exit(3);
}

static void fault_without_a_stack(int flags)
{
	use_alternate_stack();
	handle_signal(SIGSEGV, exit_with_three, flags);
	__asm__ volatile("mov x0, #4096; mov sp, x0; str xzr, [sp]" : : : "x0");
}

TEST(a_frame_that_cannot_be_written_kills_unless_there_is_an_alternate_stack)
{
	CHECK_KILLED(CHILD(fault_without_a_stack(0)), SIGSEGV);
	CHECK_EXITS(CHILD(fault_without_a_stack(SA_ONSTACK)), 3);
}

static void skip_instruction(int signal, siginfo_t *info, void *context)
{
	mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;

	take_note(signal, info, context);
	registers->regs[9] = registers->pc;
	registers->pc += 4;
}

/* Runs an instruction that traps, with @address in x10. Gives its PC, as the handler left it. */
#define TRAP(instruction, address)                                              \
	({                                                                      \
		register void *pc __asm__("x9") = NULL;                         \
		register const void *x10 __asm__("x10") = (address);            \
		__asm__ volatile(instruction : "+r"(pc) : "r"(x10) : "memory"); \
		pc;                                                             \
	})

static void check_trap(int signal, int code, const void *address)
{
	CHECK_EQ(last.si_signo, signal);
	CHECK_EQ(last.si_code, code);
	CHECK_EQ(last.si_addr, address);
}

TEST(a_fault_gives_its_cause_and_address_and_the_handler_may_change_registers)
{
	static const char read_only[16] = "constant";
	static char data[64] __attribute__((aligned(64)));

	handle_signal(SIGSEGV, skip_instruction, 0);
	handle_signal(SIGILL, skip_instruction, 0);
	handle_signal(SIGTRAP, skip_instruction, 0);
	handle_signal(SIGBUS, skip_instruction, 0);
	TRAP("ldr xzr, [x10]", BAD_POINTER);
	check_trap(SIGSEGV, SEGV_MAPERR, BAD_POINTER);
	TRAP("strb wzr, [x10]", read_only);
	check_trap(SIGSEGV, SEGV_ACCERR, read_only);
	TRAP("ldxr xzr, [x10]", data + 15);
	check_trap(SIGBUS, BUS_ADRALN, data + 15);
	check_trap(SIGILL, ILL_ILLOPC, TRAP("udf #0", NULL));
	check_trap(SIGILL, ILL_ILLOPC, TRAP("mrs xzr, sctlr_el1", NULL));
	check_trap(SIGTRAP, TRAP_BRKPT, TRAP("brk #0", NULL));
}

TEST(a_blocked_or_ignored_fault_kills)
{
	handle_signal(SIGSEGV, skip_instruction, 0);
	CHECK_KILLED(CHILD(block_signal(SIGSEGV); TRAP("ldr xzr, [x10]", NULL)), SIGSEGV);
	CHECK_KILLED(CHILD(signal(SIGILL, SIG_IGN); TRAP("udf #0", NULL)), SIGILL);
}

static void ask_for_el1(int signal, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.pstate |= 0x5;
}

static void damage_frame(int signal, siginfo_t *info, void *context)
{
	memset(((ucontext_t *)context)->uc_mcontext.__reserved, 0x55, 64);
}

TEST(sigreturn_refuses_a_privileged_or_damaged_frame)
{
	CHECK_KILLED(CHILD(handle_signal(SIGUSR1, ask_for_el1, 0); raise(SIGUSR1)), SIGSEGV);
	CHECK_KILLED(CHILD(handle_signal(SIGUSR1, damage_frame, 0); raise(SIGUSR1)), SIGSEGV);
}

static void *accept_signals(void *ready)
{
	unblock_all();
	gate_open(*(struct gate *)ready);
	while (!received)
		__asm__ volatile("");
	CHECK_EQ(receiver, gettid());
	return NULL;
}

TEST(a_process_signal_interrupts_a_running_thread_that_does_not_block_it, .on = ICOUNT | SMP)
{
	struct gate ready = gate_new();
	pthread_t thread;

	handle_signal(SIGUSR1, take_note, 0);
	block_signal(SIGUSR1);
	CHECK_EQ(pthread_create(&thread, NULL, accept_signals, &ready), 0);
	gate_wait(ready);
	OK(kill(getpid(), SIGUSR1));
	CHECK_EQ(pthread_join(thread, NULL), 0);
	CHECK_EQ(received, 1);
}

static void *read_for_ever(void *gate)
{
	gate_wait(*(struct gate *)gate);
	return NULL;
}

TEST(pthread_cancel_unwinds_through_a_signal_frame)
{
	struct gate never = gate_new();
	pthread_t thread;
	void *result;

	CHECK_EQ(pthread_create(&thread, NULL, read_for_ever, &never), 0);
	sleep_ns(MSEC);
	CHECK_EQ(pthread_cancel(thread), 0);
	CHECK_EQ(pthread_join(thread, &result), 0);
	CHECK(result == PTHREAD_CANCELED);
}
