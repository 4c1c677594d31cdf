// SPDX-License-Identifier: GPL-2.0-only
/* GETPARAM, GET_CAPS, CONTEXT_INIT, and what the DRM core says of the driver. */
#include "buffers.h"

#define CAPS_ROOM		16384
#define UNTOUCHED		0xa5

#define GET_CAPS(fd, ...)	VIRTGPU(fd, GET_CAPS, get_caps, __VA_ARGS__)

/* The arguments are pairs of a parameter and its value. */
#define INIT(fd, ...) \
	init_context(fd, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
#define CAPSET	VIRTGPU_CONTEXT_PARAM_CAPSET_ID
#define RINGS	VIRTGPU_CONTEXT_PARAM_NUM_RINGS
#define POLLED	VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK
#define NAME	VIRTGPU_CONTEXT_PARAM_DEBUG_NAME

static int init_context(int fd, const uint64_t *params, size_t size)
{
	return VIRTGPU(fd, CONTEXT_INIT, context_init, .ctx_set_params = (uintptr_t)params,
		       .num_params = size / sizeof(struct drm_virtgpu_context_set_param));
}

CASE(drm_identity, ANY)
{
	int fd = virtgpu_open();
	drmVersion *version = drmGetVersion(fd);
	drmDevice *device;

	igt_assert(version);
	do_or_die(drmGetDevice2(fd, 0, &device));
	igt_assert(device->bustype == DRM_BUS_PCI);
	fact("%s %d.%d, %04x:%04x, nodes %#x", version->name, version->version_major,
	     version->version_minor, device->deviceinfo.pci->vendor_id,
	     device->deviceinfo.pci->device_id, device->available_nodes);
}

CASE(drm_capabilities, ANY)
{
	static const uint64_t capabilities[] = {
		DRM_CAP_DUMB_BUFFER, DRM_CAP_DUMB_PREFER_SHADOW, DRM_CAP_PRIME,
		DRM_CAP_TIMESTAMP_MONOTONIC, DRM_CAP_CURSOR_WIDTH, DRM_CAP_CURSOR_HEIGHT,
		DRM_CAP_CRTC_IN_VBLANK_EVENT, DRM_CAP_SYNCOBJ, DRM_CAP_SYNCOBJ_TIMELINE,
	};
	int fd = open_for(DUMB);
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		do_or_die(drmGetCap(fd, capabilities[i], &value));
		fact("%lu", value);
	}
}

CASE(getparam_values, ANY)
{
	int fd = virtgpu_open();

	for (int i = VIRTGPU_PARAM_3D_FEATURES; i <= VIRTGPU_PARAM_EXPLICIT_DEBUG_NAME; i++)
		fact("%#x", virtgpu_param(fd, i));
}

CASE(getparam_blob_alignment, ANY)
{
	int value;

	igt_assert_eq(__virtgpu_getparam(virtgpu_open(), VIRTGPU_PARAM_BLOB_ALIGNMENT, &value),
		      -ENOENT);
}

CASE(getparam_writes_four_bytes, ANY)
{
	uint32_t values[2] = { UNTOUCHED, UNTOUCHED };

	do_or_die(VIRTGPU(virtgpu_open(), GETPARAM, getparam,
			  .param = VIRTGPU_PARAM_CAPSET_QUERY_FIX, .value = (uintptr_t)values));
	igt_assert(values[0] == 1 && values[1] == UNTOUCHED);
}

CASE(getparam_refusals, ANY)
{
	int fd = virtgpu_open();

	REFUSES(EINVAL, VIRTGPU(fd, GETPARAM, getparam, .param = 0));
	REFUSES(EINVAL, VIRTGPU(fd, GETPARAM, getparam, .param = 1000));
	REFUSES(EINVAL, VIRTGPU(fd, GETPARAM, getparam, .param = 1ULL << 32 | 1));
	REFUSES(EFAULT, VIRTGPU(fd, GETPARAM, getparam, .param = 1, .value = BAD_POINTER));
}

/* The sum covers the bytes beyond the capset too, which must stay as they were. */
static void print_caps(int fd, uint32_t capset, uint32_t version, uint32_t size)
{
	uint8_t caps[CAPS_ROOM];
	uint32_t sum = 0;

	memset(caps, UNTOUCHED, sizeof(caps));
	do_or_die(GET_CAPS(fd, .cap_set_id = capset, .cap_set_ver = version,
			   .addr = (uintptr_t)caps, .size = size));
	igt_assert(caps[0] != UNTOUCHED);
	for (size_t i = 0; i < sizeof(caps); i++)
		sum = sum * 31 + caps[i];
	fact("%08x", sum);
}

