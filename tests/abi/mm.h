/* SPDX-License-Identifier: MIT */
/* Helpers of the memory tests. */
#pragma once

#include "harness/test.h"

#include <setjmp.h>
#include <sys/resource.h>

#define RW	(PROT_READ | PROT_WRITE)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)
#define SHARED	(MAP_SHARED | MAP_ANONYMOUS)
#define MiB	(1L << 20)

/* What an access comes to: 0, or the signal and its code. */
#define UNMAPPED  (SIGSEGV << 8 | SEGV_MAPERR)
#define FORBIDDEN (SIGSEGV << 8 | SEGV_ACCERR)
#define PAST_FILE (SIGBUS << 8 | BUS_ADRERR)

int try_read(const void *address);
int try_write(void *address);
int try_call(void *address);

/* Anonymous pages with a free page on either side. */
char *map_pages(long pages, int prot, int flags);
/* A new file, open for reading and writing, whose page n is full of 'a' + n. */
int file_of_pages(const char *name, long pages);
/* How many lines of /proc/self/maps overlap a range. */
int count_areas(const void *start, long size);
/* A field of /proc/self/status, such as "VmRSS". */
long status_kb(const char *name);
void set_limit(int resource, long value);
