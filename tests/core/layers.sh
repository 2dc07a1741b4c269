#!/bin/sh
# The check of the layers refuses what points up, and only that.
#     layers.sh SCRIPT
set -eu
script=$1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

expect() {
    mkdir -p "$(dirname "$2")"
    echo "#include \"$3\"" >"$2"
    if sh "$script" "$2"; then found=passes; else found=fails; fi
    [ $found = "$1" ] || { echo "$2 $found with $3" && exit 1; }
}
expect passes src/core/api/a.c core/deps/b.h
expect passes src/core/deps/a.c core/deps/b.h
expect passes src/mpi/a.c sluice.h
expect fails src/core/deps/a.c core/api/b.h
expect fails src/core/deps/a.c ../api/b.h
expect fails src/backends/cpu/a.c core/tuning.h
expect fails src/core/api/a.c graph/b.h
expect fails src/mpi/a.c base/b.h
expect passes src/front/opencl/a.c front/opencl/b.h
expect fails src/front/opencl/a.c base/b.h
expect fails src/graph/a.c front/opencl/b.h
expect fails src/core/new/a.c base/b.h
