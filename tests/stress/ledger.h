/* SPDX-License-Identifier: MIT */
/* How much memory the kernel holds, to the object. Needs root. */
#pragma once

#include <stdbool.h>

struct ledger {
	long objects;	  /* from kmalloc's slabs */
	long pages;	  /* other than those slabs */
	char sites[8192]; /* who holds them, if the kernel is a debug kernel */
};

/* Makes sure that the caller's own memory will not grow, and that it will reap all orphans. */
void ledger_init(void);
struct ledger ledger_now(void);
/* Waits a little for what is still being freed. Prints what is left over, and its sites. */
bool ledger_is_back_to(const struct ledger *before);
/* Exits if that fails. */
void write_setting(const char *path, const char *text);
