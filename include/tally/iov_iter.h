/* SPDX-License-Identifier: MIT */
/* A cursor over the memory of a read or a write: one buffer or many, the user's or the kernel's. */
#pragma once

#include <tally/types.h>
#include <uapi/fs.h>

/* The most that one call moves. */
#define MAX_RW_COUNT 0x7ffff000UL

struct iov_iter {
	char *base; /* the rest of the current buffer */
	size_t length;
	size_t count;		  /* what is left of all buffers */
	const struct iovec *next; /* the buffers that follow */
	bool in_kernel;
};

static inline struct iov_iter iter_of_user(const void __user *buf, size_t count)
{
	return (struct iov_iter){ .base = (__force char *)buf, .length = count, .count = count };
}

static inline struct iov_iter iter_of_kernel(const void *buf, size_t count)
{
	return (struct iov_iter){ (char *)buf, count, count, .in_kernel = true };
}

/* Returns a copy of @vector, to be freed after @iter's last use, or an error pointer. */
struct iovec *iter_import(struct iov_iter *iter, const struct iovec __user *vector, size_t nr);

/* These copy at most @size bytes and return how many; a bad address stops them early. */
size_t copy_to_iter(struct iov_iter *to, const void *from, size_t size);
size_t copy_from_iter(void *to, struct iov_iter *from, size_t size);

/* A transfer that moved anything reports that, and leaves its error to the next call. */
static inline ssize_t done_or(size_t done, ssize_t error)
{
	return done ? (ssize_t)done : error;
}
