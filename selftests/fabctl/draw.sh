#!/bin/bash
# SPDX-License-Identifier: MIT
# `topo draw`, and the saving of users' files.

# shellcheck source=selftests/live.sh
source "$(dirname "$0")/../live.sh"

# draw ARGUMENT...: into a.svg, which must be sound XML.
draw()
{
	fabctl topo draw -o a.svg "$@"
	xmllint --noout a.svg
}

count()
{
	grep -c "class='$1'" a.svg || true
}

# Prints what is wrong with where the nodes are, and where the cables end.
misplaced()
{
	awk -F"'" '
	function title() { return substr($0, index($0, "<title>") + 7) }
	function node(x, y,    name, cell, i, j, other) {
		name = title(); sub(/[:<].*/, "", name)
		X[name] = x += dx; Y[name] = y += dy
		if (x < 4 || y < 60 || x > width - 4 || y > height - 4)
			print name, "is outside"
		for (i = -1; i <= 1; i++) for (j = -1; j <= 1; j++) {
			other = at[int(x / 4) + i, int(y / 4) + j]
			if (other != "" && (X[other] - x)^2 + (Y[other] - y)^2 < 30)
				print name, "is on", other
		}
		at[int(x / 4), int(y / 4)] = name
	}
	/nan|inf/ { print }
	NR == 1 { width = $4; height = $6 }
	/^<g transform=.translate/ && !moved++ { split($2, t, /[( )]/); dx = t[2]; dy = t[3] }
	/class=.cable/ { cables[title()] = $4 }
	/class=.host/ { node($4, $6) }
	/class=.switch/ { node($4 + $8 / 2, $6 + $10 / 2); is_switch[substr(title(), 1, index(title(), "<") - 1)] }
	END {
		for (cable in cables) {
			split(cable, ends, /:[0-9]+( - |<)/)
			split(cables[cable], halves, "M")
			for (e = 1; e <= 2; e++) {
				split(halves[e + 1], p, /[ Q]/)
				# In a rack, a cable starts on the rail.
				if (ends[e] in is_switch && !(ends[3 - e] in is_switch))
					continue
				if ((p[1] + dx - X[ends[e]])^2 + (p[2] + dy - Y[ends[e]])^2 > 0.1)
					print cable, "misses", ends[e]
			}
		}
	}' a.svg | sed -n 1,5p
}

drawn_whole()
{
	draw -t "$@"
	equal "$1 $(count host) $(count switch) $(count cable)" \
		"$1 $(json '"\(.hosts) \(.switches) \(.switch_cables + .host_cables)"' topo show -t "$@")"
	equal "$1 $(misplaced)" "$1 "
}

test_every_topology()
{
	local spec

	for spec in torus:{1,2,7,2x2,1x4,4x4,3x2x2,4x4x4,8x8x8,3x1x3x3x2} mesh:{5,40,8x8,6x2x3} \
		hypercube:{1,3,4,6,9} tree:{2\,1,4\,3,8\,3,2\,6,100\,1} \
		fattree:{32\,16\,8,4\,4\,4\,8\,16,3\,70\,1} debruijn:{1,4,9} excess:3 \
		dragonfly:{1\,1\,1,2\,4\,2,4\,8\,2\,16,40\,2\,1\,2} hyperfattree:{4,8}; do
		drawn_whole "$spec"
	done
	drawn_whole torus:3x3 -s ports=all
}

test_random_shapes()
{
	RANDOM=7
	for _ in {1..8}; do
		drawn_whole "torus:$((RANDOM % 6 + 1))x$((RANDOM % 6 + 1))x$((RANDOM % 6 + 1))"
		drawn_whole "fattree:$((RANDOM % 12 + 1)),$((RANDOM % 40 + 1)),$((RANDOM % 6 + 1))"
		drawn_whole "dragonfly:$((RANDOM % 10 + 1)),$((RANDOM % 5 + 1)),$((RANDOM % 3 + 1))"
	done
}

# y_of SWITCH
y_of()
{
	grep "<title>$1<" a.svg | cut -d"'" -f6
}

