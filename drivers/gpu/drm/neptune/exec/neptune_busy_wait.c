// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Busy waits
 *
 * A wait for a sync file or a syncobj never enters the driver, so the submit is
 * the only place where it can poll for a fence. It does so on a ring whose last
 * fences were each *awaited at once*: the submitter went to sleep on them straight
 * away, and they came within ``poll_us``. Polling hides whether that still holds,
 * so every 32nd fence is left to sleep again.
 */

#include <linux/sched.h>

#include "core/neptune_device.h"
#include "exec/neptune_busy_wait.h"

#define BUSY_WAIT_MIN_STREAK	2
#define BUSY_WAIT_LEASE		31

/* Before the last job of a call is accepted: decides whether the call polls for it. */
void neptune_busy_wait_prepare(struct neptune_job *job)
{
	struct neptune_ring *ring = job->ring;

	lockdep_assert_held(&ring->entity->submit_lock);

	if (!ring->poll_lease) {
		if (READ_ONCE(ring->last_awaited_at_once) != ring->last_seqno)
			ring->streak = 0;
		else if (++ring->streak >= BUSY_WAIT_MIN_STREAK)
			ring->poll_lease = BUSY_WAIT_LEASE + 1;
	}

	if (ring->poll_lease && --ring->poll_lease && !job->event &&
	    neptune_poller_take_turn(&ring->poller))
		job->req.polled = true;
}

/* After it was accepted, with no lock held. */
void neptune_busy_wait(struct neptune_job *job)
{
	if (job->req.polled) {
		neptune_poll(&job->ring->poller, job->ndev->control, &job->req);
		return;
	}

	job->submitted = ktime_get();
	WRITE_ONCE(job->submitter, current);
}
