// SPDX-License-Identifier: MIT
/* Brings the kernel up in order, and starts the first program. */
#include <asm/entry.h>
#include <tally/console.h>
#include <tally/exec.h>
#include <tally/fs.h>
#include <tally/init.h>
#include <tally/irq.h>
#include <tally/kunit.h>
#include <tally/mm.h>
#include <tally/page.h>
#include <tally/power.h>
#include <tally/printk.h>
#include <tally/random.h>
#include <tally/sched.h>
#include <tally/smp.h>

#define MAX_INIT_ARGS 64

DECLARE_SECTION(const initcall_t, table_initcalls);

static struct phys_range boot_initrd;

static void seed_random(void)
{
	size_t size;
	const void *seed = fdt_property(fdt_find_path("/chosen"), "rng-seed", &size);
	u64 now = counter_read();

	if (seed) {
		random_add_seed(seed, size);
	} else {
		pr_info("no rng-seed in the device tree: random bytes are predictable\n");
		random_add_seed(&now, sizeof(now));
	}
}

static void unpack_initrd(void)
{
	const char *why;

	if (cpio_unpack(phys_to_virt(boot_initrd.start), boot_initrd.end - boot_initrd.start, &why))
		boot_fail("initrd: %s", why);
	page_release_range(boot_initrd);
}

static const char *exec_error_text(int error)
{
	switch (error) {
	case -ENOENT:
		return "it is missing, or its interpreter is";
	case -EACCES:
		return "it is not an executable file";
	case -ENOEXEC:
		return "it is neither an arm64 ELF program nor a #! script";
	case -ENOMEM:
		return "out of memory";
	default:
		return "exec failed";
	}
}

static void run_init(void)
{
	static const char *const envp[] = { "HOME=/", "TERM=linux", NULL };
	const char *argv[1 + MAX_INIT_ARGS + 1] = { boot_arg("rdinit") ?: "/init" };
	int error;

	boot_init_args(argv + 1, MAX_INIT_ARGS);
	pr_info("%u CPUs, %lu MiB free; running %s\n", nr_cpus, nr_free_pages() * PAGE_SIZE / MiB,
		argv[0]);
	error = exec_init(argv[0], argv, envp);
	if (error)
		boot_fail("cannot run %s: %s (error %d)", argv[0], exec_error_text(error), -error);
}

/* Process 1. When this returns, it is in user space. */
static void first_task(void)
{
	smp_boot();
	WRITE_ONCE(current->affinity, online_cpus());
	fs_init();
	for_each_in_section(initcall, table_initcalls)
		(*initcall)();
	if (fs_start_init())
		boot_fail("out of memory");
	console_init_input();

	if (boot_arg("kunit")) {
		if (!IS_ENABLED(CONFIG_KUNIT))
			boot_fail("kunit: this kernel was built without CONFIG_KUNIT");
		kunit_run(boot_arg("kunit"));
		machine_power_off();
	}

	if (boot_initrd.end)
		unpack_initrd();
	run_init();
}

void start_kernel(struct phys_range initrd)
{
	boot_initrd = initrd;
	seed_random();
	mm_init();
	syscall_init();
	irq_init();
	counter_init();
	sched_init_cpu();
	start_first_task(first_task);
	sched_idle();
}
