/* SPDX-License-Identifier: MIT */
/* A reader of "newc" cpio archives. It needs only the string functions, so a host can fuzz it. */
#pragma once

#include <tally/types.h>

struct cpio_entry {
	const char *name; /* inside the archive, with its NUL */
	const void *data;
	u32 size;
	u32 ino, mode, uid, gid, nlink, mtime;
	u32 dev_major, dev_minor, rdev_major, rdev_minor;
};

/* Start with the first two fields. */
struct cpio_reader {
	const char *bytes;
	size_t size;
	size_t offset;
	bool in_archive;   /* an entry has come since the last trailer */
	const char *error; /* after CPIO_BROKEN: what is wrong */
};

enum cpio_result {
	CPIO_ENTRY,
	CPIO_TRAILER, /* one archive ends; another may follow */
	CPIO_END,
	CPIO_BROKEN,
};

enum cpio_result cpio_next(struct cpio_reader *reader, struct cpio_entry *entry);
