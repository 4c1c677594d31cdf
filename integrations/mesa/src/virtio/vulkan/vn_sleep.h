/*
 * Waits that sleep on a kernel fence. On a renderer other than Neptune's, none
 * of this has an effect.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef VN_SLEEP_H
#define VN_SLEEP_H

#include "vn_common.h"

/* What a submission will signal: a fence, or a value of a timeline. */
struct vn_signal {
   vn_object_id object;
   /* 0 for a fence */
   uint64_t value;
   struct vn_queue *queue;
   /* where the submission ends in the ring */
   uint32_t seqno;
   /* its alarm's syncobj, or 0 */
   uint32_t alarm;
};

/* Something is done for some turns, and for more each time that it pays. */
struct vn_streak {
   uint32_t turns;
   uint32_t reward;
};

/* A device's state, which starts as zeros. */
struct vn_sleep {
   simple_mtx_t mutex;

   /* The newest of each. */
   struct vn_signal signals[128];
   uint32_t signal_count;
   struct vn_renderer_sync *alarms[128];
   uint32_t alarm_count;

   /* submissions that get an alarm at once */
   struct vn_streak eager;
   /* waits that do without one */
   struct vn_streak wary;
   /* a queue may be waiting for the program, so no more alarms are set */
   bool stopped;
};

/* The batches are VkSubmitInfo, VkSubmitInfo2 or VkBindSparseInfo. */
void
vn_sleep_before_submit(struct vn_queue *queue,
                       const void *batches,
                       uint32_t count);

void
vn_sleep_after_submit(struct vn_queue *queue,
                      const void *batches,
                      uint32_t count,
                      VkFence fence,
                      uint32_t seqno);

/* These may give up at any time before the deadline, with VK_NOT_READY. */
VkResult
vn_sleep_for_fences(struct vn_device *dev,
                    uint32_t count,
                    const VkFence *fences,
                    bool all,
                    uint64_t deadline);

VkResult
vn_sleep_for_semaphores(struct vn_device *dev,
                        const VkSemaphoreWaitInfo *info,
                        uint64_t deadline);

void
vn_sleep_fini(struct vn_device *dev);

#endif /* VN_SLEEP_H */
