/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_WATCHDOG_H
#define NEPTUNE_WATCHDOG_H

#include <linux/workqueue.h>

#include "transport/neptune_request.h"

struct neptune_device;

/**
 * struct neptune_watchdog - Looks after the device while it has work
 * @ndev: The device.
 * @work: Does the looking. It alone touches the rest, but for @pinging.
 * @recover_work: Does what takes locks or memory that fences must not wait for.
 * @reset_reason: Why @recover_work should reset the device, or NULL.
 * @resets: &neptune_device.resets when that was found.
 * @next_round: When the rings are due for a look, in jiffies.
 * @last_serial: That of the newest request at the last round.
 * @pinged: A ping was sent in the last round.
 * @pinging: @ping is at the host.
 * @polling: Interrupts are being lost, so the queues are polled often.
 * @interrupts: Their count when that began.
 * @lost_interrupts: How often it began.
 * @ping: Asks whether the host still answers.
 * @pong: The answer.
 */
struct neptune_watchdog {
	struct neptune_device *ndev;
	struct delayed_work work;
	struct work_struct recover_work;
	const char *reset_reason;
	u32 resets;
	unsigned long next_round;
	u64 last_serial;
	bool pinged;
	bool pinging;
	bool polling;
	u64 interrupts;
	unsigned int lost_interrupts;
	struct neptune_request ping;
	struct virtio_gpu_resp_display_info pong;
};

int neptune_watchdog_init(struct neptune_device *ndev);
void neptune_watchdog_check_now(struct neptune_device *ndev);
void neptune_watchdog_stop(struct neptune_device *ndev);

#endif
