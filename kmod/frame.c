// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that a fabric holds.
 *
 * A frame starts undecided, and is posted to the daemon's ring as soon as that
 * has room. Each receiver then gets one decision, from a verdict or, without a
 * daemon, from the route's unloaded delay. The decision becomes an event in the
 * receiver's queue, which its timer and NAPI work through. A broadcast sheds a
 * clone for each decision but the last, so only undecided frames have several
 * receivers.
 *
 * Apart from all that, a frame is charged to its socket until it leaves: at an
 * event in the sender's queue, or failing that when it arrives.
 *
 * A frame is never refused for lack of room. The sender's queue is stopped
 * after it, so the limits are overshot by at most one frame for each host.
 */

#include <linux/bitmap.h>
#include <linux/slab.h>

#include "daemon.h"
#include "device.h"
#include "frame.h"
#include "packet.h"
#include "table.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Makes hold_bytes a limit on the number of frames as well. */
#define WORMFAB_MIN_FRAME_BYTES	4096U

struct wormfab_event {
	struct rb_node node;		/* in wormfab_host.events, or empty */
	u64 time_ns;
	struct wormfab_frame *frame;
};

struct wormfab_frame {
	struct wormfab_desc desc;
	struct sk_buff *skb;
	struct rb_node undecided;	/* in wormfab_fabric.undecided, or empty */
	struct list_head charged;	/* in wormfab_host.charged, or empty */
	struct wormfab_event departure;
	struct wormfab_event arrival;
	u64 unloaded_ns;		/* to desc.dst */
	u32 held_bytes;			/* for each receiver */
	u32 nr_receivers;
	unsigned long receivers[];	/* of a broadcast */
};

#define undecided_frame(node) rb_entry_safe(node, struct wormfab_frame, undecided)
#define node_event(ptr) rb_entry_safe(ptr, struct wormfab_event, node)

static bool wormfab_frame_less(struct rb_node *a, const struct rb_node *b)
{
	return undecided_frame(a)->desc.id < undecided_frame(b)->desc.id;
}

static int wormfab_frame_cmp(const void *key, const struct rb_node *node)
{
	u64 a = *(const u64 *)key, b = undecided_frame(node)->desc.id;

	return a < b ? -1 : a > b;
}

/* Events at the same time go in the order of sending. */
static bool wormfab_event_less(struct rb_node *a, const struct rb_node *b)
{
	const struct wormfab_event *x = node_event(a), *y = node_event(b);

	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns;
	return x->frame->desc.id < y->frame->desc.id;
}

static struct wormfab_event *wormfab_event_first(struct wormfab_host *host)
{
	return node_event(rb_first_cached(&host->events));
}

static void wormfab_event_add(struct wormfab_host *host,
			      struct wormfab_event *event, u64 time_ns)
{
	event->time_ns = time_ns;
	if (rb_add_cached(&event->node, &host->events, wormfab_event_less))
		wormfab_link_poll_at(host->link, time_ns);
}

static void wormfab_event_del(struct wormfab_fabric *fabric, u32 host,
			      struct wormfab_event *event)
{
	if (RB_EMPTY_NODE(&event->node))
		return;

	rb_erase_cached(&event->node, &fabric->hosts[host].events);
	RB_CLEAR_NODE(&event->node);
}

static bool wormfab_is_full(const struct wormfab_fabric *fabric)
{
	return fabric->unposted || fabric->held_bytes >= fabric->hold_bytes;
}

static void wormfab_queue_stop(struct wormfab_link *link)
{
	struct wormfab_fabric *fabric = link->fabric;

	netif_stop_queue(link->dev);
	list_move_tail(&fabric->hosts[link->host].stopped, &fabric->stopped);
	wormfab_count(fabric, link->host, WORMFAB_A_STATS_QUEUE_STOPS, 1);
}

