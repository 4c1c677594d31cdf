// SPDX-License-Identifier: GPL-2.0-only
/* The steps with which Neptune's Wine driver opens a device, in its order. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <virtgpu_drm.h>
#include <xf86drm.h>

#include "commands.h"
#include "gpu.h"
#include "neptune_drm.h"
#include "output.h"

#define WINE_DRM_NAME		"virtio_gpu"
#define WINE_PRESENT_NODE	"/dev/dri/renderD128"
#define WINE_WIRE_VERSION	1
#define WINE_RINGS		64
#define WINE_RING_SIZE		0x201000
#define TEXT_SIZE		256

#define QEMU_DEVICE	"-device virtio-gpu-gl-pci,blob=true,hostmem=8G,neptune=true"
#define FIX_DEVICE	"start UTM's fork of QEMU with " QEMU_DEVICE
#define FIX_HOST	"look in QEMU's log; its virglrenderer must be UTM's, with Neptune"

enum verdict { OK, NOTE, MISSING };

static const struct {
	const char *id;
	uint64_t param;
	const char *what;
	const char *fix;
} params[] = {
	{ "3d", VIRTGPU_PARAM_3D_FEATURES, "3D acceleration",
	  "use QEMU's virtio-gpu-gl-pci or virtio-vga-gl, and gl=on in -display" },
	{ "capset-query", VIRTGPU_PARAM_CAPSET_QUERY_FIX, "capset queries",
	  "bind the neptune driver: reboot after installing it" },
	{ "blob", VIRTGPU_PARAM_RESOURCE_BLOB, "blob resources",
	  "add blob=true to QEMU's -device option" },
	{ "context-init", VIRTGPU_PARAM_CONTEXT_INIT, "context types",
	  "use QEMU's virtio-gpu-gl-pci or virtio-vga-gl, from QEMU 9.2 or later" },
	{ "window", VIRTGPU_PARAM_HOST_VISIBLE, "a host memory window",
	  "add hostmem=8G to QEMU's -device option" },
};

/* Returns whether Wine gets past this step. @fix is shown unless all is well. */
static bool __attribute__((format(printf, 4, 5)))
result(const char *id, enum verdict verdict, const char *fix, const char *format, ...)
{
	static const char * const names[] = { "ok", "note", "missing" };
	char what[TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	if (verdict == OK)
		fix = NULL;

	if (output_is_json()) {
		output_record();
		output_string("id", id);
		output_string("result", names[verdict]);
		output_string("what", what);
		output_string("fix", fix);
		output_close();
	} else {
		printf("%-8s %s\n", names[verdict], what);
		if (fix)
			printf("%-8s fix: %s\n", "", fix);
	}
	return verdict != MISSING;
}

static enum verdict required(bool present)
{
	return present ? OK : MISSING;
}

static enum verdict advised(bool present)
{
	return present ? OK : NOTE;
}

static bool check_driver(const struct gpu *gpu)
{
	if (!gpu->driver || !gpu->primary_node || !gpu->render_node)
		return result("driver", MISSING,
			      "sudo modprobe neptune, read dmesg, and boot without nomodeset",
			      "a driver bound to %s", gpu->device);

	return result("driver", advised(!strcmp(gpu->driver, "neptune")),
		      "for neptune: install it, sudo update-initramfs -u, and reboot",
		      "driver %s", gpu->driver);
}

static bool check_node(const char *id, const char *node)
{
	char fix[TEXT_SIZE] = "the node is absent: run udev, or pass it into this container";
	struct group *group;
	struct stat status;

	if (!stat(node, &status)) {
		group = getgrgid(status.st_gid);
		if (group && status.st_gid && status.st_mode & 0020)
			snprintf(fix, sizeof(fix), "sudo usermod -aG %s $USER, and log in again",
				 group->gr_name);
		else
			snprintf(fix, sizeof(fix), "give %s a group and mode 0660 in a udev rule",
				 node);
	}
	return result(id, required(!eaccess(node, R_OK | W_OK)), fix,
		      "read and write access to %s", node);
}

static bool check_choice(const struct gpu *gpu, const char *choice)
{
	if (!choice || strcmp(choice, gpu->primary_node))
		return result("choice", MISSING,
			      "make it a PCI device, or remove the other GPUs (-vga none)",
			      "Wine picking %s: it picks %s", gpu->primary_node, choice ?: "none");

	result("choice", OK, NULL, "Wine picks %s", choice);
	return result("present-node", advised(!strcmp(gpu->render_node, WINE_PRESENT_NODE)),
		      "Wine presents through " WINE_PRESENT_NODE ": remove the other GPUs",
		      "render node %s", gpu->render_node);
}

static bool check_name(int fd)
{
	drmVersion *version = drmGetVersion(fd);
	bool ok = version && !strcmp(version->name, WINE_DRM_NAME) && !version->version_major;

	drmFreeVersion(version);
	return result("drm-name", required(ok), "bind neptune or virtio_gpu to the device",
		      "DRM name " WINE_DRM_NAME ", major version 0");
}

static bool check_params(int fd)
{
	bool ok = true;

	for (size_t i = 0; i < ARRAY_SIZE(params); i++)
		ok &= result(params[i].id, required(gpu_param(fd, params[i].param)),
			     params[i].fix, "%s", params[i].what);
	return ok;
}

static bool check_capset(int fd)
{
	struct neptune_caps caps;

	if (!result("capset", required(gpu_neptune_caps(fd, &caps)), FIX_DEVICE,
		    "Neptune on the host (capset %d)", DRM_NEPTUNE_CAPSET_NEPTUNE))
		return false;

	/* Only the DLLs know which version they speak. */
	return result("wire-version", advised(caps.wire_version == WINE_WIRE_VERSION),
		      "the DLLs must have this very version: take them from the host's release",
		      "wire version %u", caps.wire_version);
}

static bool check_context(int fd)
{
	struct drm_virtgpu_context_set_param settings[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, DRM_NEPTUNE_CAPSET_NEPTUNE },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, WINE_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, 0 },
	};
	struct drm_virtgpu_context_init init = {
		.num_params = ARRAY_SIZE(settings),
		.ctx_set_params = (uintptr_t)settings,
	};
	bool ok = !drmIoctl(fd, DRM_IOCTL_VIRTGPU_CONTEXT_INIT, &init);

	return result("context", required(ok), FIX_HOST, "a context with %d rings", WINE_RINGS);
}

