// SPDX-License-Identifier: MIT
/* System calls about the machine as a whole. */
#include <tally/page.h>
#include <tally/power.h>
#include <tally/printk.h>
#include <tally/random.h>
#include <tally/sched.h>
#include <tally/signal.h>
#include <tally/string.h>
#include <tally/symbols.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <uapi/system.h>

/* Read without a lock: the last byte of each name is always 0. */
static struct new_utsname names = { UTS_SYSNAME, "tally",     UTS_RELEASE,
				    UTS_VERSION, UTS_MACHINE, "(none)" };

SYSCALL(uname, struct new_utsname __user *name)
{
	return copy_to_user(name, &names, sizeof(names));
}

SYSCALL(sethostname, const char __user *name, unsigned int len)
{
	char new[sizeof(names.nodename)] = {};

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (len > __NEW_UTS_LEN)
		return -EINVAL;
	if (copy_from_user(new, name, len))
		return -EFAULT;
	memcpy(names.nodename, new, sizeof(new));
	return 0;
}

/* No load average is kept. */
SYSCALL(sysinfo, struct sysinfo __user *info)
{
	struct sysinfo result;

	memset(&result, 0, sizeof(result));
	result.uptime = DIV_ROUND_UP(ktime_get(), NSEC_PER_SEC);
	result.totalram = nr_total_pages() * PAGE_SIZE;
	result.freeram = nr_free_pages() * PAGE_SIZE;
	result.procs = nr_tasks();
	result.mem_unit = 1;
	return copy_to_user(info, &result, sizeof(result));
}

SYSCALL(reboot, unsigned int magic1, unsigned int magic2, unsigned int cmd, void __user *arg)
{
	if (!capable(CAP_SYS_BOOT))
		return -EPERM;
	if (magic1 != LINUX_REBOOT_MAGIC1 ||
	    (magic2 != LINUX_REBOOT_MAGIC2 && magic2 != LINUX_REBOOT_MAGIC2A &&
	     magic2 != LINUX_REBOOT_MAGIC2B && magic2 != LINUX_REBOOT_MAGIC2C))
		return -EINVAL;

	switch (cmd) {
	case LINUX_REBOOT_CMD_CAD_ON:
	case LINUX_REBOOT_CMD_CAD_OFF:
		return 0; /* a serial console has no such key */
	case LINUX_REBOOT_CMD_RESTART:
		pr_info("reboot: Restarting system\n");
		machine_restart();
	case LINUX_REBOOT_CMD_HALT:
	case LINUX_REBOOT_CMD_POWER_OFF:
		pr_info("reboot: Power down\n");
		machine_power_off();
	default:
		return -EINVAL;
	}
}

SYSCALL(getrandom, char __user *ubuf, size_t len, unsigned int flags)
{
	size_t done = 0;

	if (flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE) ||
	    (flags & GRND_RANDOM && flags & GRND_INSECURE))
		return -EINVAL;

	while (done < len && !(done && signal_pending())) {
		char bytes[256];
		size_t size = min(len - done, sizeof(bytes));

		get_random_bytes(bytes, size);
		if (copy_to_user(ubuf + done, bytes, size))
			return done ? (long)done : -EFAULT;
		done += size;
		cond_resched();
	}
	return done;
}

/* C libraries try these two in every program, and do without. That is not worth logging. */
SYSCALL(rseq, void __user *rseq, u32 rseq_len, int flags, u32 sig)
{
	return -ENOSYS;
}

SYSCALL(clone3, void __user *uargs, size_t size)
{
	return -ENOSYS;
}
