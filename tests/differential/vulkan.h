/* SPDX-License-Identifier: GPL-2.0-only */
/* A real job of Mesa's Venus driver, that lasts for as long as a case wants. */
#ifndef VULKAN_H
#define VULKAN_H

/* Returns a sync file for the job. */
int vulkan_job_start(void);
/* Lets the job end, and waits for its queue. */
void vulkan_job_end(void);

#endif
