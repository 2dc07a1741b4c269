#!/bin/sh
# Runs CTest, lists what was skipped and why, and ends with the totals.
#     test.sh [--no-skips] BUILD_FOLDER [CTEST_ARGUMENT...]
# With --no-skips, a skip that `make deps` could have removed is a failure.
set -u
strict=0
if [ "$1" = --no-skips ]; then strict=1 && shift; fi
here=$(cd "$(dirname "$0")" && pwd)
cd "$1" || exit 1
shift
mkdir -p Testing/Temporary
results=Testing/Temporary/results.txt
log=Testing/Temporary/LastTest.log
: >$log

# Tests that pass are only counted.
{ ctest --output-on-failure --no-tests=error "$@" 2>&1; echo "ctest exited with $?"; } | tee $results |
    grep --line-buffered -Ev '^ *Start +[0-9]+: |Test +#[0-9]+: .*(Passed|Skipped) |\(Skipped\)$|^ctest exited|did not run:$' |
    sed '/^Label Time Summary:/,/^Total Test time/{/^Total Test time/!d;}'
awk -v strict=$strict -v results=$results -f "$here/summary.awk" $results $log
