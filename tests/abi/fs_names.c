// SPDX-License-Identifier: MIT
/* Paths, directories, links, renames and permissions. */
#include "fs.h"

#include <dirent.h>
#include <limits.h>
#include <sys/sysmacros.h>

TEST(bad_paths_get_their_own_errors)
{
	char name[PATH_MAX + 1] = {};

	make_file("file", "");
	FAILS(open("", O_RDONLY), ENOENT);
	FAILS(open("none/x", O_RDONLY | O_CREAT, 0644), ENOENT);
	FAILS(open("file/x", O_RDONLY), ENOTDIR);
	FAILS(open("file/", O_RDONLY), ENOTDIR);
	FAILS(open("file/.", O_RDONLY), ENOTDIR);
	FAILS(open("file", O_DIRECTORY), ENOTDIR);
	FAILS(open("new/", O_CREAT, 0644), EISDIR);
	FAILS(open(".", O_WRONLY), EISDIR);
	FAILS(open("file", O_CREAT | O_EXCL, 0644), EEXIST);
	FAILS(syscall(SYS_openat, AT_FDCWD, BAD_POINTER, O_RDONLY), EFAULT);
	FAILS(openat(999, "x", O_RDONLY), EBADF);
	FAILS(openat(OK(open("file", O_RDONLY)), "x", O_RDONLY), ENOTDIR);
	OK(openat(999, "/", O_RDONLY));

	memset(name, 'a', NAME_MAX);
	make_file(name, "");
	name[NAME_MAX] = 'a';
	FAILS(open(name, O_CREAT, 0644), ENAMETOOLONG);
	memset(name, '/', PATH_MAX);
	FAILS(open(name, O_RDONLY), ENAMETOOLONG);
	OK(open(name + 1, O_RDONLY));
}

TEST(symbolic_links_are_followed_where_they_should_be)
{
	OK(mkdir("a", 0755));
	OK(mkdir("a/b", 0755));
	make_file("a/file", "found");
	OK(symlink("a/b", "dir"));
	OK(symlink("/", "top"));
	OK(symlink("a/made", "dangling"));

	CHECK_STR(read_file("dir/../file"), "found");
	CHECK_STR(link_of("dir"), "a/b");
	CHECK(S_ISLNK(stat_of("dir").st_mode) && S_ISDIR(stat_of("dir/").st_mode));
	CHECK_EQ(stat_of("top/../..").st_ino, stat_of("/").st_ino);
	FAILS(open("dir", O_NOFOLLOW), ELOOP);
	FAILS(rmdir("dir"), ENOTDIR);
	FAILS(readlink("a", (char[8]){}, 8), EINVAL);
	FAILS(open("dangling", O_CREAT | O_EXCL, 0644), EEXIST);
	make_file("dangling", "through");
	CHECK_STR(read_file("a/made"), "through");
}

TEST(forty_links_resolve_and_more_are_a_loop)
{
	make_file("0", "");
	for (int i = 1; i <= 41; i++)
		OK(symlink(format("%ld", i - 1), format("%ld", i)));
	OK(open("40", O_RDONLY));
	FAILS(open("41", O_RDONLY), ELOOP);
	OK(symlink("self/x", "self"));
	FAILS(open("self", O_RDONLY), ELOOP);
}

TEST(a_file_lives_until_its_last_name_and_descriptor_go)
{
	int fd = make_file("one", "kept");
	struct stat st;

	OK(link("one", "two"));
	CHECK_EQ(stat_of("two").st_nlink, 2);
	CHECK_EQ(stat_of("two").st_ino, stat_of("one").st_ino);
	FAILS(link("one", "two"), EEXIST);
	FAILS(link(".", "dir"), EPERM);
	FAILS(link("one", "/dev/one"), EXDEV);
	OK(unlink("one"));
	OK(unlink("two"));
	OK(fstat(fd, &st));
	CHECK_EQ(st.st_nlink, 0);
	CHECK_STR(read_once(fd), "kept");
	FAILS(linkat(fd, "", AT_FDCWD, "back", AT_EMPTY_PATH), ENOENT);
}

