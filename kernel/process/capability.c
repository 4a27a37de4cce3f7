// SPDX-License-Identifier: MIT
/* Capabilities, as programs ask about them: root has all, others have none, and that is fixed. */
#include <tally/string.h>
#include <tally/syscall.h>
#include <tally/task.h>
#include <tally/uaccess.h>
#include <uapi/system.h>

typedef struct __user_cap_header_struct cap_header_t;
typedef struct __user_cap_data_struct cap_data_t;

struct capabilities {
	cap_data_t words[2];
};

static struct capabilities capabilities_of(const struct task *task)
{
	const u32 high = GENMASK(CAP_LAST_CAP - 32, 0);

	if (task->cred.euid != 0)
		return (struct capabilities){};
	return (struct capabilities){ { { U32_MAX, U32_MAX, 0 }, { high, high, 0 } } };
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
		return sizeof(struct capabilities);
	return put_user(_LINUX_CAPABILITY_VERSION_3, &header->version) ?: -EINVAL;
}

SYSCALL(capget, cap_header_t __user *header, cap_data_t __user *dataptr)
{
	struct task *task __free(task_put) = NULL;
	struct capabilities held;
	pid_t tid;
	long size = read_header(header, &tid);

	if (!dataptr) /* the caller only wants the version */
		return size == -EFAULT ? size : 0;
	if (size < 0)
		return size;
	if (tid < 0)
		return -EINVAL;
	task = task_get_by_tid(tid);
	if (!task)
		return -ESRCH;
	held = capabilities_of(task);
	return copy_to_user(dataptr, &held, size);
}

/* Succeeds only if it would change nothing. */
SYSCALL(capset, cap_header_t __user *header, const cap_data_t __user *data)
{
	struct capabilities held = capabilities_of(current), asked;
	pid_t tid;
	long size = read_header(header, &tid);

	if (size < 0)
		return size;
	if (copy_from_user(&asked, data, size))
		return -EFAULT;
	return tid == current->tid && !memcmp(&asked, &held, size) ? 0 : -EPERM;
}
