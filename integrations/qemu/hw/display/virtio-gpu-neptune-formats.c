/*
 * Virtio GPU: the formats and layouts that the display can import
 *
 * EGL tells which pairs of a format and a modifier it can import, but not their
 * planes, nor which is best. Only an allocation shows that, so without a render
 * node nothing but LINEAR is offered. Each pair is drawn before it is listed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/config-file.h"
#include "qemu/drm.h"
#include "qemu/error-report.h"
#include "qemu/memfd.h"
#include "qemu/option.h"
#include "standard-headers/drm/drm_fourcc.h"
#include "standard-headers/linux/udmabuf.h"
#include "ui/egl-helpers.h"
#include "trace.h"
#include "virtio-gpu-neptune-copy.h"
#include "virtio-gpu-neptune-formats.h"
#include "virtio-gpu-neptune-paint.h"

#include <sys/ioctl.h>

/* libepoxy 1.5 lacks it. */
#ifndef EGL_DRM_RENDER_NODE_FILE_EXT
#define EGL_DRM_RENDER_NODE_FILE_EXT 0x3377
#endif

/* Some drivers compress only images of a certain size. */
#define TRIAL_SIDE 512
/* It bounds what a guest can make us allocate, and keeps pitches small. */
#define MAX_SIDE 16384
/* Every GPU imports a linear image with such a pitch. */
#define LINEAR_PITCH_ALIGN 256

typedef struct FormatInfo {
    uint32_t fourcc;
    uint32_t bytes_pp;
    /* A host that cannot show it as LINEAR must not offer the extension. */
    bool mandatory;
} FormatInfo;

/* The displays blit from a framebuffer object, which rules YUV out. */
static const FormatInfo format_infos[] = {
    { DRM_FORMAT_XRGB8888, 4, true },
    { DRM_FORMAT_ARGB8888, 4, true },
    { DRM_FORMAT_XBGR8888, 4, true },
    { DRM_FORMAT_ABGR8888, 4, true },
    { DRM_FORMAT_XRGB2101010, 4 },
    { DRM_FORMAT_ARGB2101010, 4 },
    { DRM_FORMAT_XBGR2101010, 4 },
    { DRM_FORMAT_ABGR2101010, 4 },
    { DRM_FORMAT_XRGB16161616F, 8 },
    { DRM_FORMAT_ARGB16161616F, 8 },
    { DRM_FORMAT_XBGR16161616F, 8 },
    { DRM_FORMAT_ABGR16161616F, 8 },
};

typedef struct gbm_bo GbmBo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GbmBo, gbm_bo_destroy)

static const FormatInfo *find_format(uint32_t fourcc)
{
    for (int i = 0; i < ARRAY_SIZE(format_infos); i++) {
        if (format_infos[i].fourcc == fourcc) {
            return &format_infos[i];
        }
    }
    return NULL;
}

bool neptune_image_is_plain(const struct virtio_neptune_image *image)
{
    const FormatInfo *info = find_format(image->format);

    return info && info->mandatory &&
           (image->modifier == DRM_FORMAT_MOD_LINEAR ||
            image->modifier == DRM_FORMAT_MOD_INVALID);
}

static const char *egl_render_node(void)
{
    EGLAttrib attrib;
    EGLDeviceEXT device;

    if (!epoxy_has_egl_extension(NULL, "EGL_EXT_device_query") ||
        !eglQueryDisplayAttribEXT(qemu_egl_display, EGL_DEVICE_EXT, &attrib)) {
        return NULL;
    }

    device = (EGLDeviceEXT)attrib;
    if (!epoxy_extension_in_string(eglQueryDeviceStringEXT(device,
                                                           EGL_EXTENSIONS),
                                   "EGL_EXT_device_drm_render_node")) {
        return NULL;
    }
    return eglQueryDeviceStringEXT(device, EGL_DRM_RENDER_NODE_FILE_EXT);
}

