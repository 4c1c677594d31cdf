// SPDX-License-Identifier: GPL-2.0-only
/* Submits and fences, and the floors under them. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xf86drmMode.h>
#include <drm/vgem_drm.h>

#include "gpu.h"

#define CAPSET_VIRGL	1
#define BATCH		32
#define FENCE_AWAY_NS	(5 * NS_PER_MS)
#define SHORT_JOB_US	1300
#define SLOW_JOB_US	15000

/* Asking for another version each time defeats the driver's cache of capsets. */
static void round_trip(int fd, int turn)
{
	uint32_t word;
	struct drm_virtgpu_get_caps caps = {
		.cap_set_id = gpu.reference ? TESTDEV_CAPSET_PLAIN : CAPSET_VIRGL,
		.cap_set_ver = turn % 2,
		.addr = (uintptr_t)&word,
		.size = sizeof(word),
	};

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &caps));
}

void bench_floors(void)
{
	const int count = 1000;
	int fd = gpu_open_context();
	uint64_t value;

	row_begin("bare-ioctl");
	for (int i = 0; i < count; i++) {
		int64_t start = now_ns();

		MUST(drmGetCap(fd, DRM_CAP_SYNCOBJ, &value));
		row_lap(start, 1);
	}
	row_end(count);

	if (gpu.neptune) {
		row_begin("round-trip");
		for (int i = 0; i < count; i++) {
			int64_t start = now_ns();

			round_trip(fd, i);
			row_lap(start, 1);
		}
		row_end(count);
	}
	close(fd);
}

void bench_fence(void)
{
	int fd = gpu_open_context();

	row_repeat("fence", gpu_sync, fd);
	close(fd);
}

static void submit_batch(int fd)
{
	struct drm_neptune_job jobs[BATCH];
	struct drm_neptune_submit submit = { .jobs = { (uintptr_t)jobs, BATCH, sizeof(*jobs) } };

	for (int i = 0; i < BATCH; i++) {
		jobs[i] = (struct drm_neptune_job){
			.command = gpu.command,
			.command_size = gpu.command_size,
		};
		if (!gpu.neptune)
			gpu_submit(fd);
	}
	if (gpu.neptune)
		MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit));
}

/* Each call meets an idle host, as a wake-up does; then the calls come back to back. */
static void time_unfenced(const char *name, void (*submit)(int fd), int jobs)
{
	const int calls = 300, runs = 12, run_calls = 4096 / jobs;
	int fd = gpu_open_context();

	/* A context keeps the memory of its first jobs for later ones. */
	for (int i = 0; i < calls; i++)
		gpu_submit(fd);
	gpu_sync(fd);

	row_begin("%s", name);
	for (int i = 0; i < calls; i++) {
		int64_t start = now_ns();

		submit(fd);
		row_lap(start, jobs);
		for (start = now_ns(); now_ns() - start < 200 * NS_PER_US + jobs * 10 * NS_PER_US;)
			;
	}
	row_end(calls * jobs);
	gpu_sync(fd);

	cpu_begin();
	row_begin("%s-sustained", name);
	for (int run = 0; run < runs; run++) {
		int64_t start = now_ns();

		for (int i = 0; i < run_calls; i++)
			submit(fd);
		gpu_sync(fd);
		row_lap(start, run_calls * jobs);
	}
	row_end(runs * run_calls * jobs);
	row_value(cpu_end() / (runs * run_calls * jobs), "%s-cpu", name);
	close(fd);
}

void bench_unfenced(void)
{
	time_unfenced("unfenced", gpu_submit, 1);
}

void bench_batch(void)
{
	time_unfenced("batch", submit_batch, BATCH);
}

/* Another driver's fence, which a thread signals a while after it is told to. */
struct foreign {
	int vgem, dmabuf, pipe[2];
	uint32_t handle;
	pthread_t thread;
};

