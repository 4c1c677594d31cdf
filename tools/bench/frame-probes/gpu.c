// SPDX-License-Identifier: GPL-2.0-only
/*
 * A layer for the host's lavapipe. While the file $SPACED exists, a submit that draws
 * takes as long as a game's frame takes a GPU, and as little of the CPU. Its end is noted.
 */
#include <pthread.h>
#include <search.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "frame.h"
#include "layer.h"
#include "stamp.h"

/* The command buffers that draw. Venus records and submits in one thread. */
static void *drawing;

/* Submit n waits for @may_start to be n, and then sets @has_ended to that. */
static VkSemaphore may_start, has_ended;
static uint64_t num_submits;
static sem_t submitted;

static int compare(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

static VkResult begin(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
	tdelete(commands, &drawing, compare);
	return NEXT(vkBeginCommandBuffer)(commands, info);
}

static void draw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances,
		 uint32_t first_vertex, uint32_t first_instance)
{
	tsearch(commands, &drawing, compare);
	NEXT(vkCmdDraw)(commands, vertices, instances, first_vertex, first_instance);
}

static void *run_gpu(void *unused)
{
	hurry();

	for (uint64_t n = 1; !sem_wait(&submitted); n++) {
		usleep(FRAME_US);
		NEXT(vkSignalSemaphore)(device, &(VkSemaphoreSignalInfo) {
			.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
			.semaphore = may_start,
			.value = n,
		});
		NEXT(vkWaitSemaphores)(device, &(VkSemaphoreWaitInfo) {
			.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
			.semaphoreCount = 1,
			.pSemaphores = &has_ended,
			.pValues = &n,
		}, UINT64_MAX);
		stamp("rendered");
	}
	return NULL;
}

static void start_gpu(void)
{
	VkSemaphoreCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
		.pNext = &(VkSemaphoreTypeCreateInfo) {
			.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
			.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
		},
	};
	pthread_t thread;

	if (NEXT(vkCreateSemaphore)(device, &info, NULL, &may_start) ||
	    NEXT(vkCreateSemaphore)(device, &info, NULL, &has_ended) ||
	    sem_init(&submitted, 0, 0) || pthread_create(&thread, NULL, run_gpu, NULL))
		abort();
}

/* Has the queue wait for the start of the newest submit, or signal its end. */
static void mark(VkQueue queue, bool end)
{
	VkSubmitInfo info = {
		.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
		.pNext = &(VkTimelineSemaphoreSubmitInfo) {
			.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
			.waitSemaphoreValueCount = !end,
			.pWaitSemaphoreValues = &num_submits,
			.signalSemaphoreValueCount = end,
			.pSignalSemaphoreValues = &num_submits,
		},
		.waitSemaphoreCount = !end,
		.pWaitSemaphores = &may_start,
		.pWaitDstStageMask = &(VkPipelineStageFlags) { VK_PIPELINE_STAGE_ALL_COMMANDS_BIT },
		.signalSemaphoreCount = end,
		.pSignalSemaphores = &has_ended,
	};

	if (NEXT(vkQueueSubmit)(queue, 1, &info, VK_NULL_HANDLE))
		abort();
}

/* Returns whether the submit that follows is held. */
static bool hold(VkQueue queue, bool draws)
{
	if (!draws || !frames_are_spaced())
		return false;

	if (!num_submits++)
		start_gpu();
	mark(queue, false);
	sem_post(&submitted);
	return true;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
	bool draws = false, held;
	VkResult result;

	for (const VkSubmitInfo *info = infos; info < infos + count; info++)
		for (uint32_t i = 0; i < info->commandBufferCount; i++)
			draws |= !!tfind(info->pCommandBuffers[i], &drawing, compare);

	held = hold(queue, draws);
	result = NEXT(vkQueueSubmit)(queue, count, infos, fence);
	if (held)
		mark(queue, true);
	return result;
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
	bool draws = false, held;
	VkResult result;

	for (const VkSubmitInfo2 *info = infos; info < infos + count; info++)
		for (uint32_t i = 0; i < info->commandBufferInfoCount; i++)
			draws |= !!tfind(info->pCommandBufferInfos[i].commandBuffer, &drawing,
					 compare);

	held = hold(queue, draws);
	result = NEXT(vkQueueSubmit2)(queue, count, infos, fence);
	if (held)
		mark(queue, true);
	return result;
}

const uint32_t layer_api_version = VK_API_VERSION_1_2;
const struct hook layer_hooks[] = {
	HOOK(vkBeginCommandBuffer, begin),
	HOOK(vkCmdDraw, draw),
	HOOK(vkQueueSubmit, submit),
	HOOK(vkQueueSubmit2, submit2),
	{}
};