TEST(a_temporary_file_can_be_given_a_name)
{
	int fd = OK(open(".", O_TMPFILE | O_RDWR, 0600));

	write_text(fd, "late");
	OK(linkat(AT_FDCWD, format("/proc/self/fd/%ld", fd), AT_FDCWD, "name", AT_SYMLINK_FOLLOW));
	CHECK_STR(read_file("name"), "late");
}

TEST(directories_go_only_when_empty)
{
	OK(mkdir("dir/", 0755));
	OK(mkdir("dir/sub", 0755));
	make_file("file", "");
	CHECK_EQ(stat_of("dir").st_nlink, 3);
	FAILS(mkdir("dir", 0755), EEXIST);
	FAILS(mkdir("/", 0755), EEXIST);
	FAILS(rmdir("dir"), ENOTEMPTY);
	FAILS(rmdir("dir/."), EINVAL);
	FAILS(rmdir("file"), ENOTDIR);
	FAILS(unlink("dir"), EISDIR);
	FAILS(unlink("file/"), ENOTDIR);

	OK(chdir("dir/sub"));
	OK(rmdir("../sub"));
	CHECK_EQ(stat_of("..").st_nlink, 2);
	FAILS(open("x", O_CREAT, 0644), ENOENT);
	FAILS(syscall(SYS_getcwd, (char[64]){}, 64), ENOENT);
}

TEST(rename_replaces_only_its_like)
{
	make_file("a", "first");
	make_file("b", "second");
	OK(mkdir("dir", 0755));
	OK(mkdir("dir/sub", 0755));
	OK(mkdir("empty", 0755));

	FAILS(rename("none", "x"), ENOENT);
	FAILS(rename("a", "dir"), EISDIR);
	FAILS(rename("dir", "a"), ENOTDIR);
	FAILS(rename("a", "c/"), ENOTDIR);
	FAILS(rename("empty", "dir"), ENOTEMPTY);
	FAILS(rename("dir", "dir/sub/x"), EINVAL);
	FAILS(rename("dir/sub", "dir"), ENOTEMPTY);
	FAILS(rename(".", "x"), EBUSY);
	FAILS(rename("a", "/dev/a"), EXDEV);
	FAILS(renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_NOREPLACE), EEXIST);

	OK(rename("a", "a"));
	OK(rename("a", "b"));
	CHECK_STR(read_file("b"), "first");
	OK(rename("dir", "empty"));
	OK(renameat2(AT_FDCWD, "b", AT_FDCWD, "empty/sub", RENAME_EXCHANGE));
	CHECK_STR(read_file("empty/sub"), "first");
	CHECK_EQ(stat_of("empty").st_nlink, 2);
	CHECK_EQ(stat_of("b/..").st_ino, stat_of(".").st_ino);
}

TEST(the_working_directory_follows_a_rename)
{
	OK(mkdir("old", 0755));
	OK(chdir("old"));
	OK(rename("../old", "../new"));
	CHECK_STR(strrchr(getcwd(NULL, 0), '/'), "/new");
	FAILS(syscall(SYS_getcwd, (char[2]){}, 2), ERANGE);

	OK(chroot("."));
	OK(chdir("/.."));
	CHECK_STR(getcwd(NULL, 0), "/");
	FAILS(open("/../new", O_RDONLY), ENOENT);
}

TEST(a_listing_survives_the_removal_of_what_it_has_listed)
{
	static char all[1 << 16];
	static bool seen[1000];
	DIR *dir = opendir(".");
	int count = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(seen); i++)
		close(make_file(format("%ld", i), ""));
	CHECK_EQ(syscall(SYS_getdents64, dirfd(dir), all, sizeof(all)),
		 (ARRAY_SIZE(seen) + 2) * 24);
	rewinddir(dir);
	for (struct dirent *entry; (entry = readdir(dir)); count++) {
		if (entry->d_name[0] == '.')
			continue;
		CHECK(entry->d_type == DT_REG && !seen[atoi(entry->d_name)]);
		CHECK_EQ(entry->d_ino, stat_of(entry->d_name).st_ino);
		seen[atoi(entry->d_name)] = true;
		OK(unlink(entry->d_name));
	}
	CHECK_EQ(count, ARRAY_SIZE(seen) + 2);

	rewinddir(dir);
	FAILS(syscall(SYS_getdents64, dirfd(dir), seen, 8), EINVAL);
	FAILS(syscall(SYS_getdents64, dirfd(dir), BAD_POINTER, 512), EFAULT);
	FAILS(read(dirfd(dir), seen, 8), EISDIR);
}

