# Turns `hwceil COMMAND --help` into a manual page. The environment holds its PAGE and SUMMARY.

# Hyphens and quotes stay as typed, so that examples can be pasted.
function escape(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c)
    }
    return "\\&" out
}

function end_example() {
    if (in_example) print ".fi"
    in_example = 0
}

NR == 1 {
    sub(/^Usage: /, "")
    print ".TH " ENVIRON["PAGE"] " 1\n.nh\n.ad l"
    print ".SH NAME\n" ENVIRON["PAGE"] " \\- " escape(ENVIRON["SUMMARY"])
    print ".SH SYNOPSIS\n" escape($0) "\n.SH DESCRIPTION"
    next
}

# A line such as "Output:" is a heading if an option follows it.
held != "" {
    if ($0 ~ /^  (-[A-Za-z], )?--/) {
        print (in_options++ ? "" : ".SH OPTIONS\n") ".SS " escape(substr(held, 1, length(held) - 1))
    } else {
        print ".PP\n" escape(held)
    }
    held = ""
}

$0 == "" {
    end_example()
    after_blank = 1
    next
}

after_blank {
    after_blank = 0
    if ($0 ~ /^[A-Z].*:$/) {
        held = $0
        next
    }
    if (NR > 3) print ".PP"
}

in_options && match($0, /^  (-[A-Za-z], )?--[^ ]+/) {
    flags = substr($0, 3, RLENGTH - 2)
    $0 = substr($0, RLENGTH + 1)
    value = match($0, /^ [^ ]+/) ? " \\fI" escape(substr($0, 2, RLENGTH - 1)) "\\fR" : ""
    sub(/^( [^ ]+)? */, "")
    print ".TP\n\\fB" escape(flags) "\\fR" value
    if ($0 == "") next
}

{
    if (in_options) sub(/^ +/, "")
    if ($0 !~ /^ /) end_example()
    else if (!in_example++) print ".nf"
    print escape($0)
}

END {
    end_example()
    print ".SH SEE ALSO\n.BR hwceil (1)"
}
