// SPDX-License-Identifier: MIT
/* dup(2), fcntl(2) and ioctl(2): the commands that every file has, and the way to the others. */
#include "open_file.h"

#include <tally/syscall.h>
#include <tally/uaccess.h>
#include <uapi/termios.h>

#define INTERNAL_FLAGS (FILE_READABLE | FILE_WRITABLE | FILE_EXECUTING)
#define SETTABLE_FLAGS (O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME)

SYSCALL(dup, unsigned int fildes)
{
	struct file *file = fget(fildes);

	return file ? fd_add(file, 0) : -EBADF;
}

SYSCALL(dup3, unsigned int oldfd, unsigned int newfd, int flags)
{
	return (flags & ~O_CLOEXEC) || oldfd == newfd ? -EINVAL : fd_duplicate(oldfd, newfd, flags);
}

static int change_flags(struct file *file, unsigned int mask, unsigned int flags)
{
	atomic_or(&file->flags, flags & mask);
	atomic_clear(&file->flags, ~flags & mask);
	return 0;
}

static int set_flags(struct file *file, unsigned int fd, unsigned int flags)
{
	if ((flags & O_DIRECT) && file->ops != &regular_file_ops)
		return -EINVAL;
	return sigio_enable(file, fd, flags & O_ASYNC) ?: change_flags(file, SETTABLE_FLAGS, flags);
}

/* What needs more than a path: a descriptor from O_PATH cannot do these. */
static long file_fcntl(struct file *file, unsigned int fd, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case F_SETFL:
		return set_flags(file, fd, arg);
	case F_GETOWN:
	case F_SETOWN:
	case F_GETOWN_EX:
	case F_SETOWN_EX:
	case F_GETSIG:
	case F_SETSIG:
		return sigio_fcntl(file, cmd, arg);
	case F_GETLK:
	case F_SETLK:
	case F_SETLKW:
	case F_OFD_GETLK:
	case F_OFD_SETLK:
	case F_OFD_SETLKW:
		return locks_fcntl(file, fd, cmd, (struct flock __user *)arg);
	case F_GETPIPE_SZ:
	case F_SETPIPE_SZ:
		return pipe_fcntl(file, cmd, arg);
	default:
		return -EINVAL;
	}
}

SYSCALL(fcntl, unsigned int fd, unsigned int cmd, unsigned long arg)
{
	struct fd f __fdput = fdget(fd);

	if (!f.file)
		return -EBADF;

	switch (cmd) {
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
		if ((unsigned int)arg >= rlimit(RLIMIT_NOFILE))
			return -EINVAL;
		return fd_add_from(arg, file_get(f.file), cmd == F_DUPFD ? 0 : O_CLOEXEC);
	case F_GETFD:
		return fd_is_cloexec(fd) ? FD_CLOEXEC : 0;
	case F_SETFD:
		fd_set_cloexec(fd, arg & FD_CLOEXEC);
		return 0;
	case F_GETFL:
		return READ_ONCE(f.file->flags) & ~INTERNAL_FLAGS;
	default:
		return f.file->flags & O_PATH ? -EBADF : file_fcntl(f.file, fd, cmd, arg);
	}
}

static __noinline long common_ioctl(struct file *file, unsigned int cmd, unsigned long arg,
				    unsigned int fd)
{
	int on;

	if (file->flags & O_PATH)
		return -EBADF;

	switch (cmd) {
	case FIOCLEX:
	case FIONCLEX:
		fd_set_cloexec(fd, cmd == FIOCLEX);
		return 0;
	case FIONBIO:
		return get_user(on, (int __user *)arg)
			       ?: change_flags(file, O_NONBLOCK, on ? O_NONBLOCK : 0);
	case FIOASYNC:
		return get_user(on, (int __user *)arg) ?: sigio_enable(file, fd, on);
	default:
		return file->ops->ioctl ? file->ops->ioctl(file, cmd, arg) : -ENOTTY;
	}
}

static __always_inline long file_ioctl(struct file *file, unsigned int cmd, unsigned long arg,
				       unsigned int fd)
{
	if (unlikely(!file))
		return -EBADF;
	/* The common commands all have the terminal's type byte. */
	if (unlikely(cmd >> 8 == FIONBIO >> 8 || !file->ops->ioctl))
		return common_ioctl(file, cmd, arg, fd);
	return file->ops->ioctl(file, cmd, arg);
}

static __noinline long ioctl_shared(unsigned int fd, unsigned int cmd, unsigned long arg)
{
	struct file *file __free(file_put) = fget(fd);

	return file_ioctl(file, cmd, arg, fd);
}

SYSCALL(ioctl, unsigned int fd, unsigned int cmd, unsigned long arg)
{
	const struct files *files = current->files;

	if (files_are_shared(files))
		return ioctl_shared(fd, cmd, arg);
	return file_ioctl(fd_borrow(files, fd), cmd, arg, fd);
}
