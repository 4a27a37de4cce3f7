// SPDX-License-Identifier: MIT
/* User and group ids, resource limits, and what the system says about itself. */
#include "harness/test.h"

#include <grp.h>
#include <sys/random.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static void check_uids(uid_t real, uid_t effective, uid_t saved)
{
	uid_t ids[3];

	OK(getresuid(&ids[0], &ids[1], &ids[2]));
	CHECK_EQ(ids[0], real);
	CHECK_EQ(ids[1], effective);
	CHECK_EQ(ids[2], saved);
	CHECK_EQ(getuid(), real);
	CHECK_EQ(geteuid(), effective);
}

static void set_limit(int resource, rlim_t soft, rlim_t hard)
{
	OK(setrlimit(resource, &(struct rlimit){ soft, hard }));
}

TEST(setuid_by_root_is_for_good)
{
	OK(setgid(20));
	OK(setuid(10));
	check_uids(10, 10, 10);
	CHECK_EQ(getegid(), 20);
	FAILS(setuid(0), EPERM);
	FAILS(seteuid(0), EPERM);
	FAILS(setgid(0), EPERM);
	FAILS(setgroups(0, NULL), EPERM);
	FAILS(reboot(RB_DISABLE_CAD), EPERM);
	IN_CHILD(check_uids(10, 10, 10));
}

TEST(a_user_moves_among_the_real_effective_and_saved_ids)
{
	OK(setresuid(1, 2, 3));
	OK(seteuid(3));
	check_uids(1, 3, 3);
	FAILS(seteuid(2), EPERM);
	OK(setuid(1));
	check_uids(1, 1, 3);
	OK(setreuid(-1, 3));
	check_uids(1, 3, 3);
	OK(setreuid(3, 1));
	check_uids(3, 1, 1);
}

TEST(supplementary_groups_are_kept)
{
	gid_t groups[3] = { 5, 6, 7 };

	OK(setgroups(3, groups));
	CHECK_EQ(getgroups(0, NULL), 3);
	FAILS(getgroups(2, groups), EINVAL);
	memset(groups, 0, sizeof(groups));
	IN_CHILD(CHECK_EQ(getgroups(3, groups), 3); CHECK_EQ(groups[2], 7));
}

TEST(limits_are_inherited_and_only_root_raises_a_hard_one)
{
	pid_t child = CHILD(pause());
	struct rlimit limit;

	set_limit(RLIMIT_NOFILE, 100, 200);
	IN_CHILD(OK(getrlimit(RLIMIT_NOFILE, &limit)); CHECK_EQ(limit.rlim_cur, 100));
	OK(prlimit(child, RLIMIT_NOFILE, &(struct rlimit){ 50, 60 }, NULL));
	OK(prlimit(child, RLIMIT_NOFILE, NULL, &limit));
	CHECK_EQ(limit.rlim_max, 60);
	FAILS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 201, 200 }), EINVAL);
	FAILS(getrlimit(99, &limit), EINVAL);
	become_user(USER_ID);
	set_limit(RLIMIT_NOFILE, 200, 200);
	FAILS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 200, 201 }), EPERM);
	FAILS(prlimit(child, RLIMIT_NOFILE, NULL, &limit), EPERM);
}

TEST(rlimit_nproc_bounds_a_users_tasks)
{
	set_limit(RLIMIT_NPROC, 3, 3);
	become_user(USER_ID + 7);
	CHILD(pause());
	for (int i = 0; i < 5; i++)
		IN_CHILD();
	CHILD(pause());
	FAILS(fork(), EAGAIN);
}

TEST(rlimit_sigpending_bounds_queued_signals)
{
	set_limit(RLIMIT_SIGPENDING, 4, 4);
	become_user(USER_ID + 8);
	block_signal(SIGRTMIN);
	for (int i = 0; i < 4; i++)
		OK(sigqueue(getpid(), SIGRTMIN, (union sigval){ 0 }));
	FAILS(sigqueue(getpid(), SIGRTMIN, (union sigval){ 0 }), EAGAIN);
}

TEST(uname_parses_as_linux_6_12_on_aarch64)
{
	struct utsname name;

	OK(uname(&name));
	CHECK_STR(name.sysname, "Linux");
	CHECK_STR(name.machine, "aarch64");
	CHECK(!strncmp(name.release, "6.12.", 5));
}

TEST(sysinfo_and_sysconf_describe_the_machine, .on = ICOUNT | SMP)
{
	struct sysinfo info;

	OK(sysinfo(&info));
	CHECK_IN(info.totalram * info.mem_unit >> 20, 900, 1024);
	CHECK_IN(info.freeram, 1, info.totalram);
	CHECK_GE(info.procs, 2);
	CHECK_EQ(sysconf(_SC_NPROCESSORS_ONLN), nr_cpus());
	CHECK_EQ(sysconf(_SC_NPROCESSORS_CONF), nr_cpus());
	CHECK_EQ(sysconf(_SC_CLK_TCK), 100);
}

TEST(getrandom_gives_new_bytes_each_time)
{
	char first[32], second[32];

	CHECK_EQ(getrandom(first, sizeof(first), 0), sizeof(first));
	CHECK_EQ(getrandom(second, sizeof(second), GRND_NONBLOCK), sizeof(second));
	CHECK(memcmp(first, second, sizeof(first)) != 0);
	FAILS(getrandom(first, sizeof(first), 0x100), EINVAL);
}
