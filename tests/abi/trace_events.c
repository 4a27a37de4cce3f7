// SPDX-License-Identifier: MIT
/* Tracepoints count, and their samples hold what the format files say. */
#include "trace.h"

#include <dirent.h>
#include <sys/prctl.h>

#define GETPPID "syscalls/sys_enter_getppid"

/* A tracepoint that is being sampled, and its latest sample. */
struct tracer {
	const char *format;
	struct ring *ring;
	struct sample sample;
};

static struct tracer trace_on(const char *event, pid_t pid, int cpu)
{
	struct perf_event_attr *attr = RAW_SAMPLES(event);
	int fd = OK(perf_open(attr, pid, cpu, -1, 0));

	return (struct tracer){ tracepoint_file(event, "format"), ring_map(fd, attr, 16) };
}

static struct tracer trace_self(const char *event)
{
	return trace_on(event, 0, -1);
}

static bool next(struct tracer *tracer)
{
	return ring_sample(tracer->ring, &tracer->sample);
}

static const void *find_field(const struct tracer *tracer, const char *name, unsigned int *size)
{
	char plain[64], array[64];
	unsigned int offset;
	const char *line;

	snprintf(plain, sizeof(plain), " %s;\t", name);
	snprintf(array, sizeof(array), " %s[", name);
	line = strstr(tracer->format, plain) ?: strstr(tracer->format, array);
	if (!line)
		FAIL("no field %s in %s", name, tracer->format);
	offset = strtoul(strstr(line, "offset:") + strlen("offset:"), NULL, 10);
	*size = strtoul(strstr(line, "size:") + strlen("size:"), NULL, 10);
	CHECK_LE(offset + *size, tracer->sample.raw_size);
	return tracer->sample.raw + offset;
}

static long number(const struct tracer *tracer, const char *name)
{
	unsigned int size;
	const void *field = find_field(tracer, name, &size);
	long value = 0;

	memcpy(&value, field, size < sizeof(value) ? size : sizeof(value));
	return size == sizeof(int) ? (int)value : value;
}

static const char *text(const struct tracer *tracer, const char *name)
{
	unsigned int size;
	const char *field = find_field(tracer, name, &size);

	return size == sizeof(u32) ? (char *)tracer->sample.raw + (uint16_t)number(tracer, name)
				   : field;
}

static void skip_to(struct tracer *tracer, const char *name, long value)
{
	note("looking for %s == %ld", name, value);
	do
		CHECK(next(tracer));
	while (number(tracer, name) != value);
}

static void call_getppid(int times)
{
	while (times--)
		syscall(SYS_getppid);
}

TEST(a_syscall_tracepoint_counts_only_its_call, .on = ICOUNT | SMP)
{
	int enter = open_self(TRACEPOINT(GETPPID));
	int leave = open_self(TRACEPOINT("syscalls/sys_exit_getppid"));

	call_getppid(77);
	syscall(SYS_getuid);
	IN_CHILD(call_getppid(5));
	CHECK_EQ(read_count(enter), 77);
	CHECK_EQ(read_count(leave), 77);
}

TEST(a_disabled_tracepoint_does_not_count)
{
	int fd = open_self(TRACEPOINT(GETPPID, .disabled = 1));

	call_getppid(1);
	enable(fd);
	call_getppid(2);
	disable(fd);
	call_getppid(4);
	CHECK_EQ(read_count(fd), 2);
}

TEST(a_tracepoint_outlives_the_close_of_another_on_it)
{
	int first = open_self(TRACEPOINT(GETPPID)), second = open_self(TRACEPOINT(GETPPID));

	call_getppid(1);
	OK(close(first));
	call_getppid(2);
	CHECK_EQ(read_count(second), 3);
}

TEST(children_inherit_a_tracepoint, .on = ICOUNT | SMP)
{
	int fd = open_self(TRACEPOINT(GETPPID, .inherit = 1));
	pid_t children[8];

	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		children[i] = CHILD(call_getppid(1000));
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		CHECK_EXITS(children[i], 0);
	CHECK_EQ(read_count(fd), 8000);
}

