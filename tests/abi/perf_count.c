// SPDX-License-Identifier: MIT
/* Counting: hardware and software events on a task or a CPU, their filters, and read(2). */
#include "harness/perf.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#define INST_RETIRED	 0x08
#define CPU_CYCLES	 0x11
#define L1D_CACHE_REFILL 0x03 /* which QEMU lacks */

static __attribute__((noinline)) long count_spin(int fd, long instructions)
{
	long before = read_count(fd);

	spin(instructions);
	return read_count(fd) - before;
}

static void make_system_calls(int count)
{
	while (count--)
		syscall(SYS_getppid);
}

TEST(a_loop_50_million_longer_reads_exactly_that_much_more, .on = ICOUNT | A57)
{
	int fd = open_self(INSTRUCTIONS());
	long base = count_spin(fd, 1000000);

	CHECK_EQ(count_spin(fd, 51000000) - base, 50000000);
}

TEST(user_cycles_equal_user_instructions_under_icount, .on = ICOUNT | A57)
{
	CHECK_IN(count_spin(open_self(CYCLES()), 1000000), 1000000, 1000000 + SLACK);
}

TEST(raw_events_count)
{
	CHECK_IN(count_spin(open_self(RAW(INST_RETIRED, .exclude_kernel = 1)), 100000), 100000,
		 100000 + SLACK);
	CHECK_IN(count_spin(open_self(RAW(CPU_CYCLES, .exclude_kernel = 1)), 100000), 100000,
		 100000 + SLACK);
}

TEST(a_raw_event_that_the_pmu_lacks_opens_and_stands_still)
{
	CHECK_EQ(count_spin(open_self(RAW(L1D_CACHE_REFILL)), 100000), 0);
	CHECK_EQ(count_spin(open_self(RAW(0xffff)), 100000), 0);
}

/* Returns the PMU's type. Linux numbers its PMUs only when it boots through ACPI. */
static u32 enter_pmu_folder(void)
{
	OK(chdir("/sys/bus/event_source/devices"));
	OK(chdir(on_linux() ? "armv8_pmuv3" : "armv8_pmuv3_0"));
	return strtoul(read_file("type"), NULL, 10);
}

TEST(the_pmu_has_a_type_of_its_own_in_sysfs)
{
	u32 type = enter_pmu_folder();
	int fd = open_self(ATTR(.type = type, .config = INST_RETIRED, .exclude_kernel = 1));

	CHECK_GE(type, PERF_TYPE_MAX);
	CHECK_IN(count_spin(fd, 100000), 100000, 100000 + SLACK);
}

TEST(a_generic_event_may_name_its_pmu_in_the_upper_half_of_config)
{
	u64 type = enter_pmu_folder();
	struct perf_event_attr *attr = INSTRUCTIONS();

	attr->config |= type << PERF_PMU_TYPE_SHIFT;
	CHECK_IN(count_spin(open_self(attr), 100000), 100000, 100000 + SLACK);
}

TEST(sysfs_describes_the_pmu)
{
	CHECK_STR(read_file("/sys/bus/event_source/devices/software/type"), "1\n");
	enter_pmu_folder();
	CHECK_STR(read_file("cpus"), "0\n");
	CHECK_STR(read_file("format/event"), "config:0-15\n");
	CHECK_STR(read_file("format/long"), "config1:0\n");
	CHECK_STR(read_file("format/rdpmc"), "config1:1\n");
	CHECK_STR(read_file("events/cpu_cycles"), "event=0x0011\n");
	CHECK_STR(read_file("events/inst_retired"), "event=0x0008\n");
	FAILS(access("events/l1d_cache", F_OK), ENOENT);
}

static void check_generic_events(unsigned int present)
{
	for (u64 config = 0; config < PERF_COUNT_HW_MAX; config++) {
		struct perf_event_attr *attr = ATTR(.type = PERF_TYPE_HARDWARE, .config = config);

		note("config %lu", config);
		if (present >> config & 1)
			close(open_self(attr));
		else
			FAILS(perf_open(attr, 0, -1, -1, 0), ENOENT);
	}
}

#define HW(name) (1U << PERF_COUNT_HW_##name)

