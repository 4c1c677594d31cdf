/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What tests see of the reference host: the Neptune transport and the test
 * commands. hostctl.h has the control protocol and its client.
 *
 * Every structure is little-endian and has one layout in 32-bit and 64-bit
 * programs.
 */
#ifndef TESTDEV_H
#define TESTDEV_H

#include <stddef.h>
#include <stdint.h>

/*
 * Capsets, in the order offered: NEPTUNE, PLAIN, the scanout extension, then
 * virgl's two and CROSS_DOMAIN if settings ask for them. A context may have any
 * but the extension, or 0, and all run the same test commands. Rings 32-63 are
 * event rings in a NEPTUNE context, and ordinary ones elsewhere.
 */
#define TESTDEV_CAPSET_NEPTUNE		7	/* version 0: struct npt_capset */
#define TESTDEV_CAPSET_PLAIN		28	/* byte i of version v is i + v */
#define TESTDEV_CAPSET_PLAIN_VERSION	2
#define TESTDEV_CAPSET_PLAIN_SIZE	256
#define TESTDEV_CAPSET_CROSS_DOMAIN	5
/* There, a fence of this ring is a poll: only a message or CTX_DESTROY answers it. */
#define TESTDEV_CHANNEL_RING		1

#define NPT_WIRE_VERSION		1
#define NPT_NUM_RINGS			64
#define NPT_FIRST_EVENT_RING		32

struct npt_capset {
	uint32_t wire_version;
	uint32_t flags;
	uint32_t reserved[13];
};

/*
 * A stream (a SUBMIT_3D, the command ring, an EXECUTE_STREAM) is a run of
 * commands, each starting with this header. @size includes it and is a multiple
 * of 4. A command may be longer than its structure.
 */
struct npt_header {
	uint32_t type;
	uint32_t flags;
	uint64_t object;
	uint32_t size;
	uint32_t reserved;
};

/* struct testdev_mark mark = { NPT_HEADER(TESTDEV_MARK, mark), .tag = 1 }; */
#define NPT_HEADER(command, variable)	.hdr = { .type = (command), .size = sizeof(variable) }

/*
 * In the command ring, appends a struct npt_reply to the reply stream before
 * the head passes the command. ECHO and CHECKSUM append a struct testdev_reply.
 */
#define NPT_FLAG_REPLY			1

struct npt_reply {
	uint32_t type;		/* of the command */
	uint32_t result;	/* 0, or NPT_RESULT_FAILED */
};

#define NPT_RESULT_FAILED		0x80004005

enum npt_command {
	NPT_SET_REPLY_STREAM	= 0x00000,	/* npt_stream; ring only */
	NPT_RING_CREATE		= 0x10000,	/* npt_ring_create; submit only */
	NPT_RING_DESTROY	= 0x10001,	/* npt_ring_id; submit only */
	NPT_RING_NOTIFY		= 0x10002,	/* npt_ring_id; submit only */
	NPT_SUBMIT_VQ_SEQNO	= 0x10005,	/* npt_seqno; submit only */
	NPT_WAIT_VQ_SEQNO	= 0x10006,	/* npt_seqno; ring only */
	NPT_WAIT_PEER		= 0x10007,	/* npt_seqno (a head position); ring only */
	NPT_EXECUTE_STREAM	= 0x30003,	/* npt_stream; ring only */
	NPT_EXPORT_BLOB		= 0x40000,	/* npt_export_blob */
	NPT_EVENT_REGISTER	= 0x50000,	/* npt_event */
	NPT_ARM_FENCE		= 0x50001,	/* npt_arm_fence */
	NPT_EVENT_RELEASE	= 0x50002,	/* npt_event */
};

/* Where Neptune's Wine driver puts things in a ring blob. */
#define NPT_RING_HEAD			0
#define NPT_RING_TAIL			64
#define NPT_RING_STATUS			128
#define NPT_RING_WORKAROUND		160
#define NPT_RING_DATA			192

#define NPT_STATUS_IDLE			(1u << 0)	/* send RING_NOTIFY */
#define NPT_STATUS_FATAL		(1u << 1)
#define NPT_STATUS_ALIVE		(1u << 2)
#define NPT_STATUS_HEARTBEAT_SHIFT	8

struct npt_ring_create {
	struct npt_header hdr;
	uint64_t id;
	uint32_t resource;	/* a host blob */
	uint32_t head_offset;
	uint32_t tail_offset;
	uint32_t status_offset;
	uint32_t buffer_offset;
	uint32_t buffer_size;	/* a power of two */
	uint32_t extra_offset;
	uint32_t extra_size;
	uint64_t idle_ns;	/* empty for this long: IDLE, until a RING_NOTIFY */
	uint32_t monitor_us;	/* period of ALIVE and the heartbeat; 0 for none */
	uint32_t priority_valid;
	uint32_t priority;
	uint32_t workaround_offset;
};

struct npt_ring_id {
	struct npt_header hdr;
	uint64_t id;
};

struct npt_seqno {
	struct npt_header hdr;
	uint64_t id;		/* of a command ring */
	uint64_t seqno;
};

