#!/usr/bin/env bash
# check_layers.sh SOURCE_FOLDER OBJECT...: each folder of the library may use only itself and those
# before it in `layers`. That holds for its #include lines, and for the symbols that its object
# files need, so a declaration in a lower header is no way around it.
set -euo pipefail
export LC_ALL=C

layers=(
    core/{base,state,types,storage,query,commands,exec,change,snapshot,snapshot/file}
    core/features/{resources,hierarchy,events,groups,trackers,json} core/world
    scheduler/{pool,system,graph,plan,run,tools/profile,tools/report,tools/verify}
)

# These print a line "USER USED HOW" for each use of one file by another.

includes() {
    grep -rE --include='*.[ch]' '^ *# *include "' core scheduler |
        sed -E 's/^([^:]*):[^"]*"([^"]*)".*/\1 \2 includes/'
}

symbols() {
    nm -A -P -g "$@" | sed -E 's|^.*\.dir/(\./)?(.*)\.o:|\2|' | awk '
        $3 == "U" { user[++uses] = $1; name[uses] = $2; next }
        { home[$2] = $1 }
        END {
            for (i = 1; i <= uses; i++)
                if (home[name[i]] ~ /^(core|scheduler)\//) print user[i], home[name[i]], name[i]
        }'
}

# Prints each use that is not allowed, and fails if there is one, or no use at all.
judge() {
    awk -v layers="${layers[*]}" '
        function folder(file) { sub(/\/[^\/]*$/, "", file); return file }
        function refuse(why) { print $1 " uses " $2 " (" $3 "): " why; failed = 1 }
        BEGIN { for (i = split(layers, list); i; i--) rank[list[i]] = i }
        { user = folder($1); used = folder($2) }
        !(user in rank) || !(used in rank) { refuse("add the folder to the list of layers"); next }
        user == used { next }
        rank[user] < rank[used] { refuse("that is a higher layer"); next }
        user == "scheduler/pool" && used != "core/base" { refuse("the pool uses core/base alone") }
        user ~ /^core\/features/ && used ~ /^core\/features/ { refuse("features are independent") }
        END { exit failed || !NR }'
}

for wrong in 'core/base/a.c core/state/b.h' 'scheduler/pool/a.c core/state/b.h' \
    'core/features/groups/a.c core/features/events/b.h' 'core/new/a.c core/base/b.h'; do
    if judge <<<"$wrong includes" >/dev/null; then
        echo "The check accepts: $wrong" >&2
        exit 1
    fi
done

cd "$1"
status=0
includes | judge || status=1
symbols "${@:2}" | judge || status=1
if grep -rE --include='*.[ch]' '<weft/(weft|background|pool|profile|schedule|verify)\.h>' core; then
    echo "core/ may not include the scheduler's public headers" >&2
    status=1
fi
exit $status