TEST(generic_events_follow_pmceid)
{
	check_generic_events(HW(CPU_CYCLES) | HW(INSTRUCTIONS) | HW(STALLED_CYCLES_FRONTEND) |
			     HW(STALLED_CYCLES_BACKEND));
}

TEST(a_cortex_a57_has_no_stall_events, .on = A57)
{
	check_generic_events(HW(CPU_CYCLES) | HW(INSTRUCTIONS));
}

TEST(without_icount_there_is_no_instructions_event, .on = SMP)
{
	check_generic_events(HW(CPU_CYCLES) | HW(STALLED_CYCLES_FRONTEND) |
			     HW(STALLED_CYCLES_BACKEND));
}

TEST(cache_events_that_the_pmu_lacks_are_enoent)
{
	for (u64 i = 0; i < PERF_COUNT_HW_CACHE_MAX * 6; i++) {
		u64 config = i / 6 | (i % 3) << 8 | (i % 2) << 16;

		note("config %#lx", config);
		FAILS(perf_open(ATTR(.type = PERF_TYPE_HW_CACHE, .config = config), 0, -1, -1, 0),
		      ENOENT);
	}
}

TEST(long_counters_count)
{
	CHECK_IN(count_spin(open_self(INSTRUCTIONS(.config1 = PMU_LONG)), 100000), 100000,
		 100000 + SLACK);
}

TEST(a_long_cycle_count_works_beside_32_bit_event_counters, .on = A57)
{
	CHECK_IN(count_spin(open_self(CYCLES(.config1 = PMU_LONG)), 100000), 100000,
		 100000 + SLACK);
}

/* A CPU's cycles go on while it idles, so a sleep passes the marks at no cost. */
TEST(counts_pass_2_to_the_32_on_narrow_counters, .on = ICOUNT | A57, .seconds = 20)
{
	int on_cycle_counter = open_cpu(HARDWARE(CPU_CYCLES), 0);
	int on_event_counter = open_cpu(HARDWARE(CPU_CYCLES), 0);

	sleep_ns(10 * SEC);
	CHECK_NEAR(read_count(on_cycle_counter), 10 * SEC, 20 * MSEC);
	CHECK_NEAR(read_count(on_event_counter), 10 * SEC, 20 * MSEC);
}

TEST(user_and_kernel_counts_add_up)
{
	int all = open_self(HARDWARE(INSTRUCTIONS, .disabled = 1));
	int user = open_sibling(INSTRUCTIONS(), all);
	int kernel = open_sibling(HARDWARE(INSTRUCTIONS, .exclude_user = 1), all);

	enable(all);
	spin(1000000);
	make_system_calls(1000);
	disable(all);
	CHECK_IN(read_count(user), 1000000, 1050000);
	CHECK_GT(read_count(kernel), 20000);
	CHECK_NEAR(read_count(user) + read_count(kernel), read_count(all), SLACK);
}

TEST(an_event_that_excludes_user_and_kernel_counts_nothing)
{
	CHECK_EQ(count_spin(open_self(INSTRUCTIONS(.exclude_user = 1)), 100000), 0);
}

TEST(a_task_is_not_charged_for_its_neighbour)
{
	int fd = open_self(INSTRUCTIONS());
	pid_t neighbour = CHILD(spin(30000000));

	spin(30000000);
	CHECK_EXITS(neighbour, 0);
	CHECK_IN(read_count(fd), 30000000, 30000000 + SLACK);
}

static void *spin_thread(void *instructions)
{
	spin((long)instructions);
	return NULL;
}

TEST(an_event_watches_one_thread)
{
	int fd = open_task(INSTRUCTIONS(), getpid());
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, spin_thread, (void *)5000000), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	CHECK_LT(read_count(fd), 100000);
}

TEST(another_tasks_count_stays_readable_after_its_exit)
{
	struct gate go = gate_new();
	pid_t child = CHILD(gate_wait(go); spin(2000000));
	int fd = open_task(INSTRUCTIONS(), child);

	gate_open(go);
	CHECK_EXITS(child, 0);
	CHECK_IN(read_count(fd), 2000000, 2000000 + SLACK);
	CHECK_EQ(count_spin(fd, 100000), 0);
}

