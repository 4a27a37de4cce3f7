// SPDX-License-Identifier: MIT
/*
 * Hash maps. Entry n holds the key of element n, and is on a bucket's chain or on the free list.
 *
 * Locking: table->lock covers the chains and the keys. Nothing under it passes a tracepoint, so a
 *          program cannot meet its own CPU there.
 */
#include <tally/random.h>
#include <tally/slab.h>
#include <tally/spinlock.h>
#include <tally/string.h>

#include "map.h"

struct hash_entry {
	struct hash_entry *next;
	u32 element;
	u8 key[];
};

struct hash_table {
	spinlock_t lock;
	u64 seed;
	void *entries;
	struct hash_entry *free;
	u32 nr_buckets;
	struct hash_entry *buckets[];
};

static int hash_create(struct bpf_map *map)
{
	size_t entry_size = ALIGN(sizeof(struct hash_entry) + map->info.key_size, sizeof(u64));
	u32 count = map->info.max_entries;
	int error = bpf_map_alloc_values(map);
	struct hash_table *table;

	if (error)
		return error;
	table = kzalloc(sizeof(*table) + count * sizeof(struct hash_entry *));
	if (!table)
		return -ENOMEM;
	map->private = table;
	table->entries = kcalloc(count, entry_size);
	if (!table->entries)
		return -ENOMEM;

	spin_lock_init(&table->lock);
	get_random_bytes(&table->seed, sizeof(table->seed));
	table->nr_buckets = count;
	while (count--) {
		struct hash_entry *entry = table->entries + count * entry_size;

		entry->element = count;
		entry->next = table->free;
		table->free = entry;
	}
	return 0;
}

static void hash_destroy(struct bpf_map *map)
{
	struct hash_table *table = map->private;

	if (table)
		kfree(table->entries);
	kfree(table);
}

static u32 bucket_of(const struct bpf_map *map, const u8 *key)
{
	const struct hash_table *table = map->private;
	u64 hash = table->seed;

	for (u32 i = 0; i < map->info.key_size; i++) {
		hash = (hash ^ key[i]) * 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
		hash ^= hash >> 32;
	}
	return hash % table->nr_buckets;
}

/* The pointer to @key's entry, or else the NULL that ends its bucket's chain. */
static struct hash_entry **link_to(const struct bpf_map *map, const void *key)
{
	struct hash_table *table = map->private;
	struct hash_entry **link = &table->buckets[bucket_of(map, key)];

	while (*link && memcmp((*link)->key, key, map->info.key_size) != 0)
		link = &(*link)->next;
	return link;
}

static long hash_find(struct bpf_map *map, const void *key)
{
	struct hash_table *table = map->private;
	const struct hash_entry *entry;

	guard(spinlock_irqsave)(&table->lock);
	entry = *link_to(map, key);
	return entry ? (long)entry->element : -ENOENT;
}

static int hash_update(struct bpf_map *map, const void *key, const void *value, u64 flags)
{
	struct hash_table *table = map->private;
	struct hash_entry **link;

	guard(spinlock_irqsave)(&table->lock);
	link = link_to(map, key);
	if (*link && flags == BPF_NOEXIST)
		return -EEXIST;
	if (!*link) {
		if (flags == BPF_EXIST)
			return -ENOENT;
		if (!table->free)
			return -E2BIG;
		*link = table->free;
		table->free = table->free->next;
		(*link)->next = NULL;
		memcpy((*link)->key, key, map->info.key_size);
	}
	memmove(bpf_map_value(map, (*link)->element), value, map->info.value_size);
	return 0;
}

static int hash_remove(struct bpf_map *map, const void *key)
{
	struct hash_table *table = map->private;
	struct hash_entry **link, *entry;

	guard(spinlock_irqsave)(&table->lock);
	link = link_to(map, key);
	entry = *link;
	if (!entry)
		return -ENOENT;
	*link = entry->next;
	entry->next = table->free;
	table->free = entry;
	return 0;
}

static int hash_next_key(struct bpf_map *map, const void *key, void *next)
{
	struct hash_table *table = map->private;
	const struct hash_entry *entry;
	u32 bucket = 0;

	guard(spinlock_irqsave)(&table->lock);
	entry = key ? *link_to(map, key) : NULL;
	if (entry) {
		entry = entry->next;
		bucket = bucket_of(map, key) + 1;
	}
	while (!entry && bucket < table->nr_buckets)
		entry = table->buckets[bucket++];
	if (!entry)
		return -ENOENT;
	memcpy(next, entry->key, map->info.key_size);
	return 0;
}

const struct bpf_map_ops bpf_hash_ops = {
	.allowed_flags = BPF_F_RDONLY_PROG | BPF_F_NO_PREALLOC,
	.create = hash_create,
	.destroy = hash_destroy,
	.find = hash_find,
	.update = hash_update,
	.remove = hash_remove,
	.next_key = hash_next_key,
};
