#!/bin/sh
# Gets sluice as a user would, outside the checkout, and runs the solver against it.
#     check.sh WAY BUILD_FOLDER
set -eu
way=$1
build=$2
here=$(cd "$(dirname "$0")" && pwd)
checkout=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export ONEAPI_DEVICE_SELECTOR=cpu:0 SLUICE_CACHE_DIR="$build/kernel-cache"
unset LD_LIBRARY_PATH CMAKE_BUILD_TYPE MAKEFLAGS MAKELEVEL

fail() { echo "$*" >&2 && exit 1; }
skip() { echo "SKIP $way: $*" && exit 77; }
need() { for tool in "$@"; do command -v "$tool" >/dev/null || skip "$tool was not found"; done; }

solves() {
    "$@" --poisson 70 >report
    grep -q '^norm: 1\.47655[0-9]*e+04$' report || fail "$* gave: $(cat report)"
}

copy_consumer() {
    cp -R "$here/consumer" "$checkout/examples/cg" "$checkout/examples/common.h" .
    mv cg common.h consumer
    cmake -Dinput=consumer/cg/cg.cl -Doutput=consumer/cg_source.c -Dsymbol=cg_source -P "$checkout/cmake/Embed.cmake"
}

# These builds are not optimized, which would take several times as long.
with_cmake() {
    cmake -S consumer -B built -DCMAKE_C_FLAGS=-O0 "$@"
    cmake --build built --parallel 2
    solves built/cg_shared
    solves built/cg_static
    if ldd built/cg_static | grep libsluice; then fail "sluice::static is not static"; fi
    [ ! -e built/uses_mpi ] || built/uses_mpi
    (cd built && ctest -N) | grep -q 'Total Tests: 0' || fail "sluice added its tests to the project"
}

# The prefix is moved first, to a name with a space.
uses_installation() {
    mv prefix "moved here"
    prefix="$work/moved here"
    "$prefix/bin/sluice" devices | grep -q '^cpu:0 ' || fail "the installed command lists no device"
    if [ -e "$prefix/etc/OpenCL/vendors/sluice.icd" ] && command -v clinfo >/dev/null; then
        "$prefix/bin/sluice" run clinfo -l | grep -q ': sluice$' || fail "the installed driver is not found"
        libraries=$(dirname "$(find "$prefix" -type f -name libsluice_opencl.so)")
        OCL_ICD_VENDORS="$prefix/etc/OpenCL/vendors/" LD_LIBRARY_PATH=$libraries clinfo -l | grep -q ': sluice$' ||
            fail "the system's loader does not take the installed .icd file"
    fi
    copy_consumer
    with_cmake -DWAY=package -DCMAKE_PREFIX_PATH="$prefix"
    readelf -d built/cg_shared | grep -q 'libsluice\.so\.0]' || fail "the shared library has no version"

    need pkg-config
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name sluice.pc)")
    export PKG_CONFIG_PATH
    eval "cc consumer/cg/*.c consumer/cg_source.c $(pkg-config --cflags --libs sluice) -lm -o cg"
    solves env LD_LIBRARY_PATH="$PKG_CONFIG_PATH/.." ./cg

    # A wholly static program keeps to the CPU, whatever drivers there are.
    [ -f "$(cc -print-file-name=libc.a)" ] || return 0
    eval "cc -static consumer/cg/*.c consumer/cg_source.c $(pkg-config --static --cflags --libs sluice) -o cg"
    solves env -u ONEAPI_DEVICE_SELECTOR ./cg
}

# A repository of the working tree as it is now, so that what is not yet committed is tried too.
make_repository() {
    need git
    git -C "$checkout" rev-parse >/dev/null 2>&1 || skip "does not apply: the source is not a git checkout"
    mkdir origin
    git -C "$checkout" ls-files -z --cached --others --exclude-standard |
        tar -C "$checkout" --null --ignore-failed-read -T - -cf - | tar -C origin -xf -
    git -C origin init --quiet
    git -C origin add --all
    git -C origin -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet --message test
    git -C origin branch checked
}

# As the README does.
install_from() {
    export JOBS=2 CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=None -DSLUICE_TESTS=OFF -DSLUICE_BENCH=OFF -DSLUICE_PYTHON=OFF"
    make -C "$1" demo >solved
    grep -q '^rows: 65536$' solved || fail "make demo gave: $(tail solved)"
    make -C "$1" install PREFIX="$work/prefix"
    rm -rf "$1"
    uses_installation
}

case $way in
headers)
    need gcc g++ clang clang++
    mpi=
    if pkg-config --exists mpi-c 2>/dev/null; then
        mpi="-DWITH_MPI -DOMPI_SKIP_MPICXX $(pkg-config --cflags-only-I mpi-c | sed 's/-I\//-isystem \//g')"
    fi
    for compiler in "gcc -std=c99" "clang -std=c99" "g++ -x c++ -std=c++11" "clang++ -x c++ -std=c++11"; do
        # shellcheck disable=SC2086 # lists of flags
        $compiler $mpi -pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Werror -I"$checkout/include" \
            "$here/headers.c" -o headers
        ./headers
    done
    ;;
left_out) # as on a machine with no headers but the C library's
    cmake -S "$checkout" -B bare -G 'Unix Makefiles' -DSLUICE_EXAMPLES=OFF -DSLUICE_PYTHON=OFF -DSLUICE_MPI=OFF \
        -DCMAKE_FIND_ROOT_PATH="$work" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY >configured
    make -C bare left_out/fast >built
    for line in 'cuda back end: the CUDA Toolkit' 'level_zero back end: libze-dev' 'sluice report: libjansson-dev'; do
        grep -q "$line" configured || fail "the configuration does not say \"$line\": $(cat configured)"
        grep -q "$line" built || fail "the build does not say \"$line\": $(cat built)"
    done
    if grep -q mpi built; then fail "what was turned off is listed: $(cat built)"; fi
    if cmake -DSLUICE_COMPLETE=ON bare >refused 2>&1; then fail "SLUICE_COMPLETE lets parts be left out"; fi
    grep -q libze-dev refused || fail "SLUICE_COMPLETE does not say what is missing: $(cat refused)"
    ;;
this_build)
    cmake --install "$build" --prefix "$work/prefix"
    uses_installation
    ;;
archive)
    make_repository
    git -C origin archive --prefix=sluice/ --output="$work/sluice.tar.gz" checked
    tar -xzf sluice.tar.gz
    install_from sluice
    ;;
git_url)
    make_repository
    git clone --quiet "file://$work/origin" sluice
    install_from sluice
    ;;
subdirectory)
    copy_consumer
    with_cmake -DWAY=subdirectory -DFROM="$checkout"
    ;;
fetch_content)
    make_repository
    copy_consumer
    with_cmake -DWAY=fetch -DFROM="file://$work/origin"
    ;;
*) fail "there is no way called $way" ;;
esac
