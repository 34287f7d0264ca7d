# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Completion for fabctl, which works out the words from its table of commands.

# Bash breaks words at ':' and '=' too, so it replaces only $2, the last piece.
_fabctl()
{
	local line=${COMP_LINE:0:COMP_POINT} words reply before

	read -r -a words <<<"$line"
	[[ $line != *[[:space:]] ]] || words+=("")
	before=${words[-1]%"$2"}
	COMPREPLY=()
	while read -r reply; do
		case $reply in
		'<file>')
			compopt -o default
			;;
		'<program>')
			compopt -o filenames
			mapfile -t COMPREPLY < <(compgen -c -- "$2")
			;;
		*)
			[[ $reply != *[:=] ]] || compopt -o nospace
			COMPREPLY+=("${reply#"$before"}")
			;;
		esac
	done < <("${1/#\~/$HOME}" help --complete -- "${words[@]:1}" 2>/dev/null)
}

complete -F _fabctl fabctl
