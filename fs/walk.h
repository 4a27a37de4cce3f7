/* SPDX-License-Identifier: MIT */
/*
 * Looking up a path. Most callers want only path_lookup(). One that makes or removes a name keeps
 * name_lock from the lookup to the change:
 *
 *	struct walk walk __walk_end = {};
 *	int err = walk_start(&walk, dirfd, getname(name), 0);
 *
 *	guard(mutex)(&name_lock);
 *	err = err ?: walk_to_parent(&walk);
 */
#pragma once

#include "inode.h"

struct walk {
	struct path at;		 /* how far it has come */
	struct name name;	 /* the component in hand; empty if the path had none */
	const char *rest;	 /* what follows @name: nothing, or a slash and more */
	char *text;		 /* owned; holds @name and @rest */
	unsigned int nr_links;	 /* followed so far */
	const struct cred *cred; /* whose permissions count */
	bool name_is_missing;	 /* the reason for -ENOENT was the last component, in @at */
};

/* Takes over @text, a kmalloc() string or an error pointer. @at_flags may hold AT_EMPTY_PATH. */
int walk_start(struct walk *walk, int dirfd, char *text, int at_flags);
void walk_end(struct walk *walk);
#define __walk_end __attribute__((cleanup(walk_end)))

/* These need name_lock. */

/* Stops in the directory of the last component. */
int walk_to_parent(struct walk *walk);
/* After walk_to_parent(): a reference to what the last component names, or an error pointer. */
struct dentry *walk_find(struct walk *walk);
/* Goes all the way. A last component that is a link is followed if @follow or a slash says so. */
int walk_to_end(struct walk *walk, bool follow);

/* The last component is ".", ".." or absent, and so cannot be made or removed. */
bool walk_name_is_special(const struct walk *walk);

static inline bool walk_wants_directory(const struct walk *walk)
{
	return *walk->rest;
}

/* A whole lookup. @at_flags: AT_EMPTY_PATH and AT_SYMLINK_NOFOLLOW. */
int path_lookup(int dirfd, const char __user *name, int at_flags, struct path *path);
/* The path of an open file. One opened with O_PATH counts only if @allow_path_only. */
int path_of_fd(int fd, bool allow_path_only, struct path *path);

/* A kmalloc() copy of @length bytes with a NUL, or an error pointer. */
char *text_copy(const char *text, size_t length);

/* names.c, under name_lock */

/* What the caller would make in @dir, with no name yet; or an error pointer. */
struct inode *inode_create_in(struct path dir, mode_t mode);
/* These give the missing component in hand to @inode, or to a new one, and step onto it. */
int walk_link(struct walk *walk, struct inode *inode);
int walk_create(struct walk *walk, mode_t mode);