struct npt_stream {
	struct npt_header hdr;
	uint32_t resource;
	uint32_t offset;
	uint32_t size;
	uint32_t padding;
};

/*
 * Exports the texture hdr.object (if that is 0, the texture @blob_id) and writes
 * a struct npt_export_info. One RESOURCE_CREATE_BLOB of this context can then
 * claim @blob_id. The host refuses any other blob id but 0, without a violation.
 */
struct npt_export_blob {
	struct npt_header hdr;
	uint64_t blob_id;
	uint32_t result_resource;
	uint32_t result_offset;
};

struct npt_export_info {
	uint64_t modifier;
	uint64_t size;
	uint32_t num_planes;
	uint32_t layout;	/* 0 */
	struct {
		uint64_t offset;
		uint64_t pitch;
	} planes[4];
};

struct npt_event {
	struct npt_header hdr;
	uint64_t token;
};

/*
 * Fences and ARMs of an event ring pair first in, first out, whichever comes
 * first. A fence retires when its ARM's event fires, or 30 s after pairing; one
 * without an ARM waits for ever. Each firing releases the oldest waiting ARM of
 * that token, or else the next to come.
 */
struct npt_arm_fence {
	struct npt_header hdr;
	uint64_t token;
	uint32_t ring_idx;
	uint32_t padding;
};

/*
 * Test commands, valid in every stream of every context.
 *
 * Each SUBMIT_3D is a job. Fenced jobs of one timeline (a ring of a context, or
 * the device's one ringless timeline, which fenced flushes and transfers share)
 * run one after the other, and each is answered when it finishes. An unfenced
 * job names no ring: it is answered and starts on arrival, and holds up nothing.
 *
 * A job runs its commands in order and stops at DELAY, GATE and HANG, so a FILL
 * behind a GATE lands when the gate opens. A command ring stops likewise.
 * MARK's arrival, EXPECT, FAIL and the check that resources are attached are
 * dealt with on arrival, wherever they stand in the job.
 */
enum testdev_command {
	TESTDEV_NOP = 0x7e000000,	/* npt_header, of any size */
	TESTDEV_MARK,			/* testdev_mark */
	TESTDEV_EXPECT,			/* testdev_expect */
	TESTDEV_DELAY,			/* testdev_delay */
	TESTDEV_GATE,			/* testdev_gate */
	TESTDEV_HANG,			/* npt_header; until "release" or "defaults" */
	TESTDEV_FAIL,			/* testdev_fail; submit only */
	TESTDEV_USE,			/* testdev_use */
	TESTDEV_FILL,			/* testdev_fill */
	TESTDEV_COPY,			/* testdev_copy */
	TESTDEV_CHECKSUM,		/* testdev_checksum */
	TESTDEV_CREATE_TEXTURE,		/* testdev_create_texture */
	TESTDEV_DRAW,			/* testdev_draw */
	TESTDEV_SIGNAL,			/* testdev_signal */
	TESTDEV_ECHO,			/* testdev_echo */
};

/* Logs the job's arrival and, later, its finish: see hostctl_mark(). */
struct testdev_mark {
	struct npt_header hdr;
	uint32_t tag;		/* not 0; when used again, the newest counts */
	uint32_t padding;
};

/* A violation unless, as this job arrives, the job marked @tag has too. */
struct testdev_expect {
	struct npt_header hdr;
	uint32_t tag;
	uint32_t finished;	/* 1: it must also have finished */
};

/* Waits @min_us, or if @max_us is larger, a time between them (setting "seed"). */
struct testdev_delay {
	struct npt_header hdr;
	uint32_t min_us;
	uint32_t max_us;
};

#define TESTDEV_NUM_GATES		4096

/* Waits until the gate is open. All start closed. */
struct testdev_gate {
	struct npt_header hdr;
	uint32_t gate;
	uint32_t padding;
};

/* The job does not run, and is answered on arrival, ahead of older fences. */
struct testdev_fail {
	struct npt_header hdr;
	uint32_t response;	/* VIRTIO_GPU_RESP_ERR_*; 0 for ERR_UNSPEC */
	uint32_t padding;
};

/*
 * Resources are named by the host's id (res_handle), and must be attached to
 * the context. Commands work on a blob's memory, wherever it is, and on the
 * host's copy of a classic resource. A size of 0 means up to the end.
 */
struct testdev_use {
	struct npt_header hdr;
	uint32_t resource;
	uint32_t padding;
};

struct testdev_fill {
	struct npt_header hdr;
	uint32_t resource;
	uint32_t offset;
	uint32_t size;		/* a multiple of 4 */
	uint32_t value;
};

struct testdev_copy {
	struct npt_header hdr;
	uint32_t src;
	uint32_t src_offset;
	uint32_t dst;
	uint32_t dst_offset;
	uint32_t size;
	uint32_t padding;
};

/* Computes testdev_sum(). Unless @tag is 0, also a MARK with that as its value. */
struct testdev_checksum {
	struct npt_header hdr;
	uint32_t resource;
	uint32_t offset;
	uint32_t size;		/* a multiple of 4 */
	uint32_t tag;
};

