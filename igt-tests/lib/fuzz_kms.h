/* SPDX-License-Identifier: GPL-2.0-only */
/* The fuzzer's operations on the primary node. */
#ifndef NEPTUNE_FUZZ_KMS_H
#define NEPTUNE_FUZZ_KMS_H

#include "fuzzer.h"

/* Ends with an empty entry. */
extern const struct fuzz_op fuzz_kms_ops[];

/* A legacy cursor and its buffer would outlive the file. */
void fuzz_hide_cursor(int fd);

#endif
