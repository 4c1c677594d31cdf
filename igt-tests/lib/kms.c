// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "kms.h"
#include "screen.h"

#define FIXED_16_16(value)	((uint64_t)(value) << 16)

static void learn_properties(struct kms *kms, uint32_t object)
{
	drmModeObjectProperties *all = drmModeObjectGetProperties(kms->fd, object,
								  DRM_MODE_OBJECT_ANY);

	igt_assert(all);
	for (uint32_t i = 0; i < all->count_props; i++) {
		struct drm_mode_get_property args = { .prop_id = all->props[i] };
		struct property *property = &kms->properties[kms->num_properties];

		igt_assert_lt(kms->num_properties++, ARRAY_SIZE(kms->properties));
		assert_ioctl(kms->fd, DRM_IOCTL_MODE_GETPROPERTY, &args, 0);
		property->object = object;
		property->id = args.prop_id;
		memcpy(property->name, args.name, sizeof(property->name));
	}
	drmModeFreeObjectProperties(all);
}

static uint32_t known_property(const struct kms *kms, uint32_t object, const char *name)
{
	for (int i = 0; i < kms->num_properties; i++)
		if (kms->properties[i].object == object && !strcmp(kms->properties[i].name, name))
			return kms->properties[i].id;
	return 0;
}

bool kms_has_property(struct kms *kms, uint32_t object, const char *name)
{
	if (!known_property(kms, object, name))
		learn_properties(kms, object);
	return known_property(kms, object, name);
}

uint32_t kms_property(struct kms *kms, uint32_t object, const char *name)
{
	igt_assert_f(kms_has_property(kms, object, name), "object %u has no property %s\n", object,
		     name);
	return known_property(kms, object, name);
}

uint64_t kms_get(struct kms *kms, uint32_t object, const char *name)
{
	uint32_t id = kms_property(kms, object, name);
	drmModeObjectProperties *all = drmModeObjectGetProperties(kms->fd, object,
								  DRM_MODE_OBJECT_ANY);
	uint64_t value = 0;

	igt_assert(all);
	for (uint32_t i = 0; i < all->count_props; i++)
		if (all->props[i] == id)
			value = all->prop_values[i];
	drmModeFreeObjectProperties(all);
	return value;
}

static void free_blob(void *blob)
{
	drmModeFreePropertyBlob(blob);
}

drmModePropertyBlobRes *kms_get_blob(struct kms *kms, uint32_t object, const char *name)
{
	drmModePropertyBlobRes *blob = drmModeGetPropertyBlob(kms->fd, kms_get(kms, object, name));

	igt_assert_f(blob, "object %u has an empty %s\n", object, name);
	subtest_defer(free_blob, blob);
	return blob;
}

static void find_planes(struct kms *kms)
{
	drmModePlaneRes *planes = drmModeGetPlaneResources(kms->fd);

	igt_assert(planes);
	for (uint32_t i = 0; i < planes->count_planes; i++) {
		drmModePlane *plane = drmModeGetPlane(kms->fd, planes->planes[i]);
		struct head *head;
		uint64_t type;

		igt_assert(plane && __builtin_popcount(plane->possible_crtcs) == 1);
		head = &kms->heads[__builtin_ctz(plane->possible_crtcs)];
		type = kms_get(kms, plane->plane_id, "type");
		if (type == DRM_PLANE_TYPE_PRIMARY)
			head->primary = plane->plane_id;
		else if (type == DRM_PLANE_TYPE_OVERLAY)
			head->overlay = plane->plane_id;
		else
			head->cursor = plane->plane_id;
		drmModeFreePlane(plane);
	}
	drmModeFreePlaneResources(planes);
}

void kms_close(struct kms *kms)
{
	if (!kms->request)
		return;
	drmModeAtomicFree(kms->request);
	kms->request = NULL;
	close(kms->render);
	close(kms->fd);
}

static void close_at_end(void *kms)
{
	kms_close(kms);
}

static void find_heads(struct kms *kms)
{
	drmModeRes *resources;

	igt_assert_eq(drmSetClientCap(kms->fd, DRM_CLIENT_CAP_ATOMIC, 1), 0);
	igt_assert_eq(drmSetClientCap(kms->fd, DRM_CLIENT_CAP_CURSOR_PLANE_HOTSPOT, 1), 0);

	resources = drmModeGetResources(kms->fd);
	igt_assert(resources);
	igt_assert_eq(resources->count_connectors, resources->count_crtcs);
	igt_assert_lte(resources->count_crtcs, MAX_HEADS);
	kms->num_heads = resources->count_crtcs;
	for (int i = 0; i < kms->num_heads; i++)
		kms->heads[i] = (struct head){
			.kms = kms,
			.index = i,
			.crtc = resources->crtcs[i],
			.connector = resources->connectors[i],
		};
	drmModeFreeResources(resources);
	find_planes(kms);
}

