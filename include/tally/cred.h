/* SPDX-License-Identifier: MIT */
/* Who a task is. There are no capabilities: the effective user 0 may do everything. */
#pragma once

#include <tally/atomic.h>

#define NGROUPS_MAX 512

/* Supplementary groups. Never changed once made, and shared by fork. */
struct groups {
	refcount_t refs;
	unsigned int count;
	gid_t gids[];
};

struct cred {
	uid_t uid, euid, suid, fsuid;
	gid_t gid, egid, sgid, fsgid;
	struct groups *groups; /* or NULL */
};

#define is_root() (current->cred.euid == 0)

/* @gid is the file-system group of @cred, or one of its supplementary ones. */
bool cred_in_group(const struct cred *cred, gid_t gid);

/* The real, effective and saved ids are all these. */
bool cred_is_only(const struct cred *cred, uid_t uid, gid_t gid);

void cred_copy(struct cred *to, const struct cred *from);
void cred_release(struct cred *cred);