static void open_gbm(NeptuneFormats *formats)
{
    const char *path;

    formats->gbm = qemu_egl_rn_gbm_dev;
    if (formats->gbm) {
        return;
    }

    path = egl_render_node();
    if (path) {
        formats->node = qemu_drm_rendernode_open(path);
    }
    if (formats->node >= 0) {
        formats->gbm = gbm_create_device(formats->node);
    }
}

/* Those with which EGL makes only external textures of a format, or 2D ones. */
static GArray *importable_modifiers(uint32_t fourcc, bool only_external)
{
    GArray *modifiers = g_array_new(false, false, sizeof(uint64_t));
    g_autofree EGLBoolean *external = NULL;
    g_autofree EGLuint64KHR *all = NULL;
    EGLint count;

    if (!eglQueryDmaBufModifiersEXT(qemu_egl_display, fourcc, 0, NULL, NULL,
                                    &count)) {
        return modifiers;
    }

    all = g_new(EGLuint64KHR, count);
    external = g_new(EGLBoolean, count);
    eglQueryDmaBufModifiersEXT(qemu_egl_display, fourcc, count, all, external,
                               &count);
    for (int i = 0; i < count; i++) {
        if (!!external[i] == only_external &&
            all[i] != DRM_FORMAT_MOD_INVALID) {
            g_array_append_val(modifiers, all[i]);
        }
    }
    return modifiers;
}

static bool remove_modifier(GArray *modifiers, uint64_t modifier)
{
    for (int i = 0; i < modifiers->len; i++) {
        if (g_array_index(modifiers, uint64_t, i) == modifier) {
            g_array_remove_index(modifiers, i);
            return true;
        }
    }
    return false;
}

/* Returns 0 if the planes could not lie in one blob. */
static uint32_t count_planes(struct gbm_bo *bo)
{
    int count = gbm_bo_get_plane_count(bo);

    if (count < 1 || count > VIRTIO_NEPTUNE_MAX_PLANES) {
        return 0;
    }
    for (int i = 1; i < count; i++) {
        if (gbm_bo_get_handle_for_plane(bo, i).u32 !=
            gbm_bo_get_handle_for_plane(bo, 0).u32) {
            return 0;
        }
    }
    return count;
}

/* Returns a dma-buf, or -1. */
static int allocate(struct gbm_device *gbm,
                    const struct virtio_neptune_image *image,
                    struct virtio_neptune_planes *planes, uint64_t *size)
{
    g_autoptr(GbmBo) bo = !gbm ? NULL :
        gbm_bo_create_with_modifiers2(gbm, image->width, image->height,
                                      image->format, &image->modifier, 1,
                                      GBM_BO_USE_RENDERING);
    off_t end;
    int fd;

    if (!bo || gbm_bo_get_modifier(bo) != image->modifier) {
        return -1;
    }

    *planes = (struct virtio_neptune_planes) { .num_planes = count_planes(bo) };
    for (int i = 0; i < planes->num_planes; i++) {
        planes->pitches[i] = gbm_bo_get_stride_for_plane(bo, i);
        planes->offsets[i] = gbm_bo_get_offset(bo, i);
    }

    fd = planes->num_planes ? gbm_bo_get_fd(bo) : -1;
    if (fd < 0) {
        return -1;
    }
    end = lseek(fd, 0, SEEK_END);
    if (end <= 0) {
        close(fd);
        return -1;
    }
    *size = end;
    return fd;
}

/* Returns its size. */
static uint64_t lay_out_linear(const struct virtio_neptune_image *image,
                               struct virtio_neptune_planes *planes)
{
    uint32_t row = image->width * find_format(image->format)->bytes_pp;

    *planes = (struct virtio_neptune_planes) {
        .num_planes = 1,
        .pitches[0] = ROUND_UP(row, LINEAR_PITCH_ALIGN),
    };
    return (uint64_t)planes->pitches[0] * image->height;
}

/* Returns a dma-buf of whole pages such as a guest's, or -1. */
static int allocate_pages(uint64_t size)
{
    struct udmabuf_create create = {
        .flags = UDMABUF_FLAGS_CLOEXEC,
        .size = size,
    };
    int fd, memfd = qemu_memfd_create("neptune-trial", size, false, 0,
                                      F_SEAL_SHRINK, NULL);

    if (memfd < 0) {
        return -1;
    }
    create.memfd = memfd;
    fd = ioctl(udmabuf_fd(), UDMABUF_CREATE, &create);
    close(memfd);
    return fd;
}

