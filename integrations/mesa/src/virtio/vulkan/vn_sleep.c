/*
 * The GPU tells Venus of finished work by writing to memory, so a waiter has
 * to look again and again. An alarm lets it sleep: that is a job on the
 * queue's ring, whose kernel fence signals once the queue has done all that it
 * had when the job arrived.
 *
 * A wait spins briefly and then sets an alarm, unless the queue has been given
 * more work since. While waits keep outlasting the spin, each submission gets
 * its alarm at once, which also serves a program that is some frames ahead.
 *
 * An alarm can be late: the host may look for fences only now and then, or the
 * next submission may overtake the job. So a sleeper still looks up at times,
 * and if it often finds the work done, waits go back to Venus's naps.
 *
 * SPDX-License-Identifier: MIT
 */

#include "vn_sleep.h"

#include <poll.h>
#include <xf86drm.h>

#include "vn_device.h"
#include "vn_queue.h"
#include "vn_renderer.h"
#include "vn_ring.h"

/* As many as vn_relax makes before it naps. */
#define SPIN_YIELDS 15
/* A sleeper looks up after this, or after a quarter of its wait so far. */
#define LOOK_UP_NS (2 * 1000 * 1000)
/* From here on vn_relax has the wait, since it notices a renderer's death. */
#define HAND_OVER_NS (1000 * 1000 * 1000)

#define MAX_EAGER_TURNS 31
#define MAX_WARY_TURNS  255

static bool
vn_streak_take_turn(struct vn_streak *streak)
{
   if (!streak->turns)
      return false;

   streak->turns--;
   return true;
}

static void
vn_streak_extend(struct vn_streak *streak, uint32_t max_turns)
{
   streak->turns = streak->reward;
   streak->reward = MIN2(2 * streak->reward + 1, max_turns);
}

static bool
vn_can_sleep(const struct vn_device *dev)
{
   return dev->renderer->info.has_kernel_fence_waits;
}

/* submissions */

struct vn_point {
   struct vn_semaphore *sem;
   /* 0 for a binary semaphore */
   uint64_t value;
};

/* Gets one of a batch's waits or signals. Returns false past the last. */
static bool
vn_get_point(const void *batches,
             uint32_t batch,
             bool signal,
             uint32_t i,
             struct vn_point *point)
{
   const VkStructureType type = *(const VkStructureType *)batches;

#define PICK(info, what) (signal ? info->signal##what : info->wait##what)
#define PICK_ARRAY(info, what) (signal ? info->pSignal##what : info->pWait##what)

   if (type == VK_STRUCTURE_TYPE_SUBMIT_INFO_2) {
      const VkSubmitInfo2 *info = (const VkSubmitInfo2 *)batches + batch;

      if (i >= PICK(info, SemaphoreInfoCount))
         return false;

      const VkSemaphoreSubmitInfo *entry = &PICK_ARRAY(info, SemaphoreInfos)[i];

      point->sem = vn_semaphore_from_handle(entry->semaphore);
      point->value =
         point->sem->type == VK_SEMAPHORE_TYPE_TIMELINE ? entry->value : 0;
      return true;
   }

   const VkSemaphore *semaphores;
   const void *next;
   uint32_t count;

   if (type == VK_STRUCTURE_TYPE_SUBMIT_INFO) {
      const VkSubmitInfo *info = (const VkSubmitInfo *)batches + batch;

      semaphores = PICK_ARRAY(info, Semaphores);
      count = PICK(info, SemaphoreCount);
      next = info->pNext;
   } else {
      const VkBindSparseInfo *info = (const VkBindSparseInfo *)batches + batch;

      semaphores = PICK_ARRAY(info, Semaphores);
      count = PICK(info, SemaphoreCount);
      next = info->pNext;
   }
   if (i >= count)
      return false;

