// SPDX-License-Identifier: MIT
/* Copies through a struct iov_iter. */
#include <tally/iov_iter.h>
#include <tally/slab.h>
#include <tally/string.h>
#include <tally/uaccess.h>

struct iovec *iter_import(struct iov_iter *iter, const struct iovec __user *vector, size_t nr)
{
	if (nr > UIO_MAXIOV)
		return ERR_PTR(-EINVAL);

	struct iovec *copy __free(kfree) = kmalloc(nr * sizeof(*copy));

	if (!copy)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user(copy, vector, nr * sizeof(*copy)))
		return ERR_PTR(-EFAULT);

	*iter = (struct iov_iter){ .next = copy };
	for (struct iovec *part = copy; part < copy + nr; part++) {
		if ((ssize_t)part->iov_len < 0)
			return ERR_PTR(-EINVAL);
		if (!access_ok((__force void __user *)part->iov_base, part->iov_len))
			return ERR_PTR(-EFAULT);
		part->iov_len = min((size_t)part->iov_len, MAX_RW_COUNT - iter->count);
		iter->count += part->iov_len;
	}
	return no_free_ptr(copy);
}

/* Returns how many bytes are left undone. */
static __always_inline size_t copy_part(struct iov_iter *iter, char *bytes, size_t size,
					bool to_iter)
{
	char __user *user = (__force char __user *)iter->base;

	if (unlikely(iter->in_kernel)) {
		memcpy(to_iter ? iter->base : bytes, to_iter ? bytes : iter->base, size);
		return 0;
	}
	return to_iter ? raw_copy_to_user(user, bytes, size)
		       : raw_copy_from_user(bytes, user, size);
}

static __always_inline size_t copy_parts(struct iov_iter *iter, char *bytes, size_t size,
					 bool to_iter)
{
	size_t done = 0, failed = 0;

	size = min(size, iter->count);
	while (done < size && !failed) {
		while (!iter->length) {
			iter->base = iter->next->iov_base;
			iter->length = iter->next->iov_len;
			iter->next++;
		}

		size_t part = min(size - done, iter->length);

		failed = copy_part(iter, bytes + done, part, to_iter);
		part -= failed;
		iter->base += part;
		iter->length -= part;
		done += part;
	}
	iter->count -= done;
	return done;
}

size_t copy_to_iter(struct iov_iter *to, const void *from, size_t size)
{
	return copy_parts(to, (char *)from, size, true);
}

size_t copy_from_iter(void *to, struct iov_iter *from, size_t size)
{
	return copy_parts(from, to, size, false);
}