static void wormfab_queues_wake(struct wormfab_fabric *fabric)
{
	struct wormfab_host *host, *next;

	if (wormfab_is_full(fabric))
		return;

	list_for_each_entry_safe(host, next, &fabric->stopped, stopped) {
		list_del_init(&host->stopped);
		netif_wake_queue(host->link->dev);
	}
}

static enum skb_drop_reason wormfab_drop_reason(unsigned int drop)
{
	switch (drop) {
	case WORMFAB_A_STATS_DROP_NO_ROUTE:
	case WORMFAB_A_STATS_DROP_LOOP:
		return SKB_DROP_REASON_IP_OUTNOROUTES;
	case WORMFAB_A_STATS_DROP_NO_HOST:
		return SKB_DROP_REASON_OTHERHOST;
	case WORMFAB_A_STATS_DROP_NOT_IPV4:
		return SKB_DROP_REASON_UNHANDLED_PROTO;
	case WORMFAB_A_STATS_DROP_HOST_DOWN:
		return SKB_DROP_REASON_DEV_READY;
	case WORMFAB_A_STATS_DROP_TOO_BIG:
		return SKB_DROP_REASON_PKT_TOO_BIG;
	case WORMFAB_A_STATS_DROP_NO_MEMORY:
		return SKB_DROP_REASON_NOMEM;
	default:
		return SKB_DROP_REASON_NOT_SPECIFIED;
	}
}

static void wormfab_count_drop(struct wormfab_fabric *fabric,
			       const struct wormfab_desc *desc,
			       unsigned int drop, u32 n)
{
	struct wormfab_link *link = fabric->hosts[desc->src].link;

	trace_wormfab_drop(fabric, desc, drop);
	wormfab_count(fabric, desc->src, drop, n);
	if (link)
		dev_core_stats_tx_dropped_inc(link->dev);
}

static struct wormfab_frame *
wormfab_frame_alloc(const struct wormfab_desc *desc, u32 bitmap_hosts)
{
	struct wormfab_frame *frame;

	frame = kzalloc(struct_size(frame, receivers, BITS_TO_LONGS(bitmap_hosts)),
			GFP_ATOMIC | __GFP_NOWARN);
	if (!frame)
		return NULL;

	frame->desc = *desc;
	frame->nr_receivers = 1;
	frame->departure.frame = frame;
	frame->arrival.frame = frame;
	RB_CLEAR_NODE(&frame->departure.node);
	RB_CLEAR_NODE(&frame->arrival.node);
	RB_CLEAR_NODE(&frame->undecided);
	INIT_LIST_HEAD(&frame->charged);
	return frame;
}

static void wormfab_frame_leave(struct wormfab_fabric *fabric,
				struct wormfab_frame *frame)
{
	wormfab_event_del(fabric, frame->desc.src, &frame->departure);
	list_del_init(&frame->charged);
	skb_orphan(frame->skb);
}

static void wormfab_frame_set_decided(struct wormfab_fabric *fabric,
				      struct wormfab_frame *frame)
{
	if (RB_EMPTY_NODE(&frame->undecided))
		return;

	if (fabric->unposted == frame)
		fabric->unposted = undecided_frame(rb_next(&frame->undecided));
	rb_erase(&frame->undecided, &fabric->undecided);
	RB_CLEAR_NODE(&frame->undecided);
}

static void wormfab_frame_unhold(struct wormfab_fabric *fabric,
				 const struct wormfab_frame *frame, u32 n)
{
	fabric->held_frames -= n;
	fabric->held_bytes -= (u64)frame->held_bytes * n;
}

/* Frees a frame in any state, and returns its packet. */
static struct sk_buff *wormfab_frame_free(struct wormfab_fabric *fabric,
					  struct wormfab_frame *frame)
{
	struct sk_buff *skb = frame->skb;

	wormfab_frame_leave(fabric, frame);
	wormfab_frame_set_decided(fabric, frame);
	wormfab_event_del(fabric, frame->desc.dst, &frame->arrival);
	wormfab_frame_unhold(fabric, frame, frame->nr_receivers);
	kfree(frame);
	return skb;
}

