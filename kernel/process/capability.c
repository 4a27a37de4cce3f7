// SPDX-License-Identifier: MIT
/*
 * Capabilities. They come with user id 0 and go with it, and capset(2) can give them up. Files
 * carry none, and there are no ambient or bounding sets.
 *
 * Locking: a task changes its own, under tasks_lock.
 */
#include <tally/syscall.h>
#include <tally/uaccess.h>

#include "process.h"

/* Those that follow the file-system user id. */
#define FILE_CAPABILITIES                                                                      \
	(BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_FOWNER) | \
	 BIT(CAP_FSETID) | BIT(CAP_LINUX_IMMUTABLE) | BIT(CAP_MKNOD) | BIT(CAP_MAC_OVERRIDE))

typedef struct __user_cap_header_struct cap_header_t;
typedef struct __user_cap_data_struct cap_data_t;

static bool has_root_id(const struct cred *cred)
{
	return !cred->uid || !cred->euid || !cred->suid;
}

/* @some of the permitted ones are effective just while @id is 0. */
static void follow_id(struct capabilities *caps, u64 some, uid_t old_id, uid_t id)
{
	if (!old_id && id)
		caps->effective &= ~some;
	else if (old_id && !id)
		caps->effective |= caps->permitted & some;
}

void caps_follow_ids(struct cred *cred, const struct cred *old)
{
	if (has_root_id(old) && !has_root_id(cred))
		cred->caps.permitted = cred->caps.effective = 0;
	follow_id(&cred->caps, FILE_CAPABILITIES, old->fsuid, cred->fsuid);
	follow_id(&cred->caps, ALL_CAPABILITIES, old->euid, cred->euid);
}

void caps_follow_exec(struct cred *cred, bool may_gain)
{
	u64 permitted = !cred->uid || !cred->euid ? ALL_CAPABILITIES : 0;

	cred->caps.permitted = may_gain ? permitted : permitted & cred->caps.permitted;
	cred->caps.effective = cred->euid ? 0 : cred->caps.permitted;
}

/* Returns the size of the data that goes with the header. An unknown version is corrected. */
static long read_header(cap_header_t __user *header, pid_t *tid)
{
	u32 version;

	if (get_user(version, &header->version) || get_user(*tid, &header->pid))
		return -EFAULT;
	*tid = *tid ?: current->tid;
	if (version == _LINUX_CAPABILITY_VERSION_1)
		return sizeof(cap_data_t);
	if (version == _LINUX_CAPABILITY_VERSION_2 || version == _LINUX_CAPABILITY_VERSION_3)
		return 2 * sizeof(cap_data_t);
	return put_user(_LINUX_CAPABILITY_VERSION_3, &header->version) ?: -EINVAL;
}

static int read_sets(pid_t tid, cap_data_t *halves)
{
	guard(spinlock_irqsave)(&tasks_lock);
	const struct task *task = task_find(tid);

	if (!task)
		return -ESRCH;
	for (int i = 0; i < 2; i++)
		halves[i] = (cap_data_t){ task->cred.caps.effective >> 32 * i,
					  task->cred.caps.permitted >> 32 * i,
					  task->cred.caps.inheritable >> 32 * i };
	return 0;
}

SYSCALL(capget, cap_header_t __user *header, cap_data_t __user *dataptr)
{
	cap_data_t halves[2];
	pid_t tid;
	long size = read_header(header, &tid);

	if (!dataptr) /* the caller only wants the version */
		return size == -EFAULT ? size : 0;
	if (size < 0)
		return size;
	if (tid < 0)
		return -EINVAL;
	return read_sets(tid, halves) ?: copy_to_user(dataptr, halves, size);
}

static u64 join_halves(u32 low, u32 high)
{
	return ((u64)high << 32 | low) & ALL_CAPABILITIES;
}

static int change_sets(struct capabilities asked)
{
	struct capabilities *held = &current->cred.caps;
	u64 may_pass_on =
		capable(CAP_SETPCAP) ? ALL_CAPABILITIES : held->inheritable | held->permitted;

	if ((asked.permitted & ~held->permitted) || (asked.effective & ~asked.permitted) ||
	    (asked.inheritable & ~may_pass_on))
		return -EPERM;
	guard(spinlock_irqsave)(&tasks_lock);
	*held = asked;
	return 0;
}

SYSCALL(capset, cap_header_t __user *header, const cap_data_t __user *data)
{
	cap_data_t halves[2] = {};
	pid_t tid;
	long size = read_header(header, &tid);

	if (size < 0)
		return size;
	if (tid != current->tid)
		return -EPERM;
	if (copy_from_user(halves, data, size))
		return -EFAULT;
	return change_sets((struct capabilities){
		join_halves(halves[0].effective, halves[1].effective),
		join_halves(halves[0].permitted, halves[1].permitted),
		join_halves(halves[0].inheritable, halves[1].inheritable),
	});
}
