#!/bin/sh
# Builds the source archive, and from it a manylinux wheel with every back end, which auditwheel checks.
#     wheel.sh [OUTPUT_FOLDER [PYTHON...]]    by default dist and python3
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
output=${1:-dist}
[ $# -eq 0 ] || shift
[ $# -gt 0 ] || set -- python3
glibc=28
machine=$(uname -m)

sh "$checkout/scripts/deps.sh" --wheel
deps=$(sh "$checkout/scripts/deps.sh" --folder)
tools=$deps/wheel-tools/bin
libraries=$deps/wheel-libraries
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$output"

"$tools/python" -m build --sdist --no-isolation --skip-dependency-check --outdir "$work" "$checkout"
mkdir "$work/source"
tar -C "$work/source" --strip-components=1 -xzf "$work"/sluice-*.tar.gz
mv "$work"/sluice-*.tar.gz "$output"

# auditwheel copies Jansson into the wheel, and its licence must go with it.
package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$libraries"/conda-meta/jansson-*.json)
cp "$package/info/licenses/LICENSE" "$work/LICENSE.jansson"

# Zig has the headers and symbols of every glibc, so no old system is needed. /usr/include is for the vendors' headers.
zig=$("$tools/python" -c 'import ziglang; print(ziglang.__path__[0])')/zig
export CC="\"$zig\" cc -target $machine-linux-gnu.2.$glibc -idirafter /usr/include"
export CMAKE_PREFIX_PATH="$libraries"
for python in "$@"; do
    python=$("$python" -c 'import sys; print(sys.executable)')
    "$tools/pip" --python "$python" wheel --no-deps --wheel-dir "$work/built" "$work/source" \
        --config-settings cmake.define.SLUICE_COMPLETE=ON \
        --config-settings "cmake.define.SLUICE_WHEEL_NOTICE=$work/LICENSE.jansson"
done
PATH=$tools:$PATH LD_LIBRARY_PATH=$libraries/lib auditwheel repair --plat "manylinux_2_${glibc}_$machine" --only-plat \
    --wheel-dir "$output" "$work"/built/*.whl
