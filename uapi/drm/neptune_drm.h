/* SPDX-License-Identifier: MIT */
#ifndef _NEPTUNE_DRM_H_
#define _NEPTUNE_DRM_H_

#include "drm.h"

#if defined(__cplusplus)
extern "C" {
#endif

/**
 * DOC: Rules
 *
 * The Neptune ioctls sit beside the ``DRM_VIRTGPU_*`` ones, on a device whose
 * DRM name is ``virtio_gpu``. A program finds them by calling
 * DRM_IOCTL_NEPTUNE_DEV_QUERY, which the in-tree driver fails with EINVAL. One
 * open file is one context, and may mix both sets of ioctls.
 *
 * - Every structure has the same layout for 32-bit and 64-bit callers.
 *   Pointers travel as ``__u64``.
 * - Padding and unknown flags must be zero.
 * - Structures grow only at their end, and zero in a new field keeps the old
 *   meaning. Arrays carry their stride for that reason.
 * - A call that fails changes nothing, so one that a signal interrupted can be
 *   repeated with the same arguments.
 */

/**
 * DOC: Errors
 *
 * ========== ==============================================================
 * EINVAL     A bad argument, or one that the host called invalid.
 * EFAULT     A bad pointer.
 * ENOENT     An unknown buffer or syncobj handle.
 * EEXIST     The context or the layout exists already.
 * EOPNOTSUPP The host lacks the feature.
 * E2BIG      The call exceeds a limit in &struct drm_neptune_limits, or an
 *            array element has non-zero bytes that this kernel does not know.
 * EBUSY      The context has too much work queued. Wait for some to finish.
 * ENOSPC     The file has too many buffers, or a blob cannot fit the window.
 * ENOMEM     The guest or the host is out of memory.
 * EIO        The context timed out or was lost, or the host failed.
 * ENODEV     The device is gone.
 * ========== ==============================================================
 *
 * A fence that fails carries ETIMEDOUT (its context was banned), ECANCELED (the
 * device was reset or suspended, or its process was killed before the job went to
 * the host), ENODEV (the device is gone) or the host's refusal: EINVAL, ENOMEM or
 * EIO.
 *
 * With ``drm.debug=0x2`` the kernel log gives the reason for each failed call.
 */

#define DRM_NEPTUNE_DEV_QUERY		0x30
#define DRM_NEPTUNE_CTX_CREATE		0x31
#define DRM_NEPTUNE_CTX_GET_STATE	0x32
#define DRM_NEPTUNE_BO_CREATE		0x33
#define DRM_NEPTUNE_BO_INFO		0x34
#define DRM_NEPTUNE_BO_MMAP_OFFSET	0x35
#define DRM_NEPTUNE_BO_WAIT		0x36
#define DRM_NEPTUNE_BO_SET_LAYOUT	0x37
#define DRM_NEPTUNE_SUBMIT		0x38

#define DRM_IOCTL_NEPTUNE_DEV_QUERY \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_DEV_QUERY, struct drm_neptune_dev_query)
#define DRM_IOCTL_NEPTUNE_CTX_CREATE \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_CTX_CREATE, struct drm_neptune_ctx_create)
#define DRM_IOCTL_NEPTUNE_CTX_GET_STATE \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_CTX_GET_STATE, struct drm_neptune_ctx_get_state)
#define DRM_IOCTL_NEPTUNE_BO_CREATE \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_BO_CREATE, struct drm_neptune_bo_create)
#define DRM_IOCTL_NEPTUNE_BO_INFO \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_BO_INFO, struct drm_neptune_bo_info)
#define DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_BO_MMAP_OFFSET, struct drm_neptune_bo_mmap_offset)
#define DRM_IOCTL_NEPTUNE_BO_WAIT \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_BO_WAIT, struct drm_neptune_bo_wait)
#define DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_BO_SET_LAYOUT, struct drm_neptune_bo_set_layout)
#define DRM_IOCTL_NEPTUNE_SUBMIT \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEPTUNE_SUBMIT, struct drm_neptune_submit)

/*
 * The capset of Neptune, the protocol that forwards Direct3D. Its contents are 60
 * bytes that start with a wire version. crosvm gives the same number to Magma.
 */
#define DRM_NEPTUNE_CAPSET_NEPTUNE	7

#define DRM_NEPTUNE_MAX_PLANES		4
#define DRM_NEPTUNE_CTX_NAME_LEN	64

/**
 * struct drm_neptune_array - An array whose elements may grow in later releases
 */
struct drm_neptune_array {
	/** @pointer: Address of the first element. Ignored if @count is 0. */
	__u64 pointer;

	/** @count: Number of elements. */
	__u32 count;

	/**
	 * @stride: Size of an element: at least what it was when it was first
	 * released, and at most 4096. Ignored if @count is 0.
	 */
	__u32 stride;
};

/**
 * enum drm_neptune_query - What DRM_IOCTL_NEPTUNE_DEV_QUERY returns
 */
enum drm_neptune_query {
	/** @DRM_NEPTUNE_QUERY_DEVICE: A &struct drm_neptune_device. */
	DRM_NEPTUNE_QUERY_DEVICE = 0,

	/** @DRM_NEPTUNE_QUERY_LIMITS: A &struct drm_neptune_limits. */
	DRM_NEPTUNE_QUERY_LIMITS = 1,

	/** @DRM_NEPTUNE_QUERY_CAPSETS: An array of &struct drm_neptune_capset. */
	DRM_NEPTUNE_QUERY_CAPSETS = 2,

	/** @DRM_NEPTUNE_QUERY_WINDOW: A &struct drm_neptune_window. */
	DRM_NEPTUNE_QUERY_WINDOW = 3,

	/**
	 * @DRM_NEPTUNE_QUERY_FORMATS: An array of &struct drm_neptune_format,
	 * best first: the pairs in the primary planes' ``IN_FORMATS``. Empty
	 * without DRM_NEPTUNE_FEATURE_MODIFIERS.
	 */
	DRM_NEPTUNE_QUERY_FORMATS = 4,

	/** @DRM_NEPTUNE_QUERY_HOST: An array of &struct drm_neptune_trait. */
	DRM_NEPTUNE_QUERY_HOST = 5,
};

/**
 * struct drm_neptune_dev_query - Arguments of DRM_IOCTL_NEPTUNE_DEV_QUERY
 */
struct drm_neptune_dev_query {
	/** @type: One of &enum drm_neptune_query. */
	__u32 type;

	/**
	 * @size: In: bytes at @pointer. Out: bytes in the whole answer. The
	 * kernel writes the smaller of the two and leaves the rest alone, so 0
	 * asks for the size.
	 */
	__u32 size;

	/** @pointer: Where the answer goes. */
	__u64 pointer;
};

/**
 * enum drm_neptune_feature - What the host offers
 */
enum drm_neptune_feature {
	/** @DRM_NEPTUNE_FEATURE_3D: Contexts and command streams. */
	DRM_NEPTUNE_FEATURE_3D = 1 << 0,

	/** @DRM_NEPTUNE_FEATURE_CONTEXT_INIT: Contexts with a capset and rings. */
	DRM_NEPTUNE_FEATURE_CONTEXT_INIT = 1 << 1,

	/** @DRM_NEPTUNE_FEATURE_BLOB: Blob resources. */
	DRM_NEPTUNE_FEATURE_BLOB = 1 << 2,

	/** @DRM_NEPTUNE_FEATURE_WINDOW: A window through which to map host blobs. */
	DRM_NEPTUNE_FEATURE_WINDOW = 1 << 3,

	/** @DRM_NEPTUNE_FEATURE_CROSS_DEVICE: Buffers for other virtio devices. */
	DRM_NEPTUNE_FEATURE_CROSS_DEVICE = 1 << 4,

	/** @DRM_NEPTUNE_FEATURE_EDID: An EDID for each scanout. */
	DRM_NEPTUNE_FEATURE_EDID = 1 << 5,

	/** @DRM_NEPTUNE_FEATURE_MODIFIERS: KMS takes explicit format modifiers. */
	DRM_NEPTUNE_FEATURE_MODIFIERS = 1 << 6,

	/** @DRM_NEPTUNE_FEATURE_CRC: CRTC checksums. */
	DRM_NEPTUNE_FEATURE_CRC = 1 << 7,

	/**
	 * @DRM_NEPTUNE_FEATURE_IMAGES: The host allocates the tiled and compressed
	 * pairs of DRM_NEPTUNE_QUERY_FORMATS, and its renderers import those layouts.
	 */
	DRM_NEPTUNE_FEATURE_IMAGES = 1 << 8,
};

/**
 * struct drm_neptune_device - Answer to DRM_NEPTUNE_QUERY_DEVICE
 */
struct drm_neptune_device {
	/** @features: A mask of &enum drm_neptune_feature. */
	__u64 features;

	/** @num_scanouts: Number of displays. */
	__u32 num_scanouts;

	/** @blob_alignment: Blob sizes are rounded up to a multiple of this. */
	__u32 blob_alignment;

	/** @extension_version: Version of the wire extension in use, or 0. */
	__u32 extension_version;

	/** @resets: How often the host has lost its state since the driver bound. */
	__u32 resets;
};

/**
 * enum drm_neptune_source - How the driver has learnt that the host has a trait
 */
enum drm_neptune_source {
	/** @DRM_NEPTUNE_SOURCE_NONE: The host lacks it, or is not known to have it. */
	DRM_NEPTUNE_SOURCE_NONE = 0,

	/** @DRM_NEPTUNE_SOURCE_ANNOUNCED: The host says so, in a feature or a capset. */
	DRM_NEPTUNE_SOURCE_ANNOUNCED = 1,

	/** @DRM_NEPTUNE_SOURCE_RECOGNISED: The host is a program that is known to have it. */
	DRM_NEPTUNE_SOURCE_RECOGNISED = 2,

	/** @DRM_NEPTUNE_SOURCE_PROBED: The driver has seen it. */
	DRM_NEPTUNE_SOURCE_PROBED = 3,
};

/**
 * struct drm_neptune_trait - Element of the answer to DRM_NEPTUNE_QUERY_HOST
 *
 * An ability or a quirk of the host. Traits are for reports that people read: they
 * come and go between releases, so a program must not depend on one.
 */
struct drm_neptune_trait {
	/** @name: Its name, padded with zeros. */
	char name[28];

	/** @source: One of &enum drm_neptune_source. */
	__u32 source;
};

/**
 * struct drm_neptune_limits - Answer to DRM_NEPTUNE_QUERY_LIMITS
 *
 * The ``DRM_VIRTGPU_*`` ioctls allow at least as much, and wait for a full queue.
 */
struct drm_neptune_limits {
	/** @max_bo_size: Bytes in a buffer. */
	__u64 max_bo_size;

	/** @max_queued_bytes: Command bytes in a context's unfinished jobs. */
	__u64 max_queued_bytes;

	/** @max_queued_jobs: Unfinished jobs in a context. */
	__u32 max_queued_jobs;

	/** @max_command_size: Bytes in one command stream. */
	__u32 max_command_size;

	/** @max_submit_jobs: Jobs in one call. */
	__u32 max_submit_jobs;

	/** @max_submit_bos: Buffer references in one call, over all its jobs. */
	__u32 max_submit_bos;

	/** @max_submit_syncs: Waits plus signals in one call, over all its jobs. */
	__u32 max_submit_syncs;

	/** @max_bos: Buffers that a file has created and that still exist. */
	__u32 max_bos;

	/** @max_rings: Rings in a context. */
	__u32 max_rings;

	/** @max_modifiers: Modifiers in one DRM_IOCTL_NEPTUNE_BO_CREATE. */
	__u32 max_modifiers;

	/** @job_timeout_ms: How long the host may sit on a ring; 0 is for ever. */
	__u32 job_timeout_ms;

	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_neptune_capset - Element of the answer to DRM_NEPTUNE_QUERY_CAPSETS
 *
 * DRM_IOCTL_VIRTGPU_GET_CAPS reads the contents. This structure never grows.
 */
struct drm_neptune_capset {
	/** @id: The capset, from 1 to 63. */
	__u32 id;

	/** @max_version: Its newest version. */
	__u32 max_version;

	/** @max_size: Bytes in its contents. */
	__u32 max_size;

	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_neptune_window - Answer to DRM_NEPTUNE_QUERY_WINDOW
 */
struct drm_neptune_window {
	/** @size: Bytes in the host memory window; 0 if there is none. */
	__u64 size;

	/** @used: Bytes that blobs occupy now. */
	__u64 used;

	/** @evictions: How often a blob has had to make room for another. */
	__u64 evictions;
};

/**
 * struct drm_neptune_format - Element of the answer to DRM_NEPTUNE_QUERY_FORMATS
 *
 * This structure never grows.
 */
struct drm_neptune_format {
	/** @modifier: A ``DRM_FORMAT_MOD_*`` value. */
	__u64 modifier;

	/** @format: A ``DRM_FORMAT_*`` value. */
	__u32 format;

	/** @num_planes: Planes of such an image, auxiliary ones included. */
	__u32 num_planes;
};

/**
 * enum drm_neptune_ctx_flags - How a context behaves
 */
enum drm_neptune_ctx_flags {
	/**
	 * @DRM_NEPTUNE_CTX_IN_ORDER: Its jobs and host blobs go to the host in
	 * the order of the calls, whatever their rings. Only a job without
	 * commands may be overtaken.
	 */
	DRM_NEPTUNE_CTX_IN_ORDER = 1 << 0,
};

/**
 * struct drm_neptune_ctx_create - Arguments of DRM_IOCTL_NEPTUNE_CTX_CREATE
 *
 * Creates the file's context and returns the host's verdict. Buffers that the
 * file holds already become visible to the context. Needs
 * DRM_NEPTUNE_FEATURE_3D and DRM_NEPTUNE_FEATURE_CONTEXT_INIT.
 */
struct drm_neptune_ctx_create {
	/**
	 * @capset: The protocol to speak; one that the host lists. The scanout
	 * extension's capset is no protocol, and gives EINVAL.
	 */
	__u32 capset;

	/** @num_rings: Number of rings, at least 1. */
	__u32 num_rings;

	/** @flags: A mask of &enum drm_neptune_ctx_flags. */
	__u32 flags;

	/** @pad: Zero. */
	__u32 pad;

	/** @name: For debugging; NUL-terminated. If empty, the caller's name. */
	char name[DRM_NEPTUNE_CTX_NAME_LEN];
};

/**
 * enum drm_neptune_ctx_state - Health of a context
 */
enum drm_neptune_ctx_state {
	/** @DRM_NEPTUNE_CTX_HEALTHY: Nothing has gone wrong. */
	DRM_NEPTUNE_CTX_HEALTHY = 0,

	/**
	 * @DRM_NEPTUNE_CTX_REFUSED: The host has refused the context or one of
	 * its jobs. Further jobs are still passed on.
	 */
	DRM_NEPTUNE_CTX_REFUSED = 1,

	/** @DRM_NEPTUNE_CTX_TIMED_OUT: A ring hung, and the context is banned. */
	DRM_NEPTUNE_CTX_TIMED_OUT = 2,

	/**
	 * @DRM_NEPTUNE_CTX_LOST: The device was reset, suspended or removed. The
	 * context and its host blobs are gone; guest pages keep their contents.
	 * Mappings of those blobs read as zero until they are written to.
	 */
	DRM_NEPTUNE_CTX_LOST = 3,
};

/**
 * struct drm_neptune_ctx_get_state - Arguments of DRM_IOCTL_NEPTUNE_CTX_GET_STATE
 *
 * Fails with EINVAL if the file has no context. Once the device is removed
 * every ioctl fails with ENODEV, this one too.
 */
struct drm_neptune_ctx_get_state {
	/** @state: Out: one of &enum drm_neptune_ctx_state. It never improves. */
	__u32 state;

	/** @refusals: Out: how many times the host has refused. */
	__u32 refusals;

	/** @flags: Zero. */
	__u32 flags;

	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_neptune_layout - How an image lies in a buffer
 *
 * This structure never grows.
 */
struct drm_neptune_layout {
	/** @modifier: A ``DRM_FORMAT_MOD_*`` value. */
	__u64 modifier;

	/** @width: Width in pixels. */
	__u32 width;

	/** @height: Height in pixels. */
	__u32 height;

	/** @format: A ``DRM_FORMAT_*`` value, or 0 if there is no image. */
	__u32 format;

	/** @num_planes: Number of planes, auxiliary ones included. */
	__u32 num_planes;

	/** @pitches: Pitch of each plane, as ADDFB2 takes it; 0 for the rest. */
	__u32 pitches[DRM_NEPTUNE_MAX_PLANES];

	/** @offsets: Where each plane starts in the buffer; 0 for the rest. */
	__u32 offsets[DRM_NEPTUNE_MAX_PLANES];
};

/**
 * enum drm_neptune_bo_memory - Whose memory a buffer is
 */
enum drm_neptune_bo_memory {
	/** @DRM_NEPTUNE_BO_GUEST: Guest pages. */
	DRM_NEPTUNE_BO_GUEST = 0,

	/** @DRM_NEPTUNE_BO_HOST: A host blob. Creating one needs a context. */
	DRM_NEPTUNE_BO_HOST = 1,

	/**
	 * @DRM_NEPTUNE_BO_HOST_IMAGE: In only: a host blob that the host's GPU driver
	 * allocates for a tiled or compressed image, and that any context can import.
	 * It takes no size, blob id or command, and cannot be mapped. Creating one
	 * needs a context and DRM_NEPTUNE_FEATURE_IMAGES.
	 */
	DRM_NEPTUNE_BO_HOST_IMAGE = 2,
};

/**
 * enum drm_neptune_bo_flags - What may be done with a buffer
 */
enum drm_neptune_bo_flags {
	/** @DRM_NEPTUNE_BO_MAPPABLE: mmap() works; without it, EINVAL. */
	DRM_NEPTUNE_BO_MAPPABLE = 1 << 0,

	/** @DRM_NEPTUNE_BO_SHAREABLE: PRIME export works; without it, EPERM. */
	DRM_NEPTUNE_BO_SHAREABLE = 1 << 1,

	/**
	 * @DRM_NEPTUNE_BO_CROSS_DEVICE: Other virtio devices can import it.
	 * Needs DRM_NEPTUNE_FEATURE_CROSS_DEVICE.
	 */
	DRM_NEPTUNE_BO_CROSS_DEVICE = 1 << 2,

	/** @DRM_NEPTUNE_BO_IMPORTED: Out only: another device exported it. */
	DRM_NEPTUNE_BO_IMPORTED = 1 << 3,

	/** @DRM_NEPTUNE_BO_LOST: Out only: the host has lost the contents. */
	DRM_NEPTUNE_BO_LOST = 1 << 4,

	/**
	 * @DRM_NEPTUNE_BO_NO_WAIT: In only: the create does not wait for the
	 * host. A refusal then comes from mmap(), and as DRM_NEPTUNE_BO_LOST.
	 */
	DRM_NEPTUNE_BO_NO_WAIT = 1 << 5,
};

/**
 * struct drm_neptune_bo_create - Arguments of DRM_IOCTL_NEPTUNE_BO_CREATE
 *
 * Creates a buffer and returns the host's verdict. New memory reads as zero.
 * Without DRM_NEPTUNE_CTX_IN_ORDER, the create may overtake jobs that still wait
 * in the guest. Once the host has been asked, only a fatal signal ends the call.
 */
struct drm_neptune_bo_create {
	/**
	 * @size: In: bytes wanted; may be 0 for an image, which gets at least
	 * what it needs. Out: bytes in the buffer.
	 */
	__u64 size;

	/** @memory: One of &enum drm_neptune_bo_memory. */
	__u32 memory;

	/** @flags: A mask of &enum drm_neptune_bo_flags. */
	__u32 flags;

	/**
	 * @blob_id: The object of the context that a host blob stands for, or 0
	 * for plain shared memory. Zero for guest pages.
	 */
	__u64 blob_id;

	/** @command: A command stream that the context runs just before the create. */
	__u64 command;

	/** @command_size: Bytes at @command, a multiple of 4. Zero for guest pages. */
	__u32 command_size;

	/** @num_modifiers: Entries at @modifiers. Zero unless this is an image. */
	__u32 num_modifiers;

	/**
	 * @modifiers: The ``__u64`` modifiers that the caller accepts. The kernel
	 * takes the one that comes first in DRM_NEPTUNE_QUERY_FORMATS, or else
	 * LINEAR if that is among them, or else fails with EOPNOTSUPP. It never
	 * takes LINEAR for DRM_NEPTUNE_BO_HOST_IMAGE.
	 */
	__u64 modifiers;

	/**
	 * @layout: In: width, height and format of the image, and zero in the
	 * other fields; all zero for a buffer with no image. Out: the layout,
	 * which stays attached to the buffer.
	 */
	struct drm_neptune_layout layout;

	/** @handle: Out: the GEM handle. */
	__u32 handle;

	/**
	 * @resource_id: Out: the buffer's name in command streams; 0 for guest
	 * pages on a host without DRM_NEPTUNE_FEATURE_BLOB.
	 */
	__u32 resource_id;
};

/**
 * struct drm_neptune_bo_info - Arguments of DRM_IOCTL_NEPTUNE_BO_INFO
 *
 * Works on any buffer, whichever ioctl or process made it.
 */
struct drm_neptune_bo_info {
	/** @handle: The GEM handle. */
	__u32 handle;

	/** @pad: Zero. */
	__u32 pad;

	/** @size: Out: bytes in the buffer. */
	__u64 size;

	/** @memory: Out: one of &enum drm_neptune_bo_memory. */
	__u32 memory;

	/** @flags: Out: a mask of &enum drm_neptune_bo_flags. */
	__u32 flags;

	/** @resource_id: Out: the buffer's name in command streams, or 0. */
	__u32 resource_id;

	/** @pad2: Zero. */
	__u32 pad2;

	/** @layout: Out: the attached layout, or all zero. */
	struct drm_neptune_layout layout;
};

/**
 * struct drm_neptune_bo_mmap_offset - Arguments of DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET
 *
 * mmap() of a host blob returns once the host has the blob, and fails with
 * ENOSPC if the window has no room for it. Guest pages need MAP_SHARED.
 */
struct drm_neptune_bo_mmap_offset {
	/** @handle: The GEM handle. */
	__u32 handle;

	/** @pad: Zero. */
	__u32 pad;

	/** @offset: Out: the offset to give mmap() on this file. */
	__u64 offset;
};

/**
 * enum drm_neptune_bo_wait_flags - What DRM_IOCTL_NEPTUNE_BO_WAIT waits for
 */
enum drm_neptune_bo_wait_flags {
	/** @DRM_NEPTUNE_BO_WAIT_WRITERS: Only for writers, as before a read. */
	DRM_NEPTUNE_BO_WAIT_WRITERS = 1 << 0,
};

/**
 * struct drm_neptune_bo_wait - Arguments of DRM_IOCTL_NEPTUNE_BO_WAIT
 *
 * Waits for the buffer's readers and writers. Fails with ETIMEDOUT if some
 * remain at the deadline.
 */
struct drm_neptune_bo_wait {
	/** @handle: The GEM handle. */
	__u32 handle;

	/** @flags: A mask of &enum drm_neptune_bo_wait_flags. */
	__u32 flags;

	/** @deadline_ns: Absolute, on CLOCK_MONOTONIC, and not negative. 0 polls. */
	__s64 deadline_ns;
};

/**
 * struct drm_neptune_bo_set_layout - Arguments of DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT
 *
 * Attaches a layout that was chosen elsewhere, such as that of a texture which
 * the host exported. It must fit the buffer and obey the rules of its modifier.
 * A buffer takes one layout in its life.
 */
struct drm_neptune_bo_set_layout {
	/** @handle: The GEM handle. */
	__u32 handle;

	/** @pad: Zero. */
	__u32 pad;

	/** @layout: The layout. */
	struct drm_neptune_layout layout;
};

/**
 * enum drm_neptune_bo_access - How a job uses a buffer
 */
enum drm_neptune_bo_access {
	/** @DRM_NEPTUNE_ACCESS_READ: The job waits for the buffer's writers. */
	DRM_NEPTUNE_ACCESS_READ = 1 << 0,

	/** @DRM_NEPTUNE_ACCESS_WRITE: The job waits for its readers and writers. */
	DRM_NEPTUNE_ACCESS_WRITE = 1 << 1,

	/**
	 * @DRM_NEPTUNE_ACCESS_NO_WAIT: The job waits for neither. Its own fence
	 * lands on the buffer all the same, for those who rely on implicit sync.
	 */
	DRM_NEPTUNE_ACCESS_NO_WAIT = 1 << 2,
};

/**
 * struct drm_neptune_bo_ref - A buffer that a job uses
 */
struct drm_neptune_bo_ref {
	/** @handle: The GEM handle. Listing it twice adds the two uses up. */
	__u32 handle;

	/** @access: A mask of &enum drm_neptune_bo_access, with READ or WRITE. */
	__u32 access;
};

/**
 * struct drm_neptune_sync - A syncobj that a job waits for or signals
 */
struct drm_neptune_sync {
	/** @handle: The syncobj. */
	__u32 handle;

	/** @flags: Zero. */
	__u32 flags;

	/** @point: The timeline point, or 0 for a binary syncobj. */
	__u64 point;
};

/**
 * struct drm_neptune_job - One job of DRM_IOCTL_NEPTUNE_SUBMIT
 *
 * A job goes to the host after the earlier jobs of its ring have gone, and
 * after the fences that it waits for have signalled, with or without an error.
 * A job with a fence does not wait in the guest for fences of its own ring: the
 * host keeps a ring in order. One without does, as the host is not told its ring.
 *
 * A job has a fence, in the guest and on the host, if and only if it lists a
 * buffer or a signal. The fences of a ring signal in order.
 */
struct drm_neptune_job {
	/**
	 * @ring: The ring, below the context's number of rings. A virgl context
	 * has fences on ring 0 only.
	 */
	__u32 ring;

	/** @flags: Zero. */
	__u32 flags;

	/** @command: The command stream, which the kernel does not look into. */
	__u64 command;

	/** @command_size: Bytes at @command, a multiple of 4. May be 0. */
	__u32 command_size;

	/** @pad: Zero. */
	__u32 pad;

	/** @bos: An array of &struct drm_neptune_bo_ref. */
	struct drm_neptune_array bos;

	/**
	 * @waits: An array of &struct drm_neptune_sync. Each must have a fence
	 * already, or get one from an earlier job of this call; if not, EINVAL.
	 */
	struct drm_neptune_array waits;

	/** @signals: An array of &struct drm_neptune_sync. */
	struct drm_neptune_array signals;
};

/**
 * enum drm_neptune_submit_flags - How DRM_IOCTL_NEPTUNE_SUBMIT behaves
 */
enum drm_neptune_submit_flags {
	/** @DRM_NEPTUNE_SUBMIT_WAIT_ROOM: Sleep, interruptibly, in place of EBUSY. */
	DRM_NEPTUNE_SUBMIT_WAIT_ROOM = 1 << 0,
};

/**
 * struct drm_neptune_submit - Arguments of DRM_IOCTL_NEPTUNE_SUBMIT
 *
 * Accepts all of the jobs or none, never sleeps on a fence, and notifies the
 * host once. If the caller has waited at once for the ring's last fences, it may
 * poll for the new one, for 1 ms at most. Fails with EINVAL if the file has no
 * context.
 */
struct drm_neptune_submit {
	/** @jobs: An array of &struct drm_neptune_job. An empty one does nothing. */
	struct drm_neptune_array jobs;

	/** @flags: A mask of &enum drm_neptune_submit_flags. */
	__u32 flags;

	/** @pad: Zero. */
	__u32 pad;
};

#if defined(__cplusplus)
}
#endif

#endif /* _NEPTUNE_DRM_H_ */
