// SPDX-License-Identifier: GPL-2.0-only
/* What each route to Direct3D needs, in the order in which Neptune's Wine driver asks. */
#include <assert.h>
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

#include <drm_fourcc.h>
#include <linux/virtio_neptune.h>
#include <xf86drm.h>

#include "gpu.h"
#include "neptune_drm.h"
#include "steps.h"
#include "virtgpu.h"
#include "vulkan.h"

#define WINE_DRM_NAME		"virtio_gpu"
#define WINE_PRESENT_NODE	"/dev/dri/renderD128"
#define WINE_WIRE_VERSION	1
#define WINE_RINGS		64
#define WINE_RING_SIZE		0x201000

#define CAPSET_VIRGL		1
#define CAPSET_VIRGL2		2
#define CAPSET_VENUS		4

#define BLOB_ROUTES		(ROUTE_NEPTUNE | ROUTE_DXVK)

#define LINEAR_PARAM	"/sys/module/neptune/parameters/scanout_linear"
#define SECURE_BOOT	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define UBUNTU_KEY	"/var/lib/shim-signed/mok/MOK.der"
#define DKMS_KEY	"/var/lib/dkms/mok.pub"

#define NO_BUILT_IN	"initcall_blacklist=virtio_gpu_driver_init"
#define FIX_KEY(key)	"Secure Boot needs the module's key: sudo mokutil --import " key
#define FIX_LATE(cmd)	"neptune was loaded too late: sudo " cmd ", and reboot"
#define FIX_SYNC_FILES	"the host needs a Vulkan 1.3 driver that imports sync files, as Mesa's do"

static const struct {
	const char *id;
	unsigned int routes;
	uint64_t param;
	const char *what;
	const char *fix;
} params[] = {
	{ "3d", ROUTE_ANY, VIRTGPU_PARAM_3D_FEATURES, "3D acceleration",
	  "use QEMU's virtio-gpu-gl-pci or virtio-vga-gl, and gl=on in -display" },
	{ "capset-query", BLOB_ROUTES, VIRTGPU_PARAM_CAPSET_QUERY_FIX, "capset queries",
	  "bind the neptune driver: reboot after installing it" },
	{ "blob", BLOB_ROUTES, VIRTGPU_PARAM_RESOURCE_BLOB, "blob resources",
	  "add blob=true to QEMU's -device option" },
	{ "context-init", BLOB_ROUTES, VIRTGPU_PARAM_CONTEXT_INIT, "context types",
	  "use QEMU's virtio-gpu-gl-pci or virtio-vga-gl, from QEMU 9.2 or later" },
	{ "window", BLOB_ROUTES, VIRTGPU_PARAM_HOST_VISIBLE, "a host memory window",
	  "add hostmem=8G to QEMU's -device option" },
};

/* Neptune and Venus both send their commands through a ring in a host blob. */
struct protocol {
	enum route route;
	uint32_t capset;
	const char *name;
	const char *context_id;
	const char *ring_id;
	const char *fix;
};

static const struct protocol neptune = {
	ROUTE_NEPTUNE, DRM_NEPTUNE_CAPSET_NEPTUNE, "Neptune", "context", "ring",
	"look in QEMU's log; its virglrenderer must be UTM's, with Neptune",
};

static const struct protocol venus = {
	ROUTE_DXVK, CAPSET_VENUS, "Venus", "venus-context", "venus-ring",
	"look in QEMU's log; the host needs a Vulkan driver and virgl_render_server",
};

/* Returns whether @routes get past this step. */
__attribute__((format(printf, 6, 7)))
static bool step(struct survey *survey, unsigned int routes, const char *id, enum verdict verdict,
		 const char *fix, const char *format, ...)
{
	struct step *step;
	va_list args;

	assert(survey->count < MAX_STEPS);
	step = &survey->steps[survey->count++];
	*step = (struct step){ .id = id, .routes = routes, .verdict = verdict };
	va_start(args, format);
	vsnprintf(step->what, sizeof(step->what), format, args);
	va_end(args);
	snprintf(step->fix, sizeof(step->fix), "%s", fix ?: "");

	if (verdict == MISSING)
		survey->open &= ~routes;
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

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool read_start(const char *path, char *start, ssize_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return false;
	ok = read(fd, start, size) == size;
	close(fd);
	return ok;
}

static bool secure_boot_is_on(void)
{
	/* Four bytes of attributes, then the value. */
	char variable[5];

	return read_start(SECURE_BOOT, variable, sizeof(variable)) && variable[4];
}

/* For a device that virtio_gpu has. */
static const char *fix_for_driver(void)
{
	if (!exists("/sys/module/virtio_gpu/initstate"))
		return "virtio_gpu is built in: install neptune, and then boot with " NO_BUILT_IN;
	if (exists("/sys/module/neptune")) {
		if (exists("/usr/sbin/update-initramfs"))
			return FIX_LATE("update-initramfs -u");
		return exists("/usr/bin/mkinitcpio") ? FIX_LATE("mkinitcpio -P") :
						       FIX_LATE("dracut --force");
	}
	if (exists("/var/lib/dkms/neptune") && secure_boot_is_on())
		return exists(UBUNTU_KEY) ? FIX_KEY(UBUNTU_KEY) : FIX_KEY(DKMS_KEY);
	return "install neptune and reboot; if it is installed, try sudo modprobe neptune";
}

static bool check_driver(struct survey *survey, const struct gpu *gpu)
{
	if (!gpu->driver || !gpu->primary_node || !gpu->render_node)
		return step(survey, ROUTE_ANY, "driver", MISSING,
			    "sudo modprobe neptune, read dmesg, and boot without nomodeset",
			    "a driver bound to %s", gpu->device);

	return step(survey, ROUTE_ANY, "driver", advised(!strcmp(gpu->driver, "neptune")),
		    fix_for_driver(), "driver %s", gpu->driver);
}

static bool check_node(struct survey *survey, unsigned int routes, const char *id,
		       const char *node)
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
	return step(survey, routes, id, required(!eaccess(node, R_OK | W_OK)), fix,
		    "read and write access to %s", node);
}

