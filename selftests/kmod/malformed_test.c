// SPDX-License-Identifier: MIT
/* Good requests with a few bytes changed or cut off, from a fixed seed. */
#include "harness.h"
#include "request.h"

/* IFLA_INFO_DATA's contents. What comes before is the core's to parse. */
#define LINK_DATA_BYTES (NLA_HDRLEN + sizeof(RIG_NAME) + NLA_HDRLEN + 4)
#define HEAD_BYTES (GENL_HDRLEN + NLA_HDRLEN + sizeof(RIG_NAME))

static struct rig rig;
static struct wf_random rng;

static uint32_t below(uint32_t limit)
{
	return wf_random_below(&rng, limit);
}

static void mutate(struct nl_msg *msg, uint32_t last_bytes)
{
	static const uint8_t edges[] = { 0, 1, 2, 3, 4, 5, 8, 0x7f, 0x80, 0xff };
	uint8_t *end = (uint8_t *)nlmsg_hdr(msg) + nlmsg_hdr(msg)->nlmsg_len;
	uint32_t n;

	for (n = 1 + below(2); n--;)
		*(end - 1 - below(last_bytes)) =
			below(4) ? edges[below(sizeof(edges))] : below(256);
}

static struct nl_msg *good_request(int cmd)
{
	const struct wf_topo *topo = rig.model->topo;
	uint32_t id = below(topo->nr_ports);

	switch (cmd) {
	case WORMFAB_CMD_FABRIC_NEW:
		return request_fabric(&rig, RIG_HOSTS, 2 * RIG_HOSTS, 2);
	case WORMFAB_CMD_CABLE_SET:
		return request_cable(&rig, id, topo->ports[id].peer);
	case WORMFAB_CMD_TABLE_BEGIN:
		return request_draft(&rig, 1);
	case WORMFAB_CMD_TABLE_SET:
		request_send(&rig, request_draft(&rig, 1));
		return request_piece(&rig, below(2 * RIG_HOSTS), 4, 0,
				     2 * (RIG_HOSTS + 4));
	default:
		return request(&rig, cmd);
	}
}

static int send_mutated(int cmd)
{
	struct nl_msg *msg = good_request(cmd);
	uint32_t bytes = nlmsg_datalen(nlmsg_hdr(msg));

	/* Mostly spare the command and the name, or little would get further. */
	if (bytes > HEAD_BYTES && below(4))
		mutate(msg, bytes - HEAD_BYTES);
	else if (below(4))
		mutate(msg, bytes);
	else
		nlmsg_hdr(msg)->nlmsg_len -= 1 + below(bytes);
	return request_send(&rig, msg);
}

static int send_mutated_link(void)
{
	struct nl_msg *msg = request_link(below(RIG_HOSTS));

	mutate(msg, LINK_DATA_BYTES);
	return wf_nl_call(rig.module->route, msg, RIG_NAME, NULL, NULL,
			  &rig.err);
}

static bool is_an_answer(int ret)
{
	return !ret || ret == -EINVAL || ret == -ERANGE || ret == -ENOENT ||
	       ret == -EEXIST || ret == -ESTALE || ret == -EOPNOTSUPP ||
	       ret == -E2BIG;
}

TEST(each_gets_an_answer_and_the_fabric_can_be_set_right)
{
	unsigned int i, accepted = 0, count = rig_rounds(200, 3000);
	int cmd, ret;

	rng = wf_random_stream(5, 0);
	rig_describe(&rig, RIG_TOPOLOGY, 0);
	rig_create(&rig);
	for (i = 0; i < count; i++) {
		cmd = below(WORMFAB_CMD_TABLE_GET + 1);
		ret = cmd ? send_mutated(cmd) : send_mutated_link();
		ASSERT_TRUE(is_an_answer(ret))
		TH_LOG("request %u: %s", i, rig.err.text);
		if (ret)
			continue;

		/* It may have deleted the fabric, or made another in its place. */
		accepted++;
		wf_module_fabric_del(rig.module, RIG_NAME, &rig.err);
		rig_create(&rig);
	}
	EXPECT_GT(accepted, count / 20);
	EXPECT_LT(accepted, count / 2);

	rig_commit(&rig);
	rig_add_host(&rig, 0);
	rig_add_host(&rig, 3);
	one_way_ns(&rig, 0, 3);
}

RIG_MAIN
