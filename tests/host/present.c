// SPDX-License-Identifier: GPL-2.0-only
#include "present.h"

#include "display.h"
#include "monitor.h"
#include "reply.h"

/* The one that a scanout has yet to answer. */
struct present {
	struct request *request;
	struct timer unheld, refreshed;
	u64 shown_ns;
};

static struct present presents[VIRTIO_GPU_MAX_SCANOUTS];

static void answer(struct timer *timer)
{
	struct present *present = container_of(timer, struct present, refreshed);
	struct virtio_neptune_resp_present *reply = present->request->reply;

	reply->shown_ns = present->shown_ns;
	reply->now_ns = now_ns();
	reply->period_ns = display_period_ns();
	reply_send(present->request);
	present->request = NULL;
}

static void await_refresh(struct timer *timer)
{
	struct present *present = container_of(timer, struct present, unheld);
	struct scanout *scanout = &scanouts[present - presents];
	bool waits = !(present->request->command->present.flags & VIRTIO_NEPTUNE_PRESENT_NO_WAIT);

	scanout->when_unheld = scanout->held ? timer : NULL;
	if (scanout->held)
		return;

	scanout_finish_frame(scanout);
	present->shown_ns = waits && display_period_ns() ? scanout->due_ns : now_ns();
	timer_start(&present->refreshed, present->shown_ns);
}

u32 cmd_present(struct request *request)
{
	const struct virtio_neptune_present *command = &request->command->present;
	struct present *present;

	if (!scanout_exists(command->scanout_id))
		return RESP_NO_SCANOUT;
	present = &presents[command->scanout_id];
	if (command->flags & ~VIRTIO_NEPTUNE_PRESENT_NO_WAIT || present->request)
		return violation(RULE_DRIVER, "unknown flags, or the last one is unanswered");

	reply_create(request, sizeof(struct virtio_neptune_resp_present));
	request->kept = true;
	*present = (struct present){
		.request = request, .unheld.expire = await_refresh, .refreshed.expire = answer,
	};
	await_refresh(&present->unheld);
	return VIRTIO_NEPTUNE_RESP_OK_PRESENT;
}

void presents_reset(void)
{
	for (struct present *present = presents; present < presents + ARRAY_SIZE(presents);
	     present++) {
		timer_stop(&present->unheld);
		timer_stop(&present->refreshed);
		if (present->request)
			request_free(present->request);
		present->request = NULL;
	}
}
