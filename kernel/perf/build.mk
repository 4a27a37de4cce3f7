# SPDX-License-Identifier: MIT
obj-y += glue/core.o glue/init.o glue/mmap.o glue/port.o

CPPFLAGS += -DPERF_INLINE_PORT

# The core keeps to C's aliasing rules, which saves a reload after almost every store.
CFLAGS_$(src)/glue/core.o := -fstrict-aliasing

# The build fails if the core or the driver needs more of its host than <perf/host.h> lists.
portable_sources := $(wildcard $(src)/*.c arch/arm64/perf/pmuv3*.c)

image: $(B)/$(src)/portable.checked

$(B)/$(src)/portable.checked: $(src)/check-port $(portable_sources) \
		$(wildcard $(src)/*.h arch/arm64/perf/pmuv3*.h include/perf/*.h)
	$(call say,CHECK,$<)
	$(Q)mkdir -p $(@D) && CROSS_COMPILE=$(CROSS_COMPILE) $< $(@:.checked=.o) $(portable_sources)
	$(Q)touch $@
