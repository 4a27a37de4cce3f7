// SPDX-License-Identifier: MIT
/* The top of /proc: the files about the machine as a whole. */
#include "proc.h"

#include <tally/init.h>
#include <tally/page.h>
#include <tally/perf_glue.h>
#include <tally/slab.h>
#include <tally/smp.h>
#include <tally/symbols.h>

#define LOAD_UNIT     (1U << 16)
#define LOAD_INTERVAL (5 * NSEC_PER_SEC)
#define LOAD_HORIZON  2000UL /* intervals, after which nothing is left of any average */

struct filesystem procfs = { "proc", PROC_SUPER_MAGIC, .root_mode = 0555 };

static int kptr_restrict;

static int show_self(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%d", current->pid);
	return 0;
}

static int show_thread_self(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%d/task/%d", current->pid, current->tid);
	return 0;
}

static int show_cmdline(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%s\n", boot_command_line);
	return 0;
}

static int show_cpuinfo(struct seq_file *seq, void *unused)
{
	/* As on Linux, BogoMIPS is twice the counter's frequency in MHz. Here in hundredths. */
	u64 bogomips = DIV_ROUND_UP((2ULL * 100 * 1000) << CLOCK_SHIFT, clock_mult);

	for_each_cpu(cpu) {
		unsigned long midr = cpu_info[cpu].midr;

		seq_printf(seq, "processor\t: %u\nBogoMIPS\t: %llu.%02llu\nFeatures\t:", cpu,
			   bogomips / 100, bogomips % 100);
		for (unsigned int bit = 0; bit < 128; bit++)
			if (hwcap_name(bit))
				seq_printf(seq, " %s", hwcap_name(bit));
		seq_printf(seq, "\nCPU implementer\t: 0x%02lx\nCPU architecture: 8\n",
			   FIELD_GET(GENMASK(31, 24), midr));
		seq_printf(seq,
			   "CPU variant\t: 0x%lx\nCPU part\t: 0x%03lx\nCPU revision\t: %lu\n\n",
			   FIELD_GET(GENMASK(23, 20), midr), FIELD_GET(GENMASK(15, 4), midr),
			   FIELD_GET(GENMASK(3, 0), midr));
	}
	return 0;
}

/* Whoever may sample the kernel sees its addresses there anyway, and needs their names. */
static bool may_see_addresses(void)
{
	int level = READ_ONCE(kptr_restrict);

	if (capable(CAP_SYSLOG))
		return level < 2;
	return IS_ENABLED(CONFIG_PERF_EVENTS) && level == 0 && READ_ONCE(perf_paranoid) < 2;
}

static int show_kallsyms(struct seq_file *seq, void *unused)
{
	bool visible = may_see_addresses();
	struct symbol symbol;

	for (unsigned int i = 0; symbol_by_index(i, &symbol); i++)
		seq_printf(seq, "%016lx %c %s\n", visible ? symbol.address : 0, symbol.type,
			   symbol.name);
	return 0;
}

