// SPDX-License-Identifier: MIT
/* The PL031 real-time clock, read once for the date. Without one, time starts in 1970. */
#include <asm/io.h>
#include <asm/memory.h>
#include <tally/fdt.h>
#include <tally/init.h>
#include <tally/time.h>

#define RTC_SECONDS 0x00

static void pl031_init(void)
{
	struct phys_range range;

	if (fdt_reg(fdt_find_compatible(FDT_NONE, "arm,pl031"), 0, &range))
		ktime_set_real(mmio_read32(ioremap(range) + RTC_SECONDS) * NSEC_PER_SEC);
}
INITCALL(pl031_init);