static void wormfab_frame_drop(struct wormfab_fabric *fabric,
			       struct wormfab_frame *frame, unsigned int drop)
{
	wormfab_count_drop(fabric, &frame->desc, drop, frame->nr_receivers);
	kfree_skb_reason(wormfab_frame_free(fabric, frame),
			 wormfab_drop_reason(drop));
}

static struct wormfab_frame *
wormfab_frame_clone(const struct wormfab_frame *frame)
{
	struct wormfab_frame *clone = wormfab_frame_alloc(&frame->desc, 0);

	if (!clone)
		return NULL;

	clone->held_bytes = frame->held_bytes;
	clone->skb = skb_clone(frame->skb, GFP_ATOMIC);
	if (!clone->skb) {
		kfree(clone);
		return NULL;
	}
	return clone;
}

/*
 * Takes one receiver off an undecided frame. Returns a frame for that receiver
 * alone, or NULL if it had to be dropped.
 */
static struct wormfab_frame *
wormfab_frame_take(struct wormfab_fabric *fabric, struct wormfab_frame *frame,
		   u32 dst)
{
	struct wormfab_frame *own = frame;
	unsigned int drop = 0;

	if (frame->nr_receivers == 1) {
		wormfab_frame_set_decided(fabric, frame);
	} else {
		__clear_bit(dst, frame->receivers);
		frame->nr_receivers--;
		own = wormfab_frame_clone(frame);
		if (!own) {
			wormfab_count_drop(fabric, &frame->desc,
					   WORMFAB_A_STATS_DROP_NO_MEMORY, 1);
			wormfab_frame_unhold(fabric, frame, 1);
			return NULL;
		}
	}

	/* A unicast frame's route was walked when it was sent. */
	if (own->desc.dst == WORMFAB_BROADCAST) {
		own->desc.dst = dst;
		rcu_read_lock();
		drop = wormfab_table_walk(fabric, rcu_dereference(fabric->table),
					  own->desc.src, dst, &own->unloaded_ns);
		rcu_read_unlock();
	}
	if (!drop && !fabric->hosts[dst].link)
		drop = WORMFAB_A_STATS_DROP_HOST_DOWN;
	if (drop) {
		wormfab_frame_drop(fabric, own, drop);
		return NULL;
	}
	return own;
}

static u64 *wormfab_last_arrival_ns(struct wormfab_fabric *fabric, u32 src,
				    u32 dst)
{
	return &fabric->last_arrival_ns[src * fabric->nr_hosts + dst];
}

static void wormfab_frame_arrive_at(struct wormfab_fabric *fabric,
				    struct wormfab_frame *frame, u64 time_ns)
{
	const struct wormfab_desc *desc = &frame->desc;
	u64 *last_ns;

	time_ns = max(time_ns, desc->sent_ns);

	/* A pair's data stays in order, whoever timed the frame before. */
	if (!(desc->flags & WORMFAB_DESC_F_NO_BANDWIDTH)) {
		last_ns = wormfab_last_arrival_ns(fabric, desc->src, desc->dst);
		time_ns = max(time_ns, *last_ns);
		*last_ns = time_ns;
	}

	trace_wormfab_schedule(fabric, desc, time_ns);
	wormfab_event_add(&fabric->hosts[desc->dst], &frame->arrival, time_ns);
}

static void wormfab_frame_unmodelled(struct wormfab_fabric *fabric,
				     struct wormfab_frame *frame)
{
	u32 n = frame->nr_receivers, dst = frame->desc.dst;
	bool broadcast = dst == WORMFAB_BROADCAST;
	struct wormfab_frame *own;

	wormfab_frame_leave(fabric, frame);
	while (n--) {
		if (broadcast)
			dst = find_first_bit(frame->receivers, fabric->nr_hosts);

		own = wormfab_frame_take(fabric, frame, dst);
		if (!own)
			continue;

		wormfab_count(fabric, own->desc.src, WORMFAB_A_STATS_UNMODELLED, 1);
		wormfab_frame_arrive_at(fabric, own,
					own->desc.sent_ns + own->unloaded_ns);
	}
}

