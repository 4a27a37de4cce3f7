// SPDX-License-Identifier: MIT
/* The device tree: every lookup, on every node of any tree that loads. */
#include "fuzz.h"

#include <tally/fdt.h>

static void look_at(fdt_node_t node)
{
	struct phys_range range;
	size_t size;
	const void *value = fdt_property(node, "interrupts", &size);
	u64 number;
	u32 cell;

	touch(value, value ? size : 0);
	touch_string(fdt_string(node, "bootargs"));
	fdt_string_is(node, "device_type", "memory");
	fdt_is_compatible(node, "arm,pl011");
	fdt_is_enabled(node);
	fdt_cell(node, "interrupts", 1, &cell);
	fdt_number(node, "linux,initrd-start", &number);
	for (unsigned int i = 0; i < 4 && fdt_reg(node, i, &range); i++)
		promise(range.start <= range.end);
}

static void walk(fdt_node_t node)
{
	look_at(node);
	for (node = fdt_first_child(node); node != FDT_NONE; node = fdt_next_sibling(node))
		walk(node);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
	fdt_node_t node = FDT_NONE;
	struct phys_range range;
	const char *path;

	if (fdt_load(data, size))
		return 0;
	walk(fdt_root());
	while ((node = fdt_find_compatible(node, "arm,pl011")) != FDT_NONE)
		look_at(node);
	path = fdt_string(fdt_find_path("/chosen"), "stdout-path");
	if (path)
		look_at(fdt_find_path(path));
	for (unsigned int i = 0; fdt_reservation(i, &range); i++)
		promise(range.start < range.end);
	return 0;
}
