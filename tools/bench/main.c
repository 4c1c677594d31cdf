// SPDX-License-Identifier: GPL-2.0-only
/* Runs benchmarks on whichever driver is bound, in a guest of tools/bench/run. */
#include <stdio.h>
#include <string.h>

#include "gpu.h"

/* Turns the output of "triangle.exe --fps" into rows. */
static void bench_frames(void)
{
	char line[256], name[32];
	int rows = 0, frames;
	double seconds;

	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line, "timing %31s", name) == 1) {
			row_begin("%s-%s", getenv("STACK") ?: "frame", name);
		} else if (sscanf(line, "%d frames in %lf s", &frames, &seconds) == 2) {
			row_sample(seconds * NS_PER_S / NS_PER_US / frames);
			row_end(frames);
			rows++;
		}
	}
	EXPECT(rows > 0);
}

static const struct {
	const char *name;
	void (*run)(void);
} benchmarks[] = {
	{ "floors", bench_floors },
	{ "fence", bench_fence },
	{ "unfenced", bench_unfenced },
	{ "batch", bench_batch },
	{ "slow-fence", bench_slow_fence },
	{ "small-blobs", bench_small_blobs },
	{ "large-blobs", bench_large_blobs },
	{ "flips", bench_flips },
	{ "scanout-bytes", bench_scanout_bytes },
	{ "scaling", bench_scaling },
	{ "memory", bench_memory },
	{ "calls", bench_calls },
	{ "gl-finish", bench_gl },
	{ "desktop", bench_desktop },
	{ "frames", bench_frames },
	{ "stress-buffers", stress_buffers },
	{ "stress-killed", stress_killed },
	{ "stress-starved", stress_starved },
	{ "stress-submits", stress_submits },
	{ "stress-faults", stress_faults },
};

static void run(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(benchmarks); i++) {
		if (!strcmp(name, benchmarks[i].name)) {
			benchmarks[i].run();
			return;
		}
	}
	errx(2, "there is no benchmark \"%s\"", name);
}

int main(int argc, char **argv)
{
	/* Nothing is written while a row is being measured. */
	static char output[4 * MIB];

	if (argc < 3 || (strcmp(argv[1], "time") && strcmp(argv[1], "count")))
		errx(2, "usage: neptune-bench time|count BENCHMARK...");

	setvbuf(stdout, output, _IOFBF, sizeof(output));
	gpu_detect();
	if (!strcmp(argv[1], "count"))
		meter_count();
	for (int i = 2; i < argc; i++)
		run(argv[i]);
	return EXIT_SUCCESS;
}