/* Decides, in the order of sending, every frame that a daemon left undecided. */
void wormfab_frame_fall_back(struct wormfab_fabric *fabric)
{
	struct wormfab_frame *frame;

	while ((frame = undecided_frame(rb_first(&fabric->undecided))))
		wormfab_frame_unmodelled(fabric, frame);
	wormfab_queues_wake(fabric);
}

void wormfab_frame_purge_undecided(struct wormfab_fabric *fabric)
{
	struct wormfab_frame *frame;

	while ((frame = undecided_frame(rb_first(&fabric->undecided))))
		wormfab_frame_drop(fabric, frame, WORMFAB_A_STATS_DROP_HOST_DOWN);
}

/* Fills the daemon's ring, and wakes the queues if that made room. */
void wormfab_frame_post(struct wormfab_fabric *fabric)
{
	struct wormfab_frame *frame;

	while ((frame = fabric->unposted) &&
	       wormfab_daemon_post(fabric->daemon, &frame->desc))
		fabric->unposted = undecided_frame(rb_next(&frame->undecided));
	wormfab_queues_wake(fabric);
}

static bool wormfab_frame_awaits(const struct wormfab_fabric *fabric,
				 const struct wormfab_frame *frame, u32 dst)
{
	if (frame->desc.dst != WORMFAB_BROADCAST)
		return dst == frame->desc.dst;
	return dst < fabric->nr_hosts && test_bit(dst, frame->receivers);
}

/* Returns false, with nothing changed, if the verdict makes no sense. */
static bool wormfab_frame_apply(struct wormfab_fabric *fabric,
				struct wormfab_frame *frame,
				const struct wormfab_verdict *verdict)
{
	/* The first test spares most verdicts a reading of the clock. */
	if (verdict->time_ns > frame->desc.sent_ns + WORMFAB_HORIZON_NS &&
	    verdict->time_ns > ktime_get_ns() + WORMFAB_HORIZON_NS)
		return false;

	switch (verdict->action) {
	case WORMFAB_LEAVE:
		if (verdict->host != frame->desc.src ||
		    list_empty(&frame->charged) ||
		    !RB_EMPTY_NODE(&frame->departure.node))
			return false;

		wormfab_event_add(&fabric->hosts[frame->desc.src],
				  &frame->departure, verdict->time_ns);
		return true;
	case WORMFAB_ARRIVE:
	case WORMFAB_DROP:
		if (!wormfab_frame_awaits(fabric, frame, verdict->host))
			return false;

		frame = wormfab_frame_take(fabric, frame, verdict->host);
		if (frame && verdict->action == WORMFAB_ARRIVE)
			wormfab_frame_arrive_at(fabric, frame, verdict->time_ns);
		else if (frame)
			wormfab_frame_drop(fabric, frame,
					   WORMFAB_A_STATS_DROP_VERDICT);
		return true;
	default:
		return false;
	}
}

/* @verdict is a private copy, of which no field has been checked. */
void wormfab_frame_judge(struct wormfab_fabric *fabric,
			 const struct wormfab_verdict *verdict)
{
	u64 last_posted_id = fabric->unposted ? fabric->unposted->desc.id - 1 :
						fabric->last_id;
	struct wormfab_frame *frame;
	u64 *count = fabric->stats.count;

	if (!verdict->id || verdict->id > last_posted_id) {
		count[WORMFAB_A_STATS_BAD_VERDICTS]++;
		return;
	}

	/* A daemon cannot know that a frame was purged, or went on without it. */
	frame = undecided_frame(rb_find(&verdict->id, &fabric->undecided,
					wormfab_frame_cmp));
	if (!frame)
		count[WORMFAB_A_STATS_STALE_VERDICTS]++;
	else if (!wormfab_frame_apply(fabric, frame, verdict))
		count[WORMFAB_A_STATS_BAD_VERDICTS]++;
}

