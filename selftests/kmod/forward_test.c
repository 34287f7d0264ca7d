// SPDX-License-Identifier: MIT
/* Forwarding by the tables alone, with no daemon. */
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <sys/ioctl.h>

#include "harness.h"

#define S(n) (RIG_HOSTS + (n))

static struct rig rig;

static void set_cable(uint32_t node, uint32_t peer, bool down)
{
	uint32_t id =
		wf_port_id(rig.model->topo, node, rig_port(&rig, node, peer));

	must_call(&rig, wf_module_cable_set(rig.module, RIG_NAME, id, down,
					    &rig.err));
}

TEST(all_pairs_take_their_unloaded_delay)
{
	uint32_t src, dst;

	rig_up(&rig, 2 * MS);
	for (src = 0; src < RIG_HOSTS; src++)
		for (dst = 0; dst < RIG_HOSTS; dst++)
			if (src != dst)
				EXPECT_GE(one_way_ns(&rig, src, dst),
					  (2 + abs((int)(src - dst))) * 2 * MS);
	EXPECT_EQ(12U, rig_stat(&rig, SENT_FRAMES));
	EXPECT_EQ(12U, rig_stat(&rig, UNMODELLED));
	EXPECT_EQ(12 * sizeof(struct datagram), rig_stat(&rig, SENT_BYTES));
	EXPECT_EQ(12 * sizeof(struct datagram),
		  rig_stat(&rig, DELIVERED_BYTES));
	EXPECT_EQ(0U, rig_status(&rig).held_frames);
}

TEST(a_missing_entry_drops)
{
	rig_up(&rig, 0);
	rig_route(&rig, S(1), 3, NULL, 0);
	send_bytes(&rig, 0, 3, 1);
	EXPECT_EQ(1U, rig_stat(&rig, DROP_NO_ROUTE));
	one_way_ns(&rig, 0, 2);
	one_way_ns(&rig, 2, 3);
	EXPECT_EQ(2U, rig_stat(&rig, DELIVERED_FRAMES));
}

TEST(a_loop_drops)
{
	struct wf_hop back = { 0 };

	rig_up(&rig, 0);
	back.port = rig_port(&rig, S(2), S(1));
	rig_route(&rig, S(2), 3, &back, 1);
	send_bytes(&rig, 0, 3, 1);
	EXPECT_EQ(1U, rig_stat(&rig, DROP_LOOP));
	EXPECT_EQ(0U, rig_stat(&rig, DROP_NO_ROUTE));
}

TEST(hosts_do_not_forward)
{
	struct wf_hop wrong = { 0 };

	rig_up(&rig, 0);
	wrong.port = rig_port(&rig, S(1), 1);
	rig_route(&rig, S(1), 3, &wrong, 1);
	send_bytes(&rig, 0, 3, 1);
	EXPECT_EQ(1U, rig_stat(&rig, DROP_NO_ROUTE));
}

/* On a ring, h1 is 3 cables from h0 one way and 5 the other. */
TEST(the_first_live_hop_is_taken)
{
	struct wf_hop hops[3] = { { .port = WF_PORT_TURN } };

	rig_describe(&rig, "torus:4", 20 * MS);
	rig_create(&rig);
	rig_add_hosts(&rig);
	hops[1].port = rig_port(&rig, S(3), S(2));
	rig_route(&rig, S(3), 1, hops, 2);
	hops[1].port = rig_port(&rig, S(2), S(1));
	rig_route(&rig, S(2), 1, hops, 2);
	hops[1].port = rig_port(&rig, S(1), 1);
	rig_route(&rig, S(1), 1, hops, 2);
	hops[1].port = rig_port(&rig, S(0), S(1));
	hops[2].port = rig_port(&rig, S(0), S(3));
	rig_route(&rig, S(0), 1, hops, 3);

	set_cable(S(0), S(1), true);
	EXPECT_GE(one_way_ns(&rig, 0, 1), 100 * MS);
	set_cable(S(3), S(0), true);
	send_bytes(&rig, 0, 1, 1);
	EXPECT_EQ(1U, rig_stat(&rig, DROP_NO_ROUTE));
	set_cable(S(1), S(0), false);
	EXPECT_GE(one_way_ns(&rig, 0, 1), 60 * MS);
}

static bool is_running(uint32_t host)
{
	struct ifreq req = { .ifr_name = "fab0" };

	must(!ioctl(rig.udp[host], SIOCGIFFLAGS, &req));
	return req.ifr_flags & IFF_RUNNING;
}

TEST(carrier_follows_the_cable)
{
	rig_up(&rig, 0);
	EXPECT_TRUE(eventually(is_running(0)));
	set_cable(S(0), 0, true);
	EXPECT_TRUE(eventually(!is_running(0)));
	EXPECT_TRUE(is_running(1));
	set_cable(0, S(0), false);
	EXPECT_TRUE(eventually(is_running(0)));
	one_way_ns(&rig, 1, 0);
}

