// SPDX-License-Identifier: MIT
/*
 * NUMA policies. All memory is node 0, where every valid policy comes to the same thing as the
 * default one. So a policy is checked but not kept, and the default is what is reported.
 */
#include "internal.h"

#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <uapi/mempolicy.h>

#define MAX_NODE_BITS (8 * PAGE_SIZE)

/* A mask has one bit fewer than @maxnode says. */
static int check_policy(int mode, const unsigned long __user *nodes, unsigned long maxnode)
{
	unsigned long bits = nodes && maxnode ? maxnode - 1 : 0, first = 0;

	mode &= ~(MPOL_F_STATIC_NODES | MPOL_F_RELATIVE_NODES);
	if (mode < MPOL_DEFAULT || mode > MPOL_PREFERRED_MANY || bits > MAX_NODE_BITS)
		return -EINVAL;
	if (bits && get_user(first, nodes))
		return -EFAULT;
	if (bits < 64)
		first &= BIT(bits) - 1;

	if (mode == MPOL_DEFAULT || mode == MPOL_LOCAL)
		return first ? -EINVAL : 0;
	return (first & BIT(0)) || (mode == MPOL_PREFERRED && !first) ? 0 : -EINVAL;
}

static bool is_mapped(unsigned long start, size_t size)
{
	unsigned long end;

	guard(mutex)(&current->mm->lock);
	return user_range(start, size, &end) && range_is_mapped(current->mm, start, end);
}

SYSCALL(set_mempolicy, int mode, const unsigned long __user *nmask, unsigned long maxnode)
{
	return check_policy(mode, nmask, maxnode);
}

SYSCALL(mbind, unsigned long start, unsigned long len, int mode, const unsigned long __user *nmask,
	unsigned long maxnode, unsigned int flags)
{
	if ((flags & ~(MPOL_MF_STRICT | MPOL_MF_MOVE | MPOL_MF_MOVE_ALL)) ||
	    !IS_ALIGNED(start, PAGE_SIZE))
		return -EINVAL;
	if ((flags & MPOL_MF_MOVE_ALL) && !capable(CAP_SYS_NICE))
		return -EPERM;
	return check_policy(mode, nmask, maxnode) ?: (is_mapped(start, len) ? 0 : -EFAULT);
}

SYSCALL(get_mempolicy, int __user *policy, unsigned long __user *nmask, unsigned long maxnode,
	unsigned long addr, unsigned long flags)
{
	bool lists_nodes = flags == MPOL_F_MEMS_ALLOWED;

	if (nmask && (!maxnode || maxnode - 1 > MAX_NODE_BITS))
		return -EINVAL;
	if (!lists_nodes && (flags & ~MPOL_F_NODE) != MPOL_F_ADDR && (flags || addr))
		return -EINVAL;
	if ((flags & MPOL_F_ADDR) && !is_mapped(addr & PAGE_MASK, PAGE_SIZE))
		return -EFAULT;

	/* 0 is the default policy, and the node of every page too. */
	if (policy && put_user(0, policy))
		return -EFAULT;
	if (!nmask || maxnode == 1)
		return 0;
	return clear_user(nmask, ALIGN(maxnode - 1, 64) / 8) ?: put_user(lists_nodes, nmask);
}
