// SPDX-License-Identifier: MIT
/* Arguments and environment, kept in the kernel between the old address space and the new. */
#include "program.h"

#include <tally/slab.h>
#include <tally/string.h>
#include <tally/uaccess.h>

#define FIRST_CAPACITY 1000
#define MAX_STRING     (128 * KiB) /* with its NUL */

static int reserve(struct strings *list, size_t more)
{
	size_t capacity = max(max(2 * list->capacity, list->size + more), (size_t)FIRST_CAPACITY);
	char *bytes;

	if (list->capacity - list->size >= more)
		return 0;
	bytes = kmalloc(capacity);
	if (!bytes)
		return -ENOMEM;
	if (list->size)
		memcpy(bytes, list->bytes, list->size);
	kfree(list->bytes);
	list->bytes = bytes;
	list->capacity = capacity;
	return 0;
}

static int append(struct strings *list, const char *bytes, size_t size, unsigned int count)
{
	if (reserve(list, size))
		return -ENOMEM;
	memcpy(list->bytes + list->size, bytes, size);
	list->size += size;
	list->count += count;
	return 0;
}

int strings_add(struct strings *list, const char *string)
{
	return append(list, string, strlen(string) + 1, 1);
}

int strings_add_rest(struct strings *list, const struct strings *from)
{
	size_t first = strlen(from->bytes) + 1;

	return append(list, from->bytes + first, from->size - first, from->count - 1);
}

/* Returns the bytes that it took, at most @limit, or an errno. */
static long add_user_string(struct strings *list, const char __user *string, size_t limit)
{
	for (size_t done = 0; done < limit;) {
		size_t chunk;
		long length;

		if (reserve(list, 1))
			return -ENOMEM;
		chunk = min(list->capacity - list->size, limit - done);
		length = strncpy_from_user(list->bytes + list->size, string + done, chunk);
		if (length < 0)
			return length;
		if ((size_t)length < chunk) {
			list->size += length + 1;
			list->count++;
			return (long)done + length + 1;
		}
		list->size += chunk;
		done += chunk;
	}
	return -E2BIG;
}

int strings_add_user(struct strings *list, const char __user *const __user *array, size_t *room)
{
	for (; array; array++) {
		unsigned long string;
		long size;

		if (get_user(string, (const unsigned long __user *)array))
			return -EFAULT;
		if (!string)
			break;
		if (*room < sizeof(string))
			return -E2BIG;
		*room -= sizeof(string);
		size = add_user_string(list, (const char __user *)string, min(*room, MAX_STRING));
		if (size < 0)
			return (int)size;
		*room -= size;
	}
	return 0;
}
