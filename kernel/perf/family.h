/* SPDX-License-Identifier: MIT */
/* Families and clans: see family.c. All of this is under the mutex. */
#pragma once

#include "context.h"

/* Contexts whose inheritable members are of the same events, in the same states. */
struct perf_clan {
	struct perf_list contexts; /* the first is its head */
	struct perf_slot clocks[]; /* by CPU; their ->running adds up to the contexts' times */
};

/* Where a read of a family adds up. */
struct perf_totals {
	struct perf_event *head; /* the event, or the leader of the group that is read */
	bool group;
	u64 *counts; /* one for each event, @stride words apart */
	unsigned int stride;
	u64 enabled, running; /* of @head */
};

void perf_family_read(struct perf_totals *totals);
void perf_family_reset(struct perf_event *head, bool group);

/* Puts @context into a new clan, unless it is in one. 0 or -ENOMEM. */
int perf_clan_ensure(struct perf_context *context);
/* Puts a lone context into the clan of those like it, or into a new one. */
void perf_clan_seek(struct perf_context *context);
/* @context is new and empty, and is about to be given clones of the clan's members. */
void perf_clan_adopt(struct perf_clan *clan, struct perf_context *context);

/* For the owner of the context. */
void perf_clan_leave(struct perf_context *context);
void perf_family_add(struct perf_member *member);
void perf_family_remove(struct perf_member *member);
