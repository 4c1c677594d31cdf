/* SPDX-License-Identifier: GPL-2.0-only */
/* Trying what each route to Direct3D needs of the device. */
#ifndef STEPS_H
#define STEPS_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_STEPS	32
#define TEXT_SIZE	256

#define QEMU_GL		"-display sdl,gl=on -device pcie-root-port,id=gpu-port " \
			"-device virtio-gpu-gl-pci,bus=gpu-port,x-pcie-pm-no-soft-reset=true"
#define QEMU_BLOBS	QEMU_GL ",blob=true,hostmem=8G"
#define FIX_VIRGL	"start QEMU with " QEMU_GL
#define FIX_VENUS	"start QEMU with " QEMU_BLOBS ",venus=true"
#define FIX_NEPTUNE	"only for this route: UTM's fork of QEMU, with " QEMU_BLOBS ",neptune=true"
#define FIX_DMA_BUFS	"the host's Vulkan driver exports no dma-bufs, so frames are copied; if " \
			"DXVK hangs, set MESA_VK_WSI_DEBUG=sw DXVK_CONFIG=dxgi.syncInterval=0"

enum route {
	ROUTE_NEPTUNE = 1 << 0,
	ROUTE_DXVK = 1 << 1,
	ROUTE_WINED3D = 1 << 2,
	ROUTE_ANY = ROUTE_NEPTUNE | ROUTE_DXVK | ROUTE_WINED3D,
};

enum verdict { OK, NOTE, MISSING };

/* The host's scanout extension. Its list is empty if its display imports no dma-bufs. */
enum extension { EXTENSION_NONE, EXTENSION_EMPTY, EXTENSION_LISTS };

struct step {
	const char *id;
	unsigned int routes;	/* those that need it */
	enum verdict verdict;
	char what[TEXT_SIZE];
	char fix[TEXT_SIZE];	/* means nothing if the verdict is OK */
};

/* A step that depends on a missing one is left out. */
struct survey {
	struct step steps[MAX_STEPS];
	size_t count;
	unsigned int open;	/* the routes that miss no step */
	bool has_neptune;	/* the host speaks it, even if the route is closed */
	bool has_dma_bufs;	/* Venus can share its images */
	enum extension extension;
	bool linear_is_off;	/* by the module's parameter */
	bool zero_copy;
	bool tiled;
};

void survey_take(struct survey *survey);

#endif