/* The part of sending that needs no lock. Returns 0 or a drop counter. */
static unsigned int wormfab_frame_new(struct wormfab_fabric *fabric,
				      struct sk_buff *skb,
				      struct wormfab_desc *desc,
				      struct wormfab_frame **new)
{
	const struct wormfab_table *table;
	struct wormfab_frame *frame;
	u64 unloaded_ns = 0;
	unsigned int drop;
	bool broadcast;

	drop = wormfab_packet_prepare(fabric, skb, desc);
	if (drop)
		return drop;

	broadcast = desc->dst == WORMFAB_BROADCAST;
	if (broadcast && fabric->nr_hosts == 1)
		return WORMFAB_A_STATS_DROP_NO_HOST;

	rcu_read_lock();
	table = rcu_dereference(fabric->table);
	desc->generation = table ? table->generation : 0;
	if (!broadcast)
		drop = wormfab_table_walk(fabric, table, desc->src, desc->dst,
					  &unloaded_ns);
	rcu_read_unlock();
	if (drop)
		return drop;

	frame = wormfab_frame_alloc(desc, broadcast ? fabric->nr_hosts : 0);
	if (!frame)
		return WORMFAB_A_STATS_DROP_NO_MEMORY;

	frame->skb = skb;
	frame->unloaded_ns = unloaded_ns;
	frame->held_bytes = max(skb->truesize, WORMFAB_MIN_FRAME_BYTES);
	if (broadcast) {
		bitmap_set(frame->receivers, 0, fabric->nr_hosts);
		__clear_bit(desc->src, frame->receivers);
		frame->nr_receivers = fabric->nr_hosts - 1;
	}
	*new = frame;
	return 0;
}

static void wormfab_frame_admit(struct wormfab_fabric *fabric,
				struct wormfab_frame *frame)
{
	struct wormfab_desc *desc = &frame->desc;

	/* Stamped under the lock, so that times rise with ids. */
	desc->id = ++fabric->last_id;
	desc->sent_ns = ktime_get_ns();
	trace_wormfab_send(fabric, desc, desc->sent_ns);

	wormfab_count(fabric, desc->src, WORMFAB_A_STATS_SENT_FRAMES, 1);
	wormfab_count(fabric, desc->src, WORMFAB_A_STATS_SENT_BYTES, desc->bytes);
	fabric->held_frames += frame->nr_receivers;
	fabric->held_bytes += (u64)frame->held_bytes * frame->nr_receivers;

	if (fabric->daemon_state != WORMFAB_DAEMON_STATE_ATTACHED) {
		wormfab_frame_unmodelled(fabric, frame);
		return;
	}

	if (RB_EMPTY_ROOT(&fabric->undecided))
		wormfab_daemon_watch(fabric->daemon);

	list_add_tail(&frame->charged, &fabric->hosts[desc->src].charged);
	rb_add(&frame->undecided, &fabric->undecided, wormfab_frame_less);
	if (!fabric->unposted && !wormfab_daemon_post(fabric->daemon, desc))
		fabric->unposted = frame;
}

void wormfab_frame_send(struct wormfab_link *link, struct sk_buff *skb)
{
	struct wormfab_desc desc = { .src = link->host };
	struct wormfab_fabric *fabric = link->fabric;
	struct wormfab_frame *frame = NULL;
	unsigned int drop;

	drop = wormfab_frame_new(fabric, skb, &desc, &frame);

	spin_lock(&fabric->lock);
	/* A sender that bypasses the qdisc can race with ndo_stop. */
	if (unlikely(!fabric->hosts[link->host].link))
		drop = WORMFAB_A_STATS_DROP_HOST_DOWN;

	if (unlikely(drop)) {
		wormfab_count_drop(fabric, &desc, drop, 1);
		kfree(frame);
		kfree_skb_reason(skb, wormfab_drop_reason(drop));
	} else {
		dev_sw_netstats_tx_add(link->dev, 1, skb->len);
		wormfab_frame_admit(fabric, frame);
		if (unlikely(wormfab_is_full(fabric)))
			wormfab_queue_stop(link);
	}
	spin_unlock(&fabric->lock);
}

