# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # backquotes here are Markdown's and scdoc's
#
# The Markdown that docs/ uses, as scdoc. A table becomes a list with a term for
# each row, since few would fit a terminal.

# The first cell is the term. Further ones need their headings, if there are several.
print_row()
{
	local text='' i

	for ((i = 1; i < ${#cells[@]}; i++)); do
		[[ ${cells[i]} ]] || continue
		if ((${#headings[@]} > 2)) && [[ ${headings[i]:-} ]]; then
			text+="${text:+; }${headings[i]}: ${cells[i]}"
		else
			text+="${text:+; }${cells[i]}"
		fi
	done
	printf '\n%s\n\t%s\n\n' "${cells[0]:-${headings[0]}}" "$text"
}

take_row()
{
	local row=${1//\\|/$'\x1e'} cells

	row=${row#|}
	IFS='|' read -r -a cells <<<"${row// |/|}"
	cells=("${cells[@]# }")
	cells=("${cells[@]//$'\x1e'/|}")
	if ((!${#headings[@]})); then
		headings=("${cells[@]}")
	elif [[ $1 != '|--'* ]]; then
		print_row
	fi
}

end_paragraph()
{
	[[ -z $paragraph ]] || printf '%s\n' "$paragraph"
	paragraph=
}

# Puts each paragraph and item on one line, and all code between fences.
restructure()
{
	local line paragraph='' code='' headings=()

	while IFS= read -r line; do
		if [[ $code == indented && $line != '    '* ]]; then
			code=
			echo '```'
		fi
		[[ $line == '|'* ]] || headings=()
		if [[ $line == '```'* ]]; then
			end_paragraph
			[[ $code ]] && code= || code=fenced
			echo '```'
		elif [[ $code == fenced ]]; then
			printf '%s\n' "$line"
		elif [[ $line == '    '* && -z $paragraph ]]; then
			[[ $code ]] || echo '```'
			code=indented
			printf '%s\n' "${line#    }"
		elif [[ $line == '|'* ]]; then
			take_row "$line"
		elif [[ -z $line || $line == '<!--'* || $line == '!['* ]]; then
			end_paragraph
			echo
		elif [[ $line == '#'* ]]; then
			end_paragraph
			printf '\n%s\n\n' "${line/#\#\#\#/##}"
		elif [[ $line =~ ^\ *(-|[0-9]+\.)\  ]]; then
			end_paragraph
			paragraph="${BASH_REMATCH[1]/#[0-9]*/$'\x1d'} ${line#"${BASH_REMATCH[0]}"}"
		else
			paragraph+="${paragraph:+ }${line#"${line%%[! ]*}"}"
		fi
	done
	end_paragraph
	[[ -z $code ]] || echo '```'
}

from_markdown()
{
	restructure | sed -E '
		s/\\/\\\\/g
		/^```$/,/^```$/b
		/^#/{ s/`//g; b }
		s/\[([^]]*)\]\(([a-z-]+\.md)[^)]*\)/\1 (\2)/g
		s/\[([^]]*)\]\([^)]*\)/\1/g
		s/\*\*([^*`]+)\*\*/`\1`/g
		s/(^|[ (])\*([a-z][a-z -]*)\*/\1\2/g
		s/[*_+]/\\&/g
		s/^(\t?)([][|:;]|-[^ ])/\1\\\2/
		s/^(\t?)([.\x27])/\1**\2/
		s/^\x1d/./
		y/`/*/' | cat -s
}
