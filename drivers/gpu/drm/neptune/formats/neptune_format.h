/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_FORMAT_H
#define NEPTUNE_FORMAT_H

#include <linux/list.h>

#include <drm/neptune_drm.h>

struct drm_format_info;
struct neptune_device;

#define NEPTUNE_MAX_NAMED_MODIFIERS	32
#define NEPTUNE_NUM_FOURCCS		13
#define NEPTUNE_NUM_SMALL_FOURCCS	4

/**
 * struct neptune_named_modifiers - The value of scanout_modifiers=
 * @count: Entries in @modifiers.
 * @modifiers: Each once, in the operator's order.
 */
struct neptune_named_modifiers {
	unsigned int count;
	u64 modifiers[NEPTUNE_MAX_NAMED_MODIFIERS];
};

/**
 * struct neptune_formats - What the scanouts can show
 * @link: Among the lists of all devices.
 * @version: The version of the wire extension in use, or 0.
 * @flags: Those of the host's ``VIRTIO_NEPTUNE_F_*`` that can be used.
 * @vouched: The operator has said that the host shows all of @pairs.
 * @num_from_host: The first so many of @pairs are shown through the extension.
 * @count: Entries in @pairs.
 * @pairs: Each once, best first. The four standard formats are among them as LINEAR.
 */
struct neptune_formats {
	struct list_head link;
	u32 version;
	u32 flags;
	bool vouched;
	unsigned int num_from_host;
	unsigned int count;
	struct drm_neptune_format pairs[];
};

extern const u32 neptune_small_fourccs[NEPTUNE_NUM_SMALL_FOURCCS];

int neptune_formats_module_init(void);
int neptune_formats_init(struct neptune_device *ndev);
bool neptune_formats_are_explicit(const struct neptune_device *ndev);
int neptune_modifiers_parse(const char *text, struct neptune_named_modifiers *named,
			    const char **bad);
struct neptune_formats *neptune_formats_from_capset(const void *capset, size_t size);
struct neptune_formats *neptune_formats_from_names(const struct neptune_named_modifiers *named);

const struct drm_neptune_format *neptune_format_find(const struct neptune_formats *formats,
						     u32 format, u64 modifier);
unsigned int neptune_formats_list_fourccs(const struct neptune_formats *formats, u32 *fourccs);
const struct drm_format_info *neptune_format_info(u32 format, u64 modifier);
u32 neptune_format_opaque(u32 format);
u32 neptune_format_to_virtio(u32 format);
bool neptune_format_is_small(u32 format);
bool neptune_format_is_doubtful(const struct neptune_formats *formats, u32 format, u64 modifier);

/* For a primary plane, which some hosts would otherwise blend with their own desktop. */
static inline u32 neptune_format_to_opaque_virtio(u32 format)
{
	return neptune_format_to_virtio(neptune_format_opaque(format));
}

static inline bool neptune_modifier_is_among(u64 modifier, const u64 *modifiers, unsigned int count)
{
	while (count--)
		if (modifiers[count] == modifier)
			return true;

	return false;
}

/* Is a pair from neptune_format_find(), or NULL, one that the host itself has listed? */
static inline bool neptune_format_is_hosts(const struct neptune_formats *formats,
					   const struct drm_neptune_format *pair)
{
	return pair && pair < formats->pairs + formats->num_from_host;
}

#endif
