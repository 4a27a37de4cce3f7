// SPDX-License-Identifier: MIT
/* What a new program finds: arguments, the auxiliary vector, descriptors and credentials. */
#include "mm.h"

#include <elf.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define SELF	       "/proc/self/exe"
#define LONGEST_STRING (128L * 1024 - 1)

static char *long_string(long length)
{
	static char string[LONGEST_STRING + 2];

	return memset(string, 'x', length);
}

PROGRAM(exec_checks_strings)
{
	CHECK_EQ(argc, 4);
	CHECK_STR(argv[1], "");
	CHECK_STR(argv[2], "two \"wörds\"");
	CHECK_EQ(strspn(argv[3], "x"), LONGEST_STRING);
	CHECK_STR(environ[0], "A=b");
	CHECK(!environ[1]);
	CHECK_EQ((uintptr_t)(argv - 1) % 16, 0);
	return 0;
}

TEST(arguments_and_environment_arrive_unchanged)
{
	char *const argv[] = { "exec_checks_strings", "", "two \"wörds\"",
			       long_string(LONGEST_STRING), NULL };

	IN_CHILD(OK(execve(SELF, argv, (char *const[]){ "A=b", NULL })));
}

TEST(bad_or_huge_arguments_leave_the_caller_alive)
{
	char *argv[40] = { "name", BAD_POINTER };

	FAILS(syscall(SYS_execve, BAD_POINTER, argv, NULL), EFAULT);
	FAILS(syscall(SYS_execve, SELF, BAD_POINTER, NULL), EFAULT);
	FAILS(execv(SELF, argv), EFAULT);
	argv[1] = long_string(LONGEST_STRING + 1);
	FAILS(execv(SELF, argv), E2BIG);

	set_limit(RLIMIT_STACK, 8 * MiB);
	argv[1][LONGEST_STRING] = '\0';
	for (int i = 2; i <= 17; i++)
		argv[i] = argv[1];
	FAILS(execv(SELF, argv), E2BIG);
}

PROGRAM(exec_checks_auxv)
{
	extern const Elf64_Ehdr __ehdr_start; /* NOLINT: the linker's name */
	static const char zeroes[16];

	CHECK_EQ(getauxval(AT_PAGESZ), PAGE);
	CHECK_EQ(getauxval(AT_CLKTCK), 100);
	CHECK_EQ(getauxval(AT_PHDR), (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
	CHECK_EQ(getauxval(AT_PHNUM), __ehdr_start.e_phnum);
	CHECK_EQ(getauxval(AT_ENTRY), __ehdr_start.e_entry);
	CHECK_EQ(getauxval(AT_BASE), 0);
	CHECK_EQ(getauxval(AT_SECURE), 0);
	CHECK(getauxval(AT_HWCAP) & HWCAP_ASIMD);
	CHECK_STR((char *)getauxval(AT_PLATFORM), "aarch64");
	CHECK_STR((char *)getauxval(AT_EXECFN), SELF);
	CHECK_NE(memcmp((void *)getauxval(AT_RANDOM), zeroes, sizeof(zeroes)), 0);
	CHECK_STR(read_file("/proc/self/comm"), "exe\n");
	return 0;
}

TEST(the_auxiliary_vector_describes_the_program)
{
	IN_CHILD(OK(execl(SELF, "exec_checks_auxv", NULL)));
}

PROGRAM(exec_checks_inheritance)
{
	CHECK_EQ(fcntl(50, F_GETFD), 0);
	FAILS(fcntl(51, F_GETFD), EBADF);
	CHECK_EQ(signal(SIGUSR1, SIG_DFL), SIG_IGN);
	CHECK_EQ(signal(SIGUSR2, SIG_DFL), SIG_DFL);
	CHECK_EQ(gettid(), getpid());
	CHECK(strstr(read_file("/proc/self/status"), "Threads:\t1\n"));
	return 5;
}

static void *exec_from_thread(void *unused)
{
	exec_program("exec_checks_inheritance", NULL);
}

TEST(exec_from_any_thread_keeps_only_what_it_should, .on = ICOUNT | SMP)
{
	pthread_t thread;

	OK(dup2(STDOUT_FILENO, 50));
	OK(dup3(STDOUT_FILENO, 51, O_CLOEXEC));
	signal(SIGUSR1, SIG_IGN);
	signal(SIGUSR2, _exit);
	CHECK_EXITS(
		CHILD(CHECK_EQ(pthread_create(&thread, NULL, exec_from_thread, NULL), 0); pause()),
		5);
}

PROGRAM(exec_reports_privilege)
{
	CHECK_EQ(getuid(), USER_ID);
	CHECK_EQ(getauxval(AT_EUID), geteuid());
	CHECK_EQ(getauxval(AT_SECURE), geteuid() != USER_ID);
	CHECK_EQ(prctl(PR_GET_DUMPABLE), geteuid() == USER_ID);
	return geteuid() == 0 && getegid() == 0;
}

TEST(a_set_uid_file_gives_its_ids_unless_new_privileges_are_off)
{
	int from = OK(open(SELF, O_RDONLY)), to = OK(creat("privileged", 0755));

	while (OK(sendfile(to, from, NULL, MiB)))
		;
	OK(fchmod(to, 06755));
	OK(close(to));
	OK(chmod(".", 0755));
	become_user(USER_ID);
	CHECK_EXITS(CHILD(OK(execl("privileged", "exec_reports_privilege", NULL))), 1);
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK_EXITS(CHILD(OK(execl("privileged", "exec_reports_privilege", NULL))), 0);
}
