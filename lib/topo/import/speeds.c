// SPDX-License-Identifier: MIT
#include "topo/import/speeds.h"

#define MBIT 1000000ULL

const struct wf_ib_speed wf_ib_speeds[WF_NR_IB_SPEEDS] = {
	[WF_IB_SDR] = { "SDR", 2000 * MBIT, "qdr" },
	[WF_IB_DDR] = { "DDR", 4000 * MBIT, "qdr" },
	[WF_IB_QDR] = { "QDR", 8000 * MBIT, "qdr" },
	[WF_IB_FDR10] = { "FDR10", 10000 * MBIT, "fdr" },
	[WF_IB_FDR] = { "FDR", 54545 * MBIT / WF_IB_USUAL_LANES, "fdr" },
	[WF_IB_EDR] = { "EDR", 25000 * MBIT, "edr" },
	[WF_IB_HDR] = { "HDR", 50000 * MBIT, "hdr" },
	[WF_IB_NDR] = { "NDR", 100000 * MBIT, "ndr" },
	[WF_IB_XDR] = { "XDR", 200000 * MBIT, "ndr" },
};
