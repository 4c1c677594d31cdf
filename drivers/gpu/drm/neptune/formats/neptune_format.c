// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which pairs of format and modifier KMS may promise: those that the host lists
 * in the extension's capset, or else LINEAR and those that the operator vouches for.
 */

#include <kunit/visibility.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/string.h>

#include <drm/drm_fourcc.h>
#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "formats/neptune_format.h"
#include "formats/neptune_layout.h"
#include "transport/neptune_capset.h"

#define NUM_STANDARD_FOURCCS	4
/* "0x" and sixteen digits, with room for blanks around them. */
#define MODIFIER_TEXT_LEN	32

/**
 * struct neptune_fourcc - A format that the primary planes can have
 * @format: The format.
 * @opaque: The same without its alpha channel.
 * @virtio: Its name in standard virtio-gpu commands, or 0.
 */
struct neptune_fourcc {
	u32 format;
	u32 opaque;
	u32 virtio;
};

/* The standard ones, which every device lists, come first. */
static const struct neptune_fourcc neptune_fourccs[NEPTUNE_NUM_FOURCCS] = {
	{ DRM_FORMAT_XRGB8888, DRM_FORMAT_XRGB8888, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM },
	{ DRM_FORMAT_ARGB8888, DRM_FORMAT_XRGB8888, VIRTIO_GPU_FORMAT_B8G8R8A8_UNORM },
	{ DRM_FORMAT_XBGR8888, DRM_FORMAT_XBGR8888, VIRTIO_GPU_FORMAT_R8G8B8X8_UNORM },
	{ DRM_FORMAT_ABGR8888, DRM_FORMAT_XBGR8888, VIRTIO_GPU_FORMAT_R8G8B8A8_UNORM },
	{ DRM_FORMAT_XRGB2101010, DRM_FORMAT_XRGB2101010 },
	{ DRM_FORMAT_ARGB2101010, DRM_FORMAT_XRGB2101010 },
	{ DRM_FORMAT_XBGR2101010, DRM_FORMAT_XBGR2101010 },
	{ DRM_FORMAT_ABGR2101010, DRM_FORMAT_XBGR2101010 },
	{ DRM_FORMAT_XRGB16161616F, DRM_FORMAT_XRGB16161616F },
	{ DRM_FORMAT_ARGB16161616F, DRM_FORMAT_XRGB16161616F },
	{ DRM_FORMAT_XBGR16161616F, DRM_FORMAT_XBGR16161616F },
	{ DRM_FORMAT_ABGR16161616F, DRM_FORMAT_XBGR16161616F },
	{ DRM_FORMAT_NV12, DRM_FORMAT_NV12 },
};

/* The 16- and 24-bit formats, which no host takes: the guest converts them. */
const u32 neptune_small_fourccs[NEPTUNE_NUM_SMALL_FOURCCS] = {
	DRM_FORMAT_RGB565, DRM_FORMAT_XRGB1555, DRM_FORMAT_RGB888, DRM_FORMAT_BGR888,
};

/* Each of neptune_fourccs[] with each number of planes, for modifiers that add some. */
static struct drm_format_info neptune_infos[NEPTUNE_NUM_FOURCCS][DRM_NEPTUNE_MAX_PLANES]
	__ro_after_init;

/* The DRM core asks how many planes a modifier has without saying for which device. */
static LIST_HEAD(neptune_all_formats);
static DEFINE_SPINLOCK(neptune_all_formats_lock);

static char *neptune_scanout_modifiers;
module_param_named(scanout_modifiers, neptune_scanout_modifiers, charp, 0444);
MODULE_PARM_DESC(scanout_modifiers,
		 "Comma-separated hexadecimal modifiers that a host without the extension shows correctly");

static int neptune_scanout_linear = -1;
module_param_named(scanout_linear, neptune_scanout_linear, bint, 0444);
MODULE_PARM_DESC(scanout_linear,
		 "Offer the linear modifier on a host without the extension (default: where the host is known to show it)");

static struct neptune_named_modifiers neptune_named __ro_after_init;

static const struct neptune_fourcc *neptune_fourcc_find(u32 format)
{
	unsigned int i;

	for (i = 0; i < NEPTUNE_NUM_FOURCCS; i++)
		if (neptune_fourccs[i].format == format)
			return &neptune_fourccs[i];

	return NULL;
}

