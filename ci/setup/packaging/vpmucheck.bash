# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# This script is bash's completion for vpmucheck. It reads --help, so it is never out of date.
_vpmucheck() {
  local program=$1 current=$2 previous=$3 verbs=() word help choices
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -* && (${#verbs[@]} == 0 || ${verbs[*]} == bisect || ${verbs[*]} == lab) ]] || break
    verbs+=("$word")
  done
  help=$("${program/#\~/$HOME}" "${verbs[@]}" --help 2>/dev/null) || return

  if [[ $current == -* ]]; then
    choices=$(sed -n 's/^  \(-h,\)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    choices=$(sed -n "s/^  $previous [A-Z]*:\([a-z0-9|-]*\).*/\1/p" <<<"$help" | tr '|' ' ')
  else
    choices=$(sed -n '/^Subcommands:/,$ s/^  \([a-z]*\) .*/\1/p' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _vpmucheck vpmucheck
