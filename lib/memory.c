// SPDX-License-Identifier: MIT
/* Copying and filling memory, 16 bytes at a time. Normal memory allows unaligned accesses. */
#include <tally/string.h>

/* A pair of registers. The compiler moves one with a single LDP or STP. */
typedef unsigned __int128 __aligned(1) chunk_t;
typedef u64 __aligned(1) word_t;
typedef u32 __aligned(1) half_t;

/* Loads both ends, which may overlap, before it stores either. */
#define COPY_ENDS(type, to, from, size)                                      \
	do {                                                                 \
		type head = *(const type *)(from);                           \
		type tail = *(const type *)((from) + (size) - sizeof(type)); \
                                                                             \
		*(type *)(to) = head;                                        \
		*(type *)((to) + (size) - sizeof(type)) = tail;              \
	} while (0)

static __always_inline void copy_up_to_32(char *to, const char *from, size_t size)
{
	if (size >= 16) {
		COPY_ENDS(chunk_t, to, from, size);
	} else if (size >= 8) {
		COPY_ENDS(word_t, to, from, size);
	} else if (size >= 4) {
		COPY_ENDS(half_t, to, from, size);
	} else if (size) {
		char middle = from[size / 2];

		COPY_ENDS(char, to, from, size);
		to[size / 2] = middle;
	}
}

/* Also right for overlapping ranges if @destination is the lower one. */
void *memcpy(void *destination, const void *source, size_t size)
{
	chunk_t *to = destination;
	const chunk_t *from = source;

	for (; size >= 64; size -= 64, to += 4, from += 4) {
		to[0] = from[0];
		to[1] = from[1];
		to[2] = from[2];
		to[3] = from[3];
	}
	if (size > 32) {
		*to++ = *from++;
		*to++ = *from++;
		size -= 32;
	}
	copy_up_to_32((char *)to, (const char *)from, size);
	return destination;
}

void *memmove(void *destination, const void *source, size_t size)
{
	char *to = destination;
	const char *from = source;
	bool backwards = (unsigned long)to - (unsigned long)from < size;

	for (; size > 32; size -= 32) {
		if (backwards) {
			copy_up_to_32(to + size - 32, from + size - 32, 32);
		} else {
			copy_up_to_32(to, from, 32);
			to += 32;
			from += 32;
		}
	}
	copy_up_to_32(to, from, size);
	return destination;
}

void *memset(void *destination, int byte, size_t size)
{
	u64 word = (u8)byte * 0x0101010101010101ULL;
	chunk_t chunk = (chunk_t)word << 64 | word;
	chunk_t *to = destination, *last = destination + size - sizeof(*last);

	if (size < sizeof(chunk)) {
		while (size)
			((char *)destination)[--size] = byte;
		return destination;
	}
	for (; to + 3 < last; to += 4)
		to[0] = to[1] = to[2] = to[3] = chunk;
	while (to < last)
		*to++ = chunk;
	*last = chunk;
	return destination;
}

int memcmp(const void *a, const void *b, size_t size)
{
	const u8 *left = a, *right = b;

	for (size_t i = 0; i < size; i++) {
		if (left[i] != right[i])
			return left[i] - right[i];
	}
	return 0;
}

void *memchr(const void *memory, int byte, size_t size)
{
	for (const u8 *at = memory; size; at++, size--) {
		if (*at == (u8)byte)
			return (void *)at;
	}
	return NULL;
}
