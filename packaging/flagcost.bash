# shellcheck shell=bash
# Where flagcost offers no word, bash offers files.
_flagcost() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _flagcost flagcost
