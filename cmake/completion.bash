# shellcheck shell=bash
# Bash completion for maxent. Commands and options come from the program's own help; anything else is a file.
_maxent() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} choices=
  if [[ $previous == --set && $command =~ ^(run|batch|tune)$ ]]; then
    choices="@keys@"
    compopt -o nospace 2>/dev/null
  elif [[ $word == -* ]]; then
    ((COMP_CWORD > 1)) || command=
    choices=$("$program" ${command:+"$command"} --help 2>/dev/null | sed -nE 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p')
  elif ((COMP_CWORD == 1)); then
    choices=$("$program" --help 2>/dev/null | sed -nE '/^subcommands:/I,$s/^  ([a-z]+) .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _maxent maxent
