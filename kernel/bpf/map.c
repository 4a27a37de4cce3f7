// SPDX-License-Identifier: MIT
/* Maps as user space sees them: creation, the file, its mappings, and the element commands. */
#include <tally/file.h>
#include <tally/mm.h>
#include <tally/slab.h>
#include <tally/smp.h>
#include <tally/string.h>
#include <tally/uaccess.h>

#include "map.h"

#define CACHE_LINE 64

static const struct bpf_map_ops *const map_types[] = {
	[BPF_MAP_TYPE_HASH] = &bpf_hash_ops,
	[BPF_MAP_TYPE_ARRAY] = &bpf_array_ops,
	[BPF_MAP_TYPE_PERF_EVENT_ARRAY] = &bpf_event_array_ops,
	[BPF_MAP_TYPE_PERCPU_ARRAY] = &bpf_percpu_array_ops,
};

static spinlock_t freeze_lock;
static u32 last_id;

static unsigned int row_length(const struct bpf_map *map)
{
	return map->ops->per_cpu ? nr_cpus : 1;
}

static size_t storage_size(const struct bpf_map *map)
{
	size_t size = (size_t)map->values.nr_elements * map->values.stride;

	return map->info.map_flags & BPF_F_MMAPABLE ? ALIGN(size, PAGE_SIZE) : size;
}

int bpf_map_alloc_values(struct bpf_map *map)
{
	u64 count = (u64)map->info.max_entries * row_length(map);
	u64 stride = ALIGN((u64)map->info.value_size, map->ops->per_cpu ? CACHE_LINE : sizeof(u64));

	if (count > BPF_MAX_ELEMENTS || count * (stride + map->info.key_size) > BPF_MAX_MAP_SIZE)
		return -E2BIG;

	map->values = (struct bpf_region){
		.nr_elements = count,
		.element_size = map->info.value_size,
		.stride = stride,
		.writable = !(map->info.map_flags & BPF_F_RDONLY_PROG),
	};
	map->values.base = kzalloc(storage_size(map));
	return map->values.base ? 0 : -ENOMEM;
}

void bpf_map_put(struct bpf_map *map)
{
	if (!refcount_put(&map->refs))
		return;
	if (map->ops->destroy)
		map->ops->destroy(map);
	kfree(map->values.base);
	kfree(map);
}

static void *map_area_page(struct vm_area *area, unsigned long index, bool write)
{
	const struct bpf_map *map = area->file->private;

	return kmalloc_page(map->values.base + index * PAGE_SIZE);
}

static void count_mapping(const struct vm_area *area, long change)
{
	struct bpf_map *map = area->file->private;

	guard(spinlock)(&freeze_lock);
	if (!(area->flags & VM_NEVER_WRITE))
		map->nr_writable_mappings += change;
}

static void map_area_open(struct vm_area *area)
{
	count_mapping(area, 1);
}

static void map_area_close(struct vm_area *area)
{
	count_mapping(area, -1);
}

static const struct vm_operations map_area_ops = {
	.page = map_area_page,
	.open = map_area_open,
	.close = map_area_close,
};

static int map_mmap(struct file *file, struct vm_area *area)
{
	struct bpf_map *map = file->private;
	unsigned long pages = storage_size(map) / PAGE_SIZE;

	if (!(map->info.map_flags & BPF_F_MMAPABLE) || !(area->flags & VM_SHARED) ||
	    area->pgoff > pages || (area->end - area->start) / PAGE_SIZE > pages - area->pgoff)
		return -EINVAL;

	guard(spinlock)(&freeze_lock);
	if (!(area->flags & VM_WRITE))
		area->flags |= VM_NEVER_WRITE;
	else if (map->frozen)
		return -EPERM;
	else
		map->nr_writable_mappings++;
	area->ops = &map_area_ops;
	return 0;
}

static void map_release(struct file *file)
{
	struct bpf_map *map = file->private;

	if (map->ops->close)
		map->ops->close(map);
	bpf_map_put(map);
}

static const struct file_operations map_file_ops = {
	.name = "bpf-map",
	.mmap = map_mmap,
	.release = map_release,
};

struct bpf_map *bpf_map_get(u32 fd)
{
	struct fd f __fdput = fdget(fd);
	struct bpf_map *map;

	if (!f.file)
		return ERR_PTR(-EBADF);
	if (f.file->ops != &map_file_ops)
		return ERR_PTR(-EINVAL);
	map = f.file->private;
	refcount_get(&map->refs);
	return map;
}

