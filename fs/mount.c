// SPDX-License-Identifier: MIT
/*
 * Mounts. There is one name space, and one list of its mounts under name_lock, oldest first.
 *
 * Lifetime: the list holds a mount, and so does every path in it. One that was detached while
 *           busy lives on, out of reach, until the last of them goes.
 */
#include "walk.h"

#include <tally/slab.h>
#include <tally/string.h>
#include <tally/syscall.h>

#define KEPT_FLAGS    (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC)
#define REFUSED_FLAGS (MS_MOVE | MS_SHARED | MS_UNBINDABLE)

static DEFINE_LIST(mounts);
static struct filesystem *filesystems;

void filesystem_register(struct filesystem *type)
{
	guard(mutex)(&name_lock);
	if (!type->fresh_per_mount)
		boot_root_of(type);
	type->next = filesystems;
	filesystems = type;
}

static struct super_block *super_of(const struct mount *mount)
{
	return mount->root->inode->sb;
}

void mount_put(struct mount *mount)
{
	struct super_block *sb = super_of(mount);

	if (!refcount_put(&mount->refs))
		return;
	dentry_put(mount->root);
	super_put(sb);
	kfree(mount);
}

struct mount *mount_on(struct path path)
{
	struct mount *mount;

	if (path.dentry->nr_mounts)
		list_for_each(mount, &mounts, node)
			if (path_equal(mount->covered, path))
				return mount;
	return NULL;
}

struct mount *mount_attach(struct dentry *root, struct path at, const char *source,
			   unsigned int flags)
{
	static unsigned int last_id;
	struct mount *mount = kzalloc(sizeof(*mount));

	if (!mount)
		return NULL;
	mount->refs = 1;
	mount->id = ++last_id;
	mount->flags = flags & KEPT_FLAGS;
	mount->root = dentry_get(root);
	refcount_get(&super_of(mount)->mounts);
	strscpy(mount->source, source, sizeof(mount->source));
	if (at.mount) {
		mount->covered = path_get(at);
		at.dentry->nr_mounts++;
	}
	list_add_tail(&mount->node, &mounts);
	return mount;
}

static int cover(struct path at, struct dentry *root, const char *source, unsigned int flags)
{
	for (struct mount *top; (top = mount_on(at));)
		at = (struct path){ top, top->root };
	if (S_ISDIR(at.dentry->inode->mode) != S_ISDIR(root->inode->mode))
		return -ENOTDIR;
	/* Nobody could find a loose dentry again, and so nobody the mount. */
	if (at.dentry != at.mount->root && at.dentry->state != DENTRY_LINKED)
		return -ENOENT;
	return mount_attach(root, at, source, flags) ? 0 : -ENOMEM;
}

static bool is_attached(struct path path)
{
	return path.mount && !list_empty(&path.mount->node);
}

static int mount_new(struct path at, const char *type_name, const char *source, const char *options,
		     unsigned int flags)
{
	const struct filesystem *type = filesystems;

	while (type && strcmp(type->name, type_name) != 0)
		type = type->next;
	if (!type)
		return -ENODEV;
	if (!type->fresh_per_mount)
		return cover(at, type->root, source, flags);

	struct super_block *sb __free(super_put) = tmpfs_alloc(type, options);

	return IS_ERR(sb) ? PTR_ERR(sb) : cover(at, sb->root, source, flags);
}

/* What is mounted on a part of @mount, if anything. */
static struct mount *first_child(const struct mount *mount)
{
	struct mount *child;

	list_for_each(child, &mounts, node)
		if (child->covered.mount == mount)
			return child;
	return NULL;
}

static int mount_bind(struct path at, struct path from, unsigned long flags)
{
	if (!is_attached(from) || ((flags & MS_REC) && first_child(from.mount)))
		return -EINVAL;
	return cover(at, from.dentry, from.mount->source, from.mount->flags);
}

/* No mount is ever shared, so making one private changes nothing. */
static int mount_change(struct path at, unsigned long flags)
{
	if (at.dentry != at.mount->root)
		return -EINVAL;
	if (flags & MS_REMOUNT)
		WRITE_ONCE(at.mount->flags, flags & KEPT_FLAGS);
	return 0;
}

static char *getname_or(const char __user *text, const char *fallback)
{
	return text ? getname(text) : text_copy(fallback, strlen(fallback));
}

