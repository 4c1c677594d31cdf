/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM neptune

#if !defined(NEPTUNE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define NEPTUNE_TRACE_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(neptune_job_sized,
	TP_PROTO(u32 ctx, int ring, u64 job, u64 seqno, u32 size),
	TP_ARGS(ctx, ring, job, seqno, size),
	TP_STRUCT__entry(__field(u64, job)
			 __field(u64, seqno)
			 __field(u32, ctx)
			 __field(int, ring)
			 __field(u32, size)),
	TP_fast_assign(__entry->job = job;
		       __entry->seqno = seqno;
		       __entry->ctx = ctx;
		       __entry->ring = ring;
		       __entry->size = size;),
	TP_printk("ctx=%u ring=%d job=%llu seqno=%llu size=%u", __entry->ctx, __entry->ring,
		  __entry->job, __entry->seqno, __entry->size));

DEFINE_EVENT(neptune_job_sized, neptune_job_queue,
	     TP_PROTO(u32 ctx, int ring, u64 job, u64 seqno, u32 size),
	     TP_ARGS(ctx, ring, job, seqno, size));

DEFINE_EVENT(neptune_job_sized, neptune_job_send,
	     TP_PROTO(u32 ctx, int ring, u64 job, u64 seqno, u32 size),
	     TP_ARGS(ctx, ring, job, seqno, size));

DECLARE_EVENT_CLASS(neptune_job_result,
	TP_PROTO(u32 ctx, int ring, u64 job, u64 seqno, int error),
	TP_ARGS(ctx, ring, job, seqno, error),
	TP_STRUCT__entry(__field(u64, job)
			 __field(u64, seqno)
			 __field(u32, ctx)
			 __field(int, ring)
			 __field(int, error)),
	TP_fast_assign(__entry->job = job;
		       __entry->seqno = seqno;
		       __entry->ctx = ctx;
		       __entry->ring = ring;
		       __entry->error = error;),
	TP_printk("ctx=%u ring=%d job=%llu seqno=%llu error=%d", __entry->ctx, __entry->ring,
		  __entry->job, __entry->seqno, __entry->error));

DEFINE_EVENT(neptune_job_result, neptune_job_reply,
	     TP_PROTO(u32 ctx, int ring, u64 job, u64 seqno, int error),
	     TP_ARGS(ctx, ring, job, seqno, error));

DEFINE_EVENT(neptune_job_result, neptune_job_signal,
	     TP_PROTO(u32 ctx, int ring, u64 job, u64 seqno, int error),
	     TP_ARGS(ctx, ring, job, seqno, error));

TRACE_EVENT(neptune_job_wait,
	TP_PROTO(u32 ctx, int ring, u64 job, u64 fence_context, u64 fence_seqno),
	TP_ARGS(ctx, ring, job, fence_context, fence_seqno),
	TP_STRUCT__entry(__field(u64, job)
			 __field(u64, fence_context)
			 __field(u64, fence_seqno)
			 __field(u32, ctx)
			 __field(int, ring)),
	TP_fast_assign(__entry->job = job;
		       __entry->fence_context = fence_context;
		       __entry->fence_seqno = fence_seqno;
		       __entry->ctx = ctx;
		       __entry->ring = ring;),
	TP_printk("ctx=%u ring=%d job=%llu fence=%llu:%llu", __entry->ctx, __entry->ring,
		  __entry->job, __entry->fence_context, __entry->fence_seqno));

DECLARE_EVENT_CLASS(neptune_blob_life,
	TP_PROTO(u32 resource, u64 size),
	TP_ARGS(resource, size),
	TP_STRUCT__entry(__field(u64, size)
			 __field(u32, resource)),
	TP_fast_assign(__entry->size = size;
		       __entry->resource = resource;),
	TP_printk("resource=%u size=%llu", __entry->resource, __entry->size));

DEFINE_EVENT(neptune_blob_life, neptune_blob_create,
	     TP_PROTO(u32 resource, u64 size),
	     TP_ARGS(resource, size));

DEFINE_EVENT(neptune_blob_life, neptune_blob_free,
	     TP_PROTO(u32 resource, u64 size),
	     TP_ARGS(resource, size));

DECLARE_EVENT_CLASS(neptune_blob_place,
	TP_PROTO(u32 resource, u64 size, u64 offset),
	TP_ARGS(resource, size, offset),
	TP_STRUCT__entry(__field(u64, size)
			 __field(u64, offset)
			 __field(u32, resource)),
	TP_fast_assign(__entry->size = size;
		       __entry->offset = offset;
		       __entry->resource = resource;),
	TP_printk("resource=%u size=%llu offset=%llu", __entry->resource, __entry->size,
		  __entry->offset));

DEFINE_EVENT(neptune_blob_place, neptune_blob_map,
	     TP_PROTO(u32 resource, u64 size, u64 offset),
	     TP_ARGS(resource, size, offset));

DEFINE_EVENT(neptune_blob_place, neptune_blob_unmap,
	     TP_PROTO(u32 resource, u64 size, u64 offset),
	     TP_ARGS(resource, size, offset));

DECLARE_EVENT_CLASS(neptune_flip,
	TP_PROTO(u32 scanout, u32 resource, u64 flip),
	TP_ARGS(scanout, resource, flip),
	TP_STRUCT__entry(__field(u64, flip)
			 __field(u32, scanout)
			 __field(u32, resource)),
	TP_fast_assign(__entry->flip = flip;
		       __entry->scanout = scanout;
		       __entry->resource = resource;),
	TP_printk("scanout=%u resource=%u flip=%llu", __entry->scanout, __entry->resource,
		  __entry->flip));

DEFINE_EVENT(neptune_flip, neptune_flip_commit,
	     TP_PROTO(u32 scanout, u32 resource, u64 flip),
	     TP_ARGS(scanout, resource, flip));

DEFINE_EVENT(neptune_flip, neptune_flip_send,
	     TP_PROTO(u32 scanout, u32 resource, u64 flip),
	     TP_ARGS(scanout, resource, flip));

DEFINE_EVENT(neptune_flip, neptune_flip_done,
	     TP_PROTO(u32 scanout, u32 resource, u64 flip),
	     TP_ARGS(scanout, resource, flip));

TRACE_EVENT(neptune_kick,
	TP_PROTO(bool extra),
	TP_ARGS(extra),
	TP_STRUCT__entry(__field(bool, extra)),
	TP_fast_assign(__entry->extra = extra;),
	TP_printk("extra=%d", __entry->extra));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE neptune_trace
#include <trace/define_trace.h>
