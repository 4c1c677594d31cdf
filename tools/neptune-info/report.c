// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/virtio_neptune.h>
#include <xf86drm.h>

#include "commands.h"
#include "gpu.h"
#include "neptune_drm.h"
#include "output.h"
#include "virtgpu.h"

#define MAX_CAPSET_ID	63
#define NAME_SIZE	256

static const struct {
	const char *name;
	uint64_t bit;
	uint64_t param;		/* how to ask the in-tree driver, if it can tell */
} features[] = {
	{ "3d", DRM_NEPTUNE_FEATURE_3D, VIRTGPU_PARAM_3D_FEATURES },
	{ "context_init", DRM_NEPTUNE_FEATURE_CONTEXT_INIT, VIRTGPU_PARAM_CONTEXT_INIT },
	{ "blob", DRM_NEPTUNE_FEATURE_BLOB, VIRTGPU_PARAM_RESOURCE_BLOB },
	{ "window", DRM_NEPTUNE_FEATURE_WINDOW, VIRTGPU_PARAM_HOST_VISIBLE },
	{ "cross_device", DRM_NEPTUNE_FEATURE_CROSS_DEVICE, VIRTGPU_PARAM_CROSS_DEVICE },
	{ "edid", DRM_NEPTUNE_FEATURE_EDID, 0 },
	{ "modifiers", DRM_NEPTUNE_FEATURE_MODIFIERS, 0 },
	{ "crc", DRM_NEPTUNE_FEATURE_CRC, 0 },
	{ "images", DRM_NEPTUNE_FEATURE_IMAGES, 0 },
};

static const char * const capset_names[MAX_CAPSET_ID + 1] = {
	[1] = "virgl",
	[2] = "virgl2",
	[3] = "gfxstream-vulkan",
	[4] = "venus",
	[5] = "cross-domain",
	[6] = "drm",
	[DRM_NEPTUNE_CAPSET_NEPTUNE] = "neptune",
	[VIRTIO_NEPTUNE_CAPSET_ID] = "scanout-extension",
};

/* The flags of capset 7, from bit 0 up. */
static const char * const neptune_flags[] = {
	"d3d12", "tbdr", "msaa-rtv-forced-sc1", "extended-resource-sharing",
	"map-default-buffers", "shader-cache", "dxil",
};

/* @device is NULL on the in-tree driver. */
static void report_features(int fd, const struct drm_neptune_device *device)
{
	output_object("features");
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (device)
			output_bool(features[i].name, device->features & features[i].bit);
		else if (features[i].param)
			output_bool(features[i].name, gpu_param(fd, features[i].param));
	}
	output_close();
}

static const char *capset_name(int fd, uint32_t id)
{
	struct neptune_caps caps;

	if (id == DRM_NEPTUNE_CAPSET_NEPTUNE && !gpu_neptune_caps(fd, &caps))
		return NULL;
	return id <= MAX_CAPSET_ID ? capset_names[id] : NULL;
}

static void open_capset(int fd, uint32_t id)
{
	output_record();
	output_number("id", id);
	output_string("name", capset_name(fd, id));
}

static void report_capset_ids(int fd)
{
	uint64_t ids = gpu_param(fd, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs);

	output_list("capsets");
	for (uint32_t id = 0; id <= MAX_CAPSET_ID; id++) {
		if (ids >> id & 1) {
			open_capset(fd, id);
			output_close();
		}
	}
	output_close();
}

static void report_capsets(int fd)
{
	struct drm_neptune_capset *capsets;
	size_t count;

	capsets = gpu_query_array(fd, DRM_NEPTUNE_QUERY_CAPSETS, sizeof(*capsets), &count);
	output_list("capsets");
	for (size_t i = 0; i < count; i++) {
		open_capset(fd, capsets[i].id);
		output_number("max_version", capsets[i].max_version);
		output_bytes("max_size", capsets[i].max_size);
		output_close();
	}
	output_close();
	free(capsets);
}

static void report_protocol(int fd)
{
	struct neptune_caps caps;

	if (!gpu_neptune_caps(fd, &caps)) {
		output_string("neptune", NULL);
		return;
	}

	output_object("neptune");
	output_number("wire_version", caps.wire_version);
	output_list("flags");
	for (unsigned int bit = 0; bit < 32; bit++) {
		char unknown[NAME_SIZE];

		if (!(caps.flags >> bit & 1))
			continue;
		snprintf(unknown, sizeof(unknown), "bit-%u", bit);
		output_string(NULL, bit < ARRAY_SIZE(neptune_flags) ? neptune_flags[bit] : unknown);
	}
	output_close();
	output_close();
}

