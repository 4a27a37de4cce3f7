// SPDX-License-Identifier: MIT
/*
 * Random bytes: the ChaCha20 stream (RFC 8439) under a key that each request replaces, so that
 * what was handed out cannot be worked out afterwards. The seed is the only entropy there is.
 */
#include <tally/random.h>
#include <tally/spinlock.h>
#include <tally/string.h>

#define KEY_WORDS   8
#define BLOCK_WORDS 16

static u32 pool_key[KEY_WORDS];
static spinlock_t pool_lock;

static __always_inline void mix(u32 *a, u32 b, u32 *d, int bits)
{
	*a += b;
	*d ^= *a;
	*d = *d << bits | *d >> (32 - bits);
}

static __always_inline void quarter_round(u32 *x, int a, int b, int c, int d)
{
	mix(&x[a], x[b], &x[d], 16);
	mix(&x[c], x[d], &x[b], 12);
	mix(&x[a], x[b], &x[d], 8);
	mix(&x[c], x[d], &x[b], 7);
}

static void chacha_block(const u32 *key, u32 counter, u32 *block)
{
	u32 start[BLOCK_WORDS] = { 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, [12] = counter };
	u32 x[BLOCK_WORDS];

	memcpy(&start[4], key, KEY_WORDS * sizeof(*key));
	memcpy(x, start, sizeof(x));
	for (int round = 0; round < 20; round += 2) {
		quarter_round(x, 0, 4, 8, 12);
		quarter_round(x, 1, 5, 9, 13);
		quarter_round(x, 2, 6, 10, 14);
		quarter_round(x, 3, 7, 11, 15);
		quarter_round(x, 0, 5, 10, 15);
		quarter_round(x, 1, 6, 11, 12);
		quarter_round(x, 2, 7, 8, 13);
		quarter_round(x, 3, 4, 9, 14);
	}
	for (int i = 0; i < BLOCK_WORDS; i++)
		block[i] = x[i] + start[i];
}

/* Half of a block becomes the pool's next key, and the other half is the caller's. */
static void draw_key(u32 *key)
{
	u32 block[BLOCK_WORDS];

	guard(spinlock_irqsave)(&pool_lock);
	chacha_block(pool_key, 0, block);
	memcpy(pool_key, block, sizeof(pool_key));
	memcpy(key, block + KEY_WORDS, sizeof(pool_key));
}

void get_random_bytes(void *buffer, size_t size)
{
	u32 key[KEY_WORDS], block[BLOCK_WORDS];

	draw_key(key);
	for (size_t done = 0; done < size; done += sizeof(block)) {
		chacha_block(key, done / sizeof(block), block);
		memcpy(buffer + done, block, min(size - done, sizeof(block)));
	}
}

void random_add_seed(const void *seed, size_t size)
{
	guard(spinlock_irqsave)(&pool_lock);
	for (size_t i = 0; i < size; i++)
		((u8 *)pool_key)[i % sizeof(pool_key)] ^= ((const u8 *)seed)[i];
}