u32 neptune_format_opaque(u32 format)
{
	const struct neptune_fourcc *fourcc = neptune_fourcc_find(format);

	return fourcc ? fourcc->opaque : format;
}

u32 neptune_format_to_virtio(u32 format)
{
	const struct neptune_fourcc *fourcc = neptune_fourcc_find(format);

	return fourcc ? fourcc->virtio : 0;
}

bool neptune_format_is_small(u32 format)
{
	unsigned int i;

	for (i = 0; i < NEPTUNE_NUM_SMALL_FOURCCS; i++)
		if (neptune_small_fourccs[i] == format)
			return true;

	return false;
}

const struct drm_neptune_format *neptune_format_find(const struct neptune_formats *formats,
						     u32 format, u64 modifier)
{
	unsigned int i;

	for (i = 0; i < formats->count; i++)
		if (formats->pairs[i].format == format && formats->pairs[i].modifier == modifier)
			return &formats->pairs[i];

	return NULL;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_format_find);

/*
 * The protocol names XBGR and ABGR8888, but a host's display need not have them. Some
 * swap red and blue, and QEMU's 2D device on a GL display aborts.
 */
bool neptune_format_is_doubtful(const struct neptune_formats *formats, u32 format, u64 modifier)
{
	return neptune_format_opaque(format) == DRM_FORMAT_XBGR8888 &&
	       !neptune_format_is_hosts(formats, neptune_format_find(formats, format, modifier));
}

/* Does KMS take modifiers? Given LINEAR, mutter and KWin scan out their clients' blobs. */
bool neptune_formats_are_explicit(const struct neptune_device *ndev)
{
	if (ndev->host.has_extension || ndev->formats->vouched)
		return true;

	return neptune_scanout_linear < 0 ? ndev->host.shows_linear_blobs : neptune_scanout_linear;
}

/* Fills @fourccs, which has room for NEPTUNE_NUM_FOURCCS, and returns how many there are. */
unsigned int neptune_formats_list_fourccs(const struct neptune_formats *formats, u32 *fourccs)
{
	unsigned int i, j, count = 0;

	for (i = 0; i < NEPTUNE_NUM_FOURCCS; i++) {
		for (j = 0; j < formats->count; j++) {
			if (formats->pairs[j].format == neptune_fourccs[i].format) {
				fourccs[count++] = neptune_fourccs[i].format;
				break;
			}
		}
	}

	return count;
}

static int neptune_listed_planes(u32 format, u64 modifier)
{
	const struct drm_neptune_format *pair;
	struct neptune_formats *formats;

	guard(spinlock)(&neptune_all_formats_lock);

	list_for_each_entry(formats, &neptune_all_formats, link) {
		pair = neptune_format_find(formats, format, modifier);
		if (pair)
			return pair->num_planes;
	}

	return -EINVAL;
}

/* Returns NULL where the core's own description is right. */
const struct drm_format_info *neptune_format_info(u32 format, u64 modifier)
{
	const struct neptune_fourcc *fourcc = neptune_fourcc_find(format);
	int planes;

	if (!fourcc)
		return NULL;

	planes = neptune_layout_planes(format, modifier);
	if (planes == -EOPNOTSUPP)
		planes = neptune_listed_planes(format, modifier);
	if (planes <= drm_format_info(format)->num_planes)
		return NULL;

	return &neptune_infos[fourcc - neptune_fourccs][planes - 1];
}

static void neptune_formats_add(struct neptune_formats *formats, u32 format, u64 modifier,
				u32 num_planes)
{
	if (!neptune_format_find(formats, format, modifier))
		formats->pairs[formats->count++] = (struct drm_neptune_format) {
			.modifier = modifier,
			.format = format,
			.num_planes = num_planes,
		};
}

static void neptune_formats_add_standard(struct neptune_formats *formats, u64 modifier)
{
	unsigned int i;

	for (i = 0; i < NUM_STANDARD_FOURCCS; i++)
		if (neptune_layout_planes(neptune_fourccs[i].format, modifier) != -EINVAL)
			neptune_formats_add(formats, neptune_fourccs[i].format, modifier, 1);
}

/* There is always room for the standard formats as LINEAR, too. */
static struct neptune_formats *neptune_formats_alloc(unsigned int count)
{
	struct neptune_formats *formats;

