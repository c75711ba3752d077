# shellcheck shell=bash
# Bash completion for stockade. It runs the program to list options and profiles.

_stockade() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} command=("${COMP_WORDS[1]}") choices='' prefix=''
    [[ $word != = ]] || word=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ ${command[0]} != profile ]] || command+=("${COMP_WORDS[2]-}")

    if ((COMP_CWORD == 1)); then
        choices='run batch interact doctor profile clean --help --version'
    elif [[ $word == -* ]]; then
        choices=$("$program" "${command[@]}" --help 2>/dev/null | grep -oE -- '^ +--[a-z-]+')
    else
        case $previous in
        profile) choices='list show export' ;;
        --profile | show | export) choices=$("$program" profile list) ;;
        --format) choices='bpf oci' ;;
        --log-level) choices='debug info warn error' ;;
        --without)
            choices='seccomp landlock mount network pid ipc user cgroup rlimit all'
            prefix=${word%"${word##*,}"} word=${word##*,}
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "$word")
}

complete -o default -F _stockade stockade
