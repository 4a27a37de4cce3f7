// SPDX-License-Identifier: MIT
/* User and group ids. They are per task: the C library changes every thread's in turn. */
#include <tally/slab.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>

#include "process.h"

#define KEEP ((u32)-1)

/* The rules for user ids and group ids are the same, so both are handled in this shape. */
struct ids {
	u32 real, effective, saved, fs;
};

enum id_set {
	USERS,
	GROUPS
};

static struct ids get_ids(enum id_set set)
{
	const struct cred *cred = &current->cred;

	return set == USERS ? (struct ids){ cred->uid, cred->euid, cred->suid, cred->fsuid }
			    : (struct ids){ cred->gid, cred->egid, cred->sgid, cred->fsgid };
}

static int commit_ids(enum id_set set, struct ids ids)
{
	struct cred *cred = &current->cred;
	const struct cred before = *cred;
	struct ids old = get_ids(set);

	guard(spinlock_irqsave)(&tasks_lock);
	if (ids.effective != old.effective || ids.fs != old.fs) {
		current->process->dumpable = false; /* its memory may hold the old user's secrets */
		current->parent_death_signal = 0;
	}
	if (set == USERS) {
		cred->uid = ids.real;
		cred->euid = ids.effective;
		cred->suid = ids.saved;
		cred->fsuid = ids.fs;
		caps_follow_ids(cred, &before);
	} else {
		cred->gid = ids.real;
		cred->egid = ids.effective;
		cred->sgid = ids.saved;
		cred->fsgid = ids.fs;
	}
	return 0;
}

static bool may_take_any(enum id_set set)
{
	return capable(set == USERS ? CAP_SETUID : CAP_SETGID);
}

static bool may_take(enum id_set set, u32 id)
{
	struct ids old = get_ids(set);

	return id == KEEP || may_take_any(set) || id == old.real || id == old.effective ||
	       id == old.saved;
}

static u32 or_keep(u32 id, u32 old)
{
	return id == KEEP ? old : id;
}

static int set_res(enum id_set set, u32 real, u32 effective, u32 saved)
{
	struct ids old = get_ids(set);

	if (!may_take(set, real) || !may_take(set, effective) || !may_take(set, saved))
		return -EPERM;
	effective = or_keep(effective, old.effective);
	return commit_ids(set, (struct ids){ or_keep(real, old.real), effective,
					     or_keep(saved, old.saved), effective });
}

static int set_re(enum id_set set, u32 real, u32 effective)
{
	struct ids old = get_ids(set);
	bool moves_saved = real != KEEP || (effective != KEEP && effective != old.real);

	if (!may_take_any(set) && real != KEEP && real != old.real && real != old.effective)
		return -EPERM;
	return set_res(set, real, effective,
		       moves_saved ? or_keep(effective, old.effective) : KEEP);
}

static int set_id(enum id_set set, u32 id)
{
	struct ids old = get_ids(set);

	if (id == KEEP)
		return -EINVAL;
	if (may_take_any(set))
		return set_res(set, id, id, id);
	return id == old.real || id == old.saved ? set_res(set, KEEP, id, KEEP) : -EPERM;
}

/* Cannot fail: it returns the old id either way. */
static long set_fs(enum id_set set, u32 id)
{
	struct ids old = get_ids(set);

	if (id != KEEP && may_take(set, id))
		commit_ids(set, (struct ids){ old.real, old.effective, old.saved, id });
	return old.fs;
}

static int get_res(enum id_set set, u32 __user *real, u32 __user *effective, u32 __user *saved)
{
	struct ids ids = get_ids(set);

	if (put_user(ids.real, real) || put_user(ids.effective, effective))
		return -EFAULT;
	return put_user(ids.saved, saved);
}

SYSCALL(getuid, void)
{
	return current->cred.uid;
}

SYSCALL(geteuid, void)
{
	return current->cred.euid;
}

SYSCALL(getgid, void)
{
	return current->cred.gid;
}

