#compdef mvrender
# Completion for zsh. The commands and options are read from the program's own --help.

local line name text value action MATCH MBEGIN MEND
local -a specs subcommands match mbegin mend

for line in ${(f)"$(_call_program help ${words[1]} --help 2>/dev/null)"}; do
    if [[ $line =~ '^ +((-[[:alpha:]]), )?(--[a-z-]+) ([^ ]*) +(.*)' ]]; then
        name=$match[3] value=$match[4] text="[${match[5]//\]/\\]}]"
        case $name:$value in
        --backend:*) action='(auto cuda cpu)' ;;
                --as:*) action='(ct mr pet labels stat fluorescence em field rgb)' ;;
        --binding:*) action='(auto refs objects)' ;;
        *:FILE) action=_files ;;
        *:DIR) action='_files -/' ;;
        *) action=' ' ;;
        esac
        text+=${value:+:$value:$action}
        specs+=("*$name${value:+=}$text")
        [[ -n $match[2] ]] && specs+=("*$match[2]${value:++}$text")
    elif [[ $line =~ '^ +mvrender ([a-z]+) ' ]]; then
        subcommands+=($match[1])
    fi
done

_arguments -s -S $specs \
    "1: :_alternative 'commands:command:($subcommands)' 'files:file:_files'" '*:file:_files'
