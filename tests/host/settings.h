/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings that hostctl.h describes. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <linux/virtio_neptune.h>

#include "base.h"

#ifndef VIRTIO_GPU_F_BLOB_ALIGNMENT
#define VIRTIO_GPU_F_BLOB_ALIGNMENT	5
#endif

#define SETTING_AUTO	UINT64_MAX
#define PACE_HOLD	UINT64_MAX
#define MAX_MODIFIERS	16
#define MAX_EXTRA_PAIRS	32

enum extension {
	EXTENSION_ON,
	EXTENSION_NO_CRC,
	EXTENSION_FUTURE,
	EXTENSION_V1,
	/* From here on, private commands are forbidden. */
	EXTENSION_OFF,
	EXTENSION_BAD_MAGIC,
	EXTENSION_BAD_VERSION,
	EXTENSION_TRUNCATED,
	EXTENSION_NO_FORMATS,
	EXTENSION_TOO_MANY,
	EXTENSION_BAD_OFFSET,
	EXTENSION_ODD_OFFSET,
	EXTENSION_OVERLAP,
	EXTENSION_OVERRUN,
	EXTENSION_BAD_MODIFIER,
	EXTENSION_NO_PLANES,
	EXTENSION_MANY_PLANES,
};

enum { LAYOUT_GOOD, LAYOUT_SMALL, LAYOUT_PITCH, LAYOUT_PLANES, LAYOUT_OVERLAP, LAYOUT_HUGE };
enum { IDENTITY_QEMU, IDENTITY_UNKNOWN, IDENTITY_LIBKRUN };
enum { REMAP_YES, REMAP_REFUSE, REMAP_EMPTY };
enum { RINGLESS_ALWAYS, RINGLESS_VIRGL };
enum { FENCE_IDS_ANY, FENCE_IDS_RISING };
enum { RING_FENCES_APART, RING_FENCES_END_RINGLESS };
enum { BGR_RIGHT, BGR_SWAPPED };
enum { OFFSET_2D_USED, OFFSET_2D_DROPPED };
enum { DISPLAY_INFO_ALWAYS, DISPLAY_INFO_NEEDS_SCANOUT };
enum { ERRORS_EXACT, ERRORS_UNSPEC };
enum { BLOB_SCANOUT_YES, BLOB_SCANOUT_NO_XBGR, BLOB_SCANOUT_FATAL };
enum { READBACK_YES, READBACK_FATAL };
enum { RESET_FORGET, RESET_KEEP, RESET_FATAL };
enum { EDID_GOOD, EDID_EMPTY, EDID_HUGE, EDID_CHECKSUM, EDID_NOISE, EDID_EXTENSIONS };

struct settings {
	u64 garbage, lenient, seed, event_ms, poll_ms, pace, display_mhz, watch, eager, layout;
	u64 remap, page, ringless, fence_ids, bgr_2d, blob_scanout, readback, cursor_queue, reset;
	u64 wait_ms, ring_fences, bgr_3d, offset_2d, display_info, errors;
	u64 scanouts, width, height, extension, alignment, edid, refresh, virgl, cross_domain;
	u64 identity, num_scanouts, num_capsets, capset_id, capset_size;
	u64 window_mib, features, queue_size;
	u64 modifiers[MAX_MODIFIERS];
	struct virtio_neptune_format pairs[MAX_EXTRA_PAIRS];
	u32 num_modifiers, num_pairs;
};

/* As they are now, as they were when the driver bound, and at start-up. */
extern struct settings settings, bound, startup;
/* The state that random delays come from. */
extern u64 delay_random;

void settings_init(void);
/* Takes KEY=VALUE. Returns what is wrong with it, or NULL. */
const char *settings_parse(const char *word, bool at_startup);

#endif