SYSCALL(getegid, void)
{
	return current->cred.egid;
}

SYSCALL(getresuid, uid_t __user *ruidp, uid_t __user *euidp, uid_t __user *suidp)
{
	return get_res(USERS, ruidp, euidp, suidp);
}

SYSCALL(getresgid, gid_t __user *rgidp, gid_t __user *egidp, gid_t __user *sgidp)
{
	return get_res(GROUPS, rgidp, egidp, sgidp);
}

SYSCALL(setuid, uid_t uid)
{
	return set_id(USERS, uid);
}

SYSCALL(setgid, gid_t gid)
{
	return set_id(GROUPS, gid);
}

SYSCALL(setreuid, uid_t ruid, uid_t euid)
{
	return set_re(USERS, ruid, euid);
}

SYSCALL(setregid, gid_t rgid, gid_t egid)
{
	return set_re(GROUPS, rgid, egid);
}

SYSCALL(setresuid, uid_t ruid, uid_t euid, uid_t suid)
{
	return set_res(USERS, ruid, euid, suid);
}

SYSCALL(setresgid, gid_t rgid, gid_t egid, gid_t sgid)
{
	return set_res(GROUPS, rgid, egid, sgid);
}

SYSCALL(setfsuid, uid_t uid)
{
	return set_fs(USERS, uid);
}

SYSCALL(setfsgid, gid_t gid)
{
	return set_fs(GROUPS, gid);
}

void cred_copy(struct cred *to, const struct cred *from)
{
	*to = *from;
	if (to->groups)
		refcount_get(&to->groups->refs);
}

void cred_release(struct cred *cred)
{
	if (cred->groups && refcount_put(&cred->groups->refs))
		kfree(cred->groups);
	cred->groups = NULL;
}

bool cred_in_group(const struct cred *cred, gid_t gid)
{
	for (unsigned int i = 0; cred->groups && i < cred->groups->count; i++) {
		if (cred->groups->gids[i] == gid)
			return true;
	}
	return gid == cred->fsgid;
}

SYSCALL(getgroups, int gidsetsize, gid_t __user *grouplist)
{
	const struct groups *groups = current->cred.groups;
	int count = groups ? groups->count : 0;

	if (gidsetsize < 0 || (gidsetsize && gidsetsize < count))
		return -EINVAL;
	if (gidsetsize && count && copy_to_user(grouplist, groups->gids, count * sizeof(gid_t)))
		return -EFAULT;
	return count;
}

SYSCALL(setgroups, unsigned int gidsetsize, const gid_t __user *grouplist)
{
	struct groups *groups __free(kfree) = NULL;

	if (!capable(CAP_SETGID))
		return -EPERM;
	if (gidsetsize > NGROUPS_MAX)
		return -EINVAL;
	groups = kmalloc(sizeof(*groups) + gidsetsize * sizeof(gid_t));
	if (!groups)
		return -ENOMEM;
	*groups = (struct groups){ .refs = 1, .count = gidsetsize };
	if (copy_from_user(groups->gids, grouplist, gidsetsize * sizeof(gid_t)))
		return -EFAULT;

	guard(spinlock_irqsave)(&tasks_lock);
	cred_release(&current->cred);
	current->cred.groups = no_free_ptr(groups);
	return 0;
}

bool cred_is_only(const struct cred *cred, uid_t uid, gid_t gid)
{
	return cred->uid == uid && cred->euid == uid && cred->suid == uid && cred->gid == gid &&
	       cred->egid == gid && cred->sgid == gid;
}

bool may_inspect_locked(const struct task *task)
{
	return task->process == current->process || capable(CAP_SYS_PTRACE) ||
	       (task->process->dumpable && cred_covers(&current->cred, &task->cred) &&
		cred_is_only(&task->cred, current->cred.uid, current->cred.gid));
}

bool may_inspect(struct task *task)
{
	guard(spinlock_irqsave)(&tasks_lock);
	return may_inspect_locked(task);
}
