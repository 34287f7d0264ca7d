#!/bin/bash
# SPDX-License-Identifier: MIT
# Paths and tables, offline.
# shellcheck source=selftests/common.sh
source "$(dirname "$0")/../common.sh"

test_path_corrects_dimension_0_first()
{
	equal "$(json .switches route get -t mesh:4x4 h0 h10)" '["s0","s1","s2","s6","s10"]'
	equal "$(json .switches route get -t torus:5x5 h0 h24)" '["s0","s4","s24"]'
	equal "$(json .switches route get -t torus:4 3 3)" '["s3"]'
	refused "'h16'.*h15" fabctl route get -t torus:4x4 h0 h16
	refused "'1K'.*KiB" fabctl route get -t torus:4x4 h0 h1 --size 1K
}

test_textbook_latency_is_the_formula()
{
	# 5 cycles a switch, one a flit, and one more.
	equal "$(json .latency_ns route get -t mesh:8 -p textbook h0 h3 --size 256B)" 29
}

test_a_large_message_pays_a_rendezvous()
{
	local small_ns

	small_ns=$(json .latency_ns route get -t torus:4 h0 h1 --size 0)
	equal "$(json .rendezvous_ns route get -t torus:4 h0 h1 --size 16KiB)" 0
	near "$(json .rendezvous_ns route get -t torus:4 h0 h1 --size 17KiB)" "2 * $small_ns" 0.001
}

test_too_few_vcs_are_refused()
{
	exits 1 fabctl route check -t torus:4x4 -s vcs=1
	contains "$(cat err)" "needs 2 VCs"
	equal "$(json '[.ok, .vcs_needed]' route check -t mesh:4x4 -s vcs=1)" "[true,1]"
}

test_shown_tables_are_read_back()
{
	fabctl route show -t torus:4x3 >tables
	equal "$(fabctl route show -t torus:4x3 --tables tables)" "$(cat tables)"
	fabctl route check -t torus:4x3 tables
}

test_a_loop_is_a_cycle()
{
	printf 'Node,Destination,State,Hops\r\n\r\nS1,H2,0,1\r\n' >loop.csv
	exits 1 fabctl route check -t mesh:3 loop.csv
	contains "$(cat err)" "cycle.*s0:0 -> s1:1 -> s0:0"
	printf 's0 h1 0 0\ns9 h1 0 0\n' >wrong
	refused "wrong:2: .*'s9'" fabctl route check -t mesh:3 wrong
}

run_tests "$@"