/* Returns the planes of an image that has come out right, or 0. */
static uint32_t try_pair(const NeptuneFormats *formats, uint32_t fourcc,
                         uint64_t modifier)
{
    struct virtio_neptune_image image = {
        modifier, fourcc, TRIAL_SIDE, TRIAL_SIDE,
    };
    struct virtio_neptune_planes planes;
    uint64_t size;
    int fd = allocate(formats->gbm, &image, &planes, &size);
    bool right;

    if (fd < 0 && modifier == DRM_FORMAT_MOD_LINEAR) {
        fd = allocate_pages(lay_out_linear(&image, &planes));
    }
    if (fd < 0) {
        return 0;
    }

    right = neptune_paint_trial(fd, &image, &planes);
    close(fd);
    if (!right) {
        warn_report("neptune-scanout: the display cannot draw %.4s "
                    "with modifier 0x%" PRIx64, (char *)&fourcc, modifier);
    }
    return right ? planes.num_planes : 0;
}

static void add_pair(NeptuneFormats *formats, uint32_t fourcc,
                     uint64_t modifier, uint32_t num_planes)
{
    struct virtio_neptune_format pair = {
        .modifier = modifier,
        .format = fourcc,
        .num_planes = num_planes,
    };

    if (num_planes && formats->pairs->len < VIRTIO_NEPTUNE_MAX_FORMATS) {
        trace_virtio_gpu_neptune_format(fourcc, modifier, num_planes);
        g_array_append_val(formats->pairs, pair);
    }
}

/* Returns 0 if the pair is not listed. */
static uint32_t listed_planes(const NeptuneFormats *formats, uint32_t fourcc,
                              uint64_t modifier)
{
    for (int i = 0; i < formats->pairs->len; i++) {
        const struct virtio_neptune_format *pair =
            &g_array_index(formats->pairs, struct virtio_neptune_format, i);

        if (pair->format == fourcc && pair->modifier == modifier) {
            return pair->num_planes;
        }
    }
    return 0;
}

/* GBM picks the best of the modifiers it is given, so let it pick again. */
static void add_ranked(NeptuneFormats *formats, uint32_t fourcc,
                       GArray *modifiers)
{
    while (modifiers->len) {
        g_autoptr(GbmBo) bo =
            gbm_bo_create_with_modifiers2(formats->gbm, TRIAL_SIDE, TRIAL_SIDE,
                                          fourcc, (uint64_t *)modifiers->data,
                                          modifiers->len,
                                          GBM_BO_USE_RENDERING);

        if (!bo || !remove_modifier(modifiers, gbm_bo_get_modifier(bo))) {
            return;
        }
        add_pair(formats, fourcc, gbm_bo_get_modifier(bo),
                 try_pair(formats, fourcc, gbm_bo_get_modifier(bo)));
    }
}

/* A SPICE viewer imports the buffer itself, and is told no modifier. */
static bool display_is_spice(void)
{
    QemuOptsList *spice = qemu_find_opts_err("spice", NULL);

    return spice && qemu_opt_get_bool(QTAILQ_FIRST(&spice->head), "gl", false);
}

/* Returns whether LINEAR is among the pairs that it has added. */
static bool add_format(NeptuneFormats *formats, const FormatInfo *info)
{
    g_autoptr(GArray) ordinary = importable_modifiers(info->fourcc, false);
    g_autoptr(GArray) external = importable_modifiers(info->fourcc, true);
    bool linear_is_ordinary = remove_modifier(ordinary, DRM_FORMAT_MOD_LINEAR);

    if (display_is_spice()) {
        warn_report_once("neptune-scanout: SPICE passes no modifiers, "
                         "so only linear buffers are listed");
    } else if (formats->gbm) {
        add_ranked(formats, info->fourcc, ordinary);
    }

    if (linear_is_ordinary &&
        try_pair(formats, info->fourcc, DRM_FORMAT_MOD_LINEAR)) {
        add_pair(formats, info->fourcc, DRM_FORMAT_MOD_LINEAR, 1);
    } else if (info->mandatory &&
               (linear_is_ordinary ||
                remove_modifier(external, DRM_FORMAT_MOD_LINEAR)) &&
               neptune_copy_reads_external_textures()) {
        formats->linear_is_external = true;
        add_pair(formats, info->fourcc, DRM_FORMAT_MOD_LINEAR, 1);
    }
    return listed_planes(formats, info->fourcc, DRM_FORMAT_MOD_LINEAR);
}