   *point = (struct vn_point){ vn_semaphore_from_handle(semaphores[i]) };
   if (point->sem->type == VK_SEMAPHORE_TYPE_TIMELINE) {
      const VkTimelineSemaphoreSubmitInfo *values =
         vk_find_struct_const(next, TIMELINE_SEMAPHORE_SUBMIT_INFO);

      point->value = PICK_ARRAY(values, SemaphoreValues)[i];
   }
   return true;
}

/* Whether it will be reached without more ado by the program. */
static bool
vn_point_is_promised(const struct vn_queue *queue, const struct vn_point *point)
{
   struct vn_semaphore *sem = point->sem;

   return point->value <= sem->promised ||
          point->value <= p_atomic_read(&sem->feedback.signaled_counter) ||
          vn_semaphore_to_handle(sem) == queue->sparse_semaphore;
}

/* A program may leave a queue waiting for as long as it likes, but the kernel
 * would take an alarm behind that wait for a hung job.
 */
void
vn_sleep_before_submit(struct vn_queue *queue,
                       const void *batches,
                       uint32_t count)
{
   struct vn_device *dev = vn_device_from_vk(queue->base.vk.base.device);
   struct vn_sleep *sleep = &dev->sleep;
   struct vn_point point;

   if (!vn_can_sleep(dev))
      return;

   simple_mtx_lock(&sleep->mutex);
   for (uint32_t b = 0; b < count && !sleep->stopped; b++) {
      for (uint32_t i = 0; vn_get_point(batches, b, false, i, &point); i++)
         sleep->stopped |= !vn_point_is_promised(queue, &point);
      for (uint32_t i = 0; vn_get_point(batches, b, true, i, &point); i++)
         point.sem->promised = MAX2(point.sem->promised, point.value);

      /* Nor may the wait overtake one that is on its way. */
      if (sleep->stopped)
         vn_ring_roundtrip(dev->primary_ring);
   }
   simple_mtx_unlock(&sleep->mutex);
}

/* Returns its syncobj, or 0. */
static uint32_t
vn_set_alarm_locked(struct vn_device *dev, struct vn_queue *queue)
{
   struct vn_sleep *sleep = &dev->sleep;
   struct vn_renderer_sync **alarm =
      &sleep->alarms[sleep->alarm_count % ARRAY_SIZE(sleep->alarms)];

   if (sleep->stopped ||
       (!*alarm && vn_renderer_sync_create(dev->renderer, 0,
                                           VN_RENDERER_SYNC_BINARY, alarm)) ||
       vn_queue_signal_sync(queue, queue->last_seqno, *alarm, 1))
      return 0;

   sleep->alarm_count++;
   return (*alarm)->sync_id;
}

static struct vn_signal *
vn_signal_at(struct vn_sleep *sleep, uint32_t index)
{
   return &sleep->signals[index % ARRAY_SIZE(sleep->signals)];
}

void
vn_sleep_after_submit(struct vn_queue *queue,
                      const void *batches,
                      uint32_t count,
                      VkFence fence,
                      uint32_t seqno)
{
   struct vn_device *dev = vn_device_from_vk(queue->base.vk.base.device);
   struct vn_sleep *sleep = &dev->sleep;
   struct vn_signal signal = { .queue = queue, .seqno = seqno };
   struct vn_point point;

   if (!vn_can_sleep(dev))
      return;

   simple_mtx_lock(&sleep->mutex);
   const uint32_t first = sleep->signal_count;

   queue->last_seqno = seqno;
   if (fence != VK_NULL_HANDLE) {
      signal.object = vn_fence_from_handle(fence)->base.id;
      *vn_signal_at(sleep, sleep->signal_count++) = signal;
   }
   for (uint32_t b = 0; b < count; b++) {
      for (uint32_t i = 0; vn_get_point(batches, b, true, i, &point); i++) {
         signal.object = point.sem->base.id;
         signal.value = point.value;
         if (point.value)
            *vn_signal_at(sleep, sleep->signal_count++) = signal;
      }
   }

   if (sleep->signal_count != first && vn_streak_take_turn(&sleep->eager)) {
      const uint32_t alarm = vn_set_alarm_locked(dev, queue);

      for (uint32_t i = first; i != sleep->signal_count; i++)
         vn_signal_at(sleep, i)->alarm = alarm;
   }
   simple_mtx_unlock(&sleep->mutex);
}

