#!/bin/bash
# SPDX-License-Identifier: MIT
# Delay bounds, as the command gives them.
# shellcheck source=selftests/common.sh
source "$(dirname "$0")/../common.sh"

TORUS=(-t torus:4x4x4 -p textbook --flows flows.csv)

# flows ROW...
flows()
{
	printf '%s\n' src,dst,size,burst,period,deadline "$@" >flows.csv
}

# The first and the last share no cable, but each shares one with the second.
chain()
{
	flows "h0,h2,256B,2,1us,${1-}" h1,h6,256B,2,1us h2,h6,256B,2,1us
}

# Across R switches, L flits take 5R + L + 1 cycles.
test_one_packet_alone_is_exact()
{
	local option

	flows h0,h2,256B,1,1us
	for option in --seed=1 --private-vcs --set=switching=cut-through; do
		equal "$(json '.flows[0] | [.bound_ns, .worst_seen_ns, .path_ns]' \
			bound "${TORUS[@]}" --simulate "$option")" '[24,24,24]'
	done
	equal "$(json '.flows[0].worst_seen_ns' bound "${TORUS[@]}")" null
}

test_small_buffers_are_a_credit_stall()
{
	flows h0,h2,256B,1,1us
	equal "$(json '.flows[0] | [.bound_ns, .worst_seen_ns, .credit_stall_ns, .allocation_stall_ns]' \
		bound "${TORUS[@]}" --simulate --private-vcs -s buffer=2flits)" '[36,36,12,0]'
}

test_interferers_and_bottleneck()
{
	local fields='.flows[0] | [.bottleneck, .interferers, .indirect_interferers]'

	chain
	equal "$(json "$fields" bound "${TORUS[@]}" -s tie=positive)" '["s1:0",[2],[3]]'
	equal "$(json "$fields" bound "${TORUS[@]}" -s tie=positive --private-vcs)" '["s1:0",[2],[]]'
	contains "$(fabctl bound "${TORUS[@]}" -s tie=positive)" '^1 +h0 +h2 .* s1:0 +2 \(3\)$'
}

test_search_finds_the_blocking()
{
	chain
	fabctl -j bound "${TORUS[@]}" -s tie=positive -s vcs=2 --simulate >out
	# Its own burst and the direct rival's would make 52 ns.
	holds "$(jq '.flows[0] | .worst_seen_ns > 60 and .worst_seen_ns <= .bound_ns' out)"
}

test_deadlines()
{
	local bound

	chain
	bound=$(json '.flows[0].bound_ns' bound "${TORUS[@]}")
	chain "${bound}ns"
	equal "$(json '[.flows[].guaranteed]' bound "${TORUS[@]}")" '[true,null,null]'
	chain "$(jq -n "$bound - 0.5")ns"
	exits 1 fabctl bound "${TORUS[@]}"
	contains "$(cat out)" '^1 .* AT RISK'
	contains "$(cat err)" 'deadline of flow 1 is not guaranteed'
}

test_says_why_there_is_no_bound()
{
	flows h0,h1,256B,1,4ns h16,h1,256B,1,1us h32,h33,256B,1,1us
	equal "$(json '[.flows[].bound_ns]' bound "${TORUS[@]}")" '[null,null,19]'
	contains "$(fabctl bound "${TORUS[@]}")" 'Flow 1 has no bound: cable .* is offered 200.8% of its rate'
	# A VC of its own shields a flow from one that overloads the cable.
	equal "$(json '[.flows[].bound_ns != null]' bound "${TORUS[@]}" --private-vcs)" '[false,true,true]'

	flows h0,h1,256B,1,9ns,1s
	exits 1 fabctl -j bound "${TORUS[@]}" -s buffer=2flits --simulate
	contains "$(jq -r '.flows[0].reason' out)" 'busy [0-9.]+% of the time'
}

test_other_topologies_and_cables()
{
	local fabric

	flows h0,h7,10KiB,2,1ms h1,h7,64B,3,1ms h5,h0,0B,1,1ms h3,h3,1KiB,1,1ms
	for fabric in "mesh:3x3" "tree:2,3 -r dmodk" "excess:2" "debruijn:3 -p hdr" \
		"torus:3x3 --fail s4" "hypercube:3 -r updown"; do
		# shellcheck disable=SC2086 # a fabric is several words
		holds "$(json '.flows | all(.bound_ns >= .worst_seen_ns and .worst_seen_ns > 0)' \
			bound --flows flows.csv --effort 0.02 -t $fabric)"
	done
}

test_files_as_people_save_them()
{
	local clean

	chain
	clean=$(json . bound "${TORUS[@]}")
	printf '\xef\xbb\xbfMy flows\r\n\r\nPeriod;SRC;Dst;Size;Burst;Note\r\n%s\r\n%s\r\n;;;;\r\n%s\r\n' \
		'1 us;H0;2;256 B;2;first' '1000ns;h1;h6;256B;2' '1us;h2;h6;"256B";2' >flows.csv
	equal "$(json . bound "${TORUS[@]}")" "$clean"
}

test_refusals()
{
	refused "--flows FILE" fabctl bound -t torus:4x4
	flows
	refused "flows.csv: no flows" fabctl bound "${TORUS[@]}"
	flows h0,h64,256B,2,10us
	refused "flows.csv:2: dst: .*'h64'.*h63" fabctl bound "${TORUS[@]}"
	flows h0,h5,256B,0,10us
	refused "burst: '0'" fabctl bound "${TORUS[@]}"
	flows h0,h5,256B,2,10
	refused "period: '10'" fabctl bound "${TORUS[@]}"
	flows h0,h5,256B,2,0us
	refused "period: '0us'" fabctl bound "${TORUS[@]}"
	flows h0,h5,1GiB,1000,1000s
	refused "flow 1 are too long to simulate" fabctl bound "${TORUS[@]}" --simulate
	yes h0,h5,256B,1,1s | head -n 4097 >flows.csv || true
	refused "limit of 4096 flows" fabctl bound "${TORUS[@]}"
	sed -i '34,$d' flows.csv
	refused "flow 33 .* 32" fabctl bound "${TORUS[@]}" --private-vcs --simulate
}

test_refuses_adaptive_routing()
{
	chain
	refused "'adaptive' is adaptive.*deterministic" fabctl bound "${TORUS[@]}" -r adaptive
	refused "'random' is adaptive" fabctl bound --flows flows.csv -t tree:4,2 -r random
	refused "ports=one" fabctl bound "${TORUS[@]}" -s ports=all
}

test_refuses_flows_that_can_deadlock()
{
	flows {"h0,h2","h1,h3","h2,h4","h3,h0","h4,h1"},256B,1,1us
	exits 1 fabctl bound -t torus:5 -s vcs=1 --flows flows.csv
	contains "$(cat err)" deadlock
	exits 0 fabctl bound -t torus:5 -s vcs=1 --flows flows.csv --private-vcs --simulate
}

run_tests "$@"
