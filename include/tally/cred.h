/* SPDX-License-Identifier: MIT */
/* Who a task is, and what it may do beyond that. */
#pragma once

#include <tally/atomic.h>
#include <uapi/capability.h>

#define NGROUPS_MAX 512

/* Supplementary groups. Never changed once made, and shared by fork. */
struct groups {
	refcount_t refs;
	unsigned int count;
	gid_t gids[];
};

#define ALL_CAPABILITIES GENMASK(CAP_LAST_CAP, 0)

/* Each set has a bit for each CAP_ number. Only the effective one grants anything. */
struct capabilities {
	u64 effective, permitted, inheritable;
};

struct cred {
	uid_t uid, euid, suid, fsuid;
	gid_t gid, egid, sgid, fsgid;
	struct groups *groups; /* or NULL */
	struct capabilities caps;
};

#define cred_has(cred, cap) (((cred)->caps.effective & BIT(cap)) != 0)
#define capable(cap)	    cred_has(&current->cred, cap)

/* These two were once parts of CAP_SYS_ADMIN, which still stands in for them. */
#define perfmon_capable() (capable(CAP_PERFMON) || capable(CAP_SYS_ADMIN))
#define bpf_capable()	  (capable(CAP_BPF) || capable(CAP_SYS_ADMIN))

/* @cred is permitted every capability that @other is. */
static inline bool cred_covers(const struct cred *cred, const struct cred *other)
{
	return !(other->caps.permitted & ~cred->caps.permitted);
}

/* @gid is the file-system group of @cred, or one of its supplementary ones. */
bool cred_in_group(const struct cred *cred, gid_t gid);

/* The real, effective and saved ids are all these. */
bool cred_is_only(const struct cred *cred, uid_t uid, gid_t gid);

void cred_copy(struct cred *to, const struct cred *from);
void cred_release(struct cred *cred);
