# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Debian's kernel packages, unpacked into the user's cache. Nothing is
# installed, so none of this needs root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/wormfab
source_package=linux-source-6.12

die()
{
	echo "${0##*/}: $*" >&2
	exit 1
}

# package_field PACKAGE FIELD
package_field()
{
	apt-cache show --no-all-versions "$1" 2>/dev/null |
		sed -n "s/^$2: //p" | grep -m1 . ||
		die "apt knows no package $1; run 'apt-get update' on Debian 12"
}

# download PACKAGE...: into the current folder.
download()
{
	echo "${0##*/}: fetching $* into $cache" >&2
	apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@" >&2 ||
		die "cannot download $*; try 'apt-get update'"
}

# unpack_source TAR-ARGUMENT...: the kernel's source, or parts of it.
unpack_source()
{
	download "$source_package"
	dpkg-deb --fsys-tarfile ./*.deb |
		tar -xO "./usr/src/$source_package.tar.xz" |
		tar -xJ --no-same-owner --strip-components=1 "$@"
	rm ./*.deb
}

# cached NAME PACKAGE FILL: prints the folder for PACKAGE's current version.
# The first time, FILL makes its contents in the current folder, and is told
# where that folder will end up.
#
# A folder gets its name only when it is whole, and then never changes. The
# link NAME remembers it until apt's lists do change, since asking apt is slow.
cached()
(
	local link=$cache/$1 package=$2 fill=$3 version dir

	set -e
	mkdir -p "$cache"
	exec 9>"$link.lock"
	flock 9
	if [[ ! -d $link || /var/lib/apt/lists -nt $link.checked ]]; then
		if version=$(package_field "$package" Version); then
			dir=$link-${version//[^0-9a-z.]/-}
			if [[ ! -d $dir ]]; then
				rm -rf "$link.partial"
				mkdir "$link.partial"
				cd "$link.partial"
				"$fill" "$dir" >&2
				mv "$link.partial" "$dir"
			fi
			ln -sfn "${dir##*/}" "$link"
		fi
		touch "$link.checked"
	fi
	realpath -e "$link" 2>/dev/null
)