static void check_choice(struct survey *survey, const struct gpu *gpu, const char *choice)
{
	if (!choice || strcmp(choice, gpu->primary_node)) {
		step(survey, ROUTE_NEPTUNE, "choice", MISSING,
		     "make it a PCI device, or remove the other GPUs (-vga none)",
		     "Wine picking %s: it picks %s", gpu->primary_node, choice ?: "none");
		return;
	}

	step(survey, ROUTE_NEPTUNE, "choice", OK, NULL, "Wine picks %s", choice);
	step(survey, ROUTE_NEPTUNE, "present-node",
	     advised(!strcmp(gpu->render_node, WINE_PRESENT_NODE)),
	     "Wine presents through " WINE_PRESENT_NODE ": remove the other GPUs",
	     "render node %s", gpu->render_node);
}

static bool check_name(struct survey *survey, int fd)
{
	drmVersion *version = drmGetVersion(fd);
	bool ok = version && !strcmp(version->name, WINE_DRM_NAME) && !version->version_major;

	drmFreeVersion(version);
	return step(survey, ROUTE_ANY, "drm-name", required(ok),
		    "bind neptune or virtio_gpu to the device",
		    "DRM name " WINE_DRM_NAME ", major version 0");
}

static bool check_params(struct survey *survey, int fd)
{
	bool ok = true;

	for (size_t i = 0; i < ARRAY_SIZE(params); i++)
		ok &= step(survey, params[i].routes, params[i].id,
			   required(gpu_param(fd, params[i].param)), params[i].fix, "%s",
			   params[i].what);
	return ok;
}

static bool check_capset(struct survey *survey, int fd)
{
	struct neptune_caps caps;
	bool found = gpu_neptune_caps(fd, &caps);
	bool taken = !found && gpu_has_capset(fd, neptune.capset);

	if (!step(survey, ROUTE_NEPTUNE, "capset", required(found), FIX_NEPTUNE,
		  "Neptune on the host (capset %u%s)", neptune.capset,
		  taken ? " is another protocol here" : ""))
		return false;

	/* Only the DLLs know which version they speak. */
	return step(survey, ROUTE_NEPTUNE, "wire-version",
		    advised(caps.wire_version == WINE_WIRE_VERSION),
		    "the DLLs must have this very version: take them from the host's release",
		    "wire version %u", caps.wire_version);
}

static bool create_context(int fd, uint32_t capset)
{
	struct drm_virtgpu_context_set_param settings[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, capset },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, WINE_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, 0 },
	};
	struct drm_virtgpu_context_init init = {
		.num_params = ARRAY_SIZE(settings),
		.ctx_set_params = (uintptr_t)settings,
	};

	return !drmIoctl(fd, DRM_IOCTL_VIRTGPU_CONTEXT_INIT, &init);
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

/* A file has one context, so each protocol opens its own. */
static void check_protocol(struct survey *survey, const char *node, const struct protocol *protocol)
{
	int fd = open(node, O_RDWR | O_CLOEXEC), error;

	if (step(survey, protocol->route, protocol->context_id,
		 required(create_context(fd, protocol->capset)), protocol->fix,
		 "a context with %d rings, for %s", WINE_RINGS, protocol->name)) {
		error = map_ring(fd);
		step(survey, protocol->route, protocol->ring_id, required(!error),
		     error == ENOSPC ? "raise hostmem= in QEMU's -device option" : protocol->fix,
		     "a mapped command ring%s%s", error ? ": " : "", error ? strerror(error) : "");
	}
	close(fd);
}

