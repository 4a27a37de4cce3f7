// SPDX-License-Identifier: MIT
/*
 * /proc/alloc_sites counts the live objects and pages of each place in the code that allocates, so
 * a leak shows where it came from. A block remembers the number of its site.
 *
 * Locking: none. A site is claimed once, atomically, and never given up.
 */
#include "alloc.h"

#include <tally/genfs.h>
#include <tally/init.h>
#include <tally/printk.h>
#include <tally/symbols.h>

#define NR_SITES 256

static struct site {
	const void *caller;
	long nr_live;
} sites[NR_SITES];

u8 site_get(const void *caller)
{
	for (unsigned int tries = 0; tries < NR_SITES; tries++) {
		u8 number = (unsigned long)caller / 4 + tries;
		struct site *site = &sites[number];
		const void *found = NULL;

		if (try_cmpxchg(&site->caller, &found, caller) || found == caller) {
			atomic_add(&site->nr_live, 1);
			return number;
		}
	}
	panic("more than %d places allocate memory", NR_SITES);
}

void site_put(u8 number)
{
	atomic_sub(&sites[number].nr_live, 1);
}

static int show_sites(struct seq_file *seq, void *unused)
{
	for (const struct site *site = sites; site < sites + NR_SITES; site++) {
		unsigned long caller = (unsigned long)READ_ONCE(site->caller);
		long nr_live = READ_ONCE(site->nr_live);
		struct symbol symbol;

		if (nr_live && symbol_by_address(caller, &symbol))
			seq_printf(seq, "%s+0x%lx %ld\n", symbol.name, caller - symbol.address,
				   nr_live);
	}
	return 0;
}

static void sites_init(void)
{
	static const struct gen_node files[] = {
		{ "alloc_sites", .mode = 0400, .show = show_sites },
		{},
	};

	gen_register(&procfs, "", files, NULL);
}
INITCALL(sites_init);