	return kzalloc(struct_size(formats, pairs, count + NUM_STANDARD_FOURCCS), GFP_KERNEL);
}

/* A pair that this driver cannot use is left out. One that cannot be true is an error. */
static int neptune_formats_add_wire(struct neptune_formats *formats,
				    const struct virtio_neptune_format *wire)
{
	u32 num_planes = le32_to_cpu(READ_ONCE(wire->num_planes));
	u32 format = le32_to_cpu(READ_ONCE(wire->format));
	u64 modifier = le64_to_cpu(wire->modifier);
	int expected;

	if (modifier == DRM_FORMAT_MOD_INVALID || !num_planes ||
	    num_planes > VIRTIO_NEPTUNE_MAX_PLANES)
		return -EINVAL;
	if (!neptune_fourcc_find(format))
		return 0;

	expected = neptune_layout_planes(format, modifier);
	if (expected == -EINVAL)
		return 0;
	if (expected > 0 && num_planes != expected)
		return -EINVAL;
	if (num_planes < drm_format_info(format)->num_planes)
		return -EINVAL;

	neptune_formats_add(formats, format, modifier, num_planes);

	return 0;
}

/**
 * neptune_formats_from_capset() - Parse the extension's capset
 * @capset: What the host sent; aligned to 8 bytes.
 * @size: Its length.
 *
 * Return: A list to kfree(), or an ERR_PTR: -EINVAL if the capset is malformed.
 */
struct neptune_formats *neptune_formats_from_capset(const void *capset, size_t size)
{
	const struct virtio_neptune_format *wire;
	struct virtio_neptune_capset header;
	struct neptune_formats *formats;
	u32 i, count, offset;

	if (size < sizeof(header))
		return ERR_PTR(-EINVAL);

	memcpy(&header, capset, sizeof(header));
	count = le32_to_cpu(header.num_formats);
	offset = le32_to_cpu(header.formats_offset);

	if (header.magic != cpu_to_le32(VIRTIO_NEPTUNE_MAGIC) || !header.version ||
	    !count || count > VIRTIO_NEPTUNE_MAX_FORMATS ||
	    offset < sizeof(header) || !IS_ALIGNED(offset, sizeof(u64)) || offset > size ||
	    count * sizeof(*wire) > size - offset)
		return ERR_PTR(-EINVAL);

	formats = neptune_formats_alloc(count);
	if (!formats)
		return ERR_PTR(-ENOMEM);

	wire = capset + offset;
	for (i = 0; i < count; i++) {
		if (neptune_formats_add_wire(formats, &wire[i])) {
			kfree(formats);
			return ERR_PTR(-EINVAL);
		}
	}

	formats->version = min_t(u32, le32_to_cpu(header.version), VIRTIO_NEPTUNE_VERSION);
	formats->flags = le32_to_cpu(header.flags);
	if (formats->version < 2 || !(formats->flags & VIRTIO_NEPTUNE_F_PRESENT))
		formats->flags &= VIRTIO_NEPTUNE_F_CRC | VIRTIO_NEPTUNE_F_PROMPT_FENCES;
	formats->num_from_host = formats->count;
	neptune_formats_add_standard(formats, DRM_FORMAT_MOD_LINEAR);

	return formats;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_formats_from_capset);

/* The list for a host without the extension: to kfree(), or an ERR_PTR. */
struct neptune_formats *neptune_formats_from_names(const struct neptune_named_modifiers *named)
{
	struct neptune_formats *formats;
	unsigned int i;

	formats = neptune_formats_alloc(named->count * NUM_STANDARD_FOURCCS);
	if (!formats)
		return ERR_PTR(-ENOMEM);

	formats->vouched = named->count;
	for (i = 0; i < named->count; i++)
		neptune_formats_add_standard(formats, named->modifiers[i]);
	neptune_formats_add_standard(formats, DRM_FORMAT_MOD_LINEAR);

	return formats;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_formats_from_names);

