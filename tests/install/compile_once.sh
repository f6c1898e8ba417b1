#!/bin/sh
# compile_once.sh STORE COMPILER ARGUMENT...: a compiler launcher through which several builds
# share the objects of a fetched Weft. All else is compiled each time.
set -eu

store=$1 previous='' object=''
shift
for argument; do
    if [ "$previous" = -o ]; then object=$argument; fi
    previous=$argument
done
case $object in
*weft_objects.dir/* | *weft_json_objects.dir/*) kept=$store/${object#*objects.dir/} ;;
*) exec "$@" ;;
esac

if [ -f "$kept" ]; then exec cp "$kept" "$object"; fi
"$@"
mkdir -p "${kept%/*}"
cp "$object" "$kept"
