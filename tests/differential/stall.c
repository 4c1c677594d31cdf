// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU serves the GPU in the thread that also runs the guest's timers, so stopping
 * that thread would stop the guest. Instead the device loses its right to master
 * the bus: QEMU then leaves the queues alone, and neither driver can tell why.
 */
#include <linux/dma-buf.h>
#include <linux/pci_regs.h>
#include <linux/virtio_config.h>
#include <linux/virtio_pci.h>
#include <sys/ioctl.h>
#include <xf86drmMode.h>

#include "stall.h"
#include "virtgpu.h"

#define NUM_QUEUES		2
#define STATUS_RUNNING		(VIRTIO_CONFIG_S_ACKNOWLEDGE | VIRTIO_CONFIG_S_DRIVER | \
				 VIRTIO_CONFIG_S_FEATURES_OK | VIRTIO_CONFIG_S_DRIVER_OK)
#define STUCK_STEPS_A_SECOND	10

/* No package has vgem's header. */
struct vgem_fence {
	uint32_t handle, flags, id, pad;
};

#define VGEM_FENCE_WRITE	1
#define VGEM_FENCE_ATTACH	DRM_IOWR(DRM_COMMAND_BASE + 1, struct vgem_fence)
#define VGEM_FENCE_SIGNAL	DRM_IOW(DRM_COMMAND_BASE + 2, uint64_t)

static int open_config(void)
{
	return MUST(open(SYSFS_DEVICE "/config", O_RDWR | O_CLOEXEC));
}

/* Returns whether that was a change. */
static bool set_bus_master(int config, bool on)
{
	uint16_t old, new;

	MUST(pread(config, &old, sizeof(old), PCI_COMMAND));
	new = on ? old | PCI_COMMAND_MASTER : old & ~PCI_COMMAND_MASTER;
	if (new != old)
		MUST(pwrite(config, &new, sizeof(new), PCI_COMMAND));
	return new != old;
}

/* Returns where in the configuration space it lies. */
static int find_capability(int config, int type, struct virtio_pci_notify_cap *found)
{
	uint8_t at;

	MUST(pread(config, &at, sizeof(at), PCI_CAPABILITY_LIST));
	for (; at; at = found->cap.cap_next) {
		MUST(pread(config, found, sizeof(*found), at));
		if (found->cap.cap_vndr == PCI_CAP_ID_VNDR && found->cap.cfg_type == type)
			return at;
	}
	errx(EXIT_FAILURE, "the device has no virtio capability %d", type);
}

/* The driver owns the BARs, but virtio lets the configuration space reach into them. */
static void write_register(int config, const struct virtio_pci_cap *region, uint32_t offset,
			   uint32_t length, uint32_t value)
{
	struct virtio_pci_notify_cap access;
	int at = find_capability(config, VIRTIO_PCI_CAP_PCI_CFG, &access);

	offset += region->offset;
	MUST(pwrite(config, &region->bar, sizeof(region->bar), at + VIRTIO_PCI_CAP_BAR));
	MUST(pwrite(config, &offset, sizeof(offset), at + VIRTIO_PCI_CAP_OFFSET));
	MUST(pwrite(config, &length, sizeof(length), at + VIRTIO_PCI_CAP_LENGTH));
	MUST(pwrite(config, &value, length, at + sizeof(struct virtio_pci_cap)));
}

void host_stall(void)
{
	int config = open_config();

	EXPECT(set_bus_master(config, false));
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

static struct vgem_fence vgem_fence = { .flags = VGEM_FENCE_WRITE };
static int vgem;

int foreign_fence_create(void)
{
	struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_RW };
	uint32_t pitch;
	uint64_t size;
	int dmabuf;

	vgem = MUST(drmOpen("vgem", NULL));
	MUST(drmModeCreateDumbBuffer(vgem, 1, 1, 32, 0, &vgem_fence.handle, &pitch, &size));
	MUST(drmPrimeHandleToFD(vgem, vgem_fence.handle, DRM_CLOEXEC, &dmabuf));
	MUST(drmIoctl(vgem, VGEM_FENCE_ATTACH, &vgem_fence));
	MUST(ioctl(dmabuf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export));
	close(dmabuf);
	return export.fd;
}

/* This fails if vgem has had to signal the fence itself. */
void foreign_fence_signal(void)
{
	MUST(drmIoctl(vgem, VGEM_FENCE_SIGNAL, &(uint64_t){ vgem_fence.id }));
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

	fprintf(stderr, "released after %d steps\n", *watch->progress);
	watch->release();
	return NULL;
}

pthread_t release_when_stuck(atomic_int *progress, void (*release)(void))
{
	static struct watch watch;
	pthread_t thread;

	watch = (struct watch){ progress, release };
	EXPECT(!pthread_create(&thread, NULL, watch_progress, &watch));
	return thread;
}
