// SPDX-License-Identifier: MIT
/*
 * Patterns that expose the misuse of memory. None of them is a valid pointer.
 *
 *	free:    | free-list link | 6b 6b 6b ...                      |
 *	in use:  | a5 a5 ... (the caller's) | bb bb ... | trailer    |
 */
#include "alloc.h"

#include <tally/printk.h>
#include <tally/string.h>

#define FREE_WORD     0x6b6b6b6b6b6b6b6bUL
#define UNINITIALISED 0xa5
#define GUARD	      0xbb

struct trailer {
	u32 size; /* that was asked for */
	u32 site;
};

static struct trailer *trailer_of(const void *object, size_t capacity)
{
	return (struct trailer *)((char *)object + capacity) - 1;
}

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

void guard_object(void *object, size_t size, size_t capacity, u8 site)
{
	memset(object, UNINITIALISED, size);
	memset((char *)object + size, GUARD, capacity - size);
	*trailer_of(object, capacity) = (struct trailer){ size, site };
}

u8 check_guard(const void *object, size_t capacity)
{
	const struct trailer *trailer = trailer_of(object, capacity);

	if (trailer->size == FREE_WORD >> 32)
		panic("double free of %p", object);
	if (trailer->size > capacity - GUARD_BYTES)
		panic("write past the end of %p", object);
	for (const u8 *byte = (const u8 *)object + trailer->size; byte < (const u8 *)trailer;
	     byte++)
		if (*byte != GUARD)
			panic("write past the end of the %u bytes at %p", trailer->size, object);
	return trailer->site;
}