/* waits */

struct vn_goal {
   struct vn_device *dev;
   /* one of these two */
   struct vn_fence *fence;
   struct vn_semaphore *sem;
   uint64_t value;
};

static VkResult
vn_goal_status(const struct vn_goal *goal)
{
   const VkDevice device = vn_device_to_handle(goal->dev);
   uint64_t value;

   if (goal->fence)
      return vn_GetFenceStatus(device, vn_fence_to_handle(goal->fence));

   const VkResult result = vn_GetSemaphoreCounterValue(
      device, vn_semaphore_to_handle(goal->sem), &value);

   return result == VK_SUCCESS && value < goal->value ? VK_NOT_READY : result;
}

/* A fence's last submission, or the first that takes a timeline far enough. */
static struct vn_signal *
vn_find_signal_locked(const struct vn_goal *goal)
{
   struct vn_sleep *sleep = &goal->dev->sleep;
   const vn_object_id id = goal->sem ? goal->sem->base.id : goal->fence->base.id;
   struct vn_signal *found = NULL;

   for (uint32_t age = 1; age <= ARRAY_SIZE(sleep->signals); age++) {
      struct vn_signal *signal = vn_signal_at(sleep, sleep->signal_count - age);

      if (signal->object != id || signal->value < goal->value)
         continue;

      found = signal;
      if (signal->value == goal->value)
         break;
   }
   return found;
}

static VkResult
vn_spin(const struct vn_goal *goal)
{
   VkResult result = VK_NOT_READY;

   for (int i = 0; i < SPIN_YIELDS && result == VK_NOT_READY; i++) {
      thrd_yield();
      result = vn_goal_status(goal);
   }
   return result;
}

/* Returns the syncobj to sleep on, or 0. */
static uint32_t
vn_ask_for_alarm_locked(const struct vn_goal *goal)
{
   struct vn_signal *signal = vn_find_signal_locked(goal);

   if (!signal)
      return 0;
   if (!signal->alarm && signal->seqno == signal->queue->last_seqno)
      signal->alarm = vn_set_alarm_locked(goal->dev, signal->queue);
   return signal->alarm;
}

static void
vn_judge_alarm(struct vn_sleep *sleep, bool late, bool long_wait)
{
   simple_mtx_lock(&sleep->mutex);
   if (late) {
      vn_streak_extend(&sleep->wary, MAX_WARY_TURNS);
   } else {
      /* So the reward grows if more than one alarm in six is late. */
      sleep->wary.reward -= DIV_ROUND_UP(sleep->wary.reward, 8);
      if (long_wait)
         vn_streak_extend(&sleep->eager, MAX_EAGER_TURNS);
   }
   if (sleep->wary.turns)
      sleep->eager = (struct vn_streak){ 0 };
   simple_mtx_unlock(&sleep->mutex);
}

static VkResult
vn_sleep_on_alarm(const struct vn_goal *goal, uint32_t alarm, uint64_t deadline)
{
   const int fd = goal->dev->renderer->info.syncobj_fd;
   const uint64_t start = os_time_get_nano();
   const uint64_t end = MIN2(deadline, start + HAND_OVER_NS);

   for (uint64_t now = start; now < end; now = os_time_get_nano()) {
      const uint64_t look_up = now + MAX2(LOOK_UP_NS, (now - start) / 4);
      const bool rung =
         drmSyncobjWait(fd, &alarm, 1, MIN2(look_up, end), 0, NULL) != -ETIME;
      const VkResult result = vn_goal_status(goal);

      if (rung || result != VK_NOT_READY) {
         vn_judge_alarm(&goal->dev->sleep, !rung, now != start);
         return result;
      }
   }
   return VK_NOT_READY;
}