static void report_format(const struct drm_neptune_format *pair)
{
	char *format = drmGetFormatName(pair->format);
	char *vendor = drmGetFormatModifierVendor(pair->modifier);
	char *layout = drmGetFormatModifierName(pair->modifier);
	char text[NAME_SIZE];

	output_record();
	output_string("format", format);

	/* A string, because JSON's readers keep only 53 bits of a number. */
	snprintf(text, sizeof(text), "0x%016" PRIx64, (uint64_t)pair->modifier);
	output_string("modifier", text);
	output_number("planes", pair->num_planes);

	if (pair->modifier && vendor)
		snprintf(text, sizeof(text), "%s_%s", vendor, layout ?: "UNKNOWN");
	else
		snprintf(text, sizeof(text), "%s", layout ?: "UNKNOWN");
	output_string("name", text);
	output_close();

	free(format);
	free(vendor);
	free(layout);
}

static void report_formats(int fd)
{
	struct drm_neptune_format *pairs;
	size_t count;

	pairs = gpu_query_array(fd, DRM_NEPTUNE_QUERY_FORMATS, sizeof(*pairs), &count);
	output_list("formats");
	for (size_t i = 0; i < count; i++)
		report_format(&pairs[i]);
	output_close();
	free(pairs);
}

static void report_window(int fd)
{
	struct drm_neptune_window window;

	if (!gpu_query(fd, DRM_NEPTUNE_QUERY_WINDOW, &window, sizeof(window)))
		return;
	output_object("window");
	output_bytes("size", window.size);
	output_bytes("used", window.used);
	output_number("evictions", window.evictions);
	output_close();
}

static void report_limits(int fd)
{
	struct drm_neptune_limits limits;

	if (!gpu_query(fd, DRM_NEPTUNE_QUERY_LIMITS, &limits, sizeof(limits)))
		return;
	output_object("limits");
	output_bytes("max_bo_size", limits.max_bo_size);
	output_bytes("max_queued_bytes", limits.max_queued_bytes);
	output_number("max_queued_jobs", limits.max_queued_jobs);
	output_bytes("max_command_size", limits.max_command_size);
	output_number("max_submit_jobs", limits.max_submit_jobs);
	output_number("max_submit_bos", limits.max_submit_bos);
	output_number("max_submit_syncs", limits.max_submit_syncs);
	output_number("max_bos", limits.max_bos);
	output_number("max_rings", limits.max_rings);
	output_number("max_modifiers", limits.max_modifiers);
	output_number("job_timeout_ms", limits.job_timeout_ms);
	output_close();
}

static void report_traits(int fd)
{
	static const char * const sources[] = {
		[DRM_NEPTUNE_SOURCE_NONE] = "no",
		[DRM_NEPTUNE_SOURCE_ANNOUNCED] = "announced",
		[DRM_NEPTUNE_SOURCE_RECOGNISED] = "recognised",
		[DRM_NEPTUNE_SOURCE_PROBED] = "probed",
	};
	struct drm_neptune_trait *traits;
	size_t count;

	traits = gpu_query_array(fd, DRM_NEPTUNE_QUERY_HOST, sizeof(*traits), &count);
	output_object("host");
	for (size_t i = 0; i < count; i++) {
		uint32_t source = traits[i].source;

		output_string(traits[i].name,
			      source < ARRAY_SIZE(sources) ? sources[source] : "yes");
	}
	output_close();
	free(traits);
}

static void report_host(int fd)
{
	struct drm_neptune_device device;
	bool has_ioctls = gpu_query(fd, DRM_NEPTUNE_QUERY_DEVICE, &device, sizeof(device));

	output_bool("neptune_ioctls", has_ioctls);
	if (!has_ioctls) {
		report_features(fd, NULL);
		report_capset_ids(fd);
		report_protocol(fd);
		return;
	}

	output_number("scanouts", device.num_scanouts);
	output_bytes("blob_alignment", device.blob_alignment);
	output_number("extension_version", device.extension_version);
	output_number("resets", device.resets);
	report_features(fd, &device);
	report_traits(fd);
	report_capsets(fd);
	report_protocol(fd);
	report_window(fd);
	report_limits(fd);
	report_formats(fd);
}

static bool report_gpu(const struct gpu *gpu)
{
	int fd;

	if (!gpu->render_node) {
		warnx("%s has no render node; --check tells what to do", gpu->device);
		return false;
	}
	fd = open(gpu->render_node, O_RDWR | O_CLOEXEC);
	if (fd < 0) {
		warn("%s", gpu->render_node);
		return false;
	}
	report_host(fd);
	close(fd);
	return true;
}

bool report(void)
{
	char *choice = gpu_wine_choice();
	struct gpu gpu;
	bool ok = gpu_find(&gpu, choice);

	if (ok) {
		output_string("device", gpu.device);
		output_string("parent", gpu.parent);
		output_string("driver", gpu.driver);
		output_string("primary_node", gpu.primary_node);
		output_string("render_node", gpu.render_node);
		ok = report_gpu(&gpu);
	} else {
		warnx("there is no virtio-gpu device");
	}
	gpu_release(&gpu);
	free(choice);
	return ok;
}
