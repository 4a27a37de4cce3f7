// SPDX-License-Identifier: MIT
/* Mounts. Each case unmounts what it has mounted, since all share one name space. */
#include "fs.h"

#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

static void mount_at(const char *dir, const char *type, unsigned long flags, const char *options)
{
	mkdir(dir, 0755);
	OK(mount("test", dir, type, flags, options));
}

TEST(a_mount_hides_a_directory_until_it_is_gone)
{
	int fd;

	OK(mkdir("dir", 0755));
	make_file("dir/below", "");
	mount_at("dir", "tmpfs", 0, "mode=750");
	CHECK_EQ(stat_of("dir").st_mode, S_IFDIR | 0750);
	CHECK_EQ(stat_of("dir/..").st_ino, stat_of(".").st_ino);
	FAILS(access("dir/below", F_OK), ENOENT);
	FAILS(rmdir("dir"), EBUSY);
	CHECK(strstr(read_file("/proc/mounts"), "/dir tmpfs rw"));

	fd = make_file("dir/above", "still here");
	FAILS(umount("dir"), EBUSY);
	OK(umount2("dir", MNT_DETACH));
	CHECK_STR(read_once(fd), "still here");
	OK(access("dir/below", F_OK));
	FAILS(umount("dir"), EINVAL);
}

TEST(each_kind_of_file_system_mounts_anywhere)
{
	static const struct {
		const char *type, *file;
		long magic;
	} kinds[] = {
		{ "proc", "dir/self/status", PROC_SUPER_MAGIC },
		{ "sysfs", "dir/devices/system/cpu/online", SYSFS_MAGIC },
		{ "devtmpfs", "dir/null", TMPFS_MAGIC },
		{ "ramfs", "dir/.", RAMFS_MAGIC },
	};
	struct statfs fs;

	for (unsigned int i = 0; i < ARRAY_SIZE(kinds); i++) {
		note("%s", kinds[i].type);
		mount_at("dir", kinds[i].type, 0, NULL);
		OK(statfs(kinds[i].file, &fs));
		CHECK_EQ(fs.f_type, kinds[i].magic);
		OK(umount("dir"));
	}
}

TEST(bad_mounts_are_refused)
{
	make_file("file", "");
	FAILS(mount("x", ".", "nothing", 0, NULL), ENODEV);
	FAILS(mount("x", "none", "tmpfs", 0, NULL), ENOENT);
	FAILS(mount("x", "file", "tmpfs", 0, NULL), ENOTDIR);
	FAILS(mount("x", ".", "tmpfs", 0, "colour=red"), EINVAL);
	become_user(USER_ID);
	FAILS(mount("x", "/", "tmpfs", 0, NULL), EPERM);
	FAILS(umount("/proc"), EPERM);
}

TEST(mount_flags_are_enforced)
{
	mount_at("dir", "tmpfs", MS_NOEXEC | MS_NODEV, NULL);
	close(OK(open("dir/program", O_CREAT, 0755)));
	OK(mknod("dir/null", S_IFCHR | 0666, makedev(1, 3)));
	FAILS(open("dir/null", O_RDONLY), EACCES);
	FAILS(execl("dir/program", "program", NULL), EACCES);

	OK(mount(NULL, "dir", NULL, MS_REMOUNT | MS_RDONLY, NULL));
	close(OK(open("dir/null", O_WRONLY)));
	FAILS(open("dir/program", O_WRONLY), EROFS);
	FAILS(mkdir("dir/new", 0755), EROFS);
	FAILS(unlink("dir/program"), EROFS);
	FAILS(chmod("dir/program", 0), EROFS);
	OK(umount("dir"));
}

TEST(a_bind_mount_shows_a_directory_twice)
{
	OK(mkdir("from", 0755));
	OK(mkdir("to", 0755));
	OK(mount("from", "to", NULL, MS_BIND, NULL));
	close(make_file("to/file", "shared"));
	CHECK_STR(read_file("from/file"), "shared");
	OK(umount("to"));
}

TEST(a_full_tmpfs_refuses_more_until_something_goes)
{
	static char bytes[100000];
	struct statfs fs;
	int fd;

	mount_at("dir", "tmpfs", 0, "size=64k");
	fd = make_file("dir/file", "");
	CHECK_EQ(write(fd, bytes, sizeof(bytes)), 65536);
	FAILS(write(fd, bytes, 1), ENOSPC);
	CHECK_EQ(pwrite(fd, bytes, 1, 0), 1);
	OK(ftruncate(fd, PAGE));
	OK(fstatfs(fd, &fs));
	CHECK(fs.f_blocks == 16 && fs.f_bfree == 15);
	close(fd);
	OK(umount("dir"));
}

TEST(unmounting_frees_a_deep_tree)
{
	int start = OK(open(".", O_RDONLY));
	long before = settled_free_kb();

	mount_at("dir", "tmpfs", 0, NULL);
	for (int i = 0; i < 1000; i++) {
		OK(chdir("dir"));
		OK(mkdir("dir", 0755));
		close(make_file("file", "a page"));
	}
	OK(fchdir(start));
	OK(umount("dir"));
	if (!on_linux())
		CHECK_NEAR(settled_free_kb(), before, 64);
}
