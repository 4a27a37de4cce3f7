/* SPDX-License-Identifier: MIT */
/*
 * Maps: the memory that programs share with each other and with user space.
 *
 * Every value of a map exists from its creation, in one region, and a key merely selects an
 * element. So a program never allocates, and the address that a lookup gave it stays harmless
 * even after another CPU has deleted the key.
 *
 * Lifetime: the map's file and each program that uses it hold a reference.
 */
#pragma once

#include <tally/atomic.h>
#include <tally/guard.h>

#include "vm.h"

#define BPF_MAX_KEY_SIZE   BPF_FRAME_SIZE
#define BPF_MAX_VALUE_SIZE (4 * MiB)
#define BPF_MAX_MAP_SIZE   (1 * GiB)

#define ENOTSUPP 524 /* not a real errno, but bpf(2) returns it on Linux */

struct bpf_map;
struct perf_event;

struct bpf_map_ops {
	u32 allowed_flags;
	bool per_cpu; /* a key has a row of elements, one for each CPU */

	/* Checks the sizes and allocates. ->destroy is called even if this fails. */
	int (*create)(struct bpf_map *map);
	void (*destroy)(struct bpf_map *map);
	/* The map's file has been closed. */
	void (*close)(struct bpf_map *map);

	/* Returns the key's element, or -ENOENT. Without it, programs cannot reach the values. */
	long (*find)(struct bpf_map *map, const void *key);
	/* Sets the key's value; in a row, this CPU's. */
	int (*update)(struct bpf_map *map, const void *key, const void *value, u64 flags);
	int (*remove)(struct bpf_map *map, const void *key);
	/* Gives the first key if @key is NULL or not in the map. */
	int (*next_key)(struct bpf_map *map, const void *key, void *next);
};

struct bpf_map {
	struct bpf_region values;
	const struct bpf_map_ops *ops;
	void *private;
	struct perf_event **events; /* of a perf event array, in place of values */
	struct bpf_map_info info;
	refcount_t refs;

	/* Under freeze_lock. */
	bool frozen; /* user space may no longer write */
	unsigned long nr_writable_mappings;
};

extern const struct bpf_map_ops bpf_array_ops, bpf_percpu_array_ops, bpf_hash_ops;
extern const struct bpf_map_ops bpf_event_array_ops;

/* Returns a reference, or -EBADF or -EINVAL. */
struct bpf_map *bpf_map_get(u32 fd);
void bpf_map_put(struct bpf_map *map);
DEFINE_FREE(bpf_map_put, struct bpf_map *)

int bpf_map_alloc_values(struct bpf_map *map);
int bpf_array_next_key(struct bpf_map *map, const void *key, void *next);

static inline void *bpf_map_value(const struct bpf_map *map, u64 element)
{
	return (u8 *)map->values.base + element * map->values.stride;
}

/* The key of an array. A program may keep it at any alignment. */
static inline u32 bpf_array_index(const void *key)
{
	u32 index;

	__builtin_memcpy(&index, key, sizeof(index));
	return index;
}

static inline void __user *user_pointer(u64 address)
{
	return (void __user *)address;
}

/* The commands of bpf(2). */
long bpf_map_create(const union bpf_attr *attr);
long bpf_map_lookup(const union bpf_attr *attr);
long bpf_map_update(const union bpf_attr *attr);
long bpf_map_delete(const union bpf_attr *attr);
long bpf_map_next_key(const union bpf_attr *attr);
long bpf_map_freeze(const union bpf_attr *attr);
long bpf_map_get_info(const union bpf_attr *attr, union bpf_attr __user *user_attr);
