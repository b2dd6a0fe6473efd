#compdef perfx
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for bash and zsh, in the syntax that both accept. Every candidate comes from perfx's own
# output, so the commands, options and formats of plugins complete too.
#
# The _perfx_list functions print a line for each candidate, with a tab before any description.
# They read the variables of _perfx_list_candidates.

# Prints the help with each option on one line.
_perfx_get_help() {
	"$program" "$@" --help 2>/dev/null | sed -zE 's/\n {30}/  /g'
}

_perfx_list_commands() {
	_perfx_get_help | sed -nE 's/^  ([a-z][a-z0-9-]*) +/\1\t/p'
}

_perfx_list_subcommands() {
	_perfx_get_help "$command" | sed -nE "s/.*perfx $command \[?([a-z|]+)\]? \[options.*/\1/p" |
		tr '|' '\n'
}

_perfx_list_options() {
	local option='^  (-., |    )--'

	sed -nE "s/$option([a-z0-9-]+)(\[[^ ]+| [^ ]+)? */--\2\t/p" <<<"$help"
	if [[ $word == --no-* ]]; then
		sed -nE "/^.{6}--no-/!s/$option([a-z0-9-]+)  .*/--no-\2/p" <<<"$help"
	fi
}

# A probe's functions or markers are listed once its file is known.
_perfx_list_events() {
	case $word in
	uprobe:*:* | uretprobe:*:* | usdt:*:* | kprobe:* | kretprobe:* | syscall:*) ;;
	uprobe:* | uretprobe:* | usdt:*) return ;;
	*) printf '%s\n' kprobe: kretprobe: uprobe: uretprobe: usdt: ;;
	esac
	"$program" list --format tsv -- "$word*" 2>/dev/null | tail -n +2 | cut -f 1
}

# Prints the names that the hint for an unknown value of option $2 of command $1 lists.
_perfx_list_hinted_values() {
	"$program" "$1" "$2" '?' -i /dev/null 2>&1 |
		sed -nE 's/^hint: the \w+ are ((\w+, )*\w+\b).*/\1/p' | tr -s ', ' '\n' | grep -vx and
}

# $1 is an option's line of the help.
_perfx_list_values() {
	case $command:$1 in
	*:*'|'*) grep -oE '[a-z0-9-]+(\|[a-z0-9-]+)+' <<<"$1" | tr '|' '\n' ;;
	*:*'--call-graph HOW'*) printf '%s\n' fp dwarf lbr ;;
	*:*'--to FORMAT'*) "$program" convert --list --format tsv | tail -n +2 | cut -f 1,3 ;;
	*:*'--event LIST'*'only these'*) ;;
	*:*'--event LIST'*) _perfx_list_events ;;
	*:*' COLUMN'*) _perfx_list_hinted_values "$command" --fields ;;
	mem:*' KEYS'* | spe:*' KEYS'*)
		_perfx_list_hinted_values "$command" --sort
		_perfx_list_hinted_values report --sort
		;;
	*:*' KEYS'*) _perfx_list_hinted_values report --sort ;;
	esac
}

# The arguments are the words of the command line, up to the one that is being completed. Each
# candidate replaces what follows that word's last "=" or ",". No candidate means a file name.
_perfx_list_candidates() {
	local program=${1/#\~/$HOME} command=$2 word=${*: -1} previous=${*: -2:1} help option_line

	[[ $word == --*=* ]] && previous=${word%%=*}
	word=${word##*[=,]}
	if (($# == 2)) || [[ $command == help ]]; then
		_perfx_list_commands
		return
	fi
	[[ " ${*:1:$#-1} " == *' -- '* ]] && return
	# Any other word after `stat` is a workload, which completion must not run.
	if (($# > 3)) && _perfx_list_subcommands | grep -qxF -- "$3"; then
		help=$(_perfx_get_help "$command" "$3")
	else
		help=$(_perfx_get_help "$command")
	fi
	case $previous in
	--?*) option_line=$(grep -m 1 -E "^ .{5}$previous [^ ]" <<<"$help") ;;
	-?) option_line=$(grep -m 1 -E "^  $previous, [^ ]+ [^ ]" <<<"$help") ;;
	esac 2>/dev/null
	if [[ $word == -* ]]; then
		_perfx_list_options
	elif [[ $option_line ]]; then
		_perfx_list_values "$option_line"
	elif [[ $command == latency ]]; then
		echo syscall:
		_perfx_list_events
	elif (($# == 3)); then
		_perfx_list_subcommands
	fi
}

# bash also splits words at ":", and $2 is the part after the last split.
_perfx_complete_bash() {
	local line=${COMP_LINE:0:COMP_POINT} words word head candidate

	read -ra words <<<"$line."
	word=${words[-1]%.}
	words[-1]=$word
	head=${word%"${word##*[=,]}"}
	COMPREPLY=()
	while IFS=$'\t' read -r candidate _; do
		candidate=$head$candidate
		[[ $candidate == "$word"* ]] && COMPREPLY+=("${candidate:${#word}-${#2}}")
	done < <(_perfx_list_candidates "${words[@]}")
	if [[ ${COMPREPLY[*]} == *: ]]; then
		compopt -o nospace
	fi
}

_perfx_complete_zsh() {
	local candidates=() prefixes=() line tab=$'\t' has_prefix_match=0

	while IFS= read -r line; do
		if [[ $line == *: ]]; then
			prefixes+=("$line")
		else
			line=${line//:/\\:}
			candidates+=("${line/$tab/:}")
		fi
	done < <(_perfx_list_candidates "${words[@]:0:$CURRENT}")
	compset -P '*[=,]'
	compadd -S '' -- "${prefixes[@]}" && has_prefix_match=1
	_describe perfx candidates || ((has_prefix_match)) || _files
}

if [[ ${ZSH_VERSION-} ]]; then
	_perfx_complete_zsh
else
	complete -o default -F _perfx_complete_bash perfx
fi