TEST(a_cpu_wide_tracepoint_counts_only_its_cpu, .on = SMP)
{
	int fd = open_cpu(TRACEPOINT(GETPPID), 1);

	IN_CHILD(pin_to_cpu(1); call_getppid(10));
	IN_CHILD(pin_to_cpu(2); call_getppid(100));
	CHECK_EQ(read_count(fd), 10);
}

TEST(only_per_call_tracepoints_count_as_user_mode)
{
	int per_call = open_self(TRACEPOINT(GETPPID, .exclude_kernel = 1));
	int raw = open_self(TRACEPOINT("raw_syscalls/sys_enter", .exclude_kernel = 1));

	call_getppid(3);
	CHECK_EQ(read_count(per_call), 3);
	CHECK_EQ(read_count(raw), 0);
}

TEST(a_tracepoint_samples_once_per_period)
{
	struct perf_event_attr *attr = TRACEPOINT(GETPPID, .sample_period = 10);
	struct ring *ring = ring_map(open_self(attr), attr, 1);

	call_getppid(105);
	CHECK_EQ(ring_count(ring, PERF_RECORD_SAMPLE), 10);
}

TEST(syscall_samples_hold_the_arguments_and_the_result)
{
	struct tracer enter = trace_self("syscalls/sys_enter_write");
	struct tracer leave = trace_self("syscalls/sys_exit_write");
	static const char buffer[] = "hello";

	FAILS(write(999, buffer, 5), EBADF);
	CHECK(next(&enter) && next(&leave));
	CHECK_EQ(enter.sample.raw_size, 44);
	CHECK_EQ(number(&enter, "common_type"), tracepoint_id("syscalls/sys_enter_write"));
	CHECK_EQ(number(&enter, "common_pid"), gettid());
	CHECK_EQ(number(&enter, "__syscall_nr"), SYS_write);
	CHECK_EQ(number(&enter, "fd"), 999);
	CHECK_EQ(number(&enter, "buf"), buffer);
	CHECK_EQ(number(&enter, "count"), 5);
	CHECK_EQ(number(&leave, "ret"), -EBADF);
}

TEST(raw_syscall_samples_cover_unknown_calls)
{
	struct tracer enter = trace_self("raw_syscalls/sys_enter");
	struct tracer leave = trace_self("raw_syscalls/sys_exit");
	const long args[6] = { 11, 22, 33, 44, 55, 66 };

	FAILS(syscall(9999, 11L, 22L, 33L, 44L, 55L, 66L), ENOSYS);
	skip_to(&enter, "id", 9999);
	CHECK(!memcmp(text(&enter, "args"), args, sizeof(args)));
	skip_to(&leave, "id", 9999);
	CHECK_EQ(number(&leave, "ret"), -ENOSYS);
}

TEST(sched_switch_names_both_tasks_and_the_sleep)
{
	struct tracer tracer = trace_on("sched/sched_switch", -1, 0);

	OK(prctl(PR_SET_NAME, "sleeper"));
	sleep_ns(MSEC);
	do
		skip_to(&tracer, "prev_pid", gettid());
	while (number(&tracer, "prev_state") != 1);
	CHECK_STR(text(&tracer, "prev_comm"), "sleeper");
	CHECK_EQ(number(&tracer, "prev_prio"), 120);
	skip_to(&tracer, "next_pid", gettid());
	CHECK_STR(text(&tracer, "next_comm"), "sleeper");
}

TEST(a_task_sees_each_of_its_own_switches)
{
	int switches = open_self(SOFTWARE(CONTEXT_SWITCHES));
	int traced = open_self(TRACEPOINT("sched/sched_switch"));

	reset(switches);
	for (int i = 0; i < 50; i++)
		sleep_ns(MSEC);
	CHECK_GE(read_count(traced), 50);
	CHECK_NEAR(read_count(traced), read_count(switches), 2);
}

