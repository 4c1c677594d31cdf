// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>

#include "fuzz_kms.h"
#include "screen.h"

#define CURSOR_SIDE	64
#define MAX_IDS		16
#define MAX_PROPERTIES	32

struct objects {
	uint32_t crtc, connector, framebuffer;
};

static struct objects random_objects(struct fuzzer *f)
{
	uint32_t framebuffers[MAX_IDS] = {};
	struct objects objects = {};
	struct drm_mode_card_res args = {
		.fb_id_ptr = to_user_pointer(framebuffers),
		.crtc_id_ptr = to_user_pointer(&objects.crtc),
		.connector_id_ptr = to_user_pointer(&objects.connector),
		.count_fbs = MAX_IDS,
		.count_crtcs = 1,
		.count_connectors = 1,
	};

	if (!__neptune_ioctl(f->fd, DRM_IOCTL_MODE_GETRESOURCES, &args))
		objects.framebuffer = framebuffers[fuzz_below(f, args.count_fbs) % MAX_IDS];
	return objects;
}

static int create_dumb(struct fuzzer *f, struct drm_mode_create_dumb *args)
{
	fuzz_damage(f, args, sizeof(*args));
	if (fuzz_too_costly((args->bpp / 8 + 1.0) * args->width * args->height))
		return -ECANCELED;
	return __neptune_ioctl(f->fd, DRM_IOCTL_MODE_CREATE_DUMB, args);
}

static int op_add_framebuffer(struct fuzzer *f)
{
	static const uint32_t formats[] = {
		DRM_FORMAT_XRGB8888, DRM_FORMAT_XRGB8888, DRM_FORMAT_ARGB8888,
		DRM_FORMAT_XBGR8888, DRM_FORMAT_XRGB2101010,
	};
	struct drm_mode_create_dumb dumb = {
		.width = SCREEN_WIDTH,
		.height = SCREEN_HEIGHT,
		.bpp = 32,
	};
	struct drm_mode_fb_cmd2 args = {
		.width = SCREEN_WIDTH,
		.height = SCREEN_HEIGHT,
		.pixel_format = fuzz_pick(f, formats),
		.flags = fuzz_one_in(f, 2) ? DRM_MODE_FB_MODIFIERS : 0,
		.handles = { fuzz_handle(f) },
		.pitches = { SCREEN_WIDTH * sizeof(uint32_t) },
	};
	struct bo bo = {};
	int error;

	switch (fuzz_below(f, 4)) {
	case 0:
		return fuzz_ioctl(f, DRM_IOCTL_MODE_ADDFB2, &args);
	case 1:
		error = __bo_create(f->fd, fuzz_below(f, 2), BO_MAP_SHARE,
				    args.pitches[0] * args.height, &bo);
		break;
	default:
		error = create_dumb(f, &dumb);
		bo.handle = dumb.handle;
	}
	if (error)
		return error;
	args.handles[0] = bo.handle;
	error = fuzz_ioctl(f, DRM_IOCTL_MODE_ADDFB2, &args);
	drmCloseBufferHandle(f->fd, bo.handle);
	return error;
}

static int op_remove_framebuffer(struct fuzzer *f)
{
	return drmModeRmFB(f->fd, random_objects(f).framebuffer);
}

static int op_set_crtc(struct fuzzer *f)
{
	struct objects objects = random_objects(f);
	drmModeModeInfo mode = screen_mode();
	struct drm_mode_crtc args = {
		.set_connectors_ptr = fuzz_pointer(f, &objects.connector, sizeof(uint32_t)),
		.count_connectors = 1,
		.crtc_id = objects.crtc,
		.fb_id = objects.framebuffer,
		.mode_valid = 1,
	};

	memcpy(&args.mode, &mode, sizeof(args.mode));
	if (fuzz_one_in(f, 8))
		args = (struct drm_mode_crtc){ .crtc_id = objects.crtc };
	return fuzz_ioctl(f, DRM_IOCTL_MODE_SETCRTC, &args);
}

static int op_flip(struct fuzzer *f)
{
	struct objects objects = random_objects(f);
	struct drm_mode_crtc_page_flip args = {
		.crtc_id = objects.crtc,
		.fb_id = objects.framebuffer,
		.flags = fuzz_below(f, 4),
	};
	char events[256];

	fcntl(f->fd, F_SETFL, O_NONBLOCK);
	while (read(f->fd, events, sizeof(events)) > 0)
		;
	return fuzz_ioctl(f, DRM_IOCTL_MODE_PAGE_FLIP, &args);
}

static int op_dirty(struct fuzzer *f)
{
	struct drm_clip_rect clip = {
		.x1 = fuzz_below(f, CURSOR_SIDE),
		.y1 = fuzz_below(f, CURSOR_SIDE),
		.x2 = fuzz_below(f, 2 * SCREEN_WIDTH),
		.y2 = fuzz_below(f, 2 * SCREEN_HEIGHT),
	};
	struct drm_mode_fb_dirty_cmd args = {
		.fb_id = random_objects(f).framebuffer,
		.num_clips = 1,
		.clips_ptr = fuzz_pointer(f, &clip, sizeof(clip)),
	};

	return fuzz_ioctl(f, DRM_IOCTL_MODE_DIRTYFB, &args);
}

