#!/bin/bash
# SPDX-License-Identifier: MIT
# What a job's report says of congestion, and its timeline.
# shellcheck source=selftests/virtual.sh
source "$(dirname "$0")/../virtual.sh"

timeline()
{
	jq -cr ".traceEvents | $1" timeline.json
}

# A viewer needs each rank's slices end to end, each message to end, and each
# end of an arrow to lie within a slice.
check_timeline()
{
	# shellcheck disable=SC2016
	equal "$(timeline '
		def ns: . * 1000 | round;
		(map(select(.ph == "X")) | group_by(.tid)) as $ranks |
		($ranks | map({ key: (.[0].tid | tostring), value: [.[0].ts, .[-1].ts + .[-1].dur] }) |
			from_entries) as $reach | [
		all(.ph == "M" or .ts >= 0),
		($ranks | all(. as $s | all(range(1; length);
			($s[.].ts | ns) == ($s[. - 1].ts + $s[. - 1].dur | ns)))),
		(map(select(.cat == "fabric")) | group_by(.id) |
			all(map(.ph) == ["b", "e"] and .[0].ts < .[1].ts)),
		(map(select(.cat == "arrow")) |
			all($reach[.tid | tostring] as [$from, $to] | .ts >= $from and .ts < $to))]')" \
		"[true,true,true,true]"
	# TCP's last frames can cross while the counters are being read.
	[[ $VIA != virtual ]] || equal "$(timeline 'map(select(.ph == "b").args.bytes) | [length, add]')" \
		"$(report '[.messages, .bytes]')"
}

# Two flows of 1 MB share the cable from s1 to s2, which takes them 160 us.
test_the_report_shows_where_two_flows_meet()
{
	exact_run -t mesh:4 -- patterns flows 1000000 0:2 1:3
	equal "$(report '.latency.count == .messages')" true
	near "$(report .latency.max_ns)" 160000 1
	equal "$(report '[.cable_use.cables[0].from, .cables[0].from]')" '["s1:0","s1:0"]'
	equal "$(report '.stalls.cables | max_by(.link_ns).from')" s1:0
	equal "$(report '.cable_use | [(.peak | max > 0.99), (.peak | length | . > 64 and . <= 128)]')" \
		"[true,true]"
	near "$(report '.cable_use | (.cables[0].use | add) * .interval_ns')" \
		"$(report '.cables[0].busy_ns')" 1
}

test_a_timeline_agrees_with_the_report_and_changes_no_time()
{
	local job=(-t torus:4 --event '3us link down s0 s1' -- patterns alltoall 20000 3)
	local plain

	plain=$(exact_run "${job[@]}")
	equal "$(exact_run --timeline timeline.json "${job[@]}")" "$plain"
	check_timeline
	equal "$(jq .metadata.cut timeline.json)" false
	equal "$(timeline 'map(select(.name == "MPI_Alltoall")) | length')" 12
	near "$(timeline 'map(select(.ph == "X") | .ts + .dur) | max * 1000')" "$(report .model_time_ns)" 0.1
	equal "$(timeline 'map(select(.ph == "i"))[0] | [.ts, .name[:20]]')" '[3,"cable s0:0 s1:1 down"]'
	holds "$(timeline 'map(select(.ph == "s")) | length') >= 36"
	holds "$(timeline 'map(select(.name == "busiest cable").args[]) | max') > 50"
}

test_computation_is_on_the_timeline()
{
	run -t mesh:2 --timeline timeline.json -- patterns alltoall 100000 2
	check_timeline
	near "$(timeline 'map(select(.name == "compute" and .tid == 10001).dur) | add * 1000')" \
		"$(report '.rank_times[1].compute_ns')" 1
}

# The pings before it are in the fabric's figures, and in none of the job's.
test_a_job_on_a_standing_fabric_has_its_own_share()
{
	VIA=tap
	up -t mesh:3 --slowdown 100
	on h0 ping -c 1 -W 15 -s 60000 h2
	run --fabric "$FABRIC" -n 2 --timeline timeline.json -- patterns pingpong 8
	check_timeline
	holds "$(report '.latency.count >= .messages and .messages > 0')"
	holds "$(json .latency.count stats "$FABRIC") >= $(report .latency.count) + 2"
	holds "$(report .latency.max_ns) < 4800 and $(json .latency.max_ns stats "$FABRIC") > 4800"
	equal "$(report '[.cable_use.cables[] | .from, .to | select(test("^[hs]2"))]')" "[]"
	# Ranks and daemon keep different clocks, which the timeline makes one.
	# shellcheck disable=SC2016
	equal "$(timeline 'map(select(.name == "MPI_Send" and .tid == 10000)) as $sends |
		map(select(.ph == "b" and .args.to == "h1" and .ts >= $sends[0].ts and
			.ts <= $sends[-1].ts)) | length >= ($sends | length) / 2')" true
}

test_a_file_that_cannot_be_written_is_refused_first()
{
	exits 1 run -t mesh:2 --timeline missing/timeline.json --script -- touch ran
	contains "$(cat err)" "cannot write 'missing/timeline.json'"
	refused "both name" run -t mesh:2 --timeline report.json --script -- touch ran
	exits 1 test -e ran
}

run_tests "$@"