test_files_go_in_tiers_or_to_graphviz()
{
	local spec

	for spec in excess:3 dragonfly:4,4,2 torus:13x13 tree:3,3; do
		fabctl topo export -t "$spec" -o a.dot
		drawn_whole a.dot
		equal "$(fabctl topo draw -t a.dot)" "$(cat a.svg)"
	done
	equal "$(y_of s0) $(y_of s9) $(y_of s18)" "$(y_of s8) $(y_of s17) $(y_of s26)"
	holds "$(y_of s0) > $(y_of s9) and $(y_of s9) > $(y_of s18)"
}

test_failures_are_marked_in_place()
{
	local whole

	draw -t tree:4,2
	whole=$(grep "class='switch'" a.svg | cut -d"'" -f4,6)
	draw -t tree:4,2 --fail s5,s0:4,h15
	equal "$(count down) $(count cable)" "6 26"
	equal "$(grep -o '<title>[sh][0-9]*: down' a.svg | cut -c8- | xargs)" "h15: down s5: down"
	equal "$(grep "class='switch'" a.svg | cut -d"'" -f4,6)" "$whole"
}

test_route()
{
	local fabric=(-t torus:4x4x4 --fail s1)

	draw "${fabric[@]}" h0 h42
	equal "$(sed -n "/class='route'/s|.*<title>\(.*\)</title>.*|\1|p" a.svg)" \
		"$(json '.hops[] | "\(.from) - \(.to)"' route get "${fabric[@]}" h0 h42)"
	fabctl topo export -t torus:3x3 | draw -t - h0 h4
	equal "$(count route)" 4
	exits 1 fabctl topo draw "${fabric[@]}" h0 h1
}

test_load_of_a_standing_fabric()
{
	up -t mesh:3 --slowdown 1
	draw --fabric "$FABRIC"
	equal "$(count load)" 0
	on h0 ping -q -c 1 -W 20 h1
	draw --fabric "$FABRIC"
	equal "$(sed -n "/class='load'/s|.*<title>\(.*\): busy.*|\1|p" a.svg | sort)" \
		"$(json '.cables[] | "\(.from) to \(.to)"' stats "$FABRIC" | sort)"
	equal "$(count load)" 6
}

test_names_stay_text()
{
	local name=$'<b a=\'1\'>&\xe9.dot'

	cat >"$name" <<-'END'
		graph { "<i>x" -- "s&\"1" -- s2 -- "=h'2"; s2 -- "größter-knoten-im-ganzen-rechenzentrum-7.example" }
	END
	draw -t "$name"
	equal "$(xmllint --xpath 'string(/*/@aria-label)' a.svg)" $'<b a=\'1\'>&\ufffd.dot'
	equal "$(xmllint --xpath 'count(//*[local-name() = "b" or local-name() = "i"])' a.svg)" 0
	contains "$(cat a.svg)" 'zentrum-7&#8230;'
	equal "$(json .text topo draw -t "$name")" "$(cat a.svg)"
}

test_refusals()
{
	echo old >a.svg
	refused "4097 hosts.*too many.*4096" fabctl topo draw -t torus:4097 -o a.svg
	refused "too many" fabctl topo draw -t debruijn:18 -r shortest -o a.svg h0 h1
	refused "two hosts" fabctl topo draw -t torus:4 -o a.svg h0
	refused "'h4'" fabctl topo draw -t torus:4 -o a.svg h0 h4
	refused "'a.png'.*svg" fabctl topo draw -t torus:4 -o a.png
	exits 1 fabctl topo draw -t torus:4 -o missing/a.svg
	contains "$(cat err)" "cannot write missing/a.svg"
	equal "$(cat a.svg)" old
}

test_a_file_is_replaced_whole_or_not_at_all()
{
	mkdir there
	ln -s there/real.svg a.svg
	draw -t torus:2
	chmod 640 there/real.svg
	draw -t torus:3
	equal "$(stat -c %a there/real.svg) $(readlink a.svg) $(count host)" "640 there/real.svg 3"
	exits 1 prlimit --fsize=4096 fabctl topo draw -t torus:8x8 -o a.svg
	equal "$(count host) $(ls -A there)" "3 real.svg"
	equal "$(fabctl topo draw -t torus:3 -o /dev/stdout)" "$(cat a.svg)"
}

test_the_manuals_picture_is_current()
{
	local words

	read -ra words < <(grep -m1 '^fabctl topo draw.* -o fabric.svg' "$ROOT/docs/pictures.md")
	"${words[@]}"
	cmp fabric.svg "$ROOT/docs/fabric.svg" || fail "in docs/, run: ${words[*]}"
}

run_tests "$@"
