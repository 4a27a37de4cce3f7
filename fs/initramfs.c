// SPDX-License-Identifier: MIT
/*
 * Unpacking the initrd into the root. A later entry replaces an earlier one of the same name,
 * except that a directory keeps its contents. Directories that an archive omits are made.
 */
#include "cpio.h"
#include "walk.h"

#include <tally/slab.h>
#include <tally/string.h>

/* A file with several names. The archive gives the data with any one of them. */
struct hard_link {
	struct hard_link *next;
	struct cpio_entry first;
	struct inode *inode;
};

struct unpacker {
	struct hard_link *links; /* of the current archive */
};

static void forget_links(struct unpacker *unpacker)
{
	for (struct hard_link *link; (link = unpacker->links);) {
		unpacker->links = link->next;
		inode_put(link->inode);
		kfree(link);
	}
}

static bool has_more_names(const struct cpio_entry *entry)
{
	return entry->nlink > 1 && S_ISREG(entry->mode);
}

static struct inode *find_link(const struct unpacker *unpacker, const struct cpio_entry *entry)
{
	for (const struct hard_link *link = unpacker->links; link; link = link->next)
		if (link->first.ino == entry->ino && link->first.dev_major == entry->dev_major &&
		    link->first.dev_minor == entry->dev_minor)
			return link->inode;
	return NULL;
}

static int remember_link(struct unpacker *unpacker, const struct cpio_entry *entry,
			 struct inode *inode)
{
	struct hard_link *link = kmalloc(sizeof(*link));

	if (!link)
		return -ENOMEM;
	*link = (struct hard_link){ unpacker->links, *entry, inode_get(inode) };
	unpacker->links = link;
	return 0;
}

static void set_attributes(struct inode *inode, const struct cpio_entry *entry)
{
	inode->mode = entry->mode & (S_IFMT | 07777);
	inode->uid = entry->uid;
	inode->gid = entry->gid;
	inode->rdev = MKDEV(entry->rdev_major, entry->rdev_minor);
	inode->atime = inode->mtime = (s64)(entry->mtime * NSEC_PER_SEC);
}

static int create_link(struct walk *walk, const struct cpio_entry *entry)
{
	size_t length = strnlen(entry->data, entry->size);

	if (!length || length >= PATH_MAX)
		return -EINVAL;

	char *target __free(kfree) = text_copy(entry->data, length);
	int err = IS_ERR(target) ? -ENOMEM : walk_create(walk, S_IFLNK);

	if (!err)
		walk->at.dentry->inode->target = no_free_ptr(target);
	return err;
}

/* Makes the entry, and leaves the walk on it. */
static int create(struct unpacker *unpacker, struct walk *walk, const struct cpio_entry *entry)
{
	struct inode *known = has_more_names(entry) ? find_link(unpacker, entry) : NULL;
	int err;

	if (S_ISLNK(entry->mode))
		return create_link(walk, entry);
	if (known)
		return walk_link(walk, known);
	err = walk_create(walk, entry->mode & S_IFMT);
	if (err || !has_more_names(entry))
		return err;
	return remember_link(unpacker, entry, walk->at.dentry->inode);
}

static int walk_making_parents(struct walk *walk)
{
	int err;

	while ((err = walk_to_parent(walk)) == -ENOENT) {
		err = walk_create(walk, S_IFDIR | 0755);
		if (err)
			return err;
	}
	return walk->name.length > NAME_MAX ? -ENAMETOOLONG : err;
}

/* Clears the way for the entry. Returns the directory that is there to stay, if any. */
static struct dentry *make_room(struct walk *walk, const struct cpio_entry *entry)
{
	struct dentry *old;

	if (walk_name_is_special(walk))
		return walk->at.dentry;
	old = dir_find(walk->at.dentry, walk->name);
	if (old && S_ISDIR(old->inode->mode) &&
	    (S_ISDIR(entry->mode) || old->inode->dir.nr_entries))
		return old;
	if (old)
		dir_remove(old);
	return NULL;
}

static int unpack_entry(struct unpacker *unpacker, const struct cpio_entry *entry)
{
	struct walk walk __walk_end = {};
	int err = walk_start(&walk, AT_FDCWD, text_copy(entry->name, strlen(entry->name)),
			     AT_EMPTY_PATH);
	struct dentry *kept;

	guard(mutex)(&name_lock);
	err = err ?: walk_making_parents(&walk);
	if (err)
		return err;

	kept = make_room(&walk, entry);
	if (kept) {
		if (S_ISDIR(entry->mode))
			set_attributes(kept->inode, entry);
		return 0;
	}
	err = create(unpacker, &walk, entry);
	if (err)
		return err;
	set_attributes(walk.at.dentry->inode, entry);
	return S_ISREG(entry->mode) ? regular_fill(walk.at.dentry->inode, entry->data, entry->size)
				    : 0;
}

static const char *explain(int err, const struct cpio_entry *entry)
{
	static char text[160];

	snprintf(text, sizeof(text), "%s %.100s",
		 err == -ENOMEM || err == -ENOSPC ? "too little memory to unpack" : "cannot create",
		 entry->name);
	return text;
}

int cpio_unpack(const void *start, size_t size, const char **why)
{
	struct unpacker unpacker __attribute__((cleanup(forget_links))) = {};
	struct cpio_reader reader = { .bytes = start, .size = size };
	struct cpio_entry entry;
	int err;

	for (;;) {
		switch (cpio_next(&reader, &entry)) {
		case CPIO_ENTRY:
			err = unpack_entry(&unpacker, &entry);
			if (!err)
				break;
			*why = explain(err, &entry);
			return err;
		case CPIO_TRAILER:
			forget_links(&unpacker);
			break;
		case CPIO_BROKEN:
			*why = reader.error;
			return -EINVAL;
		case CPIO_END:
			return 0;
		}
	}
}