CASE(get_caps_virgl, VIRGL)
{
	int fd = virtgpu_open();

	for (int capset = VIRTGPU_DRM_CAPSET_VIRGL; capset <= VIRTGPU_DRM_CAPSET_VIRGL2; capset++)
		for (int version = 0; version <= capset; version++)
			print_caps(fd, capset, version, CAPS_ROOM);
	print_caps(fd, VIRTGPU_DRM_CAPSET_VIRGL2, 0, 5);
}

CASE(get_caps_venus, VENUS)
{
	print_caps(virtgpu_open(), VIRTGPU_DRM_CAPSET_VENUS, 0, CAPS_ROOM);
}

CASE(get_caps_refusals, VIRGL)
{
	int fd = virtgpu_open();

	REFUSES(EINVAL, GET_CAPS(fd, .cap_set_id = 1, .size = 0));
	REFUSES(EINVAL, GET_CAPS(fd, .cap_set_id = 0, .size = 4));
	REFUSES(EINVAL, GET_CAPS(fd, .cap_set_id = 60, .size = 4));
	REFUSES(EINVAL, GET_CAPS(fd, .cap_set_id = 1, .cap_set_ver = 100, .size = 4));
	REFUSES(EFAULT, GET_CAPS(fd, .cap_set_id = 1, .size = 4, .addr = BAD_POINTER));
}

CASE(no_3d_refusals, ONLY_2D)
{
	int fd = virtgpu_open();

	REFUSES(ENOSYS, GET_CAPS(fd, .cap_set_id = 1, .size = 4));
	REFUSES(ENOSYS, VIRTGPU(fd, EXECBUFFER, execbuffer, .size = 0));
	REFUSES(ENOSYS, VIRTGPU(fd, TRANSFER_FROM_HOST, 3d_transfer_from_host, .bo_handle = 1));
	REFUSES(EINVAL, INIT(fd, RINGS, 1));
	REFUSES(EINVAL, VIRTGPU(fd, RESOURCE_CREATE_BLOB, resource_create_blob,
				.blob_mem = VIRTGPU_BLOB_MEM_HOST3D, .size = PAGE));
}

CASE(context_each_capset, VIRGL)
{
	uint32_t capsets = virtgpu_param(virtgpu_open(), VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs);

	igt_assert(capsets);
	for (int capset = 0; capset < 32; capset++)
		if (capsets & 1U << capset)
			round_trip(virtgpu_open_capset(capset, 0));
}

CASE(context_without_parameters, VIRGL)
{
	int fd = virtgpu_open();

	do_or_die(init_context(fd, NULL, 0));
	round_trip(fd);
}

CASE(context_with_every_parameter, VIRGL)
{
	int fd = virtgpu_open();
	char name[200] = {};

	memset(name, 'n', sizeof(name) - 1);
	do_or_die(INIT(fd, POLLED, 1ULL << 63, NAME, (uintptr_t)name, RINGS, 64, CAPSET, 2));
	round_trip(fd);
}

/* No rings would do too, but make the in-tree driver warn. */
CASE(context_with_empty_values, VIRGL)
{
	int fd = virtgpu_open();

	do_or_die(INIT(fd, POLLED, 0, NAME, (uintptr_t)""));
	round_trip(fd);
}

CASE(context_made_once, VIRGL)
{
	int fd = virtgpu_open();

	REFUSES(EEXIST, INIT(open_virgl(), CAPSET, 2));
	create_buffer(fd, RESOURCE, PAGE);
	REFUSES(EEXIST, INIT(fd, CAPSET, 2));
}

CASE(context_after_dumb_buffer, VIRGL)
{
	int fd = open_for(DUMB);

	create_buffer(fd, DUMB, PAGE);
	do_or_die(INIT(fd, CAPSET, 2));
	round_trip(fd);
}

CASE(context_refusals, VIRGL)
{
	REFUSES(EINVAL, INIT(virtgpu_open(), CAPSET, 0));
	REFUSES(EINVAL, INIT(virtgpu_open(), CAPSET, 60));
	REFUSES(EINVAL, INIT(virtgpu_open(), CAPSET, 1ULL << 32 | 2));
	REFUSES(EINVAL, INIT(virtgpu_open(), CAPSET, 2, CAPSET, 2));
	REFUSES(EINVAL, INIT(virtgpu_open(), RINGS, 65));
	REFUSES(EINVAL, INIT(virtgpu_open(), RINGS, 2, POLLED, 4));
	REFUSES(EINVAL, INIT(virtgpu_open(), 100, 0));
	REFUSES(EINVAL, INIT(virtgpu_open(), CAPSET, 2, RINGS, 1, POLLED, 0, POLLED, 0, POLLED, 0));
	REFUSES(EFAULT, INIT(virtgpu_open(), NAME, BAD_POINTER));
	REFUSES(EFAULT, VIRTGPU(virtgpu_open(), CONTEXT_INIT, context_init, .num_params = 1,
				.ctx_set_params = BAD_POINTER));
}
