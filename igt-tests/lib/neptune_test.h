/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every test includes.
 *
 * Throughout the library, a function whose name starts with two underscores
 * returns 0 or a negative errno. The others fail the subtest.
 */
#ifndef NEPTUNE_TEST_H
#define NEPTUNE_TEST_H

#include "buffer.h"
#include "cleanup.h"
#include "deadline.h"
#include "device.h"
#include "fence.h"
#include "host.h"
#include "job.h"
#include "subtest.h"

#endif
