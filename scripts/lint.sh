#!/bin/sh
# Checks the layers, and the source with clang-format, clang-tidy, shellcheck, ruff and mypy. All run before it fails.
#     lint.sh BUILD_FOLDER JOBS
#     lint.sh --fix              lays the source out instead
set -u
cd "$(dirname "$0")/.." || exit 1
PATH=$(sh scripts/deps.sh --folder)/python/bin:$PATH

# Layout and findings differ from version to version.
format=$(command -v clang-format-14 || echo clang-format)
tidy=$(command -v clang-tidy-14 || echo clang-tidy)

files() { git ls-files --cached --others --exclude-standard -- "$@"; }
c_files() { files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu'; }

if [ "$1" = --fix ]; then
    c_files | xargs "$format" -i && files '*.py' '*.pyi' | xargs -r ruff format --quiet
    exit
fi
build=$1
jobs=$2

for tool in git "$format" "$tidy" shellcheck ruff mypy python3; do
    command -v "$tool" >/dev/null || { echo "make lint needs $tool, which \`make deps\` installs" >&2 && exit 1; }
done

failures=
check() {
    name=$1
    shift
    echo "lint: $name"
    "$@" || failures="$failures $name"
}
on_files() {
    list=$1
    shift
    [ -z "$list" ] || echo "$list" | xargs "$@"
}

check clang-format on_files "$(c_files)" "$format" --dry-run --Werror
check layers on_files "$(files 'src/*.c' 'src/*.h')" sh scripts/layers.sh
check shellcheck on_files "$(files '*.sh' .ci/run)" shellcheck
check ruff on_files "$(files '*.py' '*.pyi')" ruff check --quiet
check mypy on_files "$(files '*.py' '*.pyi' ':!:tests/*' ':!:*/tests/*')" mypy --disallow-untyped-defs
check clang-tidy on_files "$(files '*.c')" python3 scripts/tidy.py "$tidy" "$build" "$jobs"
[ -z "$failures" ] || { echo "lint failed:$failures" >&2 && exit 1; }
echo "lint passed"
