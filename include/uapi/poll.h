/* SPDX-License-Identifier: MIT */
/* Waiting for descriptors: poll(2) and epoll(7), which share their event bits. */
#pragma once

#include <uapi/types.h>

#define POLLIN	   0x0001
#define POLLPRI	   0x0002
#define POLLOUT	   0x0004
#define POLLERR	   0x0008
#define POLLHUP	   0x0010
#define POLLNVAL   0x0020
#define POLLRDNORM 0x0040
#define POLLRDBAND 0x0080
#define POLLWRNORM 0x0100
#define POLLWRBAND 0x0200
#define POLLRDHUP  0x2000

struct pollfd {
	__s32 fd;
	__s16 events;
	__s16 revents;
};

#define EPOLL_CTL_ADD 1
#define EPOLL_CTL_DEL 2
#define EPOLL_CTL_MOD 3

#define EPOLLONESHOT (1U << 30)
#define EPOLLET	     (1U << 31)

struct epoll_event {
	__u32 events;
	__u64 data;
};
