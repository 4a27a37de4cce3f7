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
	u32 buggy; /* counters whose members have PMUV3_HITS_BUG, or that pace one */
} __attribute__((aligned(512)));

extern struct pmuv3_cpu pmuv3_cpus[PERF_MAX_CPUS];

PERF_INLINE struct pmuv3_cpu *pmuv3_this_cpu(void)
{
	return &pmuv3_cpus[PERF_MAX_CPUS > 1 ? perf_host_cpu() : 0];
}

/* Visits the set bits of @mask, highest first, declaring @bit. */
#define perf_for_each_bit(bit, mask)                                     \
	for (u32 bit##_left = (mask), bit;                               \
	     bit##_left && ((bit) = perf_highest_bit(bit##_left), true); \
	     bit##_left ^= 1U << (bit))

/* pmuv3_events.c */
int pmuv3_event_init(struct perf_event *event, const struct perf_request *request);

/* pmuv3_qemu.c. The last six take over while cpu->buggy, or for a member with PMUV3_HITS_BUG. */
void pmuv3_qemu_probe(struct pmuv3 *kind, bool in_qemu);
bool pmuv3_qemu_hits(const struct pmuv3 *kind, const struct perf_event *event, bool samples);
void pmuv3_qemu_start(struct pmuv3_cpu *cpu, struct perf_member *member);
void pmuv3_qemu_enable(struct pmuv3_cpu *cpu, u32 counters);
void pmuv3_qemu_disable(struct pmuv3_cpu *cpu, u32 counters);
void pmuv3_qemu_read(struct perf_member *member);
void pmuv3_qemu_pause(const struct pmuv3_cpu *cpu);
void pmuv3_qemu_resume(struct pmuv3_cpu *cpu);