TEST(wakeups_name_the_woken_task)
{
	struct tracer waking = trace_on("sched/sched_waking", -1, 0);
	struct tracer wakeup = trace_on("sched/sched_wakeup", -1, 0);

	sleep_ns(MSEC);
	skip_to(&waking, "pid", gettid());
	skip_to(&wakeup, "pid", gettid());
	CHECK_EQ(number(&wakeup, "target_cpu"), 0);
}

TEST(sched_stat_runtime_counts_nanoseconds)
{
	int fd = open_self(TRACEPOINT("sched/sched_stat_runtime"));

	burn_ns(50 * MSEC);
	sleep_ns(MSEC);
	CHECK_NEAR(read_count(fd), 50 * MSEC, 5 * MSEC);
}

TEST(a_migration_names_both_cpus, .on = SMP)
{
	struct tracer tracer;

	pin_to_cpu(1);
	tracer = trace_on("sched/sched_migrate_task", -1, 1);
	pin_to_cpu(2);
	skip_to(&tracer, "pid", gettid());
	CHECK_EQ(number(&tracer, "orig_cpu"), 1);
	CHECK_EQ(number(&tracer, "dest_cpu"), 2);
}

PROGRAM(traced_program)
{
	return 0;
}

TEST(a_process_is_traced_from_fork_to_exit)
{
	struct tracer forks = trace_on("sched/sched_process_fork", -1, 0);
	struct tracer starts = trace_on("sched/sched_wakeup_new", -1, 0);
	struct tracer execs = trace_on("sched/sched_process_exec", -1, 0);
	struct tracer exits = trace_on("sched/sched_process_exit", -1, 0);
	pid_t child = CHILD(execl("/proc/self/exe", "traced_program", NULL));

	CHECK_EXITS(child, 0);
	skip_to(&forks, "child_pid", child);
	CHECK_EQ(number(&forks, "parent_pid"), gettid());
	skip_to(&starts, "pid", child);
	skip_to(&execs, "pid", child);
	CHECK_STR(text(&execs, "filename"), "/proc/self/exe");
	skip_to(&exits, "pid", child);
	CHECK_STR(text(&exits, "comm"), "exe");
}

TEST(a_signal_is_traced_when_sent_and_when_delivered)
{
	struct tracer sent = trace_self("signal/signal_generate");
	struct tracer delivered = trace_self("signal/signal_deliver");

	handle_signal(SIGUSR1, do_nothing, 0);
	OK(kill(getpid(), SIGUSR1));
	skip_to(&sent, "sig", SIGUSR1);
	CHECK_EQ(number(&sent, "pid"), getpid());
	CHECK_EQ(number(&sent, "group"), 1);
	CHECK_EQ(number(&sent, "result"), 0);
	skip_to(&delivered, "sig", SIGUSR1);
	CHECK_EQ(number(&delivered, "code"), SI_USER);
	CHECK_EQ(number(&delivered, "sa_handler"), do_nothing);
}

TEST(an_interrupt_is_traced_on_entry_and_exit)
{
	struct tracer leave = trace_on("irq/irq_handler_exit", -1, 0);
	struct tracer enter = trace_on("irq/irq_handler_entry", -1, 0);

	sleep_ns(MSEC);
	do
		CHECK(next(&enter));
	while (!strstr(text(&enter, "name"), "timer"));
	skip_to(&leave, "irq", number(&enter, "irq"));
	CHECK_EQ(number(&leave, "ret"), 1);
}

