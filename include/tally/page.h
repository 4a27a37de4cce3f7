/* SPDX-License-Identifier: MIT */
/*
 * Physical memory, a page at a time.
 *
 * A page is known by its address in the linear map. Nothing here sleeps, and all of it may be
 * called from an interrupt.
 */
#pragma once

#include <asm/memory.h>
#include <tally/atomic.h>
#include <tally/guard.h>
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

/* What is kept about each allocated page. */
struct page_info {
	refcount_t refs;
	u16 nr_entries;	   /* of a page table: how many are in use */
	bool icache_clean; /* of a file's page: not written since it was last made executable */
	u8 site;	   /* with CONFIG_DEBUG_MEMORY: who allocated it */
};

/* Indexed by physical page number. Only the part that covers RAM exists. */
extern struct page_info *page_infos;

static inline struct page_info *page_info(const void *page)
{
	return &page_infos[virt_to_phys(page) >> PAGE_SHIFT];
}

static inline void page_get(void *page)
{
	refcount_get(&page_info(page)->refs);
}

/* The last one frees the page. */
void page_put(void *page);

/* False means that the caller's is the only reference, and that the others' reads are over. */
static inline bool page_is_shared(const void *page)
{
	return load_acquire(&page_info(page)->refs) > 1;
}

/* What untouched anonymous memory reads as. */
extern void *zero_page;

unsigned long nr_free_pages(void);
unsigned long nr_total_pages(void);