struct kms *kms_of(int fd)
{
	struct kms *kms = subtest_alloc(sizeof(*kms));

	kms->fd = fd;
	kms->render = -1;
	kms->request = drmModeAtomicAlloc();
	subtest_defer(close_at_end, kms);

	/* udev's helpers may have the node open for a moment after a bind. */
	wait_until(!drmSetMaster(fd));
	find_heads(kms);
	return kms;
}

struct kms *kms_open(void)
{
	struct kms *kms;

	host_require();
	kms = kms_of(neptune_open_primary());
	kms->render = neptune_open_context();
	return kms;
}

struct head *head_open(void)
{
	return &kms_open()->heads[0];
}

static void bind_to_defaults(void *rebound)
{
	__neptune_unbind();
	host_restore();
	__neptune_bind();
	*(bool *)rebound = false;
}

void rebind_with(const char *settings)
{
	static bool rebound;

	host_require();
	if (!rebound)
		subtest_defer(bind_to_defaults, &rebound);
	rebound = true;
	neptune_unbind();
	/* A small console is quicker to set up. */
	host_do("set mode=%dx%d", WIDTH, HEIGHT);
	host_do("set %s", settings);
	neptune_bind();
}

void host_assume(const char *settings)
{
	host_require();
	if (!host_get("value", "has %s", settings))
		rebind_with(settings);
}

uint64_t kms_cap(const struct kms *kms, uint64_t cap)
{
	uint64_t value;

	igt_assert_eq(drmGetCap(kms->fd, cap, &value), 0);
	return value;
}