static int op_cursor(struct fuzzer *f)
{
	struct drm_mode_cursor2 args = {
		.flags = 1 + fuzz_below(f, 3),
		.crtc_id = random_objects(f).crtc,
		.x = fuzz_below(f, 2 * SCREEN_WIDTH) - CURSOR_SIDE,
		.y = fuzz_below(f, 2 * SCREEN_HEIGHT) - CURSOR_SIDE,
		.width = fuzz_one_in(f, 4) ? fuzz_below(f, SCREEN_WIDTH) : CURSOR_SIDE,
		.height = fuzz_one_in(f, 4) ? fuzz_below(f, SCREEN_WIDTH) : CURSOR_SIDE,
		.handle = fuzz_handle(f) - 1,
		.hot_x = fuzz_below(f, CURSOR_SIDE),
	};

	return fuzz_ioctl(f, DRM_IOCTL_MODE_CURSOR2, &args);
}

/* The overlay is the last of the planes. */
static int op_overlay(struct fuzzer *f)
{
	struct objects objects = random_objects(f);
	uint32_t planes[3] = {};
	struct drm_mode_get_plane_res resources = { to_user_pointer(planes), ARRAY_SIZE(planes) };
	struct drm_mode_set_plane args = {
		.crtc_id = objects.crtc,
		.fb_id = objects.framebuffer,
		.crtc_x = fuzz_below(f, 2 * SCREEN_WIDTH) - SCREEN_WIDTH,
		.crtc_y = fuzz_below(f, 2 * SCREEN_HEIGHT) - SCREEN_HEIGHT,
		.crtc_w = fuzz_below(f, 2 * SCREEN_WIDTH),
		.crtc_h = fuzz_below(f, 2 * SCREEN_HEIGHT),
		.src_x = fuzz_below(f, CURSOR_SIDE << 16),
		.src_y = fuzz_below(f, CURSOR_SIDE << 16),
		.src_w = fuzz_below(f, SCREEN_WIDTH << 16),
		.src_h = fuzz_below(f, SCREEN_HEIGHT << 16),
	};

	drmSetClientCap(f->fd, DRM_CLIENT_CAP_UNIVERSAL_PLANES, 1);
	__neptune_ioctl(f->fd, DRM_IOCTL_MODE_GETPLANERESOURCES, &resources);
	args.plane_id = planes[(resources.count_planes - 1) % ARRAY_SIZE(planes)];
	return fuzz_ioctl(f, DRM_IOCTL_MODE_SETPLANE, &args);
}

void fuzz_hide_cursor(int fd)
{
	drmModeSetCursor(fd, random_objects(&(struct fuzzer){ .fd = fd }).crtc, 0, 0, 0);
}

/* Sets one property of a plane, to the value that it has or to another. */
static int op_atomic(struct fuzzer *f)
{
	const uint64_t others[] = {
		random_objects(f).framebuffer, fuzz_file(f, FUZZ_FENCE), fuzz_below(f, 4),
	};
	uint32_t planes[3] = {}, ids[MAX_PROPERTIES] = {}, plane, count = 1, which;
	uint64_t values[MAX_PROPERTIES] = {};
	struct drm_mode_get_plane_res resources = { to_user_pointer(planes), ARRAY_SIZE(planes) };
	struct drm_mode_obj_get_properties properties = {
		.props_ptr = to_user_pointer(ids),
		.prop_values_ptr = to_user_pointer(values),
		.count_props = MAX_PROPERTIES,
		.obj_type = DRM_MODE_OBJECT_PLANE,
	};
	struct drm_mode_atomic args = { .count_objs = 1 };

	drmSetClientCap(f->fd, DRM_CLIENT_CAP_ATOMIC, 1);
	drmSetClientCap(f->fd, DRM_CLIENT_CAP_CURSOR_PLANE_HOTSPOT, 1);
	__neptune_ioctl(f->fd, DRM_IOCTL_MODE_GETPLANERESOURCES, &resources);
	plane = fuzz_pick(f, planes);
	properties.obj_id = plane;
	__neptune_ioctl(f->fd, DRM_IOCTL_MODE_OBJ_GETPROPERTIES, &properties);

	which = fuzz_below(f, properties.count_props) % MAX_PROPERTIES;
	if (fuzz_one_in(f, 2))
		values[which] = fuzz_pick(f, others);
	args.flags = fuzz_one_in(f, 2) ? DRM_MODE_ATOMIC_NONBLOCK : DRM_MODE_ATOMIC_ALLOW_MODESET;
	args.objs_ptr = fuzz_pointer(f, &plane, sizeof(plane));
	args.count_props_ptr = fuzz_pointer(f, &count, sizeof(count));
	args.props_ptr = fuzz_pointer(f, &ids[which], sizeof(*ids));
	args.prop_values_ptr = fuzz_pointer(f, &values[which], sizeof(*values));
	return fuzz_ioctl(f, DRM_IOCTL_MODE_ATOMIC, &args);
}

const struct fuzz_op fuzz_kms_ops[] = {
	{ "add-framebuffer", 3, op_add_framebuffer },
	{ "remove-framebuffer", 2, op_remove_framebuffer },
	{ "set-crtc", 3, op_set_crtc },
	{ "flip", 6, op_flip },
	{ "dirty", 2, op_dirty },
	{ "cursor", 2, op_cursor },
	{ "overlay", 3, op_overlay },
	{ "atomic", 4, op_atomic },
	{}
};
