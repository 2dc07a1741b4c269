#!/bin/sh
# Compiles and runs the programs in the manual, and compares what they print with their `prints:` comments.
# Also checks that the reference names every function, and that links between pages lead somewhere.
# Usage: check.sh SOURCE_FOLDER LIBRARY_FOLDER COMPILER [FLAG...]
set -eu
source=$1 library=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

awk -v work="$work" '
    /^```c$/ { getline; file = work "/" ($0 == "/* guide.h */" ? "guide.h" : "program" ++count ".c") }
    /^```$/ { file = "" }
    file { print > file }' "$source/README.md" "$source/docs/guide.md"

for program in "$work"/program*.c; do
    "$@" -std=c99 -Wall -Wextra -Werror -I"$source/include" "$program" -L"$library" -Wl,-rpath,"$library" -lsluice -o "$work/run"
    sed -n 's|.*/\* prints: \(.*\) \*/.*|\1|p' "$program" >"$work/expected"
    test -s "$work/expected"
    ASAN_OPTIONS=detect_leaks=0 "$work/run" >"$work/printed" # the guide leaves handles for the exit to release
    diff "$work/expected" "$work/printed"
done

status=0
for name in $(grep -o '\bslc_[a-z0-9_]*(' "$source/include/sluice.h" | tr -d '(' | sort -u); do
    case $name in slc_arg_counter | slc_function) continue ;; esac
    grep -q "\`$name\`" "$source/docs/api.md" || { echo "docs/api.md lacks $name"; status=1; }
done
for page in "$source/README.md" "$source"/docs/*.md; do
    # shellcheck disable=SC2013 # links hold no spaces
    for link in $(grep -o '\]([^)#: ]*[)#]' "$page" | sed 's/^..//; s/.$//'); do
        test -e "$(dirname "$page")/$link" || { echo "$page links to $link, which does not exist"; status=1; }
    done
done
exit $status