int __kms_debugfs_open(const struct kms *kms, const char *name, int flags)
{
	char path[PATH_MAX];
	struct stat node;
	int fd;

	igt_assert_eq(fstat(kms->fd, &node), 0);
	snprintf(path, sizeof(path), "%s/dri/%u/%s", igt_debugfs_mount(),
		 minor(node.st_rdev), name);
	fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

void kms_set(struct kms *kms, uint32_t object, const char *name, uint64_t value)
{
	uint32_t id = kms_property(kms, object, name);

	igt_assert_lt(0, drmModeAtomicAddProperty(kms->request, object, id, value));
}

void kms_set_blob(struct kms *kms, uint32_t object, const char *name, const void *data,
		  size_t size)
{
	uint32_t blob;

	igt_assert_eq(drmModeCreatePropertyBlob(kms->fd, data, size, &blob), 0);
	kms_set(kms, object, name, blob);
}

void head_set_mode(struct head *head, uint32_t width, uint32_t height, uint32_t hz)
{
	head->mode = display_mode(width, height, hz);
	kms_set_blob(head->kms, head->crtc, "MODE_ID", &head->mode, sizeof(head->mode));
	kms_set(head->kms, head->crtc, "ACTIVE", 1);
	kms_set(head->kms, head->connector, "CRTC_ID", head->crtc);
}

static void set_plane_off(struct kms *kms, uint32_t plane)
{
	kms_set(kms, plane, "FB_ID", 0);
	kms_set(kms, plane, "CRTC_ID", 0);
}

void head_set_off(struct head *head)
{
	set_plane_off(head->kms, head->primary);
	set_plane_off(head->kms, head->cursor);
	if (head->overlay)
		set_plane_off(head->kms, head->overlay);
	kms_set(head->kms, head->crtc, "MODE_ID", 0);
	kms_set(head->kms, head->crtc, "ACTIVE", 0);
	kms_set(head->kms, head->connector, "CRTC_ID", 0);
}

static void set_plane(struct head *head, uint32_t plane, const struct fb *fb, uint32_t width,
		      uint32_t height)
{
	kms_set(head->kms, plane, "FB_ID", fb->id);
	kms_set(head->kms, plane, "CRTC_ID", head->crtc);
	kms_set(head->kms, plane, "SRC_W", FIXED_16_16(width));
	kms_set(head->kms, plane, "SRC_H", FIXED_16_16(height));
	kms_set(head->kms, plane, "CRTC_W", width);
	kms_set(head->kms, plane, "CRTC_H", height);
}

void head_set_fb(struct head *head, const struct fb *fb, uint32_t x, uint32_t y)
{
	set_plane(head, head->primary, fb, head->mode.hdisplay, head->mode.vdisplay);
	kms_set(head->kms, head->primary, "SRC_X", FIXED_16_16(x));
	kms_set(head->kms, head->primary, "SRC_Y", FIXED_16_16(y));
}

/* No @fb hides the plane. */
static void place_plane(struct head *head, uint32_t plane, const struct fb *fb, int x, int y)
{
	if (!fb) {
		set_plane_off(head->kms, plane);
		return;
	}
	set_plane(head, plane, fb, fb->image.layout.width, fb->image.layout.height);
	kms_set(head->kms, plane, "SRC_X", 0);
	kms_set(head->kms, plane, "SRC_Y", 0);
	kms_set(head->kms, plane, "CRTC_X", x);
	kms_set(head->kms, plane, "CRTC_Y", y);
}

void head_set_cursor(struct head *head, const struct fb *fb, int x, int y)
{
	place_plane(head, head->cursor, fb, x, y);
}

void head_set_overlay(struct head *head, const struct fb *fb, int x, int y)
{
	place_plane(head, head->overlay, fb, x, y);
}

void head_want_out_fence(struct head *head, int *fence)
{
	kms_set(head->kms, head->crtc, "OUT_FENCE_PTR", to_user_pointer(fence));
}

int __kms_commit(struct kms *kms, uint32_t flags)
{
	int error = drmModeAtomicCommit(kms->fd, kms->request, flags, NULL);

	drmModeAtomicSetCursor(kms->request, 0);
	return error;
}

/* A blocking commit gives up on a slow host, so ask the host itself. */
void kms_commit(struct kms *kms)
{
	igt_assert_eq(__kms_commit(kms, DRM_MODE_ATOMIC_ALLOW_MODESET), 0);
	close(neptune_open_context());
}

void kms_commit_flip(struct kms *kms, uint32_t flags)
{
	flags |= DRM_MODE_ATOMIC_NONBLOCK | DRM_MODE_PAGE_FLIP_EVENT;
	igt_assert_eq(__kms_commit(kms, flags), 0);
}

bool kms_has_event(const struct kms *kms)
{
	return is_readable(kms->fd, 0);
}

struct flip kms_wait_flip(const struct kms *kms)
{
	struct drm_event_vblank event = flip_event_read(kms->fd);

	return (struct flip){
		event.crtc_id, event.sequence, event.tv_sec * NSEC_PER_SEC + event.tv_usec * 1000,
	};
}

void head_show_at(struct head *head, const struct fb *fb, uint32_t hz)
{
	uint32_t flags = DRM_MODE_ATOMIC_ALLOW_MODESET | DRM_MODE_PAGE_FLIP_EVENT;

	head_set_mode(head, fb->image.layout.width, fb->image.layout.height, hz);
	head_set_fb(head, fb, 0, 0);
	igt_assert_eq(__kms_commit(head->kms, flags), 0);
	igt_assert_eq(kms_wait_flip(head->kms).crtc, head->crtc);
}

void head_show(struct head *head, const struct fb *fb)
{
	head_show_at(head, fb, DEFAULT_HZ);
}

void head_start_flip(struct head *head, const struct fb *fb)
{
	kms_set(head->kms, head->primary, "FB_ID", fb->id);
	kms_commit_flip(head->kms, 0);
}

struct flip head_flip(struct head *head, const struct fb *fb)
{
	head_start_flip(head, fb);
	return kms_wait_flip(head->kms);
}

int __fb_add(struct kms *kms, const struct image *image, struct fb *fb)
{
	struct bo bo = image->bo.fd == kms->fd ? image->bo : bo_share(&image->bo, kms->fd);

	fb->image = *image;
	return __framebuffer_add(kms->fd, bo.handle, &image->layout, &fb->id);
}

struct fb fb_add(struct kms *kms, struct image image)
{
	struct fb fb;

	igt_assert_eq(__fb_add(kms, &image, &fb), 0);
	return fb;
}

struct fb fb_create(struct kms *kms, enum image_kind kind, uint32_t seed)
{
	struct image image = image_of_kind(kind == IMAGE_DUMB ? kms->fd : kms->render, kind,
					   packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT));

	image_paint(&image, seed);
	return fb_add(kms, image);
}

bool head_shows(const struct head *head, uint32_t seed)
{
	int64_t different;

	if (!head_get(head, "enabled") || head_get(head, "width") != head->mode.hdisplay ||
	    head_get(head, "height") != head->mode.vdisplay)
		return false;

	/* The scanout may have gone off since, and the host then refuses to compare. */
	different = hostctl_get("different", "compare %d %d %u", head->index, PICTURE, seed);
	return different != -EINVAL && !host_checked(different);
}

void assert_shows(const struct head *head, uint32_t seed)
{
	char state[256];

	if (head_shows(head, seed))
		return;
	hostctl_ask(state, sizeof(state), "scanout %d", head->index);
	igt_assert_f(false, "scanout %d does not show picture %u: %s\n", head->index, seed, state);
}
