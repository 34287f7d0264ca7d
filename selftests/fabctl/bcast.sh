#!/bin/bash
# SPDX-License-Identifier: MIT
# Broadcast schedules, as the command gives them.
# shellcheck source=selftests/common.sh
source "$(dirname "$0")/../common.sh"

test_default_is_the_best()
{
	equal "$(json '[.method, .steps, .lower_bound]' bcast -t torus:8x8)" '["search",3,3]'
	equal "$(json '[.method, .steps]' bcast -t torus:81)" '["span",4]'
	equal "$(json .steps bcast -t torus:8x8 --method span)" 5
	equal "$(json .steps bcast -t torus:8x8 --method RING)" 4
	equal "$(json .steps bcast -t torus:8x8 --method binomial)" 6
	equal "$(json '[.steps, .schedule]' bcast -t torus:1)" '[0,[]]'
}

test_every_host_once()
{
	fabctl -j bcast -t torus:2x3x5 --root h7 --quick >plan
	equal "$(jq -c '[.schedule[][][1], 7] | sort == [range(30)]' plan)" true
	equal "$(jq -c '[.schedule[0][][0]] | unique' plan)" '[7]'
	equal "$(jq '.steps == (.schedule | length)' plan)" true
	equal "$(fabctl bcast -t torus:2x3x5 --root h7 --quick --list | grep -c '^[0-9] h')" 29
}

test_same_seed_same_schedule()
{
	equal "$(json . bcast -t torus:10x10)" "$(json . bcast -t torus:10x10)"
}

test_dead_hosts_are_left_out()
{
	equal "$(json '[.schedule[][][]] | unique == [range(36)] - [7]' \
		bcast -t torus:6x6 --fail s7 --quick)" true
}

test_beats_the_binomial_tree()
{
	fabctl -j bcast -t torus:8x8 --size 64KiB >plan
	equal "$(jq -c '[.blocked, .binomial_steps]' plan)" '[0,6]'
	# A step takes 5.2 us on the wire, and 0.8 us in the hosts.
	holds "$(jq '.time_ns > 3 * 6040 and .time_ns < 3 * 7000' plan)"
	near "$(jq '.binomial_time_ns / .time_ns' plan)" 2 10
	contains "$(fabctl bcast -t torus:8x8 --size 64KiB)" 'binomial tree .* us in 6 steps'
}

test_picture()
{
	fabctl bcast -t torus:4x4x4 --quick --svg steps.svg >out
	equal "$(grep -c '<title>h[0-9]* to h' steps.svg)" 63
	equal "$(grep -c '>Step ' steps.svg)" "$(awk '$1 == "steps" { print $2 }' out)"
	equal "$(grep -c "class='new' .*<title>" steps.svg)" 63
	exits 1 fabctl bcast -t torus:4x4 --svg missing/steps.svg
	contains "$(cat err)" "cannot write missing/steps.svg"
}

test_refusals()
{
	refused "tree.*torus" fabctl bcast -t tree:2,2
	refused "'span' needs equal sides" fabctl bcast -t torus:4x6 --method span
	refused "'ring' needs a torus" fabctl bcast -t mesh:4x4 --method ring
	refused "'frob'.*binomial" fabctl bcast -t torus:4x4 --method frob
	refused "'h16'.*h15" fabctl bcast -t torus:4x4 --root h16
	refused "h7 is down" fabctl bcast -t torus:4x4 -r shortest --fail s7 --root h7
	refused "adaptive.*dor" fabctl bcast -t torus:4x4 -r adaptive
	refused "--size.*dor" fabctl bcast -t torus:4x4 -r updown --size 1KiB
	refused "64GiB.*limit" fabctl bcast -t torus:8x8 --size 64GiB
	refused "limit is 4096" fabctl bcast -t torus:65x64 --svg steps.svg
}

run_tests "$@"
