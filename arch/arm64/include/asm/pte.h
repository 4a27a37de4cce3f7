/* SPDX-License-Identifier: MIT */
/*
 * Translation table entries: four levels of 512. TTBR0 holds the ASID, which has 16 bits if the
 * CPU has them. Access flags and dirty state are left to software. Assembly includes this too.
 */
#pragma once

#include <asm/memory.h>

#define PTES_PER_TABLE		  512
#define PTE_LAST_LEVEL		  3
#define PTE_LEVEL_SHIFT(level)	  (PAGE_SHIFT + 9 * (PTE_LAST_LEVEL - (level)))
#define PTE_INDEX(address, level) (((address) >> PTE_LEVEL_SHIFT(level)) & (PTES_PER_TABLE - 1))

#define PTE_VALID	(UL(1) << 0)
#define PTE_BLOCK	UL(1) /* at levels 1 and 2 */
#define PTE_TABLE	UL(3) /* at levels 0 to 2 */
#define PTE_PAGE	UL(3) /* at level 3 */
#define PTE_USER	(UL(1) << 6)
#define PTE_READ_ONLY	(UL(1) << 7)
#define PTE_ACCESSED	(UL(1) << 10)
#define PTE_NOT_GLOBAL	(UL(1) << 11)
#define PTE_PXN		(UL(1) << 53)
#define PTE_UXN		(UL(1) << 54)
#define PTE_SOFTWARE(n) (UL(1) << (55 + (n))) /* 0 to 3 */
#define PTE_ADDRESS	UL(0x0000fffffffff000)

/* MAIR_EL1 has write-back memory at index 0, and Device-nGnRE at 1. */
#define MAIR_VALUE	    0x04ff
#define PTE_INNER_SHAREABLE (UL(3) << 8)
#define PTE_NORMAL	    (PTE_INNER_SHAREABLE | PTE_ACCESSED)
#define PTE_DEVICE	    ((UL(1) << 2) | PTE_ACCESSED)

#define PTE_KERNEL_TEXT	  (PTE_NORMAL | PTE_READ_ONLY | PTE_UXN)
#define PTE_KERNEL_RODATA (PTE_NORMAL | PTE_READ_ONLY | PTE_UXN | PTE_PXN)
#define PTE_KERNEL_DATA	  (PTE_NORMAL | PTE_UXN | PTE_PXN)
#define PTE_KERNEL_DEVICE (PTE_DEVICE | PTE_UXN | PTE_PXN)

#ifndef __ASSEMBLER__
typedef unsigned long pte_t;
#endif