TEST(a_task_running_on_another_cpu_is_opened_read_and_stopped, .on = SMP)
{
	struct gate running = gate_new();
	pid_t child = CHILD(pin_to_cpu(1); gate_open(running); for (;;) spin(1000));
	long last = 0;
	int fd;

	pin_to_cpu(0);
	gate_wait(running);
	fd = open_task(CYCLES(), child);
	for (int rises = 0; rises < 20;) {
		long count = read_count(fd);

		CHECK_GE(count, last);
		rises += count > last;
		last = count;
	}
	disable(fd);
	last = read_count(fd);
	sleep_ns(5 * MSEC);
	CHECK_EQ(read_count(fd), last);
	reset(fd);
	CHECK_EQ(read_count(fd), 0);
}

TEST(a_cpu_event_counts_every_task)
{
	int fd = open_cpu(INSTRUCTIONS(), 0);

	IN_CHILD(spin(3000000));
	spin(2000000);
	CHECK_IN(read_count(fd), 5000000, 5100000);
}

TEST(a_cpu_event_counts_its_own_cpu_only, .on = SMP)
{
	int fds[4];

	for (int cpu = 0; cpu < 4; cpu++)
		fds[cpu] = open_cpu(FAULTS(), cpu);
	for (int cpu = 0; cpu < 4; cpu++) {
		pin_to_cpu(cpu);
		fault_pages(200L * (cpu + 1));
	}
	for (int cpu = 0; cpu < 4; cpu++)
		CHECK_IN(read_count(fds[cpu]), 200L * (cpu + 1), 200L * (cpu + 1) + 100);
}

TEST(a_task_event_on_one_cpu_is_enabled_but_not_running_elsewhere, .on = SMP)
{
	struct timed_count count;
	int fd;

	warm_up();
	pin_to_cpu(0);
	fd = OK(perf_open(FAULTS(.read_format = FORMAT_TIMES), 0, 2, -1, 0));
	fault_pages(10);
	burn_ns(5 * MSEC);
	count = read_timed(fd);
	CHECK_EQ(count.value, 0);
	CHECK_EQ(count.running, 0);
	CHECK_GT(count.enabled, MSEC);

	pin_to_cpu(2);
	fault_pages(30);
	pin_to_cpu(3);
	fault_pages(10);
	count = read_timed(fd);
	CHECK_EQ(count.value, 30);
	CHECK_IN(count.running, 1, count.enabled - MSEC);
}

TEST(a_hardware_count_follows_its_task_across_cpus, .on = SMP)
{
	int fd = open_self(HARDWARE(CPU_CYCLES, .read_format = FORMAT_TIMES));
	long last = 0;

	for (int i = 0; i < 40; i++) {
		struct timed_count count;

		pin_to_cpu(i % 4);
		count = read_timed(fd);
		CHECK_GT(count.value, last);
		CHECK_EQ(count.running, count.enabled);
		last = count.value;
	}
}

TEST(time_enabled_stands_still_while_the_task_sleeps)
{
	int fd = open_self(INSTRUCTIONS(.read_format = FORMAT_TIMES));
	struct timed_count count;

	spin(2000000);
	sleep_ns(100 * MSEC);
	spin(1000000);
	count = read_timed(fd);
	CHECK_IN(count.enabled, 3 * MSEC, 3300 * USEC);
	CHECK_EQ(count.running, count.enabled);
}

TEST(a_cpu_events_time_runs_while_the_cpu_idles)
{
	int fd = open_cpu(INSTRUCTIONS(.read_format = FORMAT_TIMES), 0);

	sleep_ns(100 * MSEC);
	CHECK_IN(read_timed(fd).enabled, 100 * MSEC, 110 * MSEC);
}

TEST(the_clocks_count_a_tasks_running_time)
{
	int task_clock = open_self(SOFTWARE(TASK_CLOCK));
	int cpu_clock = open_self(SOFTWARE(CPU_CLOCK));

	spin(10000000);
	sleep_ns(50 * MSEC);
	CHECK_IN(read_count(task_clock), 10 * MSEC, 10500 * USEC);
	CHECK_IN(read_count(cpu_clock), 10 * MSEC, 10500 * USEC);
}

