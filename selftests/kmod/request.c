// SPDX-License-Identifier: MIT
#include <netlink/genl/ctrl.h>

#include "request.h"

struct nl_msg *request(struct rig *rig, int cmd)
{
	bool dump = cmd == WORMFAB_CMD_FABRIC_LIST ||
		    cmd == WORMFAB_CMD_CABLE_GET ||
		    cmd == WORMFAB_CMD_TABLE_GET;
	struct nl_msg *msg = wf_nl_request(rig->module, cmd,
					   dump ? NLM_F_DUMP : 0, RIG_NAME);

	must(msg);
	if (cmd == WORMFAB_CMD_FABRIC_LIST)
		nlmsg_hdr(msg)->nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN);
	return msg;
}

int request_send(struct rig *rig, struct nl_msg *msg)
{
	return wf_nl_call(rig->module->genl, msg, RIG_NAME, NULL, NULL,
			  &rig->err);
}

struct nl_msg *request_fabric(struct rig *rig, uint32_t nr_hosts,
			      uint32_t nr_nodes, uint16_t nr_ports)
{
	struct nl_msg *msg = request(rig, WORMFAB_CMD_FABRIC_NEW);
	uint16_t *ports;

	nla_put_u32(msg, WORMFAB_A_HOSTS, nr_hosts);
	nla_put_u32(msg, WORMFAB_A_ADDRESS, htonl(RIG_ADDRESS));
	nla_put_u32(msg, WORMFAB_A_PREFIX_LEN, RIG_PREFIX_LEN);
	ports = nla_data(nla_reserve(msg, WORMFAB_A_NODE_PORTS,
				     nr_nodes * sizeof(*ports)));
	while (nr_nodes--)
		ports[nr_nodes] = nr_ports;
	return msg;
}

struct nl_msg *request_cable(struct rig *rig, uint32_t port_id,
			     uint32_t peer_id)
{
	struct nl_msg *msg = request(rig, WORMFAB_CMD_CABLE_SET);
	struct nlattr *nest = nla_nest_start(msg, WORMFAB_A_CABLE);

	nla_put_u32(msg, WORMFAB_A_CABLE_PORT, port_id);
	nla_put_u32(msg, WORMFAB_A_CABLE_PEER, peer_id);
	nla_put_u64(msg, WORMFAB_A_CABLE_COST_NS, 0);
	nla_put_u8(msg, WORMFAB_A_CABLE_DOWN, false);
	nla_nest_end(msg, nest);
	return msg;
}

struct nl_msg *request_draft(struct rig *rig, uint32_t nr_states)
{
	struct nl_msg *msg = request(rig, WORMFAB_CMD_TABLE_BEGIN);

	nla_put_u32(msg, WORMFAB_A_STATES, nr_states);
	return msg;
}

struct nl_msg *request_piece(struct rig *rig, uint32_t node,
			     uint32_t pool_words, uint32_t offset, int bytes)
{
	struct nl_msg *msg = request(rig, WORMFAB_CMD_TABLE_SET);
	struct nlattr *nest = nla_nest_start(msg, WORMFAB_A_PIECE);

	nla_put_u32(msg, WORMFAB_A_PIECE_NODE, node);
	nla_put_u32(msg, WORMFAB_A_PIECE_POOL_WORDS, pool_words);
	nla_put_u32(msg, WORMFAB_A_PIECE_OFFSET, offset);
	memset(nla_data(nla_reserve(msg, WORMFAB_A_PIECE_WORDS, bytes)), 0,
	       bytes);
	nla_nest_end(msg, nest);
	return msg;
}

struct nl_msg *request_link(uint32_t host)
{
	const struct wf_module_link link = { "fab9", host, -1, 0 };

	return wf_nl_link_request(RIG_NAME, &link);
}

struct nl_sock *events_join(void)
{
	struct nl_sock *sock = nl_socket_alloc();
	int group;

	must(sock && !genl_connect(sock));
	group = genl_ctrl_resolve_grp(sock, WORMFAB_FAMILY_NAME,
				      WORMFAB_MCGRP_EVENTS);
	must(group >= 0 && !nl_socket_set_nonblocking(sock));
	return nl_socket_add_membership(sock, group) ? NULL : sock;
}

int events_next(struct nl_sock *sock, struct nlattr **tb)
{
	static union {
		struct nlmsghdr header;
		char bytes[8192];
	} event;

	if (recv(nl_socket_get_fd(sock), &event, sizeof(event), 0) < 0) {
		must(errno == EAGAIN);
		return 0;
	}
	must(!genlmsg_parse(&event.header, 0, tb, WORMFAB_A_MAX, NULL));
	must(!nla_strcmp(tb[WORMFAB_A_NAME], RIG_NAME));
	return genlmsg_hdr(&event.header)->cmd;
}