TEST(a_kernel_tracepoint_has_both_halves_of_the_call_chain)
{
	struct perf_event_attr *attr =
		TRACEPOINT("sched/sched_switch", .sample_period = 1,
			   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN);
	struct ring *ring = ring_map(open_self(attr), attr, 4);
	struct sample sample;
	u64 at = 1;

	sleep_ns(MSEC);
	CHECK(ring_sample(ring, &sample));
	CHECK(is_kernel_address(sample.ip));
	CHECK_EQ(sample.ips[0], PERF_CONTEXT_KERNEL);
	while (at < sample.nr_ips && sample.ips[at] != PERF_CONTEXT_USER)
		CHECK(is_kernel_address(sample.ips[at++]));
	CHECK_GE(at, 3);
	CHECK_LT(at + 1, sample.nr_ips);
	CHECK(!is_kernel_address(sample.ips[at + 1]));
}

TEST(every_system_call_has_a_format_that_matches_its_id)
{
	int nr_events = 0;
	struct dirent *entry;
	DIR *folder;

	tracepoint_id(GETPPID);
	folder = opendir(TRACEFS "/events/syscalls");
	while ((entry = readdir(folder))) {
		char *event, *heading;

		if (strncmp(entry->d_name, "sys_enter_", strlen("sys_enter_")) != 0)
			continue;
		OK(asprintf(&event, "syscalls/%s", entry->d_name));
		OK(asprintf(&heading, "name: %s\nID: %lu\n", entry->d_name, tracepoint_id(event)));
		CHECK(!strncmp(tracepoint_file(event, "format"), heading, strlen(heading)));
		nr_events++;
	}
	CHECK_GT(nr_events, 100);
}

TEST(an_unknown_tracepoint_is_einval)
{
	FAILS(perf_open(ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 60000), 0, -1, -1, 0), EINVAL);
	FAILS(perf_open(ATTR(.type = PERF_TYPE_TRACEPOINT), 0, -1, -1, 0), EINVAL);
}

TEST(a_user_may_sample_the_raw_data_of_only_their_own_calls)
{
	struct perf_event_attr *calls = RAW_SAMPLES(GETPPID, .exclude_kernel = 1);
	struct perf_event_attr *switches = RAW_SAMPLES("sched/sched_switch", .exclude_kernel = 1);

	set_sysctl("kernel/perf_event_paranoid", 2);
	become_user(USER_ID);
	FAILS(open(TRACEFS "/events/sched/sched_switch/id", O_RDONLY), EACCES);
	open_self(calls);
	FAILS(perf_open(switches, 0, -1, -1, 0), EPERM);
	switches->sample_type = 0;
	open_self(switches);
}

TEST(signals_about_samples_do_not_cause_samples_without_end, .tally_only = "Linux may hang")
{
	static const char *const events[] = { "signal/signal_generate", "irq/irq_handler_exit" };

	block_signal(SIGIO);
	block_signal(SIGUSR1);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		int fd = open_cpu(TRACEPOINT(events[i], .sample_period = 1), 0);

		OK(fcntl(fd, F_SETOWN, getpid()));
		OK(fcntl(fd, F_SETFL, O_ASYNC));
		OK(raise(SIGUSR1));
		sleep_ns(MSEC);
		CHECK_IN(read_count(fd), 1, 10);
	}
}

/* A close makes every CPU send the signals that it owes, by another way than usual. */
TEST(signals_that_a_close_flushes_do_not_cause_samples_without_end, .on = SMP,
     .tally_only = "Linux may hang")
{
	int fd = open_cpu(TRACEPOINT("signal/signal_generate", .sample_period = 1), 1);

	block_signal(SIGIO);
	block_signal(SIGUSR1);
	OK(fcntl(fd, F_SETOWN, getpid()));
	OK(fcntl(fd, F_SETFL, O_ASYNC));
	CHILD(pin_to_cpu(1); for (;;) raise(SIGUSR1));
	pin_to_cpu(0);
	while (!read_count(fd))
		sleep_ns(MSEC);
	for (int i = 0; i < 100; i++)
		OK(close(open_self(FAULT_SAMPLES(0))));
	for (long before = read_count(fd); read_count(fd) == before;)
		sleep_ns(MSEC);
}
