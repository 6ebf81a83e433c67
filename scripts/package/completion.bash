# shellcheck shell=bash
# Completion for bash. The commands and options are read from the program's own --help.

_mvrender_offer() {
    local candidate
    while IFS= read -r candidate; do
        COMPREPLY+=("$candidate")
    done < <(compgen "$@" -- "$word")
}

_mvrender() {
    local word=$2 before=$3 help line value='' options='' commands=''
    local option_line='^ +((-[[:alpha:]]), )?(--[a-z-]+) ([^ ]*)' command_line='^ +mvrender ([a-z]+) '
    [[ $word == = ]] && word=
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    help=$("${1/#\~/$HOME}" --help 2>/dev/null)
    while IFS= read -r line; do
        if [[ $line =~ $option_line ]]; then
            options+=" ${BASH_REMATCH[3]}"
            [[ $before == "${BASH_REMATCH[3]}" || $before == "${BASH_REMATCH[2]:-none}" ]] &&
                value=${BASH_REMATCH[4]}
        elif [[ $line =~ $command_line ]]; then
            commands+=" ${BASH_REMATCH[1]}"
        fi
    done <<<"$help"

    COMPREPLY=()
    case $before:$value:$word in
        --as:*) _mvrender_offer -W "ct mr pet labels stat fluorescence em field rgb" ;;
    --backend:*) _mvrender_offer -W "auto cuda cpu" ;;
    --binding:*) _mvrender_offer -W "auto refs objects" ;;
    *:FILE:*) compopt -o default ;;
    *:DIR:*) compopt -o dirnames ;;
    *::-*) _mvrender_offer -W "$options" ;;
    *::*)
        # Where nothing is offered, bash lists the files itself, and quotes them.
        compopt -o default -o filenames
        ((COMP_CWORD == 1)) && _mvrender_offer -W "$commands"
        ((${#COMPREPLY[@]})) && _mvrender_offer -f
        ;;
    esac
    return 0
}

complete -F _mvrender mvrender
