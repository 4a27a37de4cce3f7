// SPDX-License-Identifier: MIT
/* /proc/sys/vm and /proc/slabinfo. */
#include "internal.h"

#include <tally/genfs.h>
#include <tally/init.h>

int sysctl_max_map_count = 65530;
static int drop_caches;

/* Nothing is cached but the CPUs' stocks. Without them, the count of free pages is exact. */
static const struct sysctl sysctls[] = {
	{ "vm", "max_map_count", &sysctl_max_map_count, 0, 1 << 20, NULL },
	{ "vm", "drop_caches", &drop_caches, 1, 4, slab_drain },
};

static const struct gen_node constants[] = {
	{ "mmap_min_addr", .text = STRINGIFY(MMAP_MIN_ADDR) "\n" },
	{ "overcommit_memory", .text = "0\n" },
	{},
};

static const struct gen_node statistics[] = {
	{ "slabinfo", .mode = 0400, .show = slab_show },
	{},
};

static void mm_proc_init(void)
{
	sysctl_register(sysctls, ARRAY_SIZE(sysctls));
	gen_register(&procfs, "sys/vm", constants, NULL);
	gen_register(&procfs, "", statistics, NULL);
}
INITCALL(mm_proc_init);
