// SPDX-License-Identifier: MIT
/*
 * The life of an open file. Anonymous files all borrow one dentry without counting, so making and
 * freeing one writes to no shared cache line.
 */
#include "open_file.h"

#include <tally/slab.h>
#include <tally/string.h>

DEFINE_NAMELESS_SUPER(anon_super, "anon_inodefs", ANON_INODE_FS_MAGIC, MINOR_ANON);

static struct inode anon_inode = {
	.refs = 1, .nlink = 1, .sb = &anon_super, .ino = 1, .mode = 0600
};

struct dentry anon_dentry = {
	.refs = 1,
	.inode = &anon_inode,
	.name = { "anon_inode:", sizeof("anon_inode:") - 1 },
};

static const struct file_operations no_operations;

static __always_inline unsigned int access_of(unsigned int flags)
{
	/* Adding 1 turns O_RDONLY, O_WRONLY and O_RDWR into a bit for each direction. */
	return ((flags + 1) & O_ACCMODE) * FILE_READABLE;
}

struct file *file_alloc(const struct file_operations *ops, void *private, unsigned int flags)
{
	struct file *file = kmalloc(sizeof(*file));

	if (unlikely(!file))
		return NULL;
	/* One by one: for a compound literal the compiler would call memset(). */
	file->refs = 1;
	file->flags = (flags & ~O_CLOEXEC) | access_of(flags);
	file->ops = ops;
	file->private = private;
	file->pos = 0;
	file->path = (struct path){ NULL, &anon_dentry };
	file->owner = NULL;
	file->watchers = NULL;
	return file;
}

struct file *file_alloc_at(struct path path, unsigned int flags)
{
	struct file *file = file_alloc(&no_operations, NULL, flags);

	if (file && path.dentry != &anon_dentry)
		file->path = path_get(path);
	if (file && (flags & O_PATH))
		file->flags &= ~FILE_READABLE;
	return file;
}

struct file *file_alloc_nameless(struct super_block *sb, mode_t mode, const char *label,
				 unsigned int flags)
{
	struct inode *inode __free(inode_put) = inode_alloc(sb, mode);
	char numbered[32];

	if (IS_ERR(inode))
		return NULL;
	inode->nlink = !label;
	snprintf(numbered, sizeof(numbered), "%s:[%lu]", sb->type->name, inode->ino);

	struct path path __path_put = { NULL,
					dentry_alloc(NULL, name_of(label ?: numbered), inode) };

	return path.dentry ? file_alloc_at(path, flags) : NULL;
}

int file_start(struct file *file, const struct file_operations *ops)
{
	int err;

	if (!ops)
		return -ENXIO;
	err = ops->open ? ops->open(file) : 0;
	if (!err)
		file->ops = ops;
	return err;
}

void file_free(struct file *file)
{
	if (unlikely(load_acquire(&file->watchers)))
		epoll_detach(file);
	if (unlikely(file->owner))
		sigio_detach(file);
	if (file->ops->release)
		file->ops->release(file);
	if (unlikely(file->owner))
		kfree(file->owner);
	if (file->path.dentry != &anon_dentry) {
		locks_drop(file, file);
		path_put(&file->path);
	}
	kfree(file);
}

unsigned int file_mount_flags(const struct file *file)
{
	return path_mount_flags(file->path);
}

off_t file_seek(struct file *file, off_t offset, int whence, off_t end)
{
	off_t base = whence == SEEK_CUR ? file->pos : whence == SEEK_END ? end : 0;

	if (whence > SEEK_END || base < 0 || __builtin_add_overflow(base, offset, &offset) ||
	    offset < 0)
		return -EINVAL;
	file->pos = offset;
	return offset;
}
