// SPDX-License-Identifier: MIT
/* Holding on to a place in the name space, and spelling it out. */
#include "open_file.h"

#include <tally/string.h>

struct path path_get(struct path path)
{
	if (path.mount)
		refcount_get(&path.mount->refs);
	dentry_get(path.dentry);
	return path;
}

/* An empty path is allowed. */
void path_put(struct path *path)
{
	/* In this order: the last mount of a tree frees it whole. */
	dentry_put(path->dentry);
	if (path->mount)
		mount_put(path->mount);
}

void path_set(struct path *path, struct path to)
{
	struct path old = *path;

	*path = path_get(to);
	path_put(&old);
}

/* Text that grows from the end of a buffer towards its start. */
struct backwards {
	char *buf;
	ssize_t room; /* negative once something did not fit */
};

static struct backwards backwards_start(char *buf, size_t size)
{
	if (size)
		buf[size - 1] = '\0';
	return (struct backwards){ buf, (ssize_t)size - 1 };
}

static void prepend(struct backwards *text, struct name name)
{
	text->room -= name.length;
	if (text->room >= 0)
		memcpy(text->buf + text->room, name.text, name.length);
}

static char *backwards_finish(const struct backwards *text)
{
	return text->room < 0 ? ERR_PTR(-ENAMETOOLONG) : text->buf + text->room;
}

static void prepend_path(struct backwards *text, struct path at)
{
	ssize_t room_before = text->room;

	while (text->room >= 0 && !(current->fs && path_equal(at, current->fs->root))) {
		if (at.dentry == at.mount->root && at.mount->covered.mount) {
			at = at.mount->covered;
			continue;
		}
		if (at.dentry == at.mount->root || !at.dentry->parent)
			break;
		prepend(text, at.dentry->name);
		prepend(text, name_of("/"));
		at.dentry = at.dentry->parent;
	}
	if (text->room == room_before)
		prepend(text, name_of("/"));
}

char *path_text(struct path path, char *buf, size_t size)
{
	struct backwards text = backwards_start(buf, size);

	prepend_path(&text, path);
	return backwards_finish(&text);
}

char *path_describe(struct path path, const char *anon_name, char *buf, size_t size)
{
	struct backwards text = backwards_start(buf, size);

	guard(mutex)(&name_lock);
	if (path.dentry == &anon_dentry && anon_name)
		prepend(&text, name_of(anon_name));
	if (path.dentry->state == DENTRY_DELETED)
		prepend(&text, name_of(" (deleted)"));
	if (path.mount)
		prepend_path(&text, path);
	else
		prepend(&text, path.dentry->name);
	return backwards_finish(&text);
}

char *file_path(const struct file *file, char *buf, size_t size)
{
	return path_describe(file->path, file->ops->name, buf, size);
}
