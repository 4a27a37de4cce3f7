/* SPDX-License-Identifier: MIT */
/* Errors are negative errnos; a function that returns a pointer hides one in the top page. */
#pragma once

#include <tally/types.h>
#include <uapi/errno.h>

/* What an interrupted system call returns. Signal delivery restarts it, or makes it EINTR. */
#define ERESTARTSYS	512 /* restart, unless a handler without SA_RESTART runs */
#define ERESTARTNOINTR	513 /* always restart */
#define ERESTARTNOHAND	514 /* restart, unless a handler runs */
#define ERESTART_RESUME 516 /* as ERESTARTNOHAND, but go on through task->resume */

#define MAX_ERRNO 4095

static inline void *ERR_PTR(long error)
{
	return (void *)error;
}

static inline long PTR_ERR(const void *pointer)
{
	return (long)pointer;
}

static inline bool IS_ERR(const void *pointer)
{
	return unlikely((unsigned long)pointer >= -(unsigned long)MAX_ERRNO);
}

static inline bool IS_ERR_OR_NULL(const void *pointer)
{
	return !pointer || IS_ERR(pointer);
}

static inline void *ERR_CAST(const void *pointer)
{
	return (void *)pointer;
}
