/* SPDX-License-Identifier: MIT */
/* What the files of the PMUv3 driver share. */
#pragma once

#include "pmuv3_regs.h"

#include <perf/pmuv3.h>

/* event->config is PMEVTYPER's value, and above it this flag. */
#define PMUV3_HITS_BUG (1ULL << 32)

/* Only its own CPU touches it, with interrupts masked. */
struct pmuv3_cpu {
	struct perf_member *members[PMUV3_NR_COUNTERS]; /* of the counters in @active */
	const struct pmuv3 *kind;
	u32 pmcr;
	u32 active;
	u32 paced, pacers; /* samplers that need a pacer, and the pacers: pmuv3_qemu.c */
} __attribute__((aligned(512)));

extern struct pmuv3_cpu pmuv3_cpus[PERF_MAX_CPUS];

PERF_INLINE struct pmuv3_cpu *pmuv3_this_cpu(void)
{
	return perf_keep(&pmuv3_cpus[PERF_MAX_CPUS > 1 ? perf_host_cpu() : 0]);
}

/* Visits the set bits of @mask, highest first, declaring @bit. */
#define perf_for_each_bit(bit, mask)                                     \
	for (u32 bit##_left = (mask), bit;                               \
	     bit##_left && ((bit) = perf_highest_bit(bit##_left), true); \
	     bit##_left ^= 1U << (bit))

typedef void pmuv3_update_t(struct perf_member *member, unsigned int counter);

PERF_INLINE void pmuv3_serve_overflow(struct pmuv3_cpu *cpu, unsigned int counter,
				      struct pt_regs *regs, pmuv3_update_t *update)
{
	struct perf_member *member = cpu->members[counter];

	update(member, counter);
	perf_counter_overflow(member, regs);
	pmuv3_program_counter(counter, member->event->config, perf_counter_arm(member));
}

/* The heart of the interrupt handler. The PMU is paused. */
PERF_INLINE void pmuv3_serve_overflows(struct pmuv3_cpu *cpu, struct pt_regs *regs,
				       pmuv3_update_t *update)
{
	u64 flags = pmuv3_read(pmovsclr_el0);
	u32 overflowed = flags & cpu->active;

	pmuv3_write(pmovsclr_el0, flags);
	if (overflowed >> PMUV3_CYCLE_COUNTER)
		pmuv3_serve_overflow(cpu, PMUV3_CYCLE_COUNTER, regs, update);
	perf_for_each_bit(counter, overflowed & ~(1U << PMUV3_CYCLE_COUNTER))
		pmuv3_serve_overflow(cpu, counter, regs, update);
}

/* pmuv3.c */
void pmuv3_load(struct perf_member *const *members, u32 counters);

/* pmuv3_events.c */
int pmuv3_event_init(struct perf_event *event, const struct perf_request *request);

/* pmuv3_qemu.c */
void pmuv3_qemu_probe(struct pmuv3 *kind, bool in_qemu);
bool pmuv3_qemu_hits(const struct perf_event *event);
void pmuv3_qemu_load(struct perf_member *const *members, u32 counters);
void pmuv3_qemu_enable(struct pmuv3_cpu *cpu, u32 counters);
void pmuv3_qemu_unloaded(struct pmuv3_cpu *cpu, u32 counters);
void pmuv3_qemu_resume(struct pmuv3_cpu *cpu);
