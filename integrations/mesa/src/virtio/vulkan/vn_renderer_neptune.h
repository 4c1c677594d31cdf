/*
 * What the parts of the Neptune renderer share.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef VN_RENDERER_NEPTUNE_H
#define VN_RENDERER_NEPTUNE_H

#include "drm-uapi/neptune_drm.h"
#include "util/sparse_array.h"
#include "util/u_dynarray.h"

#include "vn_renderer_internal.h"

struct neptune {
   struct vn_renderer base;
   struct vn_instance *instance;
   int fd;

   /* Only ever set. */
   atomic_bool lost;
   _Atomic int64_t next_state_query;

   /* A reset turns all host blobs into zeros, which in a reply or a feedback
    * slot read as VK_SUCCESS. This one is not zero until then, so that a
    * result can be checked without a system call.
    */
   struct vn_renderer_shmem *canary;

   struct vn_renderer_shmem_cache shmem_cache;
   bool has_cross_device;

   /* Guards the rest. It is held from an import until its handle is counted,
    * since the kernel returns the same handle for the same buffer.
    */
   simple_mtx_t mutex;
   /* For each GEM handle, how many neptune_bos use it. */
   struct util_sparse_array handle_users;
   /* Binary syncobjs that nobody uses. They may hold an old fence. */
   struct util_dynarray spare_syncobjs;
};

struct neptune_bo {
   struct vn_renderer_bo base;
   uint32_t handle;
   /* enum drm_neptune_bo_flags */
   uint32_t flags;
};

#define DEFINE_CAST(type, base_type)                                         \
   static inline struct type *to_##type(struct base_type *base)              \
   {                                                                         \
      return container_of(base, struct type, base);                          \
   }

DEFINE_CAST(neptune, vn_renderer)
DEFINE_CAST(neptune_bo, vn_renderer_bo)

void
neptune_mark_lost(struct vn_renderer *renderer, const char *why);

VkResult
neptune_lose(struct neptune *npt, const char *why);

VkResult
neptune_query_state(struct neptune *npt);

extern const struct vn_renderer_sync_ops neptune_sync_ops;

VkResult
neptune_wait(struct vn_renderer *renderer,
             const struct vn_renderer_wait *wait);

VkResult
neptune_submit(struct vn_renderer *renderer,
               const struct vn_renderer_submit *submit);

bool
neptune_hold_jobs(struct vn_renderer *renderer, int sync_file);

extern const struct vn_renderer_shmem_ops neptune_shmem_ops;
extern const struct vn_renderer_bo_ops neptune_bo_ops;

struct vn_renderer_shmem *
neptune_shmem_alloc(struct neptune *npt, size_t size);

void
neptune_shmem_free(struct vn_renderer *renderer,
                   struct vn_renderer_shmem *base);

#endif /* VN_RENDERER_NEPTUNE_H */
