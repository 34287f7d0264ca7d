#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The guest runner itself: a runner that lost a failure would pass everything.

here=$(dirname "$(realpath "$0")")
# shellcheck source=/dev/null
. "$("$here/../../scripts/kernel-source")/tools/testing/selftests/kselftest/ktap_helpers.sh"

cd "$(mktemp -d)" || exit
trap 'rm -rf "$PWD"' EXIT

# expect NAME STATUS STDOUT STDERR-PATTERN ARGUMENT...
expect()
{
	local out status

	out=$("$here/run" "${@:5}" 2>stderr)
	status=$?
	if [[ $status == "$2" && $out == "$3" && $(<stderr) =~ $4 ]]; then
		ktap_test_pass "$1"
	else
		ktap_print_msg "status $status, output '$out'"
		sed 's/^/# /' stderr
		ktap_test_fail "$1"
	fi
}

cat >job <<'END'
set -e
sleep 1000 &
printf '[%s]' "$@"
echo problem >/dev/stderr
setpriv --reuid 1000 --regid 1000 --clear-groups unshare -Urn sh -ec '
	ip tuntap add tap0 mode tap
	ip link add type veth
	touch /tmp/file /dev/shm/file'
exit 7
END

ktap_print_header
ktap_set_plan 3
expect "arguments, output and status pass through" 7 "[a 'b][][\$c *]" 'problem$' \
	-- sh job "a 'b" '' "\$c *"
expect "a kernel warning fails the run" 125 '' 'kernel warned' \
	--kernel 6.1 -- sh -c 'echo 512 >/proc/sys/kernel/tainted'
expect "an unknown kernel is refused" 2 '' 'choose 6.1, 6.12 or' --kernel 5 -- true
ktap_finished