TEST(cpu_clock_on_a_cpu_counts_wall_time)
{
	int fd = open_cpu(SOFTWARE(CPU_CLOCK), 0);

	sleep_ns(50 * MSEC);
	CHECK_IN(read_count(fd), 50 * MSEC, 60 * MSEC);
}

TEST(page_faults_are_counted_exactly_and_are_minor)
{
	int all, minor, major;

	warm_up();
	all = open_self(SOFTWARE(PAGE_FAULTS));
	minor = open_self(SOFTWARE(PAGE_FAULTS_MIN));
	major = open_self(SOFTWARE(PAGE_FAULTS_MAJ));
	fault_pages(77);
	CHECK_EQ(read_count(all), 77);
	CHECK_EQ(read_count(minor), 77);
	CHECK_EQ(read_count(major), 0);
}

TEST(a_fault_inside_a_system_call_is_the_kernels)
{
	char *page = OK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0));
	struct gate gate = gate_new();
	int user, kernel;

	warm_up();
	gate_open(gate);
	user = open_self(FAULTS());
	kernel = open_self(SOFTWARE(PAGE_FAULTS, .exclude_user = 1));
	CHECK_EQ(read(gate.fds[0], page, 1), 1);
	fault_pages(5);
	CHECK_EQ(read_count(user), 5);
	CHECK_EQ(read_count(kernel), 1);
}

TEST(context_switches_are_counted_and_belong_to_the_kernel)
{
	int all = open_self(SOFTWARE(CONTEXT_SWITCHES));
	int user = open_self(SOFTWARE(CONTEXT_SWITCHES, .exclude_kernel = 1));

	for (int i = 0; i < 25; i++)
		sleep_ns(MSEC);
	CHECK_IN(read_count(all), 25, 28);
	CHECK_EQ(read_count(user), 0);
}

TEST(migrations_are_counted, .on = SMP)
{
	int fd;

	pin_to_cpu(0);
	fd = open_self(SOFTWARE(CPU_MIGRATIONS));
	for (int i = 1; i <= 10; i++)
		pin_to_cpu(i % 4);
	CHECK_EQ(read_count(fd), 10);
}

TEST(events_with_nothing_to_count_read_zero)
{
	CHECK_EQ(count_spin(open_self(SOFTWARE(ALIGNMENT_FAULTS)), 1000), 0);
	CHECK_EQ(count_spin(open_self(SOFTWARE(EMULATION_FAULTS)), 1000), 0);
	CHECK_EQ(count_spin(open_self(SOFTWARE(DUMMY)), 1000), 0);
}

TEST(every_read_format_has_its_layout)
{
	warm_up();
	for (u64 format = 0; format < PERF_FORMAT_MAX; format++) {
		bool group = format & PERF_FORMAT_GROUP;
		long words[8], *word = words, size;
		int fd;

		note("format %#lx", format);
		fd = open_self(FAULTS(.read_format = format));
		fault_pages(3);
		size = OK(read(fd, words, sizeof(words)));
		CHECK_EQ(*word++, group ? 1 : 3);
		if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
			CHECK_IN(*word++, 100, 10 * MSEC);
		if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
			CHECK_IN(*word++, 100, 10 * MSEC);
		if (group)
			CHECK_EQ(*word++, 3);
		if (format & PERF_FORMAT_ID)
			CHECK_EQ(*word++, event_id(fd));
		if (format & PERF_FORMAT_LOST)
			CHECK_EQ(*word++, 0);
		CHECK_EQ(size, (word - words) * 8);
		FAILS(read(fd, words, size - 1), ENOSPC);
		close(fd);
	}
}

TEST(a_thousand_events_on_one_thread_all_count)
{
	static int fds[1000];

	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2048, 2048 }));
	memset(fds, 0, sizeof(fds));
	warm_up();
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open_self(FAULTS());
	fault_pages(9);
	sched_yield();
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		CHECK_EQ(read_count(fds[i]), 9);
		OK(close(fds[i]));
	}
}
