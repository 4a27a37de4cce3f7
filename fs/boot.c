// SPDX-License-Identifier: MIT
/* The first file systems, and the first task's share of them. */
#include "open_file.h"

#include <tally/printk.h>

/* Held from the start, because the archive may put anything in its place. */
static struct path console_path;

static void *needed(void *object)
{
	if (IS_ERR_OR_NULL(object))
		boot_fail("no memory for the file systems");
	return object;
}

struct dentry *boot_root_of(struct filesystem *type)
{
	if (!type->root) {
		struct super_block *sb = needed(super_alloc(type, type->root_mode));

		sb->generated = type != &devtmpfs;
		type->root = sb->root;
	}
	return type->root;
}

struct dentry *boot_create(struct dentry *dir, struct name name, mode_t mode)
{
	struct inode *inode __free(inode_put) = needed(inode_alloc(dir->inode->sb, mode));

	return needed(dir_add(dir, name, inode));
}

static void mount_root(void)
{
	struct super_block *sb __free(super_put) = needed(tmpfs_alloc(&rootfs, ""));
	struct path root = { NULL, sb->root };
	struct dentry *dev, *console;

	guard(mutex)(&name_lock);
	root.mount = needed(mount_attach(sb->root, (struct path){}, rootfs.name, 0));
	current->fs = needed(context_alloc(root, root, 0));

	/* Linux has these before any archive is unpacked, and some archives count on it. */
	boot_create(sb->root, name_of("root"), S_IFDIR | 0700);
	dev = boot_create(sb->root, name_of("dev"), S_IFDIR | 0755);
	console = boot_create(dev, name_of("console"), S_IFCHR | 0600);
	console->inode->rdev = CONSOLE_DEVICE;
	console_path = path_get((struct path){ root.mount, console });
}

void fs_init(void)
{
	static struct filesystem *const types[] = { &ramfs, &devtmpfs, &procfs, &tmpfs, &sysfs };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		filesystem_register(types[i]);
	mount_root();
	current->files = needed(fdtable_alloc(0));
}

int fs_start_init(void)
{
	struct file *console __free(file_put) = file_open(console_path, O_RDWR | O_LARGEFILE);
	int fd = IS_ERR(console) ? (int)PTR_ERR(console) : 0;

	path_put(&console_path);
	current->fs->umask = 022;
	while (fd >= 0 && fd < 2)
		fd = fd_add(file_get(console), 0);
	return min(fd, 0);
}