static void *signal_fences(void *data)
{
	struct foreign *foreign = data;
	struct drm_vgem_fence_signal signal = {};

	while (MUST(read(foreign->pipe[0], &signal.fence, sizeof(signal.fence)))) {
		sleep_ns(FENCE_AWAY_NS);
		MUST(drmIoctl(foreign->vgem, DRM_IOCTL_VGEM_FENCE_SIGNAL, &signal));
	}
	return NULL;
}

static void foreign_open(struct foreign *foreign)
{
	uint32_t pitch;
	uint64_t size;

	foreign->vgem = MUST(drmOpen("vgem", NULL));
	MUST(drmModeCreateDumbBuffer(foreign->vgem, 32, 32, 32, 0, &foreign->handle, &pitch,
				     &size));
	MUST(drmPrimeHandleToFD(foreign->vgem, foreign->handle, DRM_CLOEXEC, &foreign->dmabuf));
	MUST(pipe(foreign->pipe));
	EXPECT(!pthread_create(&foreign->thread, NULL, signal_fences, foreign));
}

static int foreign_fence(struct foreign *foreign)
{
	struct drm_vgem_fence_attach attach = { foreign->handle, .flags = VGEM_FENCE_WRITE };
	struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_READ };

	MUST(drmIoctl(foreign->vgem, DRM_IOCTL_VGEM_FENCE_ATTACH, &attach));
	MUST(ioctl(foreign->dmabuf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export));
	MUST(write(foreign->pipe[1], &attach.out_fence, sizeof(attach.out_fence)));
	return export.fd;
}

static void foreign_close(struct foreign *foreign)
{
	close(foreign->pipe[1]);
	pthread_join(foreign->thread, NULL);
	close(foreign->pipe[0]);
	close(foreign->dmabuf);
	close(foreign->vgem);
}

void bench_behind(void)
{
	const int count = 150;
	int fd = gpu_open_context();
	struct foreign foreign;

	foreign_open(&foreign);
	row_begin("behind");
	for (int i = 0; i < count; i++) {
		struct drm_virtgpu_execbuffer job = gpu_job(0);
		int64_t start;

		job.flags |= VIRTGPU_EXECBUF_FENCE_FD_IN;
		job.fence_fd = foreign_fence(&foreign);
		start = now_ns();
		virtgpu_exec(fd, job);
		row_lap(start, 1);
		gpu_await(job.fence_fd);
	}
	row_end(count);
	foreign_close(&foreign);
	close(fd);
}

static void time_delays(int fd, const char *name, uint32_t us, int count)
{
	struct testdev_delay delay = { NPT_HEADER(TESTDEV_DELAY, delay), .min_us = us };
	struct drm_virtgpu_execbuffer job = gpu_job(0);

	job.command = (uintptr_t)&delay;
	job.size = sizeof(delay);

	cpu_begin();
	row_begin("%s", name);
	for (int i = 0; i < count; i++) {
		int64_t start = now_ns();

		gpu_await(virtgpu_exec_fenced(fd, job));
		row_lap(start, 1);
	}
	row_end(count);
	row_value(cpu_end() / count, "%s-cpu", name);
}

/* The driver learns at a bind whether the host promises prompt fences. */
static void rebind_with(const char *setting)
{
	MUST(hostctl("set %s", setting));
	EXPECT(!system("rmmod neptune && vmctl bind neptune"));
}

/* What extra kicks gain and cost, on a host that polls as QEMU does. */
void bench_slow_fence(void)
{
	int fd;

	rebind_with("poll_ms=10");
	fd = gpu_open_context();
	time_delays(fd, "short-job", SHORT_JOB_US, 3000);
	neptune_set_param("fence_kicks", 0);
	time_delays(fd, "slow-fence-kicks-0", SLOW_JOB_US, 40);
	neptune_set_param("fence_kicks", 1);
	time_delays(fd, "slow-fence-kicks-1", SLOW_JOB_US, 40);
	neptune_set_param("fence_kicks", -1);
	close(fd);
	rebind_with("poll_ms=0");
}
