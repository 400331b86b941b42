# shellcheck shell=bash
# Bash completion for hwceil. It asks the program's own --help, so it is never out of date.

# Prints the commands, one a line. Some are two words.
_hwceil_commands() {
    "$1" --help 2>/dev/null | sed -nE '/^Commands:/,/^$/ s/^  ([a-z0-9-]+( [a-z0-9-]+)?)  .*/\1/p'
}

# Prints a command's options, one a line: the spellings, the value's name, then the choices.
_hwceil_options() {
    "$@" --help 2>/dev/null | awk '
        function finish() {
            if (flags == "") return
            choices = match(text, /\[[a-zA-Z0-9_. -]+\]( \(default .*\))?$/) ? substr(text, RSTART + 1) : ""
            sub(/\].*/, "", choices)
            print flags ";" value ";" choices
            flags = ""
        }
        match($0, /^  (-[A-Za-z], )?--[^ ]+( [^ ]+)?/) {
            head = substr($0, 1, RLENGTH)
            finish()
            text = $0
            sub(/,/, "", head)
            count = split(head, word, " ")
            value = word[count] ~ /^--/ ? "" : word[count--]
            flags = count == 2 ? word[1] " " word[2] : word[1]
            next
        }
        sub(/^    +/, " ") { text = text $0; next }
        { finish() }
        END { finish() }'
}

_hwceil_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_hwceil() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 commands command flags value choices all=''
    COMPREPLY=()
    commands=$(_hwceil_commands "$program")
    if ((COMP_CWORD == 1)); then
        _hwceil_offer "$(cut -d' ' -f1 <<<"$commands" | uniq) --help --version" "$current"
        return
    fi
    command=("${COMP_WORDS[1]}")
    if [[ $'\n'$commands == *$'\n'"${command[0]} "* ]]; then
        if ((COMP_CWORD == 2)); then
            _hwceil_offer "$(grep "^${command[0]} " <<<"$commands" | cut -d' ' -f2)" "$current"
            return
        fi
        command+=("${COMP_WORDS[2]}")
    fi

    # Bash splits --name=value into three words.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
    while IFS=';' read -r flags value choices; do
        all+=" ${flags##* }"
        if [[ $value && " $flags " == *" $previous "* ]]; then
            _hwceil_offer "$choices" "$current"
            return
        fi
    done < <(_hwceil_options "$program" "${command[@]}")
    if [[ $current == -* ]]; then _hwceil_offer "$all --help" "$current"; fi
}

# With nothing to offer, bash completes a file name.
complete -o default -F _hwceil hwceil
