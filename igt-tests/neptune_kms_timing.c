// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"

IGT_TEST_DESCRIPTION("Flips and vblanks keep to the host's display.");

/* By then the ticks have been drawn to the refreshes, from half a period away. */
#define SETTLING_FRAMES	20

struct scene {
	struct kms *kms;
	struct head *head;
	struct fb fbs[2];
	unsigned int flips;
};

static struct scene scene_create(enum image_kind kind, uint32_t hz)
{
	struct head *head = head_open();
	struct scene scene = {
		.kms = head->kms,
		.head = head,
		.fbs = { fb_create(head->kms, kind, 0), fb_create(head->kms, kind, 1) },
	};

	head_show_at(head, &scene.fbs[0], hz);
	return scene;
}

/* Returns the last. */
static struct flip flip(struct scene *scene, int count)
{
	struct flip last = {};

	while (count--)
		last = head_flip(scene->head, &scene->fbs[++scene->flips % 2]);
	return last;
}

/* Load can make a flip miss a refresh, but count and time still have to agree. */
static void assert_period(struct scene *scene, int flips, int64_t period)
{
	struct flip first = flip(scene, 1), last = flip(scene, flips);
	int64_t measured = (last.time_ns - first.time_ns) / (last.sequence - first.sequence);

	igt_assert_f(llabs(measured - period) < period / 250,
		     "a frame takes %" PRId64 " ns, not %" PRId64 "\n", measured, period);
}

static int64_t period_of(int64_t millihertz)
{
	return NSEC_PER_SEC * 1000 / millihertz;
}

static void test_follows(enum image_kind kind, uint32_t millihertz)
{
	struct scene scene = scene_create(kind, 20);
	int64_t dropped;

	host_do("set display_mhz=%u", millihertz);
	flip(&scene, SETTLING_FRAMES);
	dropped = host_counter("dropped");
	assert_period(&scene, 30, period_of(millihertz));
	igt_assert_eq(host_counter("dropped") - dropped, 0);
}

/*
 * How far a flip's timestamp lies from the host's refreshes, which are at whole periods
 * of the clock in its log. A frame's time on its way there adds to that.
 */
static int64_t phase_error(struct scene *scene, int64_t period)
{
	int64_t time_ns = flip(scene, 1).time_ns, since, phase;
	struct hostctl_frame frame;

	igt_assert(time_ns <= now_ns());
	host_do("clear");
	since = now_ns() - time_ns;
	flip(scene, 1);
	igt_assert_eq(hostctl_frames(&frame, 1), 1);
	phase = frame.time_us * 1000 - since;
	return llabs((phase + period / 2) % period - period / 2);
}

static void test_timestamps(void)
{
	const int64_t period = period_of(5000);
	struct scene scene = scene_create(IMAGE_HOST_BLOB, 5);

	/* Each modeset starts the guest's own clock anew. */
	for (int tries = 0; phase_error(&scene, period) < period / 4; tries++) {
		igt_assert_lt(tries, 30);
		head_set_off(scene.head);
		kms_commit(scene.kms);
		usleep(period / 3000);
		head_show_at(scene.head, &scene.fbs[0], 5);
	}

	host_do("set display_mhz=5000");
	flip(&scene, SETTLING_FRAMES);
	wait_until(phase_error(&scene, period) < period / 8);
}

static void test_other_rate(void)
{
	struct scene scene = scene_create(IMAGE_DUMB, 50);
	int64_t dropped = host_counter("dropped");

	host_do("set display_mhz=2000");
	assert_period(&scene, 20, period_of(50000));
	igt_assert_lt(dropped, host_counter("dropped"));
}

static void test_lying_host(void)
{
	struct scene scene = scene_create(IMAGE_DUMB, 50);
	struct flip last = flip(&scene, 1);

	host_do("set display_mhz=50000");
	host_do("lie present 20 noise");
	for (int i = 0; i < 30; i++) {
		struct flip next = flip(&scene, 1);

		igt_assert_lt(last.sequence, next.sequence);
		igt_assert(next.time_ns - last.time_ns >= period_of(50000) / 2);
		igt_assert(next.time_ns <= now_ns());
		last = next;
	}
}

static void set_variable(struct scene *scene, bool on)
{
	kms_set(scene->kms, scene->head->crtc, "VRR_ENABLED", on);
	kms_commit(scene->kms);
}

/* How many of some late flips lie off the mode's grid. None comes sooner than that allows. */
static int count_off_grid(struct scene *scene, int64_t period)
{
	struct flip last = flip(scene, 1);
	int count = 0;

	for (int i = 0; i < 20; i++) {
		int64_t gap;
		struct flip next;

		usleep(i % 2 * period * 3 / 2000);
		next = flip(scene, 1);
		gap = next.time_ns - last.time_ns;
		igt_assert(gap > period * 99 / 100);
		count += llabs((gap + period / 2) % period - period / 2) > period / 50;
		last = next;
	}
	return count;
}

static void test_variable(void)
{
	const int64_t period = period_of(100000);
	struct scene scene = scene_create(IMAGE_HOST_BLOB, 100);
	int off_grid;

	igt_assert(kms_get(scene.kms, scene.head->connector, "vrr_capable"));
	set_variable(&scene, true);
	off_grid = count_off_grid(&scene, period);
	neptune_wait_counter("timers", 0);
	set_variable(&scene, false);

	igt_assert_lt(0, off_grid);
	igt_assert_eq(count_off_grid(&scene, period), 0);
}

static void test_fixed_display(void)
{
	struct head *head;

	rebind_with("display_mhz=59940");
	head = head_open();
	igt_assert(!kms_has_property(head->kms, head->connector, "vrr_capable"));
}

static void test_minute(void)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, 60);
	int64_t dropped, doubled;

	host_do("set display_mhz=59940");
	/* Asking the host takes a frame or two, so its counters are read around a gap. */
	flip(&scene, SETTLING_FRAMES);
	usleep(100 * USEC_PER_MSEC);
	dropped = host_counter("dropped");
	doubled = host_counter("doubled") + 1;
	assert_period(&scene, 3600, period_of(59940));
	igt_assert_eq(host_counter("dropped") - dropped, 0);
	igt_assert_eq(host_counter("doubled") - doubled, 0);
}

int igt_main()
{
	igt_describe("Flips take the period of a display that is a little slow, and none is lost.");
	neptune_subtest("slower-display")
		test_follows(IMAGE_DUMB, 19750);

	igt_describe("The same for one that is a little fast.");
	neptune_subtest("faster-display")
		test_follows(IMAGE_HOST_BLOB, 20250);

	igt_describe("The timestamp of a flip is that of the host's refresh.");
	neptune_subtest("timestamps")
		test_timestamps();

	igt_describe("A mode of quite another rate keeps its own.");
	neptune_subtest("other-rate")
		test_other_rate();

	igt_describe("Whatever times the host reports, those of flips stay in order.");
	neptune_subtest("lying-host")
		test_lying_host();

	igt_describe("With variable refresh a late flip has its own time, and only then.");
	neptune_subtest("variable")
		test_variable();

	igt_describe("A display with a fixed rate is not offered as variable.");
	neptune_subtest("fixed-display")
		test_fixed_display();

	igt_describe("On an idle machine, each refresh of a minute at 59.94 Hz gets one frame.");
	neptune_subtest("minute")
		test_minute();
}
