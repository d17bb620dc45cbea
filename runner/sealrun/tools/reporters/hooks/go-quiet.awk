# Turns what a Go test binary prints with -test.v back into what it prints without: only failed tests and their logs.

# A further line of a message.
in_message && state == "running" && /^        / { said[test, ++count[test]] = $0; next }

# A test may print without ending its line.
/^[^ ]/ && match($0, /=== (RUN|CONT|NAME|PAUSE) +(Test|Example|Fuzz)|--- (PASS|SKIP|FAIL): /) > 1 {
    printf "%s", substr($0, 1, RSTART - 1)
    $0 = substr($0, RSTART)
}

/^=== (RUN|CONT|NAME|PAUSE|ATTR|ARTIFACTS) / { test = $3; state = "running"; in_message = 0; next }

/^ *--- (PASS|SKIP|FAIL): / {
    test = $3
    state = $2 == "FAIL:" ? "failed" : "passed"
    indent = substr($0, 1, index($0, "-") - 1)
    if (state == "failed") print
    for (line = 1; line <= count[test]; line++) {
        if (state == "failed") print indent said[test, line]
        delete said[test, line]
    }
    delete count[test]
    in_message = 0
    next
}

state == "running" && /^    ([^ ]+: )?[^ ]+\.go:[0-9]+: / { said[test, ++count[test]] = $0; in_message = 1; next }

# Before Go 1.14, a test's messages follow its outcome.
state == "passed" && (/^    +[^ ]+\.go:[0-9]+: / || (in_message && /^        /)) { in_message = 1; next }

/^Benchmark[^ \t]*$/ { state = ""; next }

{ print; in_message = 0 }
