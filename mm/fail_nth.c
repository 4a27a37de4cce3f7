// SPDX-License-Identifier: MIT
/*
 * /proc/sys/vm/fail_nth makes one allocation of the thread that wrote it fail. A test that counts
 * up from 1 until the file no longer reads 0 afterwards has tried every error path of a call.
 *
 * One thread at a time is armed, and only it counts down, so there is no lock.
 */
#include "alloc.h"

#include <tally/genfs.h>
#include <tally/init.h>
#include <tally/sched.h>
#include <tally/string.h>

static pid_t armed_tid;
static u64 countdown;

bool fail_nth_is_due(void)
{
	u64 left = READ_ONCE(countdown);

	if (!left || current->tid != READ_ONCE(armed_tid))
		return false;
	WRITE_ONCE(countdown, left - 1);
	return left == 1;
}

static int show_countdown(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%llu\n", READ_ONCE(countdown));
	return 0;
}

static int arm(const char *text, void *unused)
{
	u64 nth;

	if (parse_u64(&text, 10, &nth) || (*text && *text != '\n'))
		return -EINVAL;
	WRITE_ONCE(armed_tid, current->tid);
	WRITE_ONCE(countdown, nth);
	return 0;
}

static void fail_nth_init(void)
{
	static const struct gen_node files[] = {
		{ "fail_nth", .show = show_countdown, .store = arm },
		{},
	};

	gen_register(&procfs, "sys/vm", files, NULL);
}
INITCALL(fail_nth_init);
