// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the calls of Neptune's Wine driver, in its order, against the reference
 * host, and checks their effects there.
 */
#include "screen.h"
#include "transport.h"
#include "virtgpu.h"
#include "must.h"

#define MAX_DEVICES		16
#define VIRTIO_PCI_VENDOR	0x1af4
#define VIRTIO_PCI_GPU		0x1050
#define CONTEXT_NAME		"wine-calls"

#define PRIMARY_RING_SIZE	(2 << 20)
#define THREAD_RING_SIZE	(16 << 10)
#define UPLOAD_SIZE		(1 << 20)
#define MAP_POOL_SIZE		(16 << 20)
#define DATA_SIZE		(64 << 10)

#define IMAGES			3
#define PRESENTS		(2 * IMAGES)
#define RENDER_US		20000
#define PICTURE			TESTDEV_PICTURE_GRADIENT

enum object_id { PRIMARY_RING = 1, THREAD_RING, FIRST_TEXTURE };

struct client {
	int fd;
	struct screen screen;
	struct ring ring;
	struct shmem upload, pool, data;
	uint64_t tokens;
	unsigned int fences;
	struct {
		int dmabuf;
		uint32_t pitch;
	} images[IMAGES];
	/* What the host held before this program began. */
	int64_t contexts, resources;
};

static bool is_virtio_pci(const drmDevice *device)
{
	return device->bustype == DRM_BUS_PCI &&
	       device->deviceinfo.pci->vendor_id == VIRTIO_PCI_VENDOR &&
	       device->deviceinfo.pci->device_id == VIRTIO_PCI_GPU;
}

static void open_device(struct client *c)
{
	const int nodes = 1 << DRM_NODE_PRIMARY | 1 << DRM_NODE_RENDER;
	drmDevice *devices[MAX_DEVICES], *chosen = NULL;
	int count = MUST(drmGetDevices2(0, devices, MAX_DEVICES));

	for (int i = 0; i < count; i++)
		if ((devices[i]->available_nodes & nodes) == nodes &&
		    (!chosen || (is_virtio_pci(devices[i]) && !is_virtio_pci(chosen))))
			chosen = devices[i];
	EXPECT(chosen);
	c->screen = screen_of(MUST(open(chosen->nodes[DRM_NODE_PRIMARY], O_RDWR | O_CLOEXEC)));
	c->fd = MUST(open(chosen->nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC));
	drmFreeDevices(devices, count);
}

static void discover(struct client *c)
{
	static const uint64_t required[] = {
		VIRTGPU_PARAM_3D_FEATURES, VIRTGPU_PARAM_CAPSET_QUERY_FIX,
		VIRTGPU_PARAM_RESOURCE_BLOB, VIRTGPU_PARAM_CONTEXT_INIT, VIRTGPU_PARAM_HOST_VISIBLE,
	};
	struct npt_capset capset = {};
	struct drm_virtgpu_get_caps caps = {
		.cap_set_id = TESTDEV_CAPSET_NEPTUNE,
		.addr = (uintptr_t)&capset,
		.size = sizeof(capset),
	};
	drmVersion *version;

	open_device(c);
	version = drmGetVersion(c->fd);
	EXPECT(version && !strcmp(version->name, "virtio_gpu") && version->version_major == 0);
	drmFreeVersion(version);

	for (size_t i = 0; i < ARRAY_SIZE(required); i++)
		EXPECT(virtgpu_param(c->fd, required[i]));
	MUST(drmIoctl(c->fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &caps));
	EXPECT(capset.wire_version == NPT_WIRE_VERSION);
}

static void create_ring(struct client *c)
{
	struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, TESTDEV_CAPSET_NEPTUNE },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NPT_NUM_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, 0 },
		{ VIRTGPU_CONTEXT_PARAM_DEBUG_NAME, (uintptr_t)CONTEXT_NAME },
	};

	EXPECT(!__virtgpu_context_init(c->fd, params, ARRAY_SIZE(params)));
	ring_create(&c->ring, c->fd, PRIMARY_RING, PRIMARY_RING_SIZE, true);
	EXPECT(hostctl_get("capset", "context " CONTEXT_NAME) == TESTDEV_CAPSET_NEPTUNE);
	EXPECT(hostctl_get("rings", "context " CONTEXT_NAME) == 1);
}

static void echo(struct ring *ring, uint64_t value)
{
	struct testdev_echo echo = { NPT_HEADER(TESTDEV_ECHO, echo), .value = value };

	EXPECT(ring_call(ring, &echo.hdr) == value);
}