static int show_meminfo(struct seq_file *seq, void *unused)
{
	slab_drain();

	const struct {
		const char *name;
		unsigned long pages;
	} rows[] = {
		{ "MemTotal:", nr_total_pages() },
		{ "MemFree:", nr_free_pages() },
		{ "MemAvailable:", nr_free_pages() },
		{ "Buffers:", 0 },
		{ "Cached:", nr_cached_pages() },
		{ "SwapTotal:", 0 },
		{ "SwapFree:", 0 },
		{ "Shmem:", nr_cached_pages() },
		{ "Slab:", nr_slab_pages() },
		{ "SReclaimable:", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		seq_printf(seq, "%-15s %8lu kB\n", rows[i].name, pages_to_kib(rows[i].pages));
	return 0;
}

static struct cpu_stats stats_of(unsigned long cpus)
{
	struct cpu_stats sum = {}, one;

	for_each_bit(cpu, cpus) {
		sched_cpu_stats(cpu, &one);
		sum.user += one.user;
		sum.system += one.system;
		sum.idle += one.idle;
		sum.nr_switches += one.nr_switches;
		sum.nr_running += one.nr_running;
	}
	return sum;
}

static void show_cpu_times(struct seq_file *seq, struct cpu_stats stats)
{
	seq_printf(seq, " %llu 0 %llu %llu 0 0 0 0 0 0\n", ns_to_ticks(stats.user),
		   ns_to_ticks(stats.system), ns_to_ticks(stats.idle));
}

static int show_stat(struct seq_file *seq, void *unused)
{
	struct cpu_stats all = stats_of(online_cpus());

	seq_puts(seq, "cpu ");
	show_cpu_times(seq, all);
	for_each_cpu(cpu) {
		seq_printf(seq, "cpu%u", cpu);
		show_cpu_times(seq, stats_of(BIT(cpu)));
	}
	seq_printf(seq, "ctxt %llu\nbtime %llu\nprocesses %lu\nprocs_running %u\nprocs_blocked 0\n",
		   all.nr_switches, (ktime_get_real() - ktime_get()) / NSEC_PER_SEC, nr_forks(),
		   all.nr_running);
	return 0;
}

static int show_uptime(struct seq_file *seq, void *unused)
{
	u64 up = ns_to_ticks(ktime_get()), idle = ns_to_ticks(stats_of(online_cpus()).idle);

	seq_printf(seq, "%llu.%02llu %llu.%02llu\n", up / USER_HZ, up % USER_HZ, idle / USER_HZ,
		   idle % USER_HZ);
	return 0;
}

/*
 * No timer runs for the load averages. Each read takes the sample, which then stands for all the
 * intervals since the last read. So they are right for whoever keeps watching, as top does.
 */
static int show_loadavg(struct seq_file *seq, void *unused)
{
	static const unsigned int intervals[] = { 12, 60, 180 };
	static s64 averages[ARRAY_SIZE(intervals)];
	static spinlock_t lock;
	static u64 sampled_at;
	unsigned int running = stats_of(online_cpus()).nr_running, tasks = nr_tasks();
	s64 others = (s64)(max(running, 1U) - 1) * LOAD_UNIT;

	guard(spinlock)(&lock);
	u64 missed = ktime_get() / LOAD_INTERVAL - sampled_at;

	sampled_at += missed;
	for (size_t i = 0; i < ARRAY_SIZE(intervals); i++) {
		for (u64 n = min(missed, LOAD_HORIZON); n; n--)
			averages[i] += (others - averages[i]) / intervals[i];
		seq_printf(seq, "%lld.%02lld ", averages[i] / LOAD_UNIT,
			   averages[i] % LOAD_UNIT * 100 / LOAD_UNIT);
	}
	seq_printf(seq, "%u/%u %d\n", running, tasks, current->pid);
	return 0;
}

static const struct gen_node top_files[] = {
	{ "cmdline", .show = show_cmdline },
	{ "cpuinfo", .show = show_cpuinfo },
	{ "filesystems", .show = filesystems_show },
	{ "kallsyms", .show = show_kallsyms },
	{ "loadavg", .show = show_loadavg },
	{ "meminfo", .show = show_meminfo },
	{ "modules", .text = "" },
	{ "mounts", .is_link = true, .text = "self/mounts" },
	{ "self", .is_link = true, .show = show_self },
	{ "stat", .show = show_stat },
	{ "thread-self", .is_link = true, .show = show_thread_self },
	{ "uptime", .show = show_uptime },
	{ "version", .text = UTS_SYSNAME " version " UTS_RELEASE " " UTS_VERSION "\n" },
	{},
};

static const struct gen_node kernel_files[] = {
	{ "ngroups_max", .text = STRINGIFY(NGROUPS_MAX) "\n" },
	{ "osrelease", .text = UTS_RELEASE "\n" },
	{ "ostype", .text = UTS_SYSNAME "\n" },
	{ "pid_max", .text = STRINGIFY(PID_MAX) "\n" },
	{ "version", .text = UTS_VERSION "\n" },
	{},
};

static const struct gen_node fs_files[] = {
	{ "nr_open", .text = STRINGIFY(NR_OPEN) "\n" },
	{ "pipe-max-size", .text = STRINGIFY(PIPE_MAX_SIZE) "\n" },
	{},
};

static void proc_init(void)
{
	static const struct gen_node root = { .list = proc_list_processes,
					      .find = proc_find_task,
					      .numbered = true };
	static const struct sysctl sysctl = { "kernel", "kptr_restrict", &kptr_restrict, .max = 2 };

	procfs.root->inode->node = &root;
	gen_register(&procfs, "", top_files, NULL);
	gen_register(&procfs, "sys/kernel", kernel_files, NULL);
	gen_register(&procfs, "sys/fs", fs_files, NULL);
	sysctl_register(&sysctl, 1);
}
INITCALL(proc_init);
