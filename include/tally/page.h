/* SPDX-License-Identifier: MIT */
/*
 * Physical memory, a page at a time.
 *
 * A page is known by its address in the linear map. Nothing here sleeps, and all of it may be
 * called from an interrupt.
 */
#pragma once

#include <asm/memory.h>
#include <tally/cleanup.h>
#include <tally/types.h>

void page_init(const struct phys_range *ram, unsigned int nr_ram, const struct phys_range *reserved,
	       unsigned int nr_reserved);
/* Hands over the whole pages of a range that page_init() was told to keep. */
void page_release_range(struct phys_range range);

/* Each returns a page with one reference, or NULL. */
void *page_alloc(void);
void *page_zalloc(void);
/* For a page that has never been shared. NULL is allowed. */
void page_free(void *page);

/* For shared pages: the last page_put() frees. */
void page_get(void *page);
void page_put(void *page);

unsigned long nr_free_pages(void);
unsigned long nr_total_pages(void);
