/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM wormfab

#if !defined(_WORMFAB_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _WORMFAB_TRACE_H

#include <linux/tracepoint.h>

#include "device.h"

DECLARE_EVENT_CLASS(wormfab_frame,
	TP_PROTO(const struct wormfab_fabric *fabric,
		 const struct wormfab_desc *desc, u64 time_ns),
	TP_ARGS(fabric, desc, time_ns),
	TP_STRUCT__entry(
		__array(char, fabric, WORMFAB_MAX_NAME_LEN + 1)
		__field(u64, id)
		__field(u64, time_ns)
		__field(u32, bytes)
		__field(u16, src)
		__field(u16, dst)
	),
	TP_fast_assign(
		memcpy(__entry->fabric, fabric->name, sizeof(fabric->name));
		__entry->id = desc->id;
		__entry->time_ns = time_ns;
		__entry->bytes = desc->bytes;
		__entry->src = desc->src;
		__entry->dst = desc->dst;
	),
	TP_printk("fabric=%s id=%llu src=%u dst=%u bytes=%u time_ns=%llu",
		  __entry->fabric, __entry->id, __entry->src, __entry->dst,
		  __entry->bytes, __entry->time_ns)
);

DEFINE_EVENT(wormfab_frame, wormfab_send,
	TP_PROTO(const struct wormfab_fabric *fabric,
		 const struct wormfab_desc *desc, u64 time_ns),
	TP_ARGS(fabric, desc, time_ns)
);

/* time_ns is when the frame is due at its receiver. */
DEFINE_EVENT(wormfab_frame, wormfab_schedule,
	TP_PROTO(const struct wormfab_fabric *fabric,
		 const struct wormfab_desc *desc, u64 time_ns),
	TP_ARGS(fabric, desc, time_ns)
);

DEFINE_EVENT(wormfab_frame, wormfab_deliver,
	TP_PROTO(const struct wormfab_fabric *fabric,
		 const struct wormfab_desc *desc, u64 time_ns),
	TP_ARGS(fabric, desc, time_ns)
);

/* id is 0 for a frame that the fabric never took in. */
TRACE_EVENT(wormfab_drop,
	TP_PROTO(const struct wormfab_fabric *fabric,
		 const struct wormfab_desc *desc, unsigned int drop),
	TP_ARGS(fabric, desc, drop),
	TP_STRUCT__entry(
		__array(char, fabric, WORMFAB_MAX_NAME_LEN + 1)
		__array(char, counter, ETH_GSTRING_LEN)
		__field(u64, id)
		__field(u16, src)
		__field(u16, dst)
	),
	TP_fast_assign(
		memcpy(__entry->fabric, fabric->name, sizeof(fabric->name));
		memcpy(__entry->counter, wormfab_stat_names[drop],
		       ETH_GSTRING_LEN);
		__entry->id = desc->id;
		__entry->src = desc->src;
		__entry->dst = desc->dst;
	),
	TP_printk("fabric=%s id=%llu src=%u dst=%u %s", __entry->fabric,
		  __entry->id, __entry->src, __entry->dst, __entry->counter)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
