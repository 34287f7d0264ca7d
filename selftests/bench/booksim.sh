# shellcheck shell=bash
# SPDX-License-Identifier: MIT
#
# What the engine's benchmarks share: the same case, put to wormfab and BookSim2.
# A case is TOPOLOGY TRAFFIC VCS BUFFER_FLITS PACKET_FLITS LOAD.

# shellcheck source=selftests/bench/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/bench.sh"

# wormfab CASE [OPTION]...: as cost does, with JSON.
wormfab()
{
	cost fabctl -j sim -p textbook -t "$1" --traffic "$2" -s "vcs=$3" \
		-s "buffer=$4flits" -s "packet=$5flits" --load "$6" "${@:7}"
}

booksim_network()
{
	local kind=${1%:*} shape

	IFS=x, read -ra shape <<<"${1#*:}"
	if [[ $kind == tree ]]; then
		echo "topology=fattree; k=${shape[0]}; n=${shape[1]}; routing_function=nca;"
	else
		echo "topology=$kind; k=${shape[0]}; n=${#shape[@]}; routing_function=dim_order;"
	fi
}

# booksim CASE CYCLES SEED: warms up for CYCLES, and measures as many again.
booksim()
{
	cat >"$WORK/booksim.cfg" <<-EOF
		$(booksim_network "$1")
		traffic=$2; num_vcs=$3; vc_buf_size=$4; packet_size=$5;
		injection_rate=$(printf %f "$6"); injection_rate_uses_flits=1;
		routing_delay=1; vc_alloc_delay=1; sw_alloc_delay=1;
		st_final_delay=1; credit_delay=1; input_speedup=$3;
		vc_allocator=separable_input_first; sw_allocator=separable_input_first;
		wait_for_tail_credit=0; use_noc_latency=0; sim_type=throughput;
		sample_period=$7; warmup_periods=1; max_samples=2; seed=$8;
		latency_thres=-1.0; deadlock_warn_timeout=1000000;
		stopping_thres=1000.0; acc_stopping_thres=1000.0;
		warmup_thres=1000.0; acc_warmup_thres=1000.0;
	EOF
	# Its exit status is not 0 even when all is well.
	# shellcheck disable=SC2016
	cost sh -c '"$0" "$1" || true' "$BOOKSIM" "$WORK/booksim.cfg"
}

# printed LABEL: the last value that BookSim2 printed under that label.
printed()
{
	sed -n "s/^$1 *= *\([0-9.e+-]*\).*/\1/p" "$WORK/out" | tail -n 1
}
