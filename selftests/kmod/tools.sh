#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A link as the usual tools see it, and the module's unloading.
#
#   fab0, here  -  s0 - s1 - s2 - s3  -  fab3, moved to another namespace

output=${WORMFAB_OUTPUT:-.}
[[ ${1-} == --inside ]] || { cd "$output" && exec ./standing "$OLDPWD/$0" --inside; }
# shellcheck source=/dev/null
. "${KTAP_HELPERS:-../kselftest/ktap_helpers.sh}"

ko=${WORMFAB_KO:-wormfab.ko}
tracing=/sys/kernel/tracing/instances/wormfab-$$

# eventually COMMAND...
eventually()
{
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.05
	done
}

matches()
{
	text=$("${@:2}" 2>&1)
	grep -qE "$1" <<<"$text"
}

# shows PATTERN COMMAND...: soon, since the kernel updates a link's state lazily.
shows()
{
	local text

	eventually matches "$@" || ! ktap_print_msg "no '$1' in: ${text//$'\n'/ }"
}

a_moved_link_answers_pings()
{
	ip link set fab3 netns "$far_pid" &&
		nsenter -n -t "$far_pid" ip -b - <<-END &&
			address add 10.200.0.4/16 dev fab3
			link set fab3 up
		END
		ip address add 10.200.0.1/16 dev fab0 && ip link set fab0 up &&
		ping -c3 -i0.05 -w120 10.200.0.4 >/dev/null
}

ip_describes_the_link()
{
	shows 'link/ether 02:77:66:00:00:02 .* maxmtu 65535 .*wormfab' \
		ip -d -o link show fab2 &&
		shows 'qdisc pfifo state UP' ip link show fab0 &&
		shows '"rx":\{"bytes":[1-9]' ip -j -s link show fab0
}

ip_is_told_what_is_wrong()
{
	shows 'needs a fabric and a host' ip link add fab9 type wormfab &&
		shows 'not supported' ip link set fab1 address 02:00:00:00:00:01
}

ethtool_describes_the_link()
{
	shows 'Speed: 56000Mb/s' ethtool fab0 &&
		shows 'driver: wormfab' ethtool -i fab0 &&
		shows 'tcp-segmentation-offload: on' ethtool -k fab0 &&
		shows 'delivered_bytes: [1-9]' ethtool -S fab0
}

frames_and_drops_are_traced()
{
	local trace=$tracing/trace

	echo 1 | tee "$tracing"/events/{wormfab,skb/kfree_skb}/enable >/dev/null
	ping -c1 -w120 10.200.0.4 >/dev/null
	ping -c1 -W0.1 10.200.0.2 >/dev/null
	shows 'wormfab_send: fabric=rig .* src=0 dst=3 bytes=56' cat "$trace" &&
		shows 'wormfab_schedule: .* src=0 dst=3' cat "$trace" &&
		shows 'wormfab_deliver: .* src=3 dst=0' cat "$trace" &&
		shows 'wormfab_drop: .* dst=1 drop_host_down' cat "$trace" &&
		shows 'reason: DEV_READY' cat "$trace"
}

the_module_unloads_under_traffic()
{
	local ping_pid status

	ping -qf -l100 -w600 10.200.0.4 &>/dev/null &
	ping_pid=$!
	# The daemons of earlier tests may not have been released yet.
	shows 'delivered_frames: [0-9]{3}' ethtool -S fab0 && eventually rmmod wormfab &&
		shows 'does not exist' ip link show fab0 && insmod "$ko"
	status=$?
	kill $ping_pid
	return $status
}

check()
{
	if "$1"; then ktap_test_pass "$1"; else ktap_test_fail "$1"; fi
}

unshare -n sleep 3600 &
far_pid=$!
trap 'kill $far_pid' EXIT
while [[ /proc/$far_pid/ns/net -ef /proc/$$/ns/net ]]; do
	sleep 0.01
done

ktap_print_header
ktap_set_plan 6
check a_moved_link_answers_pings
check ip_describes_the_link
check ip_is_told_what_is_wrong
check ethtool_describes_the_link
if mkdir "$tracing"; then
	check frames_and_drops_are_traced
	rmdir "$tracing"
else
	ktap_test_skip "frames_and_drops_are_traced: tracefs is not mounted"
fi
if [[ -f $ko ]]; then
	check the_module_unloads_under_traffic
else
	ktap_test_skip "the_module_unloads_under_traffic: no wormfab.ko to reload"
fi
ktap_finished
