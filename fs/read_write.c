// SPDX-License-Identifier: MIT
/*
 * Reading, writing and seeking. read(2) and write(2) of a record file, such as a perf event, end
 * in a jump to its method when the table is not shared: they need not even a stack frame.
 */
#include "open_file.h"

#include <tally/iov_iter.h>
#include <tally/slab.h>
#include <tally/syscall.h>
#include <tally/uaccess.h>

static __always_inline bool is_open_for(const struct file *file, enum direction direction)
{
	return likely(file && (file->flags & direction));
}

/* Record files get one call for each buffer. */
static ssize_t transfer_records(struct file *file, struct iov_iter *iter, enum direction direction)
{
	size_t done = 0;

	if (!iter->next || !(direction == READ ? !!file->ops->read : !!file->ops->write))
		return -EINVAL;
	for (const struct iovec *part = iter->next; done < iter->count; part++) {
		void __user *buf = (__force void __user *)part->iov_base;
		ssize_t moved;

		if (!part->iov_len)
			continue;
		moved = direction == READ ? file->ops->read(file, buf, part->iov_len)
					  : file->ops->write(file, buf, part->iov_len);
		if (moved < 0)
			return done_or(done, moved);
		done += moved;
		if ((size_t)moved < part->iov_len)
			break;
	}
	return (ssize_t)done;
}

static __always_inline ssize_t transfer(struct file *file, struct iov_iter *iter, off_t *pos,
					enum direction direction)
{
	if (direction == READ && file->ops->read_iter)
		return file->ops->read_iter(file, iter, pos);
	if (direction == WRITE && file->ops->write_iter)
		return file->ops->write_iter(file, iter, pos);
	return transfer_records(file, iter, direction);
}

static __noinline ssize_t transfer_buffer(struct file *file, const void __user *buf, size_t count,
					  off_t *pos, enum direction direction)
{
	struct iov_iter iter = iter_of_user(buf, min(count, MAX_RW_COUNT));

	return access_ok(buf, count) ? transfer(file, &iter, pos, direction) : -EFAULT;
}

static __always_inline ssize_t file_read(struct file *file, void __user *buf, size_t count)
{
	if (!is_open_for(file, READ))
		return -EBADF;
	if (file->ops->read)
		return file->ops->read(file, buf, count);
	return transfer_buffer(file, buf, count, &file->pos, READ);
}

static __always_inline ssize_t file_write(struct file *file, const void __user *buf, size_t count)
{
	if (!is_open_for(file, WRITE))
		return -EBADF;
	if (file->ops->write)
		return file->ops->write(file, buf, count);
	return transfer_buffer(file, buf, count, &file->pos, WRITE);
}

static __noinline ssize_t read_shared(unsigned int fd, void __user *buf, size_t count)
{
	struct file *file __free(file_put) = fget(fd);

	return file_read(file, buf, count);
}

static __noinline ssize_t write_shared(unsigned int fd, const void __user *buf, size_t count)
{
	struct file *file __free(file_put) = fget(fd);

	return file_write(file, buf, count);
}

SYSCALL(read, unsigned int fd, char __user *buf, size_t count)
{
	const struct files *files = current->files;

	if (files_are_shared(files))
		return read_shared(fd, buf, count);
	return file_read(fd_borrow(files, fd), buf, count);
}

SYSCALL(write, unsigned int fd, const char __user *buf, size_t count)
{
	const struct files *files = current->files;

	if (files_are_shared(files))
		return write_shared(fd, buf, count);
	return file_write(fd_borrow(files, fd), buf, count);
}

int check_transfer(const struct file *file, const off_t *pos, enum direction direction)
{
	if (pos && *pos < 0)
		return -EINVAL;
	if (file && pos && !file->ops->llseek && !(file->flags & O_PATH))
		return -ESPIPE;
	return is_open_for(file, direction) ? 0 : -EBADF;
}

SYSCALL(pread64, unsigned int fd, char __user *buf, size_t count, off_t pos)
{
	struct fd f __fdput = fdget(fd);

	return check_transfer(f.file, &pos, READ)
		       ?: transfer_buffer(f.file, buf, count, &pos, READ);
}

SYSCALL(pwrite64, unsigned int fd, const char __user *buf, size_t count, off_t pos)
{
	struct fd f __fdput = fdget(fd);

	return check_transfer(f.file, &pos, WRITE)
		       ?: transfer_buffer(f.file, buf, count, &pos, WRITE);
}

static ssize_t transfer_vector(unsigned int fd, const struct iovec __user *vector, size_t nr,
			       off_t *pos, enum direction direction)
{
	struct fd f __fdput = fdget(fd);
	int err = check_transfer(f.file, pos, direction);
	struct iov_iter iter;

	if (err)
		return err;

	struct iovec *parts __free(kfree) = iter_import(&iter, vector, nr);

	if (IS_ERR(parts))
		return PTR_ERR(parts);
	return iter.count ? transfer(f.file, &iter, pos ?: &f.file->pos, direction) : 0;
}

SYSCALL(readv, unsigned long fd, const struct iovec __user *vec, unsigned long vlen)
{
	return transfer_vector(fd, vec, vlen, NULL, READ);
}

SYSCALL(writev, unsigned long fd, const struct iovec __user *vec, unsigned long vlen)
{
	return transfer_vector(fd, vec, vlen, NULL, WRITE);
}

SYSCALL(preadv, unsigned long fd, const struct iovec __user *vec, unsigned long vlen, off_t pos)
{
	return transfer_vector(fd, vec, vlen, &pos, READ);
}

SYSCALL(pwritev, unsigned long fd, const struct iovec __user *vec, unsigned long vlen, off_t pos)
{
	return transfer_vector(fd, vec, vlen, &pos, WRITE);
}

SYSCALL(preadv2, unsigned long fd, const struct iovec __user *vec, unsigned long vlen, off_t pos,
	unsigned long pos_h, int flags)
{
	return flags ? -EOPNOTSUPP : transfer_vector(fd, vec, vlen, pos == -1 ? NULL : &pos, READ);
}

SYSCALL(pwritev2, unsigned long fd, const struct iovec __user *vec, unsigned long vlen, off_t pos,
	unsigned long pos_h, int flags)
{
	return flags ? -EOPNOTSUPP : transfer_vector(fd, vec, vlen, pos == -1 ? NULL : &pos, WRITE);
}

SYSCALL(lseek, unsigned int fd, off_t offset, unsigned int whence)
{
	struct fd f __fdput = fdget(fd);

	if (!f.file || (f.file->flags & O_PATH))
		return -EBADF;
	if (whence > SEEK_HOLE)
		return -EINVAL;
	return f.file->ops->llseek ? f.file->ops->llseek(f.file, offset, (int)whence) : -ESPIPE;
}
