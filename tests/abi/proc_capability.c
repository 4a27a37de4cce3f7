// SPDX-License-Identifier: MIT
/* Capabilities: how they follow the user ids, and what giving one up takes away. */
#include "harness/perf.h"

#include <linux/capability.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define ONLY(name) (1UL << CAP_##name)
#define ALL	   ((2UL << CAP_LAST_CAP) - 1)

struct sets {
	u64 effective, permitted, inheritable;
};

static struct sets held(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct half[2];

	OK(syscall(SYS_capget, &header, half));
	return (struct sets){ (u64)half[1].effective << 32 | half[0].effective,
			      (u64)half[1].permitted << 32 | half[0].permitted,
			      (u64)half[1].inheritable << 32 | half[0].inheritable };
}

static long hold(u64 effective, u64 permitted, u64 inheritable)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct half[2] = {
		{ effective, permitted, inheritable },
		{ effective >> 32, permitted >> 32, inheritable >> 32 },
	};

	return syscall(SYS_capset, &header, half);
}

TEST(capabilities_come_and_go_with_user_id_0)
{
	CHECK_EQ(held().effective, ALL);
	OK(seteuid(USER_ID));
	CHECK_EQ(held().effective, 0);
	CHECK_EQ(held().permitted, ALL);
	OK(seteuid(0));
	CHECK_EQ(held().effective, ALL);
	setfsuid(USER_ID);
	CHECK_EQ(held().effective & (ONLY(CHOWN) | ONLY(KILL)), ONLY(KILL));
	setfsuid(0);
	CHECK_EQ(held().effective, ALL);
	become_user(USER_ID);
	CHECK_EQ(held().effective | held().permitted, 0);
}

TEST(capset_gives_up_capabilities_and_cannot_take_them_back)
{
	OK(hold(0, ONLY(KILL) | ONLY(PERFMON), ONLY(KILL)));
	OK(hold(ONLY(PERFMON), ONLY(PERFMON), ONLY(KILL)));
	FAILS(hold(0, ONLY(KILL), 0), EPERM);
	FAILS(hold(ONLY(PERFMON), 0, 0), EPERM);
	FAILS(hold(0, 0, ONLY(CHOWN)), EPERM);
	IN_CHILD(CHECK_EQ(held().effective, ONLY(PERFMON));
		 CHECK_EQ(held().inheritable, ONLY(KILL)));
	CHECK(strstr(read_file("/proc/self/status"), "CapEff:\t0000004000000000\n"));
}

TEST(root_without_capabilities_is_an_ordinary_user)
{
	struct gate ready = gate_new();
	pid_t root = CHILD(pause()), user = CHILD(become_user(USER_ID); gate_open(ready); pause());

	OK(close(OK(creat("theirs", 0600))));
	OK(chown("theirs", USER_ID, USER_ID));
	gate_wait(ready);
	OK(hold(0, 0, 0));
	FAILS(open("theirs", O_RDONLY), EACCES);
	FAILS(chmod("theirs", 0666), EPERM);
	FAILS(chown("theirs", 0, 0), EPERM);
	FAILS(kill(user, 0), EPERM);
	FAILS(setuid(USER_ID), EPERM);
	FAILS(chroot("."), EPERM);
	FAILS(ptrace(PTRACE_ATTACH, root, NULL, NULL), EPERM);
	FAILS(perf_open(INSTRUCTIONS(), root, -1, -1, 0), EACCES);
}

TEST(reading_any_file_is_not_writing_it)
{
	OK(close(OK(creat("closed", 0))));
	OK(hold(ONLY(DAC_READ_SEARCH), ALL, 0));
	OK(open("closed", O_RDONLY));
	FAILS(open("closed", O_WRONLY), EACCES);
	OK(access("closed", W_OK)); /* it asks what the real user, root, could do */
}

TEST(cap_perfmon_alone_watches_everything)
{
	pid_t root = CHILD(pause());

	set_sysctl("kernel/perf_event_paranoid", 2);
	OK(hold(0, ONLY(PERFMON), 0));
	FAILS(perf_open(HARDWARE(CPU_CYCLES), 0, -1, -1, 0), EACCES);
	FAILS(perf_open(CYCLES(), -1, 0, -1, 0), EACCES);
	OK(hold(ONLY(PERFMON), ONLY(PERFMON), 0));
	open_self(HARDWARE(CPU_CYCLES));
	open_cpu(CYCLES(), 0);
	open_task(CYCLES(), root);
	FAILS(perf_open(FAULT_SAMPLES(0, .sigtrap = 1, .remove_on_exec = 1), root, -1, -1, 0),
	      EACCES);
}

PROGRAM(has_all_capabilities)
{
	return held().effective == ALL;
}

TEST(an_exec_gives_root_its_capabilities_back_unless_new_privileges_are_off)
{
	OK(hold(0, 0, 0));
	CHECK_EXITS(CHILD(exec_program("has_all_capabilities", NULL)), true);
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK_EXITS(CHILD(exec_program("has_all_capabilities", NULL)), false);
}

TEST(a_user_cannot_reschedule_their_own_task_while_it_is_privileged)
{
	struct gate ready = gate_new();
	pid_t child = CHILD(OK(setresuid(USER_ID, 0, 0)); gate_open(ready); pause());

	gate_wait(ready);
	become_user(USER_ID);
	FAILS(setpriority(PRIO_PROCESS, child, 1), EPERM);
	FAILS(sched_setscheduler(child, SCHED_BATCH, &(struct sched_param){ 0 }), EPERM);
}

static void check_traced_exec(bool by_root)
{
	struct gate attached = gate_new();
	pid_t child;

	if (!by_root)
		OK(hold(0, 0, 0));
	child = CHILD(OK(hold(0, 0, 0)); gate_wait(attached);
		      exec_program("has_all_capabilities", NULL));
	OK(ptrace(PTRACE_ATTACH, child, NULL, NULL));
	gate_open(attached);
	for (int stops = 0; stops < 2; stops++) { /* for the attach, and for the exec */
		OK(waitpid(child, NULL, 0));
		OK(ptrace(PTRACE_CONT, child, NULL, NULL));
	}
	CHECK_EXITS(child, by_root);
}

TEST(a_traced_exec_gains_privilege_only_under_a_privileged_tracer)
{
	check_traced_exec(true);
	check_traced_exec(false);
}
