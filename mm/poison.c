// SPDX-License-Identifier: MIT
/*
 * Patterns that expose the misuse of memory. None of them is a valid pointer.
 *
 *	free:    | free-list link | 6b 6b 6b ...                      |
 *	in use:  | a5 a5 ... (the caller's) | bb bb ... | size asked |
 */
#include "alloc.h"

#include <tally/printk.h>
#include <tally/string.h>

#define FREE_WORD     0x6b6b6b6b6b6b6b6bUL
#define UNINITIALISED 0xa5
#define GUARD	      0xbb

void poison_block(void *block, size_t capacity)
{
	memset(block, FREE_WORD & 0xff, capacity);
}

void check_poison(const void *block, size_t capacity)
{
	const unsigned long *words = block;

	for (size_t i = 1; i < capacity / sizeof(*words); i++)
		if (words[i] != FREE_WORD)
			panic("write after free: %lx at byte %zu of %zu at %p", words[i],
			      i * sizeof(*words), capacity, block);
}

void guard_object(void *object, size_t size, size_t capacity)
{
	size_t *recorded = (size_t *)((char *)object + capacity) - 1;

	memset(object, UNINITIALISED, size);
	memset((char *)object + size, GUARD, capacity - size);
	*recorded = size;
}

void check_guard(const void *object, size_t capacity)
{
	const size_t *recorded = (const size_t *)((const char *)object + capacity) - 1;

	if (*recorded == FREE_WORD)
		panic("double free of %p", object);
	if (*recorded > capacity - GUARD_BYTES)
		panic("write past the end of %p", object);
	for (const u8 *byte = (const u8 *)object + *recorded; byte < (const u8 *)recorded; byte++)
		if (*byte != GUARD)
			panic("write past the end of the %zu bytes at %p", *recorded, object);
}
