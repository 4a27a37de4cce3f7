# SPDX-License-Identifier: MIT
RUNTIMES := $(B)/tests/runtimes
RUNTIMES_FLAGS := -O1 -g -fno-omit-frame-pointer -Wall -Wextra -Werror

$(RUNTIMES)/throws: tests/runtimes/throws.cc
	$(Q)mkdir -p $(@D)
	$(Q)$(CROSS_COMPILE)g++ $(RUNTIMES_FLAGS) -fnon-call-exceptions -pthread -o $@ $<

$(RUNTIMES)/goroutines: tests/runtimes/goroutines.go
	$(Q)GOARCH=arm64 CGO_ENABLED=0 GO111MODULE=off GOCACHE=$(abspath $(RUNTIMES))/go-cache \
		go build -o $@ $<

# $(call link_musl,START-FILE,FLAGS): the cross compiler, with Debian's arm64 musl for its library.
link_musl = mkdir -p $(@D) && musl=$$(scripts/tally fetch musl)/root && \
	lib=$$musl/usr/lib/aarch64-linux-musl && \
	$(CROSS_COMPILE)gcc $(RUNTIMES_FLAGS) -nostdinc -nostdlib -o $@ \
		-isystem $$musl/usr/include/aarch64-linux-musl $$lib/$(1) $$lib/crti.o $< $(2) -lgcc \
		$$lib/crtn.o

$(RUNTIMES)/musl-static: tests/runtimes/musl.c
	$(Q)$(call link_musl,crt1.o,-static $$lib/libc.a)

$(RUNTIMES)/musl-dynamic: tests/runtimes/musl.c
	$(Q)$(call link_musl,Scrt1.o,-L $$musl/lib/aarch64-linux-musl -lc \
		-Xlinker --dynamic-linker=/lib/ld-musl-aarch64.so.1)

test-runtimes-deps: $(B)/Image $(B)/agent \
		$(addprefix $(RUNTIMES)/,throws goroutines musl-static musl-dynamic)
	$(Q)scripts/tally fetch busybox perf >/dev/null