NeptuneFormats *neptune_formats_new(void)
{
    NeptuneFormats *formats = g_new0(NeptuneFormats, 1);
    GLint max_side;

    formats->node = -1;
    formats->pairs = g_array_new(false, false,
                                 sizeof(struct virtio_neptune_format));
    if (!qemu_egl_has_dmabuf() ||
        !epoxy_has_egl_extension(qemu_egl_display,
                                 "EGL_EXT_image_dma_buf_import_modifiers")) {
        return formats;
    }

    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &max_side);
    formats->max_side = MIN(max_side, MAX_SIDE);
    open_gbm(formats);

    for (int i = 0; i < ARRAY_SIZE(format_infos); i++) {
        if (!add_format(formats, &format_infos[i]) &&
            format_infos[i].mandatory) {
            g_array_set_size(formats->pairs, 0);
            break;
        }
    }
    return formats;
}

void neptune_formats_free(NeptuneFormats *formats)
{
    if (formats->node >= 0) {
        g_clear_pointer(&formats->gbm, gbm_device_destroy);
        close(formats->node);
    }
    g_array_unref(formats->pairs);
    g_free(formats);
}

uint32_t neptune_formats_num_planes(const NeptuneFormats *formats,
                                    const struct virtio_neptune_image *image)
{
    if (!image->width || image->width > formats->max_side ||
        !image->height || image->height > formats->max_side) {
        return 0;
    }
    return listed_planes(formats, image->format, image->modifier);
}

int neptune_formats_allocate(const NeptuneFormats *formats,
                             const struct virtio_neptune_image *image,
                             struct virtio_neptune_planes *planes,
                             uint64_t *size)
{
    int fd = allocate(formats->gbm, image, planes, size);

    if (fd >= 0 &&
        planes->num_planes != neptune_formats_num_planes(formats, image)) {
        close(fd);
        return -1;
    }
    return fd;
}

bool neptune_formats_get_layout(const NeptuneFormats *formats,
                                const struct virtio_neptune_image *image,
                                struct virtio_neptune_planes *planes,
                                uint64_t *size)
{
    int fd;

    if (!neptune_formats_num_planes(formats, image)) {
        return false;
    }

    fd = neptune_formats_allocate(formats, image, planes, size);
    if (fd >= 0) {
        close(fd);
    } else if (image->modifier == DRM_FORMAT_MOD_LINEAR) {
        *size = lay_out_linear(image, planes);
    } else {
        return false;
    }
    return true;
}

/*
 * No layout makes the colour plane smaller than a linear one with that pitch.
 * Padding and auxiliary planes are known only to the GPU's driver, which checks
 * them when the image is imported.
 */
bool neptune_image_fits(const struct virtio_neptune_image *image,
                        const struct virtio_neptune_planes *planes,
                        uint64_t size)
{
    const FormatInfo *info = find_format(image->format);
    uint64_t row;

    if (!info) {
        return false;
    }

    /* EGL takes these as signed numbers. */
    for (int i = 0; i < planes->num_planes; i++) {
        if (planes->pitches[i] > INT32_MAX || planes->offsets[i] > INT32_MAX ||
            planes->offsets[i] >= size) {
            return false;
        }
    }

    row = (uint64_t)image->width * info->bytes_pp;
    return planes->pitches[0] >= row &&
           planes->pitches[0] % info->bytes_pp == 0 &&
           (uint64_t)planes->pitches[0] * (image->height - 1) + row <=
           size - planes->offsets[0];
}
