// SPDX-License-Identifier: GPL-2.0-only
/* Flips under load, and the bytes that a frame costs the host. */
#include <drm_fourcc.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu.h"
#include "hostctl.h"
#include "output.h"

#define FLIP_SECONDS	3
#define UHD_WIDTH	3840
#define UHD_HEIGHT	2160

static void set_mode(struct output *output, uint32_t framebuffer, int width, int height, int hz)
{
	drmModeModeInfo mode = {
		.clock = (width + 160) * (height + 40) / 1000.0 * hz,
		.hdisplay = width,
		.hsync_start = width + 48,
		.hsync_end = width + 80,
		.htotal = width + 160,
		.vdisplay = height,
		.vsync_start = height + 3,
		.vsync_end = height + 8,
		.vtotal = height + 40,
	};

	MUST(drmModeSetCrtc(output->fd, output->crtc, framebuffer, 0, 0, &output->connector, 1,
			    &mode));
}

static uint32_t add_dumb_framebuffer(struct output *output, int width, int height)
{
	uint32_t handle, pitch, framebuffer;
	uint64_t size;

	MUST(drmModeCreateDumbBuffer(output->fd, width, height, 32, 0, &handle, &pitch, &size));
	MUST(drmModeAddFB(output->fd, width, height, 24, 32, pitch, handle, &framebuffer));
	return framebuffer;
}

static void flip(struct output *output, uint32_t framebuffer)
{
	struct drm_event_vblank event;

	MUST(drmModePageFlip(output->fd, output->crtc, framebuffer, DRM_MODE_PAGE_FLIP_EVENT,
			     NULL));
	EXPECT(read(output->fd, &event, sizeof(event)) == sizeof(event));
}

/* A flip is on time if its event is read less than one and a half frames after the last. */
static void time_flips(struct output *output, int hz)
{
	const int width = 320, height = 240, count = FLIP_SECONDS * hz;
	uint32_t framebuffers[] = {
		add_dumb_framebuffer(output, width, height),
		add_dumb_framebuffer(output, width, height),
	};
	int on_time = 0;

	set_mode(output, framebuffers[0], width, height, hz);
	flip(output, framebuffers[1]);

	row_begin("flip-%d", hz);
	for (int i = 0; i < count; i++) {
		int64_t start = now_ns();

		flip(output, framebuffers[i % 2]);
		row_lap(start, 1);
		on_time += (now_ns() - start) * hz < NS_PER_S * 3 / 2;
	}
	row_end(count);
	row_value(100.0 * on_time / count, "flip-%d-on-time", hz);
}

void bench_flips(void)
{
	int fd = gpu_open_context();
	pid_t flooder = MUST(fork());
	struct output output;

	while (!flooder)
		gpu_submit(fd);

	output_open(&output, gpu.primary_node);
	time_flips(&output, 60);
	time_flips(&output, 144);
	close(output.fd);

	EXPECT(waitpid(flooder, NULL, WNOHANG) == 0);
	kill(flooder, SIGKILL);
	MUST(waitpid(flooder, NULL, 0));
	gpu_sync(fd);
	close(fd);
}

/* What each frame of a compositor that is running costs the host. */
void bench_desktop(void)
{
	int64_t copied;
	long frames;
	double cpu;

	cpu_begin_main();
	frames = count_calls("drm_atomic_helper_commit_planes", FLIP_SECONDS * NS_PER_S);
	cpu = cpu_end();
	EXPECT(frames > FLIP_SECONDS);
	row_value(cpu / frames, "desktop-host-cpu");
	if (!gpu.reference)
		return;

	copied = MUST(hostctl_counter("bytes_copied"));
	frames = MUST(hostctl_counter("frames"));
	sleep_ns(NS_PER_S);
	copied = MUST(hostctl_counter("bytes_copied")) - copied;
	frames = MUST(hostctl_counter("frames")) - frames;
	row_value((double)copied / frames, "copied-desktop");
}

/* The host draws the picture in that layout. */
static uint32_t add_drawn_framebuffer(struct output *output, int fd, uint64_t modifier,
				      uint32_t picture)
{
	struct drm_neptune_bo_create bo = {
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = DRM_NEPTUNE_BO_SHAREABLE,
		.modifiers = (uintptr_t)&modifier,
		.num_modifiers = 1,
		.layout.width = UHD_WIDTH,
		.layout.height = UHD_HEIGHT,
		.layout.format = DRM_FORMAT_XRGB8888,
	};
	struct testdev_draw draw = {
		NPT_HEADER(TESTDEV_DRAW, draw),
		.modifier = modifier,
		.picture = picture,
		.format = DRM_FORMAT_XRGB8888,
		.width = UHD_WIDTH,
		.height = UHD_HEIGHT,
	};
	struct drm_virtgpu_execbuffer job = gpu_job(0);
	uint32_t handles[DRM_NEPTUNE_MAX_PLANES] = {}, framebuffer;
	uint64_t modifiers[DRM_NEPTUNE_MAX_PLANES] = { modifier };
	int dmabuf;

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &bo));
	draw.resource = bo.resource_id;
	job.command = (uintptr_t)&draw;
	job.size = sizeof(draw);
	fence_finish(gpu_submit_fenced(fd, job));

	MUST(drmPrimeHandleToFD(fd, bo.handle, DRM_CLOEXEC, &dmabuf));
	MUST(drmPrimeFDToHandle(output->fd, dmabuf, &handles[0]));
	close(dmabuf);
	MUST(drmModeAddFB2WithModifiers(output->fd, UHD_WIDTH, UHD_HEIGHT, DRM_FORMAT_XRGB8888,
					handles, bo.layout.pitches, bo.layout.offsets, modifiers,
					&framebuffer, DRM_MODE_FB_MODIFIERS));
	return framebuffer;
}

static void count_frame_bytes(struct output *output, uint32_t framebuffer, const char *name)
{
	int64_t copied;

	set_mode(output, framebuffer, UHD_WIDTH, UHD_HEIGHT, 60);
	copied = MUST(hostctl_counter("bytes_copied"));
	flip(output, framebuffer);
	row_value(MUST(hostctl_counter("bytes_copied")) - copied, "copied-%s", name);
	row_value(MUST(hostctl_get("bytes", "checksum 0")), "read-%s", name);
}

void bench_scanout_bytes(void)
{
	static const struct {
		const char *name;
		uint64_t modifier;
		uint32_t picture;
	} frames[] = {
		{ "linear-desktop", DRM_FORMAT_MOD_LINEAR, TESTDEV_PICTURE_DESKTOP },
		{ "linear-noise", DRM_FORMAT_MOD_LINEAR, TESTDEV_PICTURE_NOISE },
		{ "afbc-desktop", TESTDEV_MOD_AFBC, TESTDEV_PICTURE_DESKTOP },
		{ "afbc-noise", TESTDEV_MOD_AFBC, TESTDEV_PICTURE_NOISE },
	};
	int fd = gpu_open_context();
	struct output output;

	output_open(&output, gpu.primary_node);
	count_frame_bytes(&output, add_dumb_framebuffer(&output, UHD_WIDTH, UHD_HEIGHT), "dumb");
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		count_frame_bytes(&output, add_drawn_framebuffer(&output, fd, frames[i].modifier,
								 frames[i].picture),
				  frames[i].name);
	close(output.fd);
	close(fd);
}