SYSCALL(mount, const char __user *dev_name, const char __user *dir_name, const char __user *type,
	unsigned long flags, const void __user *data)
{
	char *type_name __free(kfree) = getname_or(type, "");
	char *source __free(kfree) = getname_or(dev_name, "none");
	char *options __free(kfree) = getname_or(data, "");
	struct path at __path_put = {}, from __path_put = {};
	int err;

	if (IS_ERR(type_name) || IS_ERR(source) || IS_ERR(options))
		return PTR_ERR(IS_ERR(type_name) ? type_name : IS_ERR(source) ? source : options);
	if ((flags & MS_MGC_MSK) == MS_MGC_VAL)
		flags &= ~MS_MGC_MSK;
	err = path_lookup(AT_FDCWD, dir_name, 0, &at);
	if (err || !capable(CAP_SYS_ADMIN))
		return err ?: -EPERM;
	if ((flags & (MS_BIND | MS_REMOUNT)) == MS_BIND)
		err = dev_name ? path_lookup(AT_FDCWD, dev_name, 0, &from) : -EINVAL;
	if (err)
		return err;

	guard(mutex)(&name_lock);
	if (!is_attached(at) || (flags & REFUSED_FLAGS))
		return -EINVAL;
	if (from.dentry)
		return mount_bind(at, from, flags);
	if (flags & (MS_REMOUNT | MS_PRIVATE | MS_SLAVE))
		return mount_change(at, flags);
	return type ? mount_new(at, type_name, source, options, flags) : -EINVAL;
}

/* Children go first. */
static void detach_tree(struct mount *top)
{
	for (struct mount *mount = NULL; mount != top;) {
		mount = top;
		for (struct mount *child; (child = first_child(mount));)
			mount = child;
		list_del_init(&mount->node);
		mount->covered.dentry->nr_mounts--;
		path_put(&mount->covered);
		mount->covered = (struct path){};
		mount_put(mount);
	}
}

SYSCALL(umount2, const char __user *name, int flags)
{
	struct path path __path_put = {};
	int err;

	if (flags & ~(MNT_FORCE | MNT_DETACH | UMOUNT_NOFOLLOW))
		return -EINVAL;
	err = path_lookup(AT_FDCWD, name, flags & UMOUNT_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0, &path);
	if (err || !capable(CAP_SYS_ADMIN))
		return err ?: -EPERM;

	guard(mutex)(&name_lock);
	if (!is_attached(path) || path.dentry != path.mount->root || !path.mount->covered.mount)
		return -EINVAL;
	/* The list and this call have a reference each. */
	if (READ_ONCE(path.mount->refs) > 2 && !(flags & MNT_DETACH))
		return -EBUSY;
	detach_tree(path.mount);
	return 0;
}

/* One field of /proc/mounts, where white space is written in octal. */
static void show_field(struct seq_file *seq, const char *text)
{
	for (text = IS_ERR(text) ? "(unreachable)" : text; *text; text++)
		seq_printf(seq, is_space(*text) || *text == '\\' ? "\\%03o" : "%c", *text);
	seq_puts(seq, " ");
}

static void show_flags(struct seq_file *seq, unsigned int flags)
{
	seq_printf(seq, "%s%s%s%s", flags & MS_RDONLY ? "ro" : "rw",
		   flags & MS_NOSUID ? ",nosuid" : "", flags & MS_NODEV ? ",nodev" : "",
		   flags & MS_NOEXEC ? ",noexec" : "");
}

static void show_mount(struct seq_file *seq, struct mount *mount, char *buf)
{
	show_field(seq, mount->source);
	show_field(seq, path_text((struct path){ mount, mount->root }, buf, PATH_MAX));
	show_field(seq, super_of(mount)->type->name);
	show_flags(seq, mount->flags);
	seq_puts(seq, " 0 0\n");
}

static void show_mount_info(struct seq_file *seq, struct mount *mount, char *buf)
{
	const struct super_block *sb = super_of(mount);
	struct mount whole_tree = { .root = sb->root };

	seq_printf(seq, "%u %u %u:%u ", mount->id, (mount->covered.mount ?: mount)->id,
		   MAJOR(sb->dev), MINOR(sb->dev));
	show_field(seq, path_text((struct path){ &whole_tree, mount->root }, buf, PATH_MAX));
	show_field(seq, path_text((struct path){ mount, mount->root }, buf, PATH_MAX));
	show_flags(seq, mount->flags);
	seq_printf(seq, " - %s ", sb->type->name);
	show_field(seq, mount->source);
	seq_puts(seq, "rw\n");
}

static int show_each(struct seq_file *seq, void (*show)(struct seq_file *, struct mount *, char *))
{
	char *buf __free(kfree) = kmalloc(PATH_MAX);
	struct mount *mount;

	if (!buf)
		return -ENOMEM;
	guard(mutex)(&name_lock);
	list_for_each(mount, &mounts, node)
		show(seq, mount, buf);
	return 0;
}

int mounts_show(struct seq_file *seq, void *unused)
{
	return show_each(seq, show_mount);
}

int mountinfo_show(struct seq_file *seq, void *unused)
{
	return show_each(seq, show_mount_info);
}

int filesystems_show(struct seq_file *seq, void *unused)
{
	for (const struct filesystem *type = filesystems; type; type = type->next)
		seq_printf(seq, "nodev\t%s\n", type->name);
	return 0;
}