/* Venus offers Vulkan 1.3 and swapchains only if the host's driver imports sync files. */
static void check_vulkan(struct survey *survey)
{
	struct venus_device device = vulkan_find_venus();

	if (!step(survey, ROUTE_DXVK, "vulkan", required(device.found),
		  "install Mesa's Vulkan driver for virtio; if it is there, look in QEMU's log",
		  "a Vulkan device from Venus"))
		return;

	step(survey, ROUTE_DXVK, "vulkan-version", required(device.major > 1 || device.minor >= 3),
	     FIX_SYNC_FILES, "Vulkan 1.3 (Venus offers %u.%u)", device.major, device.minor);
	step(survey, ROUTE_DXVK, "swapchain", required(device.swapchain), FIX_SYNC_FILES,
	     "Vulkan swapchains");
	step(survey, ROUTE_DXVK, "vulkan-extensions",
	     required(device.robustness2 && device.transform_feedback),
	     "update the host's Vulkan driver",
	     "VK_EXT_robustness2 and VK_EXT_transform_feedback");
	step(survey, ROUTE_DXVK, "dma-bufs", advised(device.dma_buf), FIX_DMA_BUFS,
	     "%s from the host's Vulkan driver", device.dma_buf ? "dma-bufs" : "no dma-bufs");
	survey->has_dma_bufs = device.dma_buf;
}

/* The driver takes a host with an empty list for a plain one, so ask the host. */
static enum extension survey_extension(int fd)
{
	struct virtio_neptune_capset capset = {};
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = VIRTIO_NEPTUNE_CAPSET_ID,
		.addr = (uintptr_t)&capset,
		.size = sizeof(capset),
	};

	if (drmIoctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args) || capset.magic != VIRTIO_NEPTUNE_MAGIC)
		return EXTENSION_NONE;
	return capset.num_formats ? EXTENSION_LISTS : EXTENSION_EMPTY;
}

static void survey_scanout(struct survey *survey, int fd)
{
	/* Only a shared blob goes to the screen as it is, and wined3d draws into none. */
	bool has_blobs = survey->open & ROUTE_NEPTUNE ||
			 (survey->open & ROUTE_DXVK && survey->has_dma_bufs);
	struct drm_neptune_format *pairs;
	size_t count;
	char linear;

	survey->extension = survey_extension(fd);
	survey->linear_is_off = read_start(LINEAR_PARAM, &linear, 1) && linear == '0';
	pairs = gpu_query_array(fd, DRM_NEPTUNE_QUERY_FORMATS, sizeof(*pairs), &count);
	survey->zero_copy = count && has_blobs && survey->extension != EXTENSION_EMPTY;
	for (size_t i = 0; survey->zero_copy && i < count; i++)
		survey->tiled |= pairs[i].modifier != DRM_FORMAT_MOD_LINEAR;
	free(pairs);
}

static void check_host(struct survey *survey, const char *node)
{
	int fd = open(node, O_RDWR | O_CLOEXEC);
	bool ok;

	if (fd < 0) {
		step(survey, ROUTE_ANY, "open", MISSING,
		     "read dmesg; a sandbox must allow the node", "%s: %s", node, strerror(errno));
		return;
	}

	ok = check_name(survey, fd);
	ok &= check_params(survey, fd);
	survey->has_neptune = check_capset(survey, fd);
	if (survey->has_neptune && ok)
		check_protocol(survey, node, &neptune);
	if (step(survey, ROUTE_DXVK, "venus", required(gpu_has_capset(fd, CAPSET_VENUS)), FIX_VENUS,
		 "Venus on the host (capset %d)", CAPSET_VENUS) && ok)
		check_protocol(survey, node, &venus);
	if (survey->open & ROUTE_DXVK)
		check_vulkan(survey);
	step(survey, ROUTE_WINED3D, "virgl",
	     required(gpu_has_capset(fd, CAPSET_VIRGL2) || gpu_has_capset(fd, CAPSET_VIRGL)),
	     FIX_VIRGL, "virgl on the host (capset %d or %d)", CAPSET_VIRGL, CAPSET_VIRGL2);
	survey_scanout(survey, fd);
	close(fd);
}

/* Goes on after a failure wherever it can, so that one run names every fix. */
void survey_take(struct survey *survey)
{
	char *choice = gpu_wine_choice();
	struct gpu gpu;

	*survey = (struct survey){ .open = ROUTE_ANY };
	if (step(survey, ROUTE_ANY, "device", required(gpu_find(&gpu, choice)), FIX_VENUS,
		 "a virtio-gpu device") && check_driver(survey, &gpu)) {
		if (check_node(survey, ROUTE_NEPTUNE, "primary-node", gpu.primary_node))
			check_choice(survey, &gpu, choice);
		if (check_node(survey, ROUTE_ANY, "render-node", gpu.render_node))
			check_host(survey, gpu.render_node);
	}
	gpu_release(&gpu);
	free(choice);
}
