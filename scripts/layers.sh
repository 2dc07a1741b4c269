#!/bin/sh
# Refuses an #include that points to a higher layer, and a folder that is in no layer.
#     layers.sh FILE...          paths from the repository's root, under src/
awk '
BEGIN {
    count = split("base lang backends core/tuning.h core/objects core/trace core/deps core/memory core/replay " \
                  "core/sched core/place core/submit core/api graph", names, " ")
    for (i = 1; i <= count; i++) height[names[i]] = i
}
function layer(path,    parts) {
    split(path, parts, "/")
    return parts[1] == "core" ? "core/" parts[2] : parts[1]
}
function refuse(why) {
    print FILENAME ":" FNR ": " why
    failed = 1
}
FNR == 1 {
    own = layer(substr(FILENAME, length("src/") + 1))
    is_client = own == "mpi" || own == "front" # these have only the public headers
    if (!is_client && !(own in height)) refuse("src/" own " is in no layer of scripts/layers.sh")
}
/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    path = $0
    sub(/^[^"<]*["<]/, "", path)
    sub(/[">].*/, "", path)
    if (path ~ /\.\.\//)
        refuse("name " path " from src/, without \"..\"")
    else if (layer(path) in height ? is_client || height[layer(path)] > height[own] : layer(path) == "front" && own != "front")
        refuse(own " must not include " path ", which is in a higher layer")
}
END { exit failed }
' "$@"
