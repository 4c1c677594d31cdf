/*
 * The GPU tells Venus of finished work by writing to memory, so a waiter spins
 * and then looks between short naps. A thread's waits tend to be alike, though.
 * On the Neptune renderer it sleeps through the time that each of its last ones
 * has outlasted. The end is then near, so its first naps are the shortest.
 *
 * Sleeping on a kernel fence would save more CPU time in a long wait, but its
 * way through the host's threads takes longer than a nap.
 *
 * SPDX-License-Identifier: MIT
 */

#include <poll.h>

#include "vn_device.h"
#include "vn_instance.h"
#include "vn_queue.h"
#include "vn_renderer.h"

#define MS_NS (1000 * 1000)
/* About what one of vn_relax's first naps takes. */
#define NAP_NS (200 * 1000)
/* A wait that is shorter than expected ends late by this at most. */
#define MAX_SLEEP_NS MS_NS
/* By then vn_relax's naps are about as long. */
#define MAX_EXPECTED_NS (50 * MS_NS)
/* The least by which a thread that has woken too late or too early corrects that. */
#define STEP_NS (30 * 1000)
#define SHORT_NAPS 2

static thread_local struct {
   /* How long this thread's last waits are known to have lasted. */
   uint64_t ns[4];
   uint32_t count;
   /* What is added to the step, while it keeps waking too late. */
   uint64_t stride;
} vn_waits;

static bool
vn_is_neptune(const struct vn_instance *instance)
{
   return instance->renderer->info.has_kernel_fence_waits;
}

/* Waking the ring's thread takes a job, and delays what follows a short wait. */
uint64_t
vn_ring_idle_timeout_ns(const struct vn_instance *instance)
{
   return vn_is_neptune(instance) ? 4 * MS_NS : MS_NS;
}

static void
vn_note_wait(struct vn_sleep *wait)
{
   /* If the work was done after the last sleep, nobody knows since when. */
   if (wait->slept_through && !wait->num_naps) {
      wait->outlasted = wait->expected - MIN2(STEP_NS + vn_waits.stride, wait->expected);
      vn_waits.stride = MIN2(2 * vn_waits.stride + STEP_NS / 4, MAX_SLEEP_NS);
   } else {
      vn_waits.stride = vn_waits.stride * 2 / 3;
   }

   /* Waking up takes time too, which the next sleep must not add again. */
   if (wait->num_naps == 1)
      wait->outlasted = MIN2(wait->outlasted, wait->expected + STEP_NS);

   vn_waits.ns[vn_waits.count++ % ARRAY_SIZE(vn_waits.ns)] = wait->outlasted;
}

bool
vn_sleep(struct vn_relax_state *relax, VkResult result, uint64_t deadline)
{
   struct vn_sleep *wait = &relax->sleep;

   if (result == VK_SUCCESS && wait->start)
      vn_note_wait(wait);
   if (result != VK_NOT_READY || !vn_is_neptune(relax->instance))
      return false;

   const uint64_t now = os_time_get_nano();

   if (!wait->start) {
      wait->start = now;
      wait->expected = MAX_EXPECTED_NS;
      for (uint32_t i = 0; i < ARRAY_SIZE(vn_waits.ns); i++)
         wait->expected = MIN2(wait->expected, vn_waits.ns[i]);
   }

   wait->outlasted = now - wait->start;
   if (wait->expected <= NAP_NS || now >= deadline)
      return false;

   if (wait->outlasted + NAP_NS >= wait->expected) {
      if (wait->num_naps++ >= SHORT_NAPS)
         return false;

      os_time_sleep(1);
      return true;
   }

   const uint64_t left = wait->expected - wait->outlasted;
   wait->slept_through = left <= MAX_SLEEP_NS;

   /* Spinning is over. */
   relax->iter = (1 << relax->profile.busy_wait_order) - 1;
   os_time_sleep(MIN3(left, MAX_SLEEP_NS, deadline - now) / 1000);
   return true;
}

/* Only vn_relax notices a dead renderer, so it has the rest of a long wait. */
void
vn_sleep_on_sync_file(struct vn_device *dev, VkFence fence, uint64_t timeout)
{
   const struct vn_sync_payload *payload = vn_fence_from_handle(fence)->payload;

   if (vn_is_neptune(dev->instance) && timeout &&
       payload->type == VN_SYNC_TYPE_IMPORTED_SYNC_FD && payload->fd >= 0) {
      ppoll(&(struct pollfd){ payload->fd, POLLIN }, 1,
            &(struct timespec){ 0, MIN2(timeout, 100 * MS_NS) }, NULL);
   }
}