/* The texture can be claimed as blob id @id without an EXPORT_BLOB. */
#define TESTDEV_TEXTURE_EXPORTED	1

/*
 * Makes a texture in the layout that GET_LAYOUT gives. It shares its memory with
 * the blob that claims it, and lives as long as the context, or until its id is
 * used again. With format 0 it is a plain buffer of @width bytes.
 */
struct testdev_create_texture {
	struct npt_header hdr;
	uint64_t id;
	uint64_t modifier;
	uint32_t format;	/* DRM_FORMAT_* */
	uint32_t width;
	uint32_t height;
	uint32_t flags;
};

enum testdev_picture {
	TESTDEV_PICTURE_GRADIENT,
	/*
	 * One colour, the frame number (the seed, below 2^24). The top half is
	 * drawn when the command runs and the rest when the job finishes, so a
	 * frame that is shown too early is stale or torn. Put a DELAY behind it.
	 */
	TESTDEV_PICTURE_FRAME,
	TESTDEV_PICTURE_DESKTOP,
	TESTDEV_PICTURE_NOISE,
};

/*
 * Renders testdev_pixel() into @resource. If pitches[0] is 0 the planes lie as
 * GET_LAYOUT says. If @resource is 0 the target is the texture hdr.object, and
 * only @picture and @seed count.
 */
struct testdev_draw {
	struct npt_header hdr;
	uint64_t modifier;
	uint32_t resource;
	uint32_t picture;
	uint32_t seed;
	uint32_t format;	/* DRM_FORMAT_* */
	uint32_t width;
	uint32_t height;
	uint32_t pitches[4];
	uint32_t offsets[4];
};

/* Fires a registered event of this context. The stream goes on meanwhile. */
struct testdev_signal {
	struct npt_header hdr;
	uint64_t token;
	uint32_t delay_us;
	uint32_t padding;
};

struct testdev_echo {
	struct npt_header hdr;
	uint64_t value;
};

struct testdev_reply {
	struct npt_reply hdr;
	uint64_t value;
};

#define TESTDEV_SUM_START		0x811c9dc5u

static inline uint32_t testdev_sum_add(uint32_t sum, uint32_t word)
{
	sum = (sum ^ word) * 0x01000193u;
	return sum ^ sum >> 15;
}

/* A resource's checksum. */
static inline uint32_t testdev_sum(const uint32_t *words, size_t count)
{
	uint32_t sum = TESTDEV_SUM_START;

	while (count--)
		sum = testdev_sum_add(sum, *words++);
	return sum;
}

/* A test picture's pixel, as 0xffRRGGBB. */
static inline uint32_t testdev_pixel(uint32_t picture, uint32_t seed, uint32_t x, uint32_t y)
{
	uint32_t rgb = testdev_sum_add(testdev_sum_add(seed, x * 0x9e3779b1u), y * 0x85ebca6bu);
	uint32_t wx = x % 960, wy = y % 720;

	if (picture == TESTDEV_PICTURE_GRADIENT) {
		rgb = ((x + seed) & 0xff) << 16 | (y & 0xff) << 8 |
		      (((x >> 8) * 16 + (y >> 8) * 72 + seed) & 0xff);
	} else if (picture == TESTDEV_PICTURE_FRAME) {
		rgb = seed;
	} else if (picture == TESTDEV_PICTURE_DESKTOP) {
		/* Windows on a plain background, each with a title bar and some text. */
		if (wx < 70 || wx >= 890 || wy < 50 || wy >= 670)
			rgb = 0x204a87;
		else if (wy < 80)
			rgb = 0x2e3436;
		else if (wx >= 90 && wx < 600 && wy >= 100 && wy < 400 && wy % 20 < 12)
			rgb = rgb & 0x300 ? 0xf6f5f4 : 0x101010;
		else
			rgb = 0xf6f5f4;
	}
	return 0xff000000u | rgb;
}

/*
 * A scanout's checksum, and its CRC, is the sum of its pixels as 0x00RRGGBB, row
 * by row. This is the value for a test picture with no cursor over it.
 */
static inline uint32_t testdev_picture_sum(uint32_t picture, uint32_t seed, uint32_t width,
					   uint32_t height)
{
	uint32_t sum = TESTDEV_SUM_START;

	for (uint32_t y = 0; y < height; y++)
		for (uint32_t x = 0; x < width; x++)
			sum = testdev_sum_add(sum, testdev_pixel(picture, seed, x, y) & 0xffffff);
	return sum;
}

/* Modifiers that the host knows and older copies of drm_fourcc.h lack. */
#define TESTDEV_MOD_AFBC		0x0800000000000341ull	/* 16x16, sparse, tiled, SC */
#define TESTDEV_MOD_APPLE_TILED		0x0c00000000000001ull
#define TESTDEV_MOD_APPLE_COMPRESSED	0x0c00000000000002ull
#define TESTDEV_MOD_APPLE_INTERCHANGE	0x0c00000000000003ull
#define TESTDEV_MOD_AMD_DCC		0x0200000000003901ull	/* GFX9 64K_S_X */
#define TESTDEV_MOD_NVIDIA		0x0300000000000014ull	/* 16 GOBs high */

#endif