static VkResult
vn_sleep_until(const struct vn_goal *goal, uint64_t deadline)
{
   struct vn_sleep *sleep = &goal->dev->sleep;
   VkResult result = vn_goal_status(goal);

   if (result != VK_NOT_READY)
      return result;
   if (os_time_get_nano() >= deadline)
      return VK_TIMEOUT;

   simple_mtx_lock(&sleep->mutex);
   const struct vn_signal *signal = vn_find_signal_locked(goal);
   uint32_t alarm = signal ? signal->alarm : 0;

   if (signal && !alarm && !sleep->stopped &&
       !vn_streak_take_turn(&sleep->wary)) {
      simple_mtx_unlock(&sleep->mutex);
      result = vn_spin(goal);
      simple_mtx_lock(&sleep->mutex);

      if (result == VK_NOT_READY) {
         vn_streak_extend(&sleep->eager, MAX_EAGER_TURNS);
         alarm = vn_ask_for_alarm_locked(goal);
      } else {
         sleep->eager = (struct vn_streak){ 0 };
      }
   }
   simple_mtx_unlock(&sleep->mutex);

   return alarm ? vn_sleep_on_alarm(goal, alarm, deadline) : result;
}

static VkResult
vn_sleep_on_sync_file(const struct vn_goal *goal, uint64_t deadline)
{
   struct pollfd file = { goal->fence->payload->fd, POLLIN };
   const uint64_t now = os_time_get_nano();
   const lldiv_t left =
      lldiv(MIN2(deadline - MIN2(now, deadline), HAND_OVER_NS), 1000000000);

   if (file.fd >= 0)
      ppoll(&file, 1, &(struct timespec){ left.quot, left.rem }, NULL);
   return vn_goal_status(goal);
}

VkResult
vn_sleep_for_fences(struct vn_device *dev,
                    uint32_t count,
                    const VkFence *fences,
                    bool all,
                    uint64_t deadline)
{
   VkResult result = VK_SUCCESS;

   if (!vn_can_sleep(dev) || (count > 1 && !all))
      return VK_NOT_READY;

   for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++) {
      const struct vn_goal goal = { dev, vn_fence_from_handle(fences[i]) };

      result = goal.fence->payload->type == VN_SYNC_TYPE_IMPORTED_SYNC_FD
                  ? vn_sleep_on_sync_file(&goal, deadline)
                  : vn_sleep_until(&goal, deadline);
   }
   return result;
}

VkResult
vn_sleep_for_semaphores(struct vn_device *dev,
                        const VkSemaphoreWaitInfo *info,
                        uint64_t deadline)
{
   VkResult result = VK_SUCCESS;

   if (!vn_can_sleep(dev) ||
       (info->semaphoreCount > 1 && (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT)))
      return VK_NOT_READY;

   for (uint32_t i = 0; i < info->semaphoreCount && result == VK_SUCCESS; i++) {
      const struct vn_goal goal = {
         .dev = dev,
         .sem = vn_semaphore_from_handle(info->pSemaphores[i]),
         .value = info->pValues[i],
      };

      result = vn_sleep_until(&goal, deadline);
   }
   return result;
}

void
vn_sleep_fini(struct vn_device *dev)
{
   struct vn_sleep *sleep = &dev->sleep;

   /* The host would never answer an alarm for a queue that has gone. */
   if (sleep->alarms[0])
      vn_ring_roundtrip(dev->primary_ring);

   for (uint32_t i = 0; i < ARRAY_SIZE(sleep->alarms) && sleep->alarms[i]; i++)
      vn_renderer_sync_destroy(dev->renderer, sleep->alarms[i]);
}