/* Commands of an odd size, so that some straddle the ring's end. */
static void go_round(struct ring *ring)
{
	uint32_t size = ring->size / 16 - sizeof(uint32_t), end = ring->tail + 2 * ring->size;
	struct npt_header *filler = calloc(1, size);

	EXPECT(filler);
	*filler = (struct npt_header){ .type = TESTDEV_NOP, .size = size };
	while (ring->tail < end) {
		ring_send(ring, filler);
		echo(ring, ring->tail);
	}
	free(filler);
}

static void get_replies(struct client *c)
{
	int64_t notifies;

	go_round(&c->ring);

	ring_await_idle(&c->ring);
	notifies = hostctl_counter("notifies");
	echo(&c->ring, notifies);
	EXPECT(hostctl_counter("notifies") > notifies);
}

static void use_thread_ring(struct client *c)
{
	struct ring ring;

	ring_create(&ring, c->fd, THREAD_RING, THREAD_RING_SIZE, false);
	go_round(&ring);
	ring_destroy(&ring);
	echo(&c->ring, THREAD_RING);
}

/* A command too large for the ring copies the start of a mapping to its end. */
static void upload(struct client *c)
{
	const uint32_t far_end = MAP_POOL_SIZE - DATA_SIZE;
	struct npt_stream execute = { NPT_HEADER(NPT_EXECUTE_STREAM, execute) };
	struct testdev_copy *copy;
	uint32_t *words;

	c->upload = shmem_create(c->fd, UPLOAD_SIZE);
	ring_roundtrip(&c->ring);
	/* The pool gets no roundtrip: mmap() must not return before the host has it. */
	c->pool = shmem_create(c->fd, MAP_POOL_SIZE);

	words = c->pool.map;
	for (size_t i = 0; i < DATA_SIZE / sizeof(*words); i++)
		words[i] = ~i;
	copy = c->upload.map;
	*copy = (struct testdev_copy){
		.hdr = { .type = TESTDEV_COPY, .size = UPLOAD_SIZE },
		.src = c->pool.bo.resource,
		.dst = c->pool.bo.resource,
		.dst_offset = far_end,
		.size = DATA_SIZE,
	};
	execute.resource = c->upload.bo.resource;
	execute.size = UPLOAD_SIZE;
	ring_send(&c->ring, &execute.hdr);
	echo(&c->ring, UPLOAD_SIZE);
	EXPECT(!memcmp(c->pool.map, c->pool.map + far_end, DATA_SIZE));
}

struct event {
	uint64_t token;
	int fence;
};

static struct event arm_event(struct client *c)
{
	struct npt_event add = { NPT_HEADER(NPT_EVENT_REGISTER, add), .token = ++c->tokens };
	struct npt_arm_fence arm = {
		NPT_HEADER(NPT_ARM_FENCE, arm),
		.token = add.token,
		.ring_idx = NPT_FIRST_EVENT_RING + c->fences++ % NUM_EVENT_RINGS,
	};

	ring_send(&c->ring, &add.hdr);
	ring_call(&c->ring, &arm.hdr);
	return (struct event){ add.token, submit_fence(c->fd, arm.ring_idx) };
}

static void fire_event(struct client *c, struct event event)
{
	struct testdev_signal signal = { NPT_HEADER(TESTDEV_SIGNAL, signal), .token = event.token };

	ring_send(&c->ring, &signal.hdr);
}

static void finish_event(struct client *c, struct event event)
{
	struct npt_event release = { NPT_HEADER(NPT_EVENT_RELEASE, release), .token = event.token };

	fence_finish(event.fence);
	ring_send(&c->ring, &release.hdr);
}

/* Two events on each ring. The rings fire last to first, and each fence follows its own. */
static void wait_for_events(struct client *c)
{
	struct event events[2][NUM_EVENT_RINGS];

	for (int lap = 0; lap < 2; lap++)
		for (int i = 0; i < NUM_EVENT_RINGS; i++)
			events[lap][i] = arm_event(c);
	ring_roundtrip(&c->ring);

	for (int lap = 0; lap < 2; lap++) {
		for (int i = NUM_EVENT_RINGS - 1; i >= 0; i--) {
			EXPECT(!is_readable(events[lap][i].fence, 0));
			fire_event(c, events[lap][i]);
			finish_event(c, events[lap][i]);
		}
	}
}

