/* SPDX-License-Identifier: MIT */
/* Areas that do not overlap, in order of address. Every operation is logarithmic. */
#pragma once

#include <tally/mm.h>

/* The first area that ends above @address. */
static inline struct vm_area *area_tree_find(struct vm_area *root, unsigned long address)
{
	struct vm_area *found = NULL;

	while (root) {
		if (root->end <= address) {
			root = root->child[1];
			continue;
		}
		found = root;
		if (root->start <= address)
			break;
		root = root->child[0];
	}
	return found;
}

void area_tree_insert(struct vm_area **root, struct vm_area *area);
void area_tree_remove(struct vm_area **root, struct vm_area *area);
/* To be called after a change of @area's bounds, which must have kept the order. */
void area_tree_resized(struct vm_area *root, struct vm_area *area);
/* The highest start of @size free bytes between @low and @high, or 0. */
unsigned long area_tree_find_gap(const struct vm_area *root, unsigned long size, unsigned long low,
				 unsigned long high);
