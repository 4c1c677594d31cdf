/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_COMMIT_H
#define NEPTUNE_COMMIT_H

#include "compat/neptune_compat.h"

int neptune_commit_module_init(void);
void neptune_commit_module_exit(void);

int neptune_atomic_commit(struct drm_device *drm, struct neptune_commit *commit, bool nonblock);
void neptune_atomic_commit_tail(struct neptune_commit *commit);

#endif
