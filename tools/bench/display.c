// SPDX-License-Identifier: GPL-2.0-only
/* Flips under load, and the bytes that a frame costs the host. */
#include <signal.h>
#include <sys/wait.h>

#include "gpu.h"
#include "image.h"
#include "screen.h"

#define FLIP_SECONDS	3
#define UHD_WIDTH	3840
#define UHD_HEIGHT	2160

static uint32_t add_dumb_framebuffer(const struct screen *screen)
{
	uint32_t pitch;
	struct bo bo = virtgpu_dumb(screen->fd, screen->mode.hdisplay, screen->mode.vdisplay, 32,
				    &pitch);

	return screen_add(screen, bo.handle, DRM_FORMAT_XRGB8888, pitch);
}

static void flip(const struct screen *screen, uint32_t framebuffer)
{
	screen_flip(screen, framebuffer);
	screen_wait_flip(screen);
}

/* A flip is on time if its event is read less than one and a half frames after the last. */
static void time_flips(struct screen *screen, int hz)
{
	const int count = FLIP_SECONDS * hz;
	uint32_t framebuffers[2];
	int on_time = 0;

	screen->mode = display_mode(SCREEN_WIDTH, SCREEN_HEIGHT, hz);
	framebuffers[0] = add_dumb_framebuffer(screen);
	framebuffers[1] = add_dumb_framebuffer(screen);
	screen_set(screen, framebuffers[0]);
	flip(screen, framebuffers[1]);

	row_begin("flip-%d", hz);
	for (int i = 0; i < count; i++) {
		int64_t start = now_ns();

		flip(screen, framebuffers[i % 2]);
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
	struct screen screen;

	while (!flooder)
		gpu_submit(fd);

	screen = screen_of(virtgpu_open_primary());
	time_flips(&screen, 60);
	time_flips(&screen, 144);
	close(screen.fd);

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
static uint32_t add_drawn_framebuffer(struct screen *screen, int fd, uint64_t modifier,
				      uint32_t picture)
{
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, DRM_FORMAT_XRGB8888,
						       &modifier, 1);
	struct job job = {};
	struct image image;

	args.flags = DRM_NEPTUNE_BO_SHAREABLE;
	args.layout.width = UHD_WIDTH;
	args.layout.height = UHD_HEIGHT;
	image = image_create_from(fd, args);
	job_draw(&job, &image, picture, 0);
	gpu_await(job_exec_fenced(fd, &job));
	return framebuffer_add(screen->fd, bo_share(&image.bo, screen->fd).handle, &image.layout);
}

static void count_frame_bytes(struct screen *screen, uint32_t framebuffer, const char *name)
{
	int64_t copied;

	screen_set(screen, framebuffer);
	copied = MUST(hostctl_counter("bytes_copied"));
	flip(screen, framebuffer);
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
	struct screen screen;

	screen = screen_of(virtgpu_open_primary());
	screen.mode = display_mode(UHD_WIDTH, UHD_HEIGHT, 60);
	count_frame_bytes(&screen, add_dumb_framebuffer(&screen), "dumb");
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		count_frame_bytes(&screen, add_drawn_framebuffer(&screen, fd, frames[i].modifier,
								 frames[i].picture),
				  frames[i].name);
	close(screen.fd);
	close(fd);
}
