/* SPDX-License-Identifier: GPL-2.0-only */
/* What nearly every file needs of the C library and of IGT. */
#ifndef NEPTUNE_COMMON_H
#define NEPTUNE_COMMON_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "igt_standin.h"

#define KIB	1024ULL
#define MIB	(1024 * KIB)

#endif
