/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_TRAITS_H
#define NEPTUNE_TRAITS_H

#include <drm/neptune_drm.h>

/**
 * struct neptune_traits - All that the driver knows of its host
 *
 * Hosts were debugged against the in-tree driver, not against the specification.
 * So whatever this driver sends beyond that one depends on a member here. Each is
 * 0 unless the host has the trait, and then says how that was learnt. Those that
 * are probed change while the device runs; the others are constant after probing.
 */
struct neptune_traits {
	/** @has_3d: It has contexts and command streams. */
	enum drm_neptune_source has_3d;
	/** @has_context_init: Contexts can have a capset and rings. */
	enum drm_neptune_source has_context_init;
	/** @has_blob: It has blob resources. */
	enum drm_neptune_source has_blob;
	/** @has_uuid: Resources can be shared with other virtio devices. */
	enum drm_neptune_source has_uuid;
	/** @has_edid: Each scanout has an EDID. */
	enum drm_neptune_source has_edid;
	/** @has_virgl: It lists one of virgl's capsets. */
	enum drm_neptune_source has_virgl;

	/** @has_extension: It speaks the wire extension, whose flags follow. */
	enum drm_neptune_source has_extension;
	/** @has_crc: It computes checksums of what it shows. */
	enum drm_neptune_source has_crc;
	/** @has_present: It says when a frame was shown. */
	enum drm_neptune_source has_present;
	/** @has_gamma: It applies gamma tables. */
	enum drm_neptune_source has_gamma;
	/** @has_cursor_size: It takes cursors of other sizes than 64x64. */
	enum drm_neptune_source has_cursor_size;
	/** @has_overlay: It has an overlay plane. */
	enum drm_neptune_source has_overlay;
	/** @has_images: It allocates tiled images, and its renderers import such. */
	enum drm_neptune_source has_images;
	/** @has_waits: It holds commands until its own fences have ended. */
	enum drm_neptune_source has_waits;
	/** @shows_on_demand: Its display has no fixed rate. */
	enum drm_neptune_source shows_on_demand;
	/** @prompt_fences: It reports a fence without being notified again. */
	enum drm_neptune_source prompt_fences;

	/** @is_qemu: It is one of QEMU's devices. */
	enum drm_neptune_source is_qemu;
	/** @survives_reset: It works after a reset. crosvm and libkrun do not. */
	enum drm_neptune_source survives_reset;
	/**
	 * @takes_pings: GET_DISPLAY_INFO is harmless at any time. An old libkrun
	 * without scanouts dies of it.
	 */
	enum drm_neptune_source takes_pings;
	/**
	 * @partial_transfers: TRANSFER_TO_HOST_2D copies just the rectangle given,
	 * from the offset given. libkrun drops the offset.
	 */
	enum drm_neptune_source partial_transfers;
	/**
	 * @reads_back: It takes TRANSFER_FROM_HOST_3D, of which libkrun dies, and new
	 * pages for a texture.
	 */
	enum drm_neptune_source reads_back;
	/**
	 * @names_errors: It says when it is out of memory, where it knows. crosvm and
	 * libkrun answer ERR_UNSPEC to everything.
	 */
	enum drm_neptune_source names_errors;
	/** @maps_late: A blob's MAP need not follow its create, though no hint allows that. */
	enum drm_neptune_source maps_late;
	/** @takes_map_probe: Trying a second MAP, on a context and a blob made for it, is safe. */
	enum drm_neptune_source takes_map_probe;
	/**
	 * @maps_twice: A blob can be mapped again, and keeps its contents. crosvm and
	 * libkrun give its only handle away at the first MAP.
	 */
	enum drm_neptune_source maps_twice;
	/**
	 * @mixes_fence_ids: It keeps 32 bits of a ringless fence's id, and may end such
	 * a fence along with a ring's that has a higher id.
	 */
	enum drm_neptune_source mixes_fence_ids;
	/** @may_poll_fences: It may notice a finished fence only at a timer or a kick. */
	enum drm_neptune_source may_poll_fences;
	/** @shows_bgr_textures: It shows an XBGR texture. crosvm swaps its colours. */
	enum drm_neptune_source shows_bgr_textures;
	/** @takes_aliases: Two resources may have the same guest pages. */
	enum drm_neptune_source takes_aliases;
	/** @fenced_flushes: The flush of a blob may have a fence although it has 3D. */
	enum drm_neptune_source fenced_flushes;
	/** @resizes_scanout: A scanout can change its size without being switched off. */
	enum drm_neptune_source resizes_scanout;
	/**
	 * @blanks_late: After a reset it blanks its window at the next refresh, even if it
	 * has a picture again by then. A stock QEMU's 3D device does so on SDL.
	 */
	enum drm_neptune_source blanks_late;
	/**
	 * @shows_linear_blobs: Without the extension, it shows a LINEAR blob. QEMU on
	 * NVIDIA's EGL cannot, and shows black without an error.
	 */
	enum drm_neptune_source shows_linear_blobs;
	/** @dies_of_blob_scanout: It is libkrun, which SET_SCANOUT_BLOB ends. */
	enum drm_neptune_source dies_of_blob_scanout;
};

#endif