/* Returns an errno. The blob goes when the file is closed. */
static int map_ring(int fd)
{
	struct drm_virtgpu_resource_create_blob blob = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
		.size = WINE_RING_SIZE,
	};
	struct drm_virtgpu_map map = {};
	void *ring;

	if (drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &blob))
		return errno;
	map.handle = blob.bo_handle;
	if (drmIoctl(fd, DRM_IOCTL_VIRTGPU_MAP, &map))
		return errno;
	ring = mmap(NULL, WINE_RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, map.offset);
	if (ring == MAP_FAILED)
		return errno;
	munmap(ring, WINE_RING_SIZE);
	return 0;
}

static bool check_ring(int fd)
{
	int error = map_ring(fd);

	if (!error)
		return result("ring", OK, NULL, "a mapped command ring");
	return result("ring", MISSING,
		      error == ENOSPC ? "raise hostmem= in QEMU's -device option" : FIX_HOST,
		      "a mapped command ring: %s", strerror(error));
}

static bool check_host(const char *render_node)
{
	int fd = open(render_node, O_RDWR | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return result("open", MISSING, "read dmesg; a sandbox must allow the node",
			      "%s: %s", render_node, strerror(errno));

	ok = check_name(fd);
	ok &= check_params(fd);
	ok &= check_capset(fd);
	ok = ok && check_context(fd) && check_ring(fd);
	close(fd);
	return ok;
}

/* Goes on after a failure wherever it can, so that one run names every fix. */
static bool check_gpu(const struct gpu *gpu, const char *choice)
{
	bool chosen;

	if (!check_driver(gpu))
		return false;
	chosen = check_node("primary-node", gpu->primary_node) && check_choice(gpu, choice);
	return check_node("render-node", gpu->render_node) && check_host(gpu->render_node) &&
	       chosen;
}

bool check(void)
{
	char *choice = gpu_wine_choice();
	struct gpu gpu;
	bool ok;

	if (output_is_json())
		output_list("checks");
	ok = result("device", required(gpu_find(&gpu, choice)), FIX_DEVICE,
		    "a virtio-gpu device") && check_gpu(&gpu, choice);
	if (output_is_json()) {
		output_close();
		output_bool("ready", ok);
	} else {
		printf("\nNeptune's Wine driver %s use this device.\n", ok ? "can" : "cannot");
	}
	gpu_release(&gpu);
	free(choice);
	return ok;
}
