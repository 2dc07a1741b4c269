# Reads CTest's output (`results`) and then its log, in which each skipped case has a line "SKIP name: reason".
FILENAME == results {
    if (/^ *[0-9]+\/[0-9]+ Test +#[0-9]+: /) {
        if (/ Passed +[0-9.]+ sec/) passed++
        else if (/\*\*\*Skipped/) { skipped++; unexplained[$4] = 1 }
        else failed++
    }
    if (/^ctest exited with /) status = $4
    next
}
/^[0-9]+\/[0-9]+ Test: / { test = $3 }
/^SKIP [^ ]+: / {
    delete unexplained[test]
    reason = substr($0, index($0, ": ") + 2)
    if (reason ~ /^does not apply/) inapplicable++
    else note(reason, test)
}

function note(reason, name) {
    if (!cases[reason]++) { reasons[++reason_count] = reason; example[reason] = name }
}

END {
    for (test in unexplained) note("no reason was given", test)
    if (reason_count) print "\nSkipped:"
    for (i = 1; i <= reason_count; i++) {
        reason = reasons[i]
        printf "  %s (%s%s)\n", reason, example[reason], (cases[reason] > 1 ? " and " cases[reason] - 1 " more" : "")
        if (reason !~ /^(no GPU|no matrices)/) avoidable++
    }
    if (inapplicable) printf "%d cases are about other kinds of device than the one that they ran on.\n", inapplicable
    if (avoidable) print "`make deps` installs the drivers, libraries and tools that skipped tests need, all but the CUDA toolkit."
    if (avoidable && strict) print "That is an error here: only what needs a GPU or the reference matrices may be skipped."
    printf "\n%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit (status != 0 || failed || !passed || (avoidable && strict))
}
