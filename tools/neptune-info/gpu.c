// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/virtio_ids.h>
#include <xf86drm.h>

#include "gpu.h"
#include "neptune_drm.h"
#include "virtgpu.h"

#define PCI_VENDOR_VIRTIO	0x1af4
#define PCI_DEVICE_VIRTIO_GPU	0x1050
#define WINE_MAX_DEVICES	16
#define UNWRITTEN		0xa5a5a5a5

static bool is_virtio_pci(const drmDevice *device)
{
	return device->bustype == DRM_BUS_PCI &&
	       device->deviceinfo.pci->vendor_id == PCI_VENDOR_VIRTIO &&
	       device->deviceinfo.pci->device_id == PCI_DEVICE_VIRTIO_GPU;
}

static bool primary_node_opens(const drmDevice *device)
{
	/* Not open(): that could make this process the display's master. */
	return device->available_nodes & 1 << DRM_NODE_PRIMARY &&
	       !eaccess(device->nodes[DRM_NODE_PRIMARY], R_OK | W_OK);
}

char *gpu_wine_choice(void)
{
	drmDevice *devices[WINE_MAX_DEVICES], *choice = NULL;
	int count = drmGetDevices2(0, devices, WINE_MAX_DEVICES);
	char *node;

	if (count <= 0)
		return NULL;
	for (int i = 0; i < count; i++) {
		if (!primary_node_opens(devices[i]))
			continue;
		if (!choice || (is_virtio_pci(devices[i]) && !is_virtio_pci(choice)))
			choice = devices[i];
	}
	node = choice ? strdup(choice->nodes[DRM_NODE_PRIMARY]) : NULL;
	drmFreeDevices(devices, count);
	return node;
}

static bool is_gpu(const char *dir)
{
	char path[PATH_MAX], id[16];
	bool found;
	FILE *file;

	snprintf(path, sizeof(path), "%s/device", dir);
	file = fopen(path, "r");
	if (!file)
		return false;
	found = fgets(id, sizeof(id), file) && strtoul(id, NULL, 16) == VIRTIO_ID_GPU;
	fclose(file);
	return found;
}

/* @prefix and the real name of the first match of @pattern below @dir, or NULL. */
static char *find_name(const char *dir, const char *pattern, const char *prefix)
{
	char path[PATH_MAX], *name = NULL;
	glob_t matches;

	snprintf(path, sizeof(path), "%s/%s", dir, pattern);
	if (glob(path, GLOB_BRACE, NULL, &matches))
		return NULL;
	if (realpath(matches.gl_pathv[0], path) &&
	    asprintf(&name, "%s%s", prefix, basename(path)) < 0)
		name = NULL;
	globfree(&matches);
	return name;
}

static void describe(struct gpu *gpu, const char *dir)
{
	gpu->device = find_name(dir, ".", "");
	gpu->parent = find_name(dir, "..", "");
	gpu->driver = find_name(dir, "driver", "");
	gpu->primary_node = find_name(dir, "{.,..}/drm/card*", DRM_DIR_NAME "/");
	gpu->render_node = find_name(dir, "{.,..}/drm/renderD*", DRM_DIR_NAME "/");
}

static int preference(const struct gpu *gpu, const char *primary_node)
{
	if (!gpu->device)
		return 0;
	if (!gpu->primary_node)
		return 1;
	return primary_node && !strcmp(gpu->primary_node, primary_node) ? 3 : 2;
}

bool gpu_find(struct gpu *gpu, const char *primary_node)
{
	glob_t dirs;

	memset(gpu, 0, sizeof(*gpu));
	if (glob("/sys/bus/virtio/devices/*", 0, NULL, &dirs))
		return false;
	for (size_t i = 0; i < dirs.gl_pathc; i++) {
		struct gpu candidate;

		if (!is_gpu(dirs.gl_pathv[i]))
			continue;
		describe(&candidate, dirs.gl_pathv[i]);
		if (preference(&candidate, primary_node) > preference(gpu, primary_node)) {
			gpu_release(gpu);
			*gpu = candidate;
		} else {
			gpu_release(&candidate);
		}
	}
	globfree(&dirs);
	return gpu->device;
}

void gpu_release(struct gpu *gpu)
{
	free(gpu->device);
	free(gpu->parent);
	free(gpu->driver);
	free(gpu->primary_node);
	free(gpu->render_node);
}

uint64_t gpu_param(int fd, uint64_t param)
{
	uint64_t value = 0;
	struct drm_virtgpu_getparam args = { .param = param, .value = (uintptr_t)&value };

	return drmIoctl(fd, DRM_IOCTL_VIRTGPU_GETPARAM, &args) ? 0 : value;
}

bool gpu_has_capset(int fd, uint32_t id)
{
	return gpu_param(fd, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs) >> id & 1;
}

/*
 * Neptune's capset has no magic number, only its size and a version. The in-tree
 * driver does not tell the size, so see how far the answer reaches.
 */
bool gpu_neptune_caps(int fd, struct neptune_caps *caps)
{
	uint32_t words[sizeof(*caps) / sizeof(uint32_t) + 1];
	size_t beyond = ARRAY_SIZE(words) - 1;
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = DRM_NEPTUNE_CAPSET_NEPTUNE,
		.addr = (uintptr_t)words,
		.size = sizeof(words),
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = UNWRITTEN;
	if (drmIoctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args))
		return false;
	memcpy(caps, words, sizeof(*caps));
	return words[beyond - 1] != UNWRITTEN && words[beyond] == UNWRITTEN && caps->wire_version;
}

bool gpu_query(int fd, uint32_t type, void *answer, size_t size)
{
	struct drm_neptune_dev_query args = {
		.type = type,
		.size = size,
		.pointer = (uintptr_t)answer,
	};

	memset(answer, 0, size);
	return !drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &args);
}

void *gpu_query_array(int fd, uint32_t type, size_t element_size, size_t *count)
{
	struct drm_neptune_dev_query args = { .type = type };
	void *array;

	*count = 0;
	if (drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &args) || !args.size)
		return NULL;
	array = malloc(args.size);
	if (array && gpu_query(fd, type, array, args.size))
		*count = args.size / element_size;
	return array;
}
