/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_BUSY_WAIT_H
#define NEPTUNE_BUSY_WAIT_H

#include "exec/neptune_job.h"

void neptune_busy_wait_prepare(struct neptune_job *job);
void neptune_busy_wait(struct neptune_job *job);

#endif
