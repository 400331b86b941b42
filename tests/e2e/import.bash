# shellcheck shell=bash

# save_variants FILE: with CRLF, with a byte-order mark, as UTF-16, and quoted, indented and coloured.
save_variants() {
    sed 's/$/\r/' "$1" >"$1.crlf"
    { printf '\357\273\277' && cat "$1"; } >"$1.bom"
    iconv -f UTF-8 -t UTF-16 "$1.crlf" >"$1.utf16"
    sed 's/.*/>     \x1b[1m&\x1b[0m/' "$1" >"$1.quoted"
}

# assert_imports FILE EXPR [OPTION...]: EXPR is true of the report of FILE and of its variants.
assert_imports() {
    local file
    save_variants "$1"
    for file in "$1"{,.crlf,.bom,.utf16,.quoted}; do
        hw report --json "${@:3}" "$file"
        # shellcheck disable=SC2154  # hw sets these.
        ((status < 2)) || fail "$file: status $status: $stderr" || return
        assert_jq "$2" || return
    done
}
