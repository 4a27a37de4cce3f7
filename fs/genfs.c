// SPDX-License-Identifier: MIT
/*
 * The names of generated files. A graft is stored like any directory. Everything below it gets a
 * loose dentry and an inode for the time that somebody holds it, so nothing can go stale in a
 * cache: what exists is decided anew at each lookup.
 */
#include "inode.h"

#include <tally/string.h>

static mode_t mode_of(const struct gen_node *node)
{
	if (node->is_link)
		return S_IFLNK | 0777;
	if (node->children || node->list)
		return S_IFDIR | (node->mode ?: 0555);
	return S_IFREG | (node->mode ?: (node->store ? 0644 : 0444));
}

/* The same at each lookup, and not an address. */
static unsigned long ino_of(const struct inode *dir, const char *name)
{
	u64 hash = dir->ino;

	while (*name)
		hash = (hash ^ (u8)*name++) * 0x9e3779b97f4a7c15;
	return hash >> 33 | BIT(31);
}

static struct dentry *instantiate(struct dentry *dir, const struct gen_child *child)
{
	struct inode *inode __free(inode_put) = inode_alloc(dir->inode->sb, mode_of(child->node));
	int err = 0;

	if (IS_ERR(inode))
		return ERR_CAST(inode);
	inode->ino = ino_of(dir->inode, child->name);
	inode->nlink = 1;
	inode->node = child->node;
	inode->data = child->data;
	inode->uid = dir->inode->uid;
	inode->gid = dir->inode->gid;
	if (child->node->owner)
		err = child->node->owner(child->data, &inode->uid, &inode->gid);
	if (err)
		return ERR_PTR(err);
	return dentry_alloc(dir, name_of(child->name), inode) ?: ERR_PTR(-ENOMEM);
}

static unsigned long count_nodes(const struct gen_node *nodes)
{
	unsigned long count = 0;

	while (nodes && nodes[count].name)
		count++;
	return count;
}

static struct dentry *instantiate_fixed(struct dentry *dir, const struct gen_node *node)
{
	struct gen_child child = { .node = node, .data = dir->inode->data };

	strscpy(child.name, node->name, sizeof(child.name));
	return instantiate(dir, &child);
}

static bool list_child(const struct inode *dir, struct gen_child *child, unsigned long *index)
{
	child->data = dir->data;
	return dir->node->list && dir->node->list(child, index);
}

struct dentry *gen_seek(struct dentry *dir, unsigned long *index)
{
	const struct gen_node *fixed = dir->inode->node->children;
	unsigned long nr_fixed = count_nodes(fixed);
	struct gen_child child;

	if (*index < nr_fixed)
		return instantiate_fixed(dir, &fixed[*index]);

	/* An entry may go between being listed and being made. */
	for (unsigned long at = *index - nr_fixed; list_child(dir->inode, &child, &at); at++) {
		struct dentry *found = instantiate(dir, &child);

		*index = nr_fixed + at;
		if (PTR_ERR(found) != -ENOENT)
			return found;
	}
	return ERR_PTR(-ENOENT);
}

struct dentry *gen_lookup(struct dentry *dir, struct name name)
{
	const struct gen_node *node = dir->inode->node;
	const char *digits = name.text;
	struct gen_child child;
	u64 first = 0;

	for (const struct gen_node *fixed = node->children; fixed && fixed->name; fixed++)
		if (name_is(name, fixed->name))
			return instantiate_fixed(dir, fixed);

	if (node->numbered && (parse_u64(&digits, 10, &first) || first > INT_MAX))
		return ERR_PTR(-ENOENT);
	if (node->find && node->find(&child, first) && name_is(name, child.name))
		return instantiate(dir, &child);
	for (unsigned long index = first; list_child(dir->inode, &child, &index); index++) {
		if (name_is(name, child.name))
			return instantiate(dir, &child);
		if (node->numbered)
			break;
	}
	return ERR_PTR(-ENOENT);
}

static struct dentry *make_directories(struct dentry *dir, const char *path)
{
	while (*path) {
		const char *end = strchr(path, '/') ?: path + strlen(path);
		struct name name = { path, end - path };

		dir = dir_find(dir, name) ?: boot_create(dir, name, S_IFDIR | 0555);
		path = *end ? end + 1 : end;
	}
	return dir;
}

void gen_register(struct filesystem *fs, const char *dir, const struct gen_node *nodes, void *data)
{
	guard(mutex)(&name_lock);
	struct dentry *parent = make_directories(boot_root_of(fs), dir);

	for (; nodes && nodes->name; nodes++) {
		struct inode *inode =
			boot_create(parent, name_of(nodes->name), mode_of(nodes))->inode;

		inode->node = nodes;
		inode->data = data;
	}
}