static void export_image(struct client *c, int index)
{
	const struct npt_export_info *info = c->data.map;
	struct testdev_create_texture texture = {
		NPT_HEADER(TESTDEV_CREATE_TEXTURE, texture),
		.id = FIRST_TEXTURE + index,
		.modifier = DRM_FORMAT_MOD_LINEAR,
		.format = DRM_FORMAT_XRGB8888,
		.width = c->screen.mode.hdisplay,
		.height = c->screen.mode.vdisplay,
	};
	struct npt_export_blob export = {
		NPT_HEADER(NPT_EXPORT_BLOB, export),
		.blob_id = texture.id,
		.result_resource = c->data.bo.resource,
	};
	struct bo blob;

	export.hdr.object = texture.id;
	ring_send(&c->ring, &texture.hdr);
	ring_call(&c->ring, &export.hdr);
	EXPECT(info->modifier == DRM_FORMAT_MOD_LINEAR && info->num_planes == 1);

	blob = host_blob_create(c->fd, texture.id, BLOB_MAP_SHARE, info->size);
	c->images[index].dmabuf = bo_export(&blob);
	bo_close(&blob);
	c->images[index].pitch = info->planes[0].pitch;
}

/* DRI3 1.4 passes a fence as a syncobj, made on a file that has no context. */
static int fence_to_syncobj(int fence)
{
	int fd = virtgpu_open();
	uint32_t handle = syncobj_from_fence(fd, fence);
	int syncobj = syncobj_handle_to_fd(fd, handle, 0);

	syncobj_destroy(fd, handle);
	close(fd);
	return syncobj;
}

static void expect_on_screen(int frame)
{
	EXPECT(hostctl_get("different", "compare 0 %d %d", PICTURE, frame) == 0);
}

/* Stands in for the X server, on a file of its own. */
static void serve_present(struct client *c, int index, int syncobj)
{
	uint32_t handle = syncobj_fd_to_handle(c->screen.fd, syncobj, 0);

	MUST(drmSyncobjWait(c->screen.fd, &handle, 1, INT64_MAX, 0, NULL));
	syncobj_destroy(c->screen.fd, handle);
	close(syncobj);
	screen_set_dmabuf(&c->screen, c->images[index].dmabuf, c->images[index].pitch);
}

static void await_flushes(int64_t before)
{
	while (MUST(hostctl_get("frames", "scanout 0")) == before)
		usleep(RENDER_US);
}

static void present(struct client *c, int frame)
{
	struct testdev_delay delay = { NPT_HEADER(TESTDEV_DELAY, delay), .min_us = RENDER_US };
	struct testdev_draw draw = { NPT_HEADER(TESTDEV_DRAW, draw), .picture = PICTURE };
	int64_t flushes = hostctl_get("frames", "scanout 0");
	struct event drawn = arm_event(c);

	draw.hdr.object = FIRST_TEXTURE + frame % IMAGES;
	draw.seed = frame;
	ring_send(&c->ring, &delay.hdr);
	ring_send(&c->ring, &draw.hdr);
	fire_event(c, drawn);
	serve_present(c, frame % IMAGES, fence_to_syncobj(drawn.fence));
	await_flushes(flushes);
	expect_on_screen(frame);
	finish_event(c, drawn);
}

static void use_swapchain(struct client *c)
{
	c->data = shmem_create(c->fd, DATA_SIZE);
	for (int i = 0; i < IMAGES; i++)
		export_image(c, i);
	for (int frame = 0; frame < PRESENTS; frame++)
		present(c, frame);
}

static void tear_down(struct client *c)
{
	shmem_free(&c->pool);
	shmem_free(&c->data);
	ring_destroy(&c->ring);
	shmem_free(&c->upload);
	for (int i = 0; i < IMAGES; i++)
		close(c->images[i].dmabuf);
	close(c->fd);
	EXPECT(hostctl_counter("rings") == 0);

	/* The X server may go on showing an image after Wine has gone. */
	expect_on_screen(PRESENTS - 1);
	close(c->screen.fd);
	EXPECT(!hostctl_await("contexts", c->contexts));
	EXPECT(!hostctl_await("resources", c->resources));
	EXPECT(!hostctl_await("window_used", 0));
	EXPECT(hostctl_counter("fences") == 0 && hostctl_counter("events_expired") == 0);
}

int main(void)
{
	static const struct {
		const char *name;
		void (*run)(struct client *c);
	} steps[] = {
		{ "discovery", discover },
		{ "ring", create_ring },
		{ "replies", get_replies },
		{ "thread-ring", use_thread_ring },
		{ "upload", upload },
		{ "event-fences", wait_for_events },
		{ "swapchain", use_swapchain },
		{ "teardown", tear_down },
	};
	struct client client = {};

	if (!hostctl_present())
		errx(EXIT_FAILURE, "this needs the reference host");
	client.contexts = hostctl_counter("contexts");
	client.resources = hostctl_counter("resources");

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		steps[i].run(&client);
		printf("passed: %s\n", steps[i].name);
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}
