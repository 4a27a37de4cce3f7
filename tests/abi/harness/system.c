// SPDX-License-Identifier: MIT
/* Small things that many cases ask of the system. */
#include "outcome.h"
#include "test.h"

#include <grp.h>
#include <sched.h>
#include <sys/sysinfo.h>

bool on_linux(void)
{
	return getenv("ABI_ON_LINUX");
}

void exec_program(const char *name, const char *arg)
{
	execl("/proc/self/exe", name, arg, NULL);
	FAIL("exec of %s: %s", name, errno_name(errno));
}

long clock_ns(clockid_t clock)
{
	struct timespec time;

	OK(clock_gettime(clock, &time));
	return time.tv_sec * SEC + time.tv_nsec;
}

long now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void sleep_ns(long ns)
{
	struct timespec left = { ns / SEC, ns % SEC };

	while (nanosleep(&left, &left))
		CHECK_EQ(errno, EINTR);
}

void burn_ns(long ns)
{
	long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 50000; i++)
			__asm__ volatile("");
	}
}

int nr_cpus(void)
{
	static int count; /* the runner asks first, before a case can narrow its affinity */
	cpu_set_t set;

	if (!count) {
		OK(sched_getaffinity(0, sizeof(set), &set));
		count = CPU_COUNT(&set);
	}
	return count;
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	OK(sched_setaffinity(0, sizeof(set), &set));
}

void become_user(uid_t id)
{
	OK(setgroups(0, NULL));
	OK(setresgid(id, id, id));
	OK(setresuid(id, id, id));
}

void *shared_memory(size_t size)
{
	return OK(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

void handle_signal(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	OK(sigaction(signal, &action, NULL));
}

void do_nothing(int signal, siginfo_t *info, void *context)
{
}

void block_signal(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	OK(sigprocmask(SIG_BLOCK, &set, NULL));
}

void wait_until_asleep(pid_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	for (;;) {
		char *stat = read_file(path);
		bool asleep = strstr(stat, ") S ");

		free(stat);
		if (asleep)
			return;
		sleep_ns(100 * USEC);
	}
}

long free_memory_kb(void)
{
	struct sysinfo info;

	OK(sysinfo(&info));
	return (long)(info.freeram * info.mem_unit / 1024);
}

char *read_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	size_t size = 0;
	char *text = NULL;
	ssize_t got;

	if (fd < 0)
		FAIL("%s: %s", path, errno_name(errno));
	do {
		text = realloc(text, size + PAGE + 1);
		CHECK(text);
		got = OK(read(fd, text + size, PAGE));
		size += got;
	} while (got);
	close(fd);
	text[size] = '\0';
	return text;
}

int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	ssize_t written;

	if (fd < 0)
		return -1;
	written = write(fd, text, strlen(text));
	close(fd);
	return written < 0 ? -1 : 0;
}

long get_sysctl(const char *name)
{
	char path[80], *text;
	long value;

	snprintf(path, sizeof(path), "/proc/sys/%s", name);
	text = read_file(path);
	value = strtol(text, NULL, 10);
	free(text);
	return value;
}

void set_sysctl(const char *name, long value)
{
	struct saved_sysctl now;
	int i = 0;

	snprintf(now.path, sizeof(now.path), "/proc/sys/%s", name);
	while (i < outcome->nr_sysctls && strcmp(outcome->sysctls[i].path, now.path) != 0)
		i++;
	if (i == outcome->nr_sysctls) {
		CHECK_LT(i, MAX_SYSCTLS);
		snprintf(now.value, sizeof(now.value), "%ld", get_sysctl(name));
		outcome->sysctls[outcome->nr_sysctls++] = now;
	}
	snprintf(now.value, sizeof(now.value), "%ld", value);
	OK(write_file(now.path, now.value));
}

struct gate gate_new(void)
{
	struct gate gate;

	OK(pipe(gate.fds));
	return gate;
}

void gate_open(struct gate gate)
{
	CHECK_EQ(write(gate.fds[1], "", 1), 1);
}

void gate_wait(struct gate gate)
{
	char token;

	CHECK_EQ(TEMP_FAILURE_RETRY(read(gate.fds[0], &token, 1)), 1);
}
