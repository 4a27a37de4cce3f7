// SPDX-License-Identifier: MIT
/* The registers of a virtio MMIO device, version 2. */
#include <asm/barrier.h>
#include <asm/io.h>
#include <asm/memory.h>
#include <tally/errno.h>

#include "virtio.h"

enum {
	MAGIC_VALUE = 0x00,
	VERSION = 0x04,
	DEVICE_ID = 0x08,
	DEVICE_FEATURES = 0x10,
	DEVICE_FEATURES_SEL = 0x14,
	DRIVER_FEATURES = 0x20,
	DRIVER_FEATURES_SEL = 0x24,
	QUEUE_SEL = 0x30,
	QUEUE_NUM_MAX = 0x34,
	QUEUE_NUM = 0x38,
	QUEUE_READY = 0x44,
	QUEUE_NOTIFY = 0x50,
	INTERRUPT_STATUS = 0x60,
	INTERRUPT_ACK = 0x64,
	STATUS = 0x70,
	QUEUE_DESC = 0x80,
	QUEUE_DRIVER = 0x90,
	QUEUE_DEVICE = 0xa0,
};

#define MAGIC		  0x74726976 /* "virt" */
#define FEATURE_VERSION_1 1U	     /* in the second word */

#define STATUS_ACKNOWLEDGE 1U
#define STATUS_DRIVER	   2U
#define STATUS_DRIVER_OK   4U
#define STATUS_FEATURES_OK 8U

static u32 get(const struct virtio_device *device, unsigned int offset)
{
	return mmio_read32(device->registers + offset);
}

static void set(const struct virtio_device *device, unsigned int offset, u32 value)
{
	mmio_write32(device->registers + offset, value);
}

static void set_address(const struct virtio_device *device, unsigned int offset, const void *memory)
{
	set(device, offset, virt_to_phys(memory));
	set(device, offset + 4, virt_to_phys(memory) >> 32);
}

static void add_status(const struct virtio_device *device, u32 bit)
{
	set(device, STATUS, get(device, STATUS) | bit);
}

static bool negotiate(const struct virtio_device *device, u32 features)
{
	set(device, STATUS, 0);
	add_status(device, STATUS_ACKNOWLEDGE);
	add_status(device, STATUS_DRIVER);

	set(device, DEVICE_FEATURES_SEL, 0);
	if (features & ~get(device, DEVICE_FEATURES))
		return false;
	set(device, DRIVER_FEATURES_SEL, 0);
	set(device, DRIVER_FEATURES, features);
	set(device, DRIVER_FEATURES_SEL, 1);
	set(device, DRIVER_FEATURES, FEATURE_VERSION_1);

	add_status(device, STATUS_FEATURES_OK);
	return get(device, STATUS) & STATUS_FEATURES_OK;
}

bool virtio_find(struct virtio_device *device, u32 type, u32 features)
{
	struct phys_range range;

	device->node = FDT_NONE;
	while ((device->node = fdt_find_compatible(device->node, "virtio,mmio")) != FDT_NONE) {
		if (!fdt_reg(device->node, 0, &range))
			continue;
		device->registers = ioremap(range);
		if (get(device, MAGIC_VALUE) == MAGIC && get(device, VERSION) == 2 &&
		    get(device, DEVICE_ID) == type && negotiate(device, features))
			return true;
	}
	return false;
}

int virtio_attach_queue(const struct virtqueue *queue)
{
	const struct virtio_device *device = queue->device;

	set(device, QUEUE_SEL, queue->number);
	if (get(device, QUEUE_NUM_MAX) < VIRTQUEUE_SIZE)
		return -ENODEV;
	set(device, QUEUE_NUM, VIRTQUEUE_SIZE);
	set_address(device, QUEUE_DESC, queue->ring->descriptors);
	set_address(device, QUEUE_DRIVER, &queue->ring->available);
	set_address(device, QUEUE_DEVICE, &queue->ring->used);
	dmb(oshst); /* or the device may find the ring's page as its last owner left it */
	set(device, QUEUE_READY, 1);
	return 0;
}

void virtio_start(const struct virtio_device *device)
{
	add_status(device, STATUS_DRIVER_OK);
}

void virtio_notify(const struct virtqueue *queue)
{
	dmb(oshst); /* the ring's index, then the doorbell */
	set(queue->device, QUEUE_NOTIFY, queue->number);
}

void virtio_acknowledge(const struct virtio_device *device)
{
	set(device, INTERRUPT_ACK, get(device, INTERRUPT_STATUS));
	dsb(sy); /* a buffer that is finished after our look at the rings must interrupt again */
}