TEST(modes_keep_an_ordinary_user_out)
{
	umask(0);
	OK(chmod(".", 0755));
	OK(mkdir("closed", 0700));
	OK(mkdir("sticky", 01777));
	OK(open("secret", O_CREAT, 0600));
	OK(open("sticky/roots", O_CREAT, 0666));
	FAILS(access("secret", X_OK), EACCES);
	become_user(USER_ID);

	FAILS(open("secret", O_RDONLY), EACCES);
	FAILS(truncate("secret", 0), EACCES);
	FAILS(access("secret", R_OK), EACCES);
	FAILS(open("closed/none", O_RDONLY), EACCES);
	FAILS(chdir("closed"), EACCES);
	FAILS(mkdir("new", 0755), EACCES);
	FAILS(unlink("secret"), EACCES);
	FAILS(unlink("sticky/roots"), EPERM);
	FAILS(rename("sticky/roots", "sticky/x"), EPERM);
	FAILS(chmod("secret", 0666), EPERM);
	FAILS(chroot("."), EPERM);
	FAILS(mknod("sticky/null", S_IFCHR | 0666, makedev(1, 3)), EPERM);

	write_text(OK(open("sticky/mine", O_CREAT | O_WRONLY, 0400)), "allowed once");
	FAILS(open("sticky/mine", O_WRONLY), EACCES);
	FAILS(chown("sticky/mine", 0, -1), EPERM);
	FAILS(chown("sticky/mine", -1, 4242), EPERM);
	CHECK_EQ(stat_of("sticky/mine").st_uid, USER_ID);
	OK(unlink("sticky/mine"));
}

TEST(new_files_take_the_umask_and_a_set_gid_directorys_group)
{
	umask(027);
	OK(mkdir("dir", 0777));
	CHECK_EQ(stat_of("dir").st_mode, S_IFDIR | 0750);
	OK(chown("dir", -1, 77));
	OK(chmod("dir", 02777));
	OK(mkdir("dir/sub", 0777));
	CHECK_EQ(stat_of("dir/sub").st_gid, 77);
	CHECK_EQ(stat_of("dir/sub").st_mode, S_IFDIR | 02750);
}

TEST(a_set_uid_bit_goes_with_a_write_or_a_new_owner)
{
	int fd = make_file("program", "");

	OK(fchmod(fd, 06777));
	OK(fchown(fd, 5, 5));
	CHECK_EQ(stat_of("program").st_mode & 07777, 0777);
	OK(fchmod(fd, 06777));
	IN_CHILD(become_user(USER_ID), write_text(fd, "changed"));
	CHECK_EQ(stat_of("program").st_mode & 07777, 0777);
}

TEST(times_can_be_set_and_a_write_moves_them)
{
	struct timespec times[2] = { { -5, 7 }, { 1000, 9 } };
	int fd = make_file("file", "");
	struct statx x;

	OK(futimens(fd, times));
	OK(statx(AT_FDCWD, "file", 0, STATX_BASIC_STATS, &x));
	CHECK(x.stx_atime.tv_sec == -5 && x.stx_atime.tv_nsec == 7 && x.stx_mtime.tv_nsec == 9);
	write_text(fd, "x");
	CHECK_NEAR(stat_of("file").st_mtime, time(NULL), 10);
	times[0].tv_nsec = SEC;
	FAILS(futimens(fd, times), EINVAL);
}

TEST(a_path_descriptor_names_a_file_and_no_more)
{
	struct stat st;
	int fd;

	make_file("file", "text");
	fd = OK(open("file", O_PATH));
	OK(fstat(fd, &st));
	CHECK_EQ(st.st_size, 4);
	CHECK_EQ(fcntl(fd, F_GETFL), O_PATH);
	FAILS(read(fd, &st, 1), EBADF);
	FAILS(fchmod(fd, 0), EBADF);
	CHECK_EQ(events_of(fd), POLLNVAL);
}
