# SPDX-License-Identifier: MIT
obj-y += gic/ tty/ generic_timer.o pl011.o pl031.o psci.o
obj-$(CONFIG_VIRTIO_PORT) += virtio/
