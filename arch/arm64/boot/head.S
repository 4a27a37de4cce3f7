/* SPDX-License-Identifier: MIT */
/*
 * From the boot loader, or from PSCI, to C.
 *
 * A CPU arrives at EL1 or EL2 with the MMU off, and the image may lie at any 2 MiB boundary, so
 * until the MMU is on every address is relative to the PC.
 */
#include <asm/assembler.h>
#include <asm/pte.h>
#include <asm/sysreg.h>

#define SCTLR_RESERVED	0x30d00800
#define SCTLR_MMU_CACHES 0x00001005	/* M, C, I */
#define SCTLR_SP_ALIGNED 0x00000018	/* SA, SA0 */
#define SCTLR_USER_OPS	0x0405c000	/* DZE, UCT, nTWI, nTWE, UCI */

/* Both halves: 48 bits, 4 KiB pages, cacheable inner-shareable walks. User tags are ignored. */
#define TCR_HALF	((64 - VA_BITS) | 0x3500)
#define TCR_VALUE	(TCR_HALF | TCR_HALF << 16 | 2 << 30 | 1 << 37)

#define HCR_EL1_IS_64	(1 << 31)
#define CPTR_NO_FP_TRAP	0x33ff
#define CNTHCTL_NO_TRAP	3
#define SRE_ENABLE	9		/* SRE, and EL1 may set its own */

	.section .text.head, "ax"

	/* The standard arm64 Image header. */
	b	primary_entry
	.long	0
	.quad	0			/* offset from the 2 MiB boundary */
	.quad	image_size
	.quad	0xa			/* little-endian, 4 KiB pages, anywhere in RAM */
	.quad	0, 0, 0
	.ascii	"ARM\x64"
	.long	0

/* x0: the device tree. */
function primary_entry
	mov	x19, x0
	bl	enter_el1
	mov	x20, x0

	/* Stores now bypass the cache, so a line that the loader left would later hide them. */
	address	x0, __bss_start
	address	x1, _end
	mrs	x2, ctr_el0
	ubfx	x2, x2, #16, #4
	mov	x3, #4
	lsl	x3, x3, x2
	mov	x2, x0
1:	dc	civac, x2
	add	x2, x2, x3
	cmp	x2, x1
	b.lo	1b
	dsb	sy

	address	x2, __bss_stop
2:	.rept 4
	stp	xzr, xzr, [x0], #16
	.endr
	cmp	x0, x2
	b.lo	2b

	mov	sp, x1
	bl	map_kernel_image
	bl	enable_mmu

	address	x0, _end
	mov	sp, x0
	address	x18, idle_tasks
	msr	tpidr_el1, xzr
	mov	x0, x19
	mov	x1, x20
	bl	setup_machine
end primary_entry

/* x0: a struct cpu_start. */
function secondary_entry
	mov	x19, x0
	bl	enter_el1
	bl	enable_mmu
	ldp	x0, x18, [x19]
	mov	sp, x0
	ldr	x0, [x19, #16]
	msr	tpidr_el1, x0
	bl	secondary_start
end secondary_entry

/* Returns at EL1, with every exception masked. x0: whether the CPU started at EL2. */
function enter_el1
	msr	daifset, #0xf
	ldr	x0, =SCTLR_RESERVED
	msr	sctlr_el1, x0
	isb
	mrs	x0, CurrentEL
	cmp	x0, #(2 << 2)
	b.eq	1f
	msr	spsel, #1
	mov	x0, #0
	ret

	/* Nothing stays at EL2, so nothing may trap there. */
1:	mov	x0, #HCR_EL1_IS_64
	msr	hcr_el2, x0
	isb
	ldr	x0, =SCTLR_RESERVED	/* again: with HCR.E2H set, the name meant EL2's */
	msr	sctlr_el1, x0
	mov	x0, #CPTR_NO_FP_TRAP
	msr	cptr_el2, x0
	msr	hstr_el2, xzr
	msr	vttbr_el2, xzr
	mov	x0, #CNTHCTL_NO_TRAP
	msr	cnthctl_el2, x0
	msr	cntvoff_el2, xzr
	mrs	x0, midr_el1
	msr	vpidr_el2, x0
	mrs	x0, mpidr_el1
	msr	vmpidr_el2, x0

	/* EL1 gets all of the PMU's counters, if there is a PMU. */
	mrs	x0, id_aa64dfr0_el1
	sbfx	x1, x0, #8, #4
	mov	x0, #0
	cmp	x1, #0
	b.eq	2f
	cmn	x1, #1
	b.eq	2f
	mrs	x0, pmcr_el0
	ubfx	x0, x0, #11, #5
2:	msr	mdcr_el2, x0

	/* And a GICv3's system registers, if there are any. */
	mrs	x0, id_aa64pfr0_el1
	ubfx	x0, x0, #24, #4
	cbz	x0, 3f
	mov	x0, #SRE_ENABLE
	msr	icc_sre_el2, x0
	isb
	mrs	x0, icc_sre_el2
	tbz	x0, #0, 3f
	msr	ich_hcr_el2, xzr

3:	mov	x0, #(PSTATE_DAIF | PSTATE_EL1H)
	msr	spsr_el2, x0
	msr	elr_el2, x30
	mov	x0, #1
	eret
end enter_el1

/* Returns to the caller's virtual address, with the vectors set and no frame above it. */
function enable_mmu
	mov	x0, #MAIR_VALUE
	msr	mair_el1, x0

	ldr	x0, =TCR_VALUE
	mrs	x1, id_aa64mmfr0_el1
	and	x2, x1, #0xf		/* the physical address size, but no more than 48 bits */
	mov	x3, #5
	cmp	x2, x3
	csel	x2, x2, x3, lo
	bfi	x0, x2, #32, #3
	ubfx	x2, x1, #5, #1		/* 16-bit ASIDs */
	bfi	x0, x2, #36, #1
	msr	tcr_el1, x0

	adrp	x0, identity_root
	msr	ttbr0_el1, x0
	adrp	x0, kernel_root
	msr	ttbr1_el1, x0
	adrp	x4, empty_root
	tlbi	vmalle1
	ic	iallu
	dsb	sy
	isb

	ldr	x0, =(SCTLR_RESERVED | SCTLR_MMU_CACHES | SCTLR_SP_ALIGNED | SCTLR_USER_OPS)
	msr	sctlr_el1, x0
	isb

	adr	x1, 1f
	ldr	x0, =1f
	sub	x30, x30, x1
	add	x30, x30, x0
	br	x0

1:	address	x0, vectors
	msr	vbar_el1, x0
	msr	ttbr0_el1, x4
	isb
	tlbi	vmalle1			/* forget the identity map */
	dsb	nsh
	isb
	mov	x29, #0
	ret
end enable_mmu
