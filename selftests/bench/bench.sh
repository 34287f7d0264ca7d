# shellcheck shell=bash
# SPDX-License-Identifier: MIT
#
# What the benchmarks share. Each prints Markdown tables, a row per case, and
# works in $WORK. A TARGET is a comparison such as '>= 2'; one that is not met
# is marked, and does not fail the benchmark.

set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${WORMFAB_BUILD:-$ROOT/build}
PATH=$BUILD:$PATH:/usr/sbin:/sbin
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export LC_ALL=C

# calc EXPRESSION: in jq's arithmetic, which has fractions.
calc()
{
	jq -n "$1"
}

median()
{
	jq -s 'sort | .[length / 2 | floor]'
}

# cost COMMAND...: sets wall_s, cpu_s and peak_mib. Its output is in $WORK/out.
# shellcheck disable=SC2034
cost()
{
	local TIMEFORMAT='%R %U %S' user_s system_s

	{ time command time -f %M -o "$WORK/kib" "$@" >"$WORK/out" 2>"$WORK/err"; } 2>"$WORK/time" ||
		{ cat "$WORK/err" >&2 && return 1; }
	read -r wall_s user_s system_s <"$WORK/time"
	cpu_s=$(calc "$user_s + $system_s")
	peak_mib=$(($(<"$WORK/kib") / 1024))
}

# irregular HOSTS [SWITCHES]: the edge list of a ring with random chords.
irregular()
{
	awk -v hosts="$1" -v switches="${2:-$(($1 / 14))}" 'BEGIN {
		srand(7)
		for (i = 0; i < hosts; i++) print "node" i, "sw" i % switches
		for (i = 0; i < switches; i++)
			for (j = 0; j < 5; j++)
				print "sw" i, "sw" (i + 1 + (j ? int(rand() * (switches - 1)) : 0)) % switches
	}'
}

cells()
{
	printf '| %-58s | %15s | %24s | %6s | %-14s |\n' "$@"
}

# heading TEXT: starts a table.
heading()
{
	echo
	cells "$1" wormfab peer ratio target
	echo '|---|--:|--:|--:|---|'
}

# rounded NUMBER: to three digits, and never with an exponent.
rounded()
{
	awk -v x="$1" 'BEGIN { printf((x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : x >= 1 ? "%.2f" : "%.3g"), x) }'
}

# verdict VALUE [TARGET]
verdict()
{
	[[ -z ${2:-} ]] || jq -nr "\"$2\" + if ($1) $2 then \"\" else \", missed\" end"
}

# alone CASE VALUE UNIT [TARGET]: the target is for the value.
alone()
{
	: "${2:?was not measured for: $1}"
	cells "$1" "$(rounded "$2") $3" "" "" "$(verdict "$2" "${4:-}")"
}

# beside CASE OURS PEER THEIRS UNIT [TARGET]: the target is for OURS / THEIRS.
# THEIRS is empty where this machine lacks the peer.
beside()
{
	local ratio

	: "${2:?was not measured for: $1}"
	if [[ -z $4 ]]; then
		cells "$1" "$(rounded "$2") $5" "no $3" "" "${6:-}"
		return
	fi
	ratio=$(calc "$2 / $4")
	cells "$1" "$(rounded "$2") $5" "$3: $(rounded "$4") $5" "$(rounded "$ratio")" \
		"$(verdict "$ratio" "${6:-}")"
}
