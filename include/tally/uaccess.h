/* SPDX-License-Identifier: MIT */
/*
 * Access to user memory. A bad address, a kernel one included, is an error and never a crash.
 *
 * With interrupts on, an access may page in, and so sleep: hold no spinlock. With interrupts
 * masked it only sees what is mapped already, and no fault is counted; that is all there is to
 * the _nofault forms.
 *
 * <asm/uaccess.h> adds get_user(variable, pointer) and put_user(value, pointer) for 1, 2, 4 and
 * 8 bytes. They give 0 or -EFAULT.
 */
#pragma once

#include <asm/memory.h>
#include <asm/uaccess.h>
#include <tally/errno.h>
#include <tally/types.h>

static inline bool access_ok(const void __user *address, size_t size)
{
	return size <= USER_END && (unsigned long)address <= USER_END - size;
}

/* These three stop at the first bad byte, and return how many bytes are left undone. */
size_t raw_copy_from_user(void *to, const void __user *from, size_t size);
size_t raw_copy_to_user(void __user *to, const void *from, size_t size);
size_t raw_clear_user(void __user *to, size_t size);

static inline __must_check int copy_from_user(void *to, const void __user *from, size_t size)
{
	return raw_copy_from_user(to, from, size) ? -EFAULT : 0;
}

static inline __must_check int copy_to_user(void __user *to, const void *from, size_t size)
{
	return raw_copy_to_user(to, from, size) ? -EFAULT : 0;
}

static inline __must_check int clear_user(void __user *to, size_t size)
{
	return raw_clear_user(to, size) ? -EFAULT : 0;
}

/* Returns the string's length, or @size if it did not fit (@to then has no NUL), or -EFAULT. */
long strncpy_from_user(char *to, const char __user *from, size_t size);

/* Stores @new if the word holds @old, as a full barrier. *@found is what it held. 0 or -EFAULT. */
int cmpxchg_user(u32 __user *address, u32 old, u32 new, u32 *found);

/* For any context. These return how many bytes were copied. */
size_t copy_from_user_nofault(void *to, const void __user *from, size_t size);
size_t copy_from_kernel_nofault(void *to, const void *from, size_t size);