TEST(a_broadcast_reaches_every_other_host_once)
{
	uint32_t host;

	rig_up(&rig, MS);
	send_run(&rig, 0, ALL_HOSTS, 0, 3);
	for (host = 1; host < RIG_HOSTS; host++)
		EXPECT_GE(receive_run(&rig, host, 0, 3), (2 + host) * MS);
	EXPECT_EQ(3U, rig_stat(&rig, SENT_FRAMES));
	EXPECT_EQ(9U, rig_stat(&rig, DELIVERED_FRAMES));
	EXPECT_EQ(0U, rig_status(&rig).held_frames);
}

TEST(a_multicast_reaches_the_members)
{
	struct ip_mreq join = { .imr_multiaddr.s_addr = htonl(0xef010203) };
	uint32_t group = ntohl(join.imr_multiaddr.s_addr) - RIG_ADDRESS - 1;

	rig_up(&rig, 0);
	join.imr_interface = rig_address(2).sin_addr;
	ASSERT_EQ(0, setsockopt(rig.udp[2], IPPROTO_IP, IP_ADD_MEMBERSHIP,
				&join, sizeof(join)));
	join.imr_interface = rig_address(0).sin_addr;
	ASSERT_EQ(0, setsockopt(rig.udp[0], IPPROTO_IP, IP_MULTICAST_IF, &join,
				sizeof(join)));
	send_run(&rig, 0, group, 0, 2);
	receive_run(&rig, 2, 0, 2);
	EXPECT_EQ(0, poll_events(rig.udp[1], 0));
}

static void send_raw(uint16_t protocol, const struct iphdr *ip, size_t bytes)
{
	struct sockaddr_pkt to = { .spkt_device = "fab0" };
	struct ethhdr eth = { .h_proto = htons(protocol) };
	char frame[ETH_HLEN + 40] = { 0 };

	memcpy(frame, &eth, ETH_HLEN);
	memcpy(frame + ETH_HLEN, ip, sizeof(*ip));
	must(sendto(rig_socket(&rig, 0, SOCK_PACKET, 0), frame,
		    ETH_HLEN + bytes, 0, (struct sockaddr *)&to,
		    sizeof(to)) > 0);
}

TEST(other_and_broken_frames_drop)
{
	struct iphdr ip = { .version = 4, .ihl = 5, .protocol = IPPROTO_TCP };

	rig_up(&rig, 0);
	ip.daddr = rig_address(1).sin_addr.s_addr;
	send_raw(ETH_P_ARP, &ip, 40);
	send_raw(ETH_P_IPV6, &ip, 40);
	send_raw(ETH_P_IP, &ip, 19);
	send_raw(ETH_P_IP, &ip, 39);
	ip.protocol = IPPROTO_UDP;
	ip.ihl = 15;
	send_raw(ETH_P_IP, &ip, 40);
	EXPECT_EQ(5U, rig_stat(&rig, DROP_NOT_IPV4));
	EXPECT_EQ(0U, rig_stat(&rig, SENT_FRAMES));
}

static void set_mtu(uint32_t host, int mtu)
{
	struct ifreq req = { .ifr_name = "fab0", .ifr_mtu = mtu };

	must(!ioctl(rig.udp[host], SIOCSIFMTU, &req));
}

TEST(unreachable_receivers_drop)
{
	rig_up(&rig, 0);
	send_bytes(&rig, 0, RIG_HOSTS, 1);
	EXPECT_EQ(1U, rig_stat(&rig, DROP_NO_HOST));

	set_mtu(1, 1000);
	send_bytes(&rig, 0, 1, 2000);
	EXPECT_TRUE(eventually(rig_stat(&rig, DROP_TOO_BIG) == 1));

	rig_set_up(&rig, 1, false);
	send_bytes(&rig, 0, 1, 1);
	EXPECT_EQ(1U, rig_stat(&rig, DROP_HOST_DOWN));

	set_mtu(1, ETH_MAX_MTU);
	rig_set_up(&rig, 1, true);
	one_way_ns(&rig, 0, 1);
}

TEST(five_thousand_frames_fly_at_once)
{
	const uint64_t path_ns = 100 * MS;

	rig_up(&rig, path_ns / 5);
	send_run(&rig, 0, 3, 0, 5000);
	EXPECT_GE(receive_run(&rig, 3, 0, 5000), path_ns);

	/* Long enough that even a slow guest has sent all before any arrives. */
	rig_set_costs(&rig, WORMFAB_MAX_COST_NS);
	send_run(&rig, 0, 3, 0, 5000);
	EXPECT_EQ(5000U, rig_status(&rig).held_frames);
	EXPECT_EQ(0U, rig_stat(&rig, QUEUE_STOPS));
}

TEST(the_memory_limit_stops_the_queue_and_loses_nothing)
{
	rig_describe(&rig, RIG_TOPOLOGY, 10 * MS);
	rig.fabric.hold_bytes = 100 * 4096;
	rig_create(&rig);
	rig_add_hosts(&rig);

	send_run(&rig, 0, 3, 0, 1500);
	EXPECT_LE(rig_status(&rig).held_frames, 100U);
	receive_run(&rig, 3, 0, 1500);
}

TEST(a_shorter_path_does_not_overtake)
{
	rig_up(&rig, 50 * MS);
	send_run(&rig, 0, 3, 0, 10);
	rig_set_costs(&rig, 0);
	send_run(&rig, 0, 3, 10, 10);
	receive_run(&rig, 3, 0, 20);
}

RIG_MAIN