static int neptune_modifiers_add(struct neptune_named_modifiers *named, const char *text,
				 size_t length)
{
	char copy[MODIFIER_TEXT_LEN];
	u64 modifier;
	int planes;

	if (length >= sizeof(copy))
		return -EINVAL;

	strscpy(copy, text, length + 1);
	if (kstrtou64(strim(copy), 16, &modifier))
		return -EINVAL;

	/* Standard commands carry one plane of a 32-bit format. */
	planes = neptune_layout_planes(DRM_FORMAT_XBGR8888, modifier);
	if (planes != 1 && planes != -EOPNOTSUPP)
		return -EOPNOTSUPP;

	if (neptune_modifier_is_among(modifier, named->modifiers, named->count))
		return 0;
	if (named->count == NEPTUNE_MAX_NAMED_MODIFIERS)
		return -E2BIG;

	named->modifiers[named->count++] = modifier;

	return 0;
}

/**
 * neptune_modifiers_parse() - Parse the value of scanout_modifiers=
 * @text: The value; NULL or empty for none.
 * @named: Receives the modifiers.
 * @bad: On failure, receives the start of the item at fault.
 *
 * Return: 0, -EINVAL for an item that is no number, -EOPNOTSUPP for a modifier
 * that a plain host cannot show, or -E2BIG.
 */
int neptune_modifiers_parse(const char *text, struct neptune_named_modifiers *named,
			    const char **bad)
{
	const char *end;
	int ret;

	named->count = 0;
	if (!text || !*text)
		return 0;

	do {
		end = strchrnul(text, ',');
		*bad = text;
		ret = neptune_modifiers_add(named, text, end - text);
		text = end + 1;
	} while (!ret && *end);

	return ret;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_modifiers_parse);

int __init neptune_formats_module_init(void)
{
	const char *bad, *why;
	unsigned int i, j;
	int ret;

	/* The added planes have no block size, so the core leaves their pitch alone. */
	for (i = 0; i < NEPTUNE_NUM_FOURCCS; i++) {
		for (j = 0; j < DRM_NEPTUNE_MAX_PLANES; j++) {
			neptune_infos[i][j] = *drm_format_info(neptune_fourccs[i].format);
			neptune_infos[i][j].num_planes = j + 1;
		}
	}

	ret = neptune_modifiers_parse(neptune_scanout_modifiers, &neptune_named, &bad);
	if (!ret)
		return 0;

	if (ret == -E2BIG)
		why = "is one too many";
	else if (ret == -EINVAL)
		why = "is not a hexadecimal number";
	else
		why = "is not a modifier with a single 32-bit plane";
	pr_err("neptune: scanout_modifiers: \"%.*s\" %s\n", (int)strcspn(bad, ","), bad, why);

	return -EINVAL;
}

/* Returns NULL if the host does not offer the extension. */
static struct neptune_formats *neptune_formats_ask_host(struct neptune_device *ndev)
{
	const struct drm_neptune_capset *capset;
	struct neptune_formats *formats;
	struct neptune_rpc *rpc;

	capset = neptune_capset_find(ndev, VIRTIO_NEPTUNE_CAPSET_ID);
	if (!capset || !ndev->host.has_blob)
		return NULL;

	rpc = neptune_capset_read(ndev, capset, 0, NEPTUNE_PROBE_TIMEOUT);
	if (IS_ERR(rpc)) {
		formats = ERR_CAST(rpc);
	} else {
		formats = neptune_formats_from_capset(neptune_capset_data(rpc), capset->max_size);
		neptune_rpc_put(rpc);
	}

	if (formats != ERR_PTR(-EINVAL) && formats != ERR_PTR(-EIO))
		return formats;

	drm_notice(&ndev->drm, "capset %u is empty or malformed: the scanout extension is off\n",
		   capset->id);

	return NULL;
}

static void neptune_formats_release(struct drm_device *drm, void *data)
{
	struct neptune_formats *formats = data;

	scoped_guard(spinlock, &neptune_all_formats_lock)
		list_del(&formats->link);
	kfree(formats);
}

int neptune_formats_init(struct neptune_device *ndev)
{
	struct neptune_formats *formats;

	formats = neptune_formats_ask_host(ndev);
	if (!formats)
		formats = neptune_formats_from_names(&neptune_named);
	if (IS_ERR(formats))
		return PTR_ERR(formats);

	ndev->formats = formats;
	scoped_guard(spinlock, &neptune_all_formats_lock)
		list_add(&formats->link, &neptune_all_formats);

	return drmm_add_action_or_reset(&ndev->drm, neptune_formats_release, formats);
}
