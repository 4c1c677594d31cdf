/* SPDX-License-Identifier: GPL-2.0-only */
/* Atomic KMS on libdrm, and what the reference host shows as a result. */
#ifndef NEPTUNE_KMS_H
#define NEPTUNE_KMS_H

#include <xf86drmMode.h>

#include "image.h"

#define MAX_HEADS	VIRTIO_GPU_MAX_SCANOUTS
#define DEFAULT_HZ	60

struct kms;

/* A scanout and its KMS objects. */
struct head {
	struct kms *kms;
	int index;
	uint32_t crtc, connector, primary, cursor;
	uint32_t overlay;	/* 0 if there is none */
	drmModeModeInfo mode;
};

struct property {
	uint32_t object, id;
	char name[DRM_PROP_NAME_LEN];
};

struct kms {
	int fd;		/* the master */
	int render;	/* another file, with a context */
	int num_heads;
	struct head heads[MAX_HEADS];
	drmModeAtomicReq *request;
	int num_properties;
	struct property properties[MAX_HEADS * 96];
};

struct fb {
	struct image image;
	uint32_t id;
};

struct flip {
	uint32_t crtc, sequence;
	int64_t time_ns;
};

/* Closed when the subtest ends, if not before. */
struct kms *kms_open(void);
/* Takes over a primary node of either driver, on any host. There is no @render then. */
struct kms *kms_of(int fd);
void kms_close(struct kms *kms);
/* The first head of a new kms_open(). */
struct head *head_open(void);

/* Binds the driver anew to a host with other settings, until the subtest ends. */
void rebind_with(const char *settings);
/* The same, unless the host has them anyway: some cannot be reset. */
void host_assume(const char *settings);

uint64_t kms_cap(const struct kms *kms, uint64_t cap);
/* A file in the device's debugfs directory, or a negative errno. */
int __kms_debugfs_open(const struct kms *kms, const char *name, int flags);
bool kms_has_property(struct kms *kms, uint32_t object, const char *name);
uint32_t kms_property(struct kms *kms, uint32_t object, const char *name);
uint64_t kms_get(struct kms *kms, uint32_t object, const char *name);
/* The contents of a blob property. Freed when the subtest ends. */
drmModePropertyBlobRes *kms_get_blob(struct kms *kms, uint32_t object, const char *name);

/* These add to the next commit. */
void kms_set(struct kms *kms, uint32_t object, const char *name, uint64_t value);
void kms_set_blob(struct kms *kms, uint32_t object, const char *name, const void *data,
		  size_t size);
void head_set_mode(struct head *head, uint32_t width, uint32_t height, uint32_t hz);
void head_set_off(struct head *head);
/* Fills the mode with the part of @fb that starts at (@x, @y). */
void head_set_fb(struct head *head, const struct fb *fb, uint32_t x, uint32_t y);
void head_set_cursor(struct head *head, const struct fb *fb, int x, int y);
void head_set_overlay(struct head *head, const struct fb *fb, int x, int y);
void head_want_out_fence(struct head *head, int *fence);

int __kms_commit(struct kms *kms, uint32_t flags);
/* May modeset, and returns when the host has the result. */
void kms_commit(struct kms *kms);
/* Does not block, and asks for an event. */
void kms_commit_flip(struct kms *kms, uint32_t flags);
bool kms_has_event(const struct kms *kms);
struct flip kms_wait_flip(const struct kms *kms);

/* Sets a mode of @fb's size and shows it. */
void head_show_at(struct head *head, const struct fb *fb, uint32_t hz);
void head_show(struct head *head, const struct fb *fb);
void head_start_flip(struct head *head, const struct fb *fb);
struct flip head_flip(struct head *head, const struct fb *fb);

/* The image may belong to any file. */
int __fb_add(struct kms *kms, const struct image *image, struct fb *fb);
struct fb fb_add(struct kms *kms, struct image image);
/* An XRGB8888 framebuffer of the default size that holds test_picture(@seed). */
struct fb fb_create(struct kms *kms, enum image_kind kind, uint32_t seed);

#define head_get(head, field)	host_get(field, "scanout %d", (head)->index)
#define head_checksum(head)	((uint32_t)host_get("value", "checksum %d", (head)->index))
#define head_pixel(head, x, y) \
	((uint32_t)host_get("value", "pixel %d %d %d", (head)->index, x, y))

/* Whether the host shows test_picture(@seed), at the size of the mode. */
bool head_shows(const struct head *head, uint32_t seed);
void assert_shows(const struct head *head, uint32_t seed);

#endif
