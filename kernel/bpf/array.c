// SPDX-License-Identifier: MIT
/* Arrays and per-CPU arrays: the key is the index, and every element always exists. No lock. */
#include <tally/smp.h>
#include <tally/string.h>

#include "map.h"

static int array_create(struct bpf_map *map)
{
	return map->info.key_size == sizeof(u32) ? bpf_map_alloc_values(map) : -EINVAL;
}

static long array_find(struct bpf_map *map, const void *key)
{
	long index = bpf_array_index(key);

	if (index >= map->info.max_entries)
		return -ENOENT;
	return map->ops->per_cpu ? index * nr_cpus : index;
}

static int array_update(struct bpf_map *map, const void *key, const void *value, u64 flags)
{
	long element = array_find(map, key);

	if (element < 0)
		return -E2BIG;
	if (flags == BPF_NOEXIST)
		return -EEXIST;
	if (map->ops->per_cpu)
		element += cpu_id();
	memmove(bpf_map_value(map, element), value, map->info.value_size);
	return 0;
}

static int array_remove(struct bpf_map *map, const void *key)
{
	return -EINVAL;
}

int bpf_array_next_key(struct bpf_map *map, const void *key, void *next)
{
	u32 index = key ? bpf_array_index(key) : U32_MAX;

	if (index == map->info.max_entries - 1)
		return -ENOENT;
	index = index < map->info.max_entries ? index + 1 : 0;
	memcpy(next, &index, sizeof(index));
	return 0;
}

const struct bpf_map_ops bpf_array_ops = {
	.allowed_flags = BPF_F_RDONLY_PROG | BPF_F_MMAPABLE,
	.create = array_create,
	.find = array_find,
	.update = array_update,
	.remove = array_remove,
	.next_key = bpf_array_next_key,
};

const struct bpf_map_ops bpf_percpu_array_ops = {
	.allowed_flags = BPF_F_RDONLY_PROG,
	.per_cpu = true,
	.create = array_create,
	.find = array_find,
	.update = array_update,
	.remove = array_remove,
	.next_key = bpf_array_next_key,
};
