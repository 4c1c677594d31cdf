// SPDX-License-Identifier: GPL-2.0-only
/*
 * Atomic commits. The helpers give a non-blocking one to a worker, which sleeps until its
 * fences have signalled. Beside a game, that worker then waits milliseconds for a CPU. So
 * a plain flip is posted by its caller, and the scanout holds it back for its fence.
 */

#include <drm/drm_atomic.h>
#include <drm/drm_atomic_helper.h>

#include "core/neptune_device.h"
#include "display/neptune_commit.h"
#include "display/neptune_crtc.h"
#include "display/neptune_plane.h"

/* Not a device's own, since a commit may drop the last reference to that. */
static struct workqueue_struct *neptune_commit_wq;

/* Gives the commit to the scanouts and cursors. */
static void neptune_commit_post(struct neptune_commit *commit)
{
	struct drm_plane_state *state;
	struct drm_plane *plane;
	bool cookie;
	int i;

	for_each_new_plane_in_state(commit, plane, state, i)
		neptune_primary_convert(plane, commit);

	/*
	 * A flip's event can go out before hw_done, and userspace then commits again.
	 * Planes and connectors that have no CRTC must not give that commit EBUSY. It
	 * still runs after this one, since it waits for hw_done too.
	 */
	if (commit->fake_commit)
		complete_all(&commit->fake_commit->flip_done);

	/* The commit's out-fences wait for all of this. */
	cookie = dma_fence_begin_signalling();

	/* Planes come last: the host has no mode apart from its picture. */
	drm_atomic_helper_commit_modeset_disables(commit->dev, commit);
	drm_atomic_helper_commit_modeset_enables(commit->dev, commit);
	drm_atomic_helper_commit_planes(commit->dev, commit, 0);

	dma_fence_end_signalling(cookie);
}

static void neptune_commit_finish(struct neptune_commit *commit)
{
	drm_atomic_helper_commit_hw_done(commit);
	drm_atomic_helper_wait_for_flip_done(commit->dev, commit);
	drm_atomic_helper_cleanup_planes(commit->dev, commit);
}

void neptune_atomic_commit_tail(struct neptune_commit *commit)
{
	neptune_commit_post(commit);
	neptune_commit_finish(commit);
}

/* The scanout of a commit that changes only the planes of one active CRTC, or NULL. */
static struct neptune_scanout *neptune_flip_scanout(struct neptune_commit *commit)
{
	struct neptune_scanout *scanout = NULL;
	struct drm_crtc_state *state;
	struct drm_crtc *crtc;
	int i;

	for_each_new_crtc_in_state(commit, crtc, state, i) {
		if (scanout || !state->active || drm_atomic_crtc_needs_modeset(state))
			return NULL;
		scanout = &to_neptune_crtc(crtc)->scanout;
	}

	return scanout;
}

/* Returns false, with nothing done, unless the commit is a flip with at most one fence. */
static bool neptune_flip_post(struct neptune_commit *commit)
{
	struct neptune_scanout *scanout = neptune_flip_scanout(commit);
	struct dma_fence *fence = NULL;
	struct drm_plane_state *state;
	struct drm_plane *plane;
	int i;

	if (!scanout)
		return false;

	for_each_new_plane_in_state(commit, plane, state, i) {
		bool unready = state->fence && dma_fence_get_status(state->fence) <= 0;

		if (!neptune_plane_posts_at_once(state, unready) || (unready && fence))
			return false;
		if (unready)
			fence = state->fence;
	}

	if (fence && !neptune_scanout_hold(scanout, fence))
		return false;

	/* An earlier commit that had not reached flip_done would have given this one EBUSY. */
	neptune_commit_post(commit);

	return true;
}

static void neptune_commit_release(struct neptune_commit *commit)
{
	drm_atomic_helper_commit_cleanup_done(commit);
	neptune_commit_put(commit);
}

/* The next commit waits for hw_done, so a scanout is held for one fence at a time. */
static void neptune_flip_work(struct work_struct *work)
{
	struct neptune_commit *commit = container_of(work, struct neptune_commit, commit_work);

	drm_atomic_helper_wait_for_fences(commit->dev, commit, false);
	neptune_scanout_end_hold(neptune_flip_scanout(commit));
	neptune_commit_finish(commit);
	neptune_commit_release(commit);
}

static void neptune_commit_work(struct work_struct *work)
{
	struct neptune_commit *commit = container_of(work, struct neptune_commit, commit_work);

	drm_atomic_helper_wait_for_fences(commit->dev, commit, false);
	drm_atomic_helper_wait_for_dependencies(commit);
	neptune_atomic_commit_tail(commit);
	neptune_commit_release(commit);
}

int neptune_atomic_commit(struct drm_device *drm, struct neptune_commit *commit, bool nonblock)
{
	int ret;

	if (!nonblock)
		return drm_atomic_helper_commit(drm, commit, nonblock);

	ret = drm_atomic_helper_setup_commit(commit, true);
	if (!ret)
		ret = drm_atomic_helper_prepare_planes(drm, commit);
	if (ret)
		return ret;

	ret = drm_atomic_helper_swap_state(commit, true);
	if (ret) {
		drm_atomic_helper_unprepare_planes(drm, commit);
		return ret;
	}

	neptune_commit_get(commit);
	if (neptune_flip_post(commit))
		INIT_WORK(&commit->commit_work, neptune_flip_work);
	else
		INIT_WORK(&commit->commit_work, neptune_commit_work);
	queue_work(neptune_commit_wq, &commit->commit_work);

	return 0;
}

int neptune_commit_module_init(void)
{
	/*
	 * Not WQ_HIGHPRI. The load balancer weighs such a worker as 87 tasks, and one that
	 * runs for each frame makes it crowd a game and its compositor onto another CPU.
	 */
	neptune_commit_wq = alloc_workqueue("neptune-commit", WQ_UNBOUND, 0);

	return neptune_commit_wq ? 0 : -ENOMEM;
}

void neptune_commit_module_exit(void)
{
	destroy_workqueue(neptune_commit_wq);
}