long bpf_map_create(const union bpf_attr *attr)
{
	const struct bpf_map_ops *ops =
		attr->map_type < ARRAY_SIZE(map_types) ? map_types[attr->map_type] : NULL;
	struct bpf_map *map __free(bpf_map_put) = NULL;
	struct file *file;
	int error;

	if (!ops || attr->map_flags & ~ops->allowed_flags || !attr->key_size || !attr->value_size ||
	    !attr->max_entries || strnlen(attr->map_name, BPF_OBJ_NAME_LEN) == BPF_OBJ_NAME_LEN)
		return -EINVAL;
	if (!bpf_capable())
		return -EPERM;
	if (attr->key_size > BPF_MAX_KEY_SIZE || attr->value_size > BPF_MAX_VALUE_SIZE)
		return -E2BIG;

	map = kzalloc(sizeof(*map));
	if (!map)
		return -ENOMEM;
	map->ops = ops;
	map->refs = 1;
	map->info = (struct bpf_map_info){
		.type = attr->map_type,
		.id = atomic_add(&last_id, 1),
		.key_size = attr->key_size,
		.value_size = attr->value_size,
		.max_entries = attr->max_entries,
		.map_flags = attr->map_flags,
	};
	strscpy(map->info.name, attr->map_name, sizeof(map->info.name));
	error = ops->create(map);
	if (error)
		return error;

	file = file_alloc(&map_file_ops, map, O_RDWR);
	if (!file)
		return -ENOMEM;
	map = NULL; /* the file's now */
	return fd_add(file, O_CLOEXEC);
}

/* Copies the key of an element command to @key, and returns a reference to its map. */
static struct bpf_map *get_map_and_key(const union bpf_attr *attr, void *key, bool write)
{
	struct bpf_map *map __free(bpf_map_put) = bpf_map_get(attr->map_fd);

	if (IS_ERR(map))
		return map;
	if (write && READ_ONCE(map->frozen))
		return ERR_PTR(-EPERM);
	if (copy_from_user(key, user_pointer(attr->key), map->info.key_size))
		return ERR_PTR(-EFAULT);
	return no_free_ptr(map);
}

/* User space sees all the values of a per-CPU row, each padded to 8 bytes. */
static size_t user_value_size(const struct bpf_map *map)
{
	return map->ops->per_cpu ? ALIGN(map->info.value_size, sizeof(u64)) : map->info.value_size;
}

long bpf_map_lookup(const union bpf_attr *attr)
{
	u8 key[BPF_MAX_KEY_SIZE];
	struct bpf_map *map __free(bpf_map_put) = get_map_and_key(attr, key, false);
	long element;

	if (IS_ERR(map))
		return PTR_ERR(map);
	if (attr->flags)
		return -EINVAL;
	element = map->ops->find ? map->ops->find(map, key) : -ENOTSUPP;
	if (element < 0)
		return element;

	for (unsigned int i = 0; i < row_length(map); i++)
		if (copy_to_user(user_pointer(attr->value + i * user_value_size(map)),
				 bpf_map_value(map, element + i), user_value_size(map)))
			return -EFAULT;
	return 0;
}

long bpf_map_update(const union bpf_attr *attr)
{
	u8 key[BPF_MAX_KEY_SIZE];
	struct bpf_map *map __free(bpf_map_put) = get_map_and_key(attr, key, true);
	u8 *row __free(kfree) = NULL;
	size_t size;
	int error;

	if (IS_ERR(map))
		return PTR_ERR(map);
	if (attr->flags > BPF_EXIST)
		return -EINVAL;

	size = user_value_size(map);
	row = kmalloc(row_length(map) * size);
	if (!row)
		return -ENOMEM;
	if (copy_from_user(row, user_pointer(attr->value), row_length(map) * size))
		return -EFAULT;
	if (!map->ops->per_cpu)
		return map->ops->update(map, key, row, attr->flags);

	error = map->ops->update(map, key, row + cpu_id() * size, attr->flags);
	for (unsigned int cpu = 0; cpu < nr_cpus && !error; cpu++)
		memcpy(bpf_map_value(map, map->ops->find(map, key) + cpu), row + cpu * size, size);
	return error;
}

long bpf_map_delete(const union bpf_attr *attr)
{
	u8 key[BPF_MAX_KEY_SIZE];
	struct bpf_map *map __free(bpf_map_put) = get_map_and_key(attr, key, true);

	return IS_ERR(map) ? PTR_ERR(map) : map->ops->remove(map, key);
}

long bpf_map_next_key(const union bpf_attr *attr)
{
	u8 key[BPF_MAX_KEY_SIZE], next[BPF_MAX_KEY_SIZE];
	struct bpf_map *map __free(bpf_map_put) =
		attr->key ? get_map_and_key(attr, key, false) : bpf_map_get(attr->map_fd);
	int error;

	if (IS_ERR(map))
		return PTR_ERR(map);
	error = map->ops->next_key(map, attr->key ? key : NULL, next);
	return error ? error : copy_to_user(user_pointer(attr->next_key), next, map->info.key_size);
}

long bpf_map_freeze(const union bpf_attr *attr)
{
	struct bpf_map *map __free(bpf_map_put) = bpf_map_get(attr->map_fd);

	if (IS_ERR(map))
		return PTR_ERR(map);

	guard(spinlock)(&freeze_lock);
	if (map->frozen)
		return -EPERM;
	if (map->nr_writable_mappings)
		return -EBUSY;
	WRITE_ONCE(map->frozen, true);
	return 0;
}

long bpf_map_get_info(const union bpf_attr *attr, union bpf_attr __user *user_attr)
{
	struct bpf_map *map __free(bpf_map_put) = bpf_map_get(attr->info.bpf_fd);
	u32 size = min(attr->info.info_len, sizeof(map->info));

	if (IS_ERR(map))
		return PTR_ERR(map);
	if (copy_to_user(user_pointer(attr->info.info), &map->info, size))
		return -EFAULT;
	return put_user(size, &user_attr->info.info_len);
}
