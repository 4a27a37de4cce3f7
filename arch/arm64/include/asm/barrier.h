/* SPDX-License-Identifier: MIT */
/* Memory and instruction barriers. */
#pragma once

#define isb()	    __asm__ volatile("isb" : : : "memory")
#define dmb(domain) __asm__ volatile("dmb " #domain : : : "memory")
#define dsb(domain) __asm__ volatile("dsb " #domain : : : "memory")

#define smp_mb()  dmb(ish)
#define smp_rmb() dmb(ishld)
#define smp_wmb() dmb(ishst)

/* For the body of a spin loop. Under icount it is also what lets the other CPUs run. */
#define cpu_relax() __asm__ volatile("yield" : : : "memory")
