// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU serves the GPU in the thread that also runs the guest's timers, so stopping
 * that thread would stop the guest. Instead the device loses its right to master
 * the bus: QEMU then leaves the queues alone, and neither driver can tell why.
 */
#include <linux/pci_regs.h>
#include <linux/virtio_config.h>
#include <linux/virtio_pci.h>

#include "buffers.h"
#include "stall.h"

#define NUM_QUEUES		2
#define STATUS_RUNNING		(VIRTIO_CONFIG_S_ACKNOWLEDGE | VIRTIO_CONFIG_S_DRIVER | \
				 VIRTIO_CONFIG_S_FEATURES_OK | VIRTIO_CONFIG_S_DRIVER_OK)
#define STUCK_STEPS_A_SECOND	10

static int open_config(void)
{
	return checked(open(SYSFS_DEVICE "/config", O_RDWR | O_CLOEXEC));
}

/* Returns whether that was a change. */
static bool set_bus_master(int config, bool on)
{
	uint16_t old, new;

	checked(pread(config, &old, sizeof(old), PCI_COMMAND));
	new = on ? old | PCI_COMMAND_MASTER : old & ~PCI_COMMAND_MASTER;
	if (new != old)
		checked(pwrite(config, &new, sizeof(new), PCI_COMMAND));
	return new != old;
}

/* Returns where in the configuration space it lies. */
static int find_capability(int config, int type, struct virtio_pci_notify_cap *found)
{
	uint8_t at;

	checked(pread(config, &at, sizeof(at), PCI_CAPABILITY_LIST));
	for (;; at = found->cap.cap_next) {
		igt_assert_f(at, "the device has no virtio capability %d\n", type);
		checked(pread(config, found, sizeof(*found), at));
		if (found->cap.cap_vndr == PCI_CAP_ID_VNDR && found->cap.cfg_type == type)
			return at;
	}
}

/* The driver owns the BARs, but virtio lets the configuration space reach into them. */
static void write_register(int config, const struct virtio_pci_cap *region, uint32_t offset,
			   uint32_t length, uint32_t value)
{
	struct virtio_pci_notify_cap access;
	int at = find_capability(config, VIRTIO_PCI_CAP_PCI_CFG, &access);

	offset += region->offset;
	checked(pwrite(config, &region->bar, sizeof(region->bar), at + VIRTIO_PCI_CAP_BAR));
	checked(pwrite(config, &offset, sizeof(offset), at + VIRTIO_PCI_CAP_OFFSET));
	checked(pwrite(config, &length, sizeof(length), at + VIRTIO_PCI_CAP_LENGTH));
	checked(pwrite(config, &value, length, at + sizeof(struct virtio_pci_cap)));
}

void host_stall(void)
{
	int config = open_config();

	igt_assert(set_bus_master(config, false));
	close(config);
}

void host_resume(void)
{
	struct virtio_pci_notify_cap common, notify;
	int config = open_config();

	/* QEMU has cleared DRIVER_OK, and has forgotten the kicks. */
	if (set_bus_master(config, true)) {
		find_capability(config, VIRTIO_PCI_CAP_COMMON_CFG, &common);
		find_capability(config, VIRTIO_PCI_CAP_NOTIFY_CFG, &notify);
		write_register(config, &common.cap, VIRTIO_PCI_COMMON_STATUS, 1, STATUS_RUNNING);
		for (int i = 0; i < NUM_QUEUES; i++)
			write_register(config, &notify.cap, i * notify.notify_off_multiplier, 2, i);
	}
	close(config);
}

struct watch {
	atomic_int *progress;
	void (*release)(void);
};

static void *watch_progress(void *data)
{
	struct watch *watch = data;
	int before;

	do {
		before = *watch->progress;
		sleep(1);
	} while (*watch->progress - before >= STUCK_STEPS_A_SECOND);

	igt_info("released after %d steps\n", *watch->progress);
	watch->release();
	return NULL;
}

pthread_t release_when_stuck(atomic_int *progress, void (*release)(void))
{
	static struct watch watch;
	pthread_t thread;

	watch = (struct watch){ progress, release };
	igt_assert(!pthread_create(&thread, NULL, watch_progress, &watch));
	return thread;
}
