// SPDX-License-Identifier: MIT
/* The integers under /proc/sys. Whoever uses one reads it without a lock. */
#include <tally/genfs.h>
#include <tally/mutex.h>
#include <tally/printk.h>
#include <tally/slab.h>
#include <tally/string.h>
#include <tally/task.h>

static struct mutex store_lock;

static int sysctl_show(struct seq_file *seq, void *data)
{
	const struct sysctl *sysctl = data;

	seq_printf(seq, "%d\n", READ_ONCE(*sysctl->value));
	return 0;
}

static int parse_int(const char *text, s64 *value)
{
	bool negative;
	u64 magnitude;

	while (is_space(*text))
		text++;
	negative = *text == '-';
	text += negative;
	if (parse_u64(&text, 0, &magnitude) || magnitude > U32_MAX || (*text && !is_space(*text)))
		return -EINVAL;
	*value = negative ? -(s64)magnitude : (s64)magnitude;
	return 0;
}

static int sysctl_store(const char *text, void *data)
{
	const struct sysctl *sysctl = data;
	s64 value;

	/* Having been root at the open is not enough. */
	if (current->cred.euid != 0)
		return -EPERM;
	if (parse_int(text, &value) || value < sysctl->min || value > sysctl->max)
		return -EINVAL;

	guard(mutex)(&store_lock);
	WRITE_ONCE(*sysctl->value, (int)value);
	if (sysctl->changed)
		sysctl->changed();
	return 0;
}

void sysctl_register(const struct sysctl *table, size_t count)
{
	for (const struct sysctl *sysctl = table; sysctl < table + count; sysctl++) {
		struct gen_node *nodes = kcalloc(2, sizeof(*nodes));
		char dir[64];

		if (!nodes)
			boot_fail("no memory for /proc/sys");
		*nodes = (struct gen_node){ sysctl->name, .show = sysctl_show,
					    .store = sysctl_store };
		snprintf(dir, sizeof(dir), "sys/%s", sysctl->dir);
		gen_register(&procfs, dir, nodes, (void *)sysctl);
	}
}