static void wormfab_frame_arrive(struct wormfab_link *link,
				 struct wormfab_frame *frame, u64 now_ns,
				 struct sk_buff_head *arrived)
{
	u64 late_ns = now_ns - frame->arrival.time_ns;
	struct wormfab_fabric *fabric = link->fabric;

	if (!is_skb_forwardable(link->dev, frame->skb)) {
		wormfab_frame_drop(fabric, frame, WORMFAB_A_STATS_DROP_TOO_BIG);
		return;
	}

	trace_wormfab_deliver(fabric, &frame->desc, now_ns);
	wormfab_count(fabric, link->host, WORMFAB_A_STATS_DELIVERED_FRAMES, 1);
	wormfab_count(fabric, link->host, WORMFAB_A_STATS_DELIVERED_BYTES,
		      frame->desc.bytes);
	wormfab_count(fabric, link->host, WORMFAB_A_STATS_LATE_NS, late_ns);
	fabric->lateness[min(fls64(late_ns), WORMFAB_LATE_BUCKETS - 1)]++;

	__skb_queue_tail(arrived, wormfab_frame_free(fabric, frame));
}

/* Handles up to @budget of a host's events that are due, and says how many. */
int wormfab_frame_release(struct wormfab_link *link, int budget,
			  struct sk_buff_head *arrived)
{
	struct wormfab_fabric *fabric = link->fabric;
	struct wormfab_host *host = &fabric->hosts[link->host];
	struct wormfab_event *event;
	u64 now_ns;
	int done;

	spin_lock(&fabric->lock);
	now_ns = ktime_get_ns();
	for (done = 0; done < budget; done++) {
		event = wormfab_event_first(host);
		if (!event)
			break;
		if (event->time_ns > now_ns) {
			wormfab_link_poll_at(link, event->time_ns);
			break;
		}

		if (event == &event->frame->departure)
			wormfab_frame_leave(fabric, event->frame);
		else
			wormfab_frame_arrive(link, event->frame, now_ns, arrived);
	}
	wormfab_queues_wake(fabric);
	spin_unlock(&fabric->lock);

	return done;
}

/*
 * Drops the frames that have not left @id, and those timed to arrive there.
 * Undecided frames for it are dropped when they are decided.
 */
static void wormfab_frame_purge_host(struct wormfab_fabric *fabric, u32 id)
{
	struct wormfab_host *host = &fabric->hosts[id];
	struct wormfab_frame *frame, *next;
	struct wormfab_event *event;
	u32 i;

	list_for_each_entry_safe(frame, next, &host->charged, charged)
		wormfab_frame_drop(fabric, frame, WORMFAB_A_STATS_DROP_HOST_DOWN);
	while ((event = wormfab_event_first(host)))
		wormfab_frame_drop(fabric, event->frame,
				   WORMFAB_A_STATS_DROP_HOST_DOWN);

	/* What comes next need not wait for frames that are gone. */
	for (i = 0; i < fabric->nr_hosts; i++) {
		*wormfab_last_arrival_ns(fabric, i, id) = 0;
		*wormfab_last_arrival_ns(fabric, id, i) = 0;
	}

	list_del_init(&host->stopped);
	wormfab_queues_wake(fabric);
}

/* Brings a host up on @link, or with NULL takes it down. */
void wormfab_frame_set_link(struct wormfab_fabric *fabric, u32 host,
			    struct wormfab_link *link)
{
	spin_lock_bh(&fabric->lock);
	if (!link)
		wormfab_frame_purge_host(fabric, host);
	fabric->hosts[host].link = link;
	spin_unlock_bh(&fabric->lock);
}
