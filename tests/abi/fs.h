/* SPDX-License-Identifier: MIT */
/* Shorthand for the tests of files. */
#pragma once

#include "harness/test.h"

#include <poll.h>
#include <sys/stat.h>

/* Makes a file with @text in it, and returns it open for both directions, at its start. */
static inline int make_file(const char *path, const char *text)
{
	int fd = OK(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));

	CHECK_EQ(pwrite(fd, text, strlen(text), 0), strlen(text));
	return fd;
}

static inline struct stat stat_of(const char *path)
{
	struct stat st;

	OK(lstat(path, &st));
	return st;
}

/* These two return a buffer that the next call overwrites. */
static inline const char *link_of(const char *path)
{
	static char text[4096];

	text[OK(readlink(path, text, sizeof(text) - 1))] = '\0';
	return text;
}

static inline const char *read_once(int fd)
{
	static char text[8192];

	text[OK(read(fd, text, sizeof(text) - 1))] = '\0';
	return text;
}

static inline void write_text(int fd, const char *text)
{
	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
}

static inline int events_of(int fd)
{
	struct pollfd one = { fd, POLLIN | POLLOUT | POLLRDHUP, 0 };

	OK(poll(&one, 1, 0));
	return one.revents;
}

static inline char *format(const char *pattern, long number)
{
	char *text;

	OK(asprintf(&text, pattern, number));
	return text;
}

/* Unlike sysinfo(2), this file has each CPU give back what it has set aside. */
static inline long settled_free_kb(void)
{
	return atol(strstr(read_file("/proc/meminfo"), "MemFree:") + strlen("MemFree:"));
}
