// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <linux/pci_regs.h>
#include <linux/virtio_config.h>
#include <linux/virtio_gpu.h>
#include <linux/virtio_pci.h>
#include <linux/virtio_ring.h>

#include "must.h"
#include "raw-device.h"

#define QUEUE_SIZE	128
#define CURSOR_QUEUE_SIZE 4
/* QEMU's, for each queue. */
#define DOORBELL_BYTES	4
#define PAGEMAP_PFN	((1ULL << 55) - 1)

#define ONCE(field)	(*(volatile typeof(field) *)&(field))

static struct virtio_pci_common_cfg *common;
static struct virtio_gpu_config *config;
static uint16_t *doorbell;
static struct queue {
	struct vring ring;
	/* Descriptors are used in turn. Too few commands are in flight to need more. */
	uint16_t next_descriptor, received;
	/* By the chain's head. */
	void *responses[QUEUE_SIZE];
} queues[2], *last_used;

void *raw_alloc(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);

	EXPECT(memory != MAP_FAILED);
	return memset(memory, 0, size);
}

uint64_t raw_physical(const void *address)
{
	int fd = MUST(open("/proc/self/pagemap", O_RDONLY));
	uintptr_t virtual = (uintptr_t)address;
	uint64_t entry;

	MUST(pread(fd, &entry, sizeof(entry), virtual / RAW_PAGE * sizeof(entry)));
	close(fd);
	EXPECT(entry & PAGEMAP_PFN);
	return (entry & PAGEMAP_PFN) * RAW_PAGE + virtual % RAW_PAGE;
}

static void *map_registers(int directory, int pci_config, int type)
{
	struct virtio_pci_cap cap;
	char name[16], *bar;
	int fd;

	MUST(pread(pci_config, &cap.cap_next, 1, PCI_CAPABILITY_LIST));
	do {
		EXPECT(cap.cap_next);
		MUST(pread(pci_config, &cap, sizeof(cap), cap.cap_next));
	} while (cap.cap_vndr != PCI_CAP_ID_VNDR || cap.cfg_type != type);

	snprintf(name, sizeof(name), "resource%d", cap.bar);
	fd = MUST(openat(directory, name, O_RDWR));
	bar = mmap(NULL, cap.offset + cap.length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	EXPECT(bar != MAP_FAILED);
	close(fd);
	return bar + cap.offset;
}

static void set_address(uint32_t *low, uint32_t *high, const void *address)
{
	uint64_t physical = raw_physical(address);

	ONCE(*low) = physical;
	ONCE(*high) = physical >> 32;
}

static void set_queue_up(int index)
{
	struct vring *ring = &queues[index].ring;

	queues[index] = (struct queue){};
	vring_init(ring, index ? CURSOR_QUEUE_SIZE : QUEUE_SIZE, raw_alloc(RAW_PAGE),
		   sizeof(uint64_t));
	ring->avail->flags = VRING_AVAIL_F_NO_INTERRUPT;
	ONCE(common->queue_select) = index;
	ONCE(common->queue_size) = ring->num;
	EXPECT(ONCE(common->queue_notify_off) == index);
	set_address(&common->queue_desc_lo, &common->queue_desc_hi, ring->desc);
	set_address(&common->queue_avail_lo, &common->queue_avail_hi, ring->avail);
	set_address(&common->queue_used_lo, &common->queue_used_hi, ring->used);
	ONCE(common->queue_enable) = 1;
}

void raw_reset(void)
{
	uint8_t status = VIRTIO_CONFIG_S_ACKNOWLEDGE | VIRTIO_CONFIG_S_DRIVER;

	ONCE(common->device_status) = 0;
	while (ONCE(common->device_status))
		usleep(1000);

	ONCE(common->device_status) = status;
	ONCE(common->guest_feature_select) = 0;
	ONCE(common->guest_feature) = 1 << VIRTIO_GPU_F_VIRGL | 1 << VIRTIO_GPU_F_RESOURCE_BLOB |
				      1 << VIRTIO_GPU_F_CONTEXT_INIT;
	ONCE(common->guest_feature_select) = 1;
	ONCE(common->guest_feature) = 1 << (VIRTIO_F_VERSION_1 - 32);
	status |= VIRTIO_CONFIG_S_FEATURES_OK;
	ONCE(common->device_status) = status;
	EXPECT(ONCE(common->device_status) == status);

	set_queue_up(0);
	set_queue_up(1);
	ONCE(common->device_status) = status | VIRTIO_CONFIG_S_DRIVER_OK;
}

void raw_open(const char *path)
{
	uint16_t enable = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE;
	int directory = MUST(open(path, O_RDONLY));
	int pci_config = MUST(openat(directory, "config", O_RDWR));

	MUST(pwrite(pci_config, &enable, sizeof(enable), PCI_COMMAND));
	common = map_registers(directory, pci_config, VIRTIO_PCI_CAP_COMMON_CFG);
	config = map_registers(directory, pci_config, VIRTIO_PCI_CAP_DEVICE_CFG);
	doorbell = map_registers(directory, pci_config, VIRTIO_PCI_CAP_NOTIFY_CFG);
	close(pci_config);
	close(directory);

	raw_reset();
}

uint32_t raw_num_capsets(void)
{
	return ONCE(config->num_capsets);
}

static void add_descriptor(struct queue *queue, const void *address, size_t size, uint16_t flags)
{
	uint16_t index = queue->next_descriptor;

	queue->next_descriptor = (index + 1) % queue->ring.num;
	queue->ring.desc[index] = (struct vring_desc){
		raw_physical(address), size, flags, queue->next_descriptor
	};
}

void *raw_send(const void *command, size_t size)
{
	const struct virtio_gpu_ctrl_hdr *hdr = command;
	int index = hdr->type == VIRTIO_GPU_CMD_UPDATE_CURSOR;
	char *copy = memcpy(raw_alloc(size), command, size);
	struct queue *queue = &queues[index];
	struct vring_avail *avail = queue->ring.avail;
	uint16_t head = queue->next_descriptor;

	EXPECT(size < (queue->ring.num - 1) * RAW_PAGE);
	for (size_t done = 0; done < size; done += RAW_PAGE)
		add_descriptor(queue, copy + done, MIN(size - done, RAW_PAGE), VRING_DESC_F_NEXT);
	queue->responses[head] = raw_alloc(RAW_PAGE);
	add_descriptor(queue, queue->responses[head], RAW_PAGE, VRING_DESC_F_WRITE);

	avail->ring[avail->idx % queue->ring.num] = head;
	atomic_thread_fence(memory_order_seq_cst);
	ONCE(avail->idx) = avail->idx + 1;
	ONCE(doorbell[index * DOORBELL_BYTES / sizeof(*doorbell)]) = index;
	last_used = queue;
	return copy;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

const void *raw_receive(int timeout_ms)
{
	int64_t deadline = now_ms() + timeout_ms;
	struct vring_used *used = last_used->ring.used;
	uint32_t slot = last_used->received % last_used->ring.num;

	while (ONCE(used->idx) == last_used->received) {
		if (now_ms() > deadline)
			return NULL;
		usleep(1000);
	}
	atomic_thread_fence(memory_order_acquire);
	last_used->received++;
	return last_used->responses[used->ring[slot].id];
}
