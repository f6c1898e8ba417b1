#!/usr/bin/env bash
# The field macros compile with each kind that fits a member, and with no other. WEFT_MEMBERS compiles
# only where it can deduce the kind, and its errors name what to use.
# Usage: check_fields.sh SOURCE_DIR C_COMPILER. C++ is checked where there is a compiler for it.
set -euo pipefail
include=$1/include
compiler=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

numbers="BOOL I8 U8 I16 U16 I32 U32 I64 U64 F32 F64 ENTITY"
bits=$(getconf LONG_BIT)
# A member, and all that it may be declared as: kinds, and nested types.
members="bool m: BOOL
char m: I8 U8
int8_t m: I8
int8_t m[8]: I8 STRING
uint8_t m[8]: U8 STRING
char m[8]: I8 U8 STRING
const char m[8]: I8 U8 STRING
char m[2][8]: I8 U8
int16_t m: I16
uint16_t m: U16
int32_t m: I32
uint32_t m: U32
int64_t m: I64
weft_entity m: U64 ENTITY
Mood m: I32 U32
volatile float m: F32
double m: F64
const double m[2]: F64
float m[4][4]: F32
float m[3]: F32 Triple
char *m: I$bits U$bits
struct opaque *m[2]: I$bits U$bits
Point m: $numbers Point
const Point m[2][2]: $numbers Point"
c_members="_Atomic int m: I32
_Atomic(float *) m: I$bits U$bits
_Atomic(struct opaque *) m[2]: I$bits U$bits
Point m[2][2][2][2]: $numbers Point Triple"
cpp_members="std::array<char, 8> m: I8 U8 STRING
const std::array<double, 2> m: F64
std::array<char, 8> m[2]: I8 U8
std::array<Point, 3> m: $numbers Point
std::array<std::array<const Point, 3>, 2> m: $numbers Point
std::array<Triple, 2> m: F32 Triple
Point m[2][2][2][2]: $numbers Point"

prologue='#include <weft/type.h>
typedef enum { CALM, ANGRY } Mood;
typedef struct { float x, y; } Point;
typedef float Triple[3];
WEFT_COMPONENT(Point);
WEFT_COMPONENT(Triple);'

# No two members have one type, since a C++ template fails only once for each.
write_fields() {
    local count=0 member fitting as field file
    wrong=0
    printf '%s\n' "$1" "$prologue" | tee "$scratch/right.c" >"$scratch/wrong.c"
    while IFS='|' read -r member fitting; do
        for as in $numbers STRING Point Triple; do
            count=$((count + 1))
            field="WEFT_FIELD(T$count, m, WEFT_KIND_$as)"
            if [[ $as == Point || $as == Triple ]]; then field="WEFT_STRUCT_FIELD(T$count, m, $as)"; fi
            file=right
            if [[ " $fitting " != *" $as "* ]]; then file=wrong wrong=$((wrong + 1)); fi
            echo "typedef struct { $member; } T$count; weft_field f$count = $field;" >>"$scratch/$file.c"
        done
    done <<<"${2//: /|}"
}

check() {
    local flags=(-I "$include" -Wall -Wextra -Wpedantic -Wconversion -fsyntax-only) refused
    # Without these, clang stops early, and gcc spends its time on quoting macros.
    local quiet=(-ftrack-macro-expansion=0 -fno-diagnostics-show-caret)
    if "$1" --version | grep -q clang; then quiet=(-ferror-limit=0 -fno-caret-diagnostics); fi
    "$@" "${flags[@]}" -Werror "$scratch/right.c"
    refused=$("$@" "${flags[@]}" "${quiet[@]}" "$scratch/wrong.c" 2>&1 |
        grep -c 'error.*of.this.field' || true)
    if ((refused != wrong)); then
        echo "$*: $refused of $wrong wrong fields were refused" >&2
        exit 1
    fi
}

# A member, and a word of the one error that WEFT_MEMBERS gives for it.
undeduced="int *m: WEFT_LEFT_OUT
const char *m[2]: WEFT_LEFT_OUT
void (*m)(void): WEFT_LEFT_OUT
struct opaque *m: WEFT_LEFT_OUT
Point m: WEFT_STRUCT_FIELD
Point m[2]: WEFT_STRUCT_FIELD
union { int a; float b; } m: WEFT_STRUCT_FIELD
char m[8]: WEFT_STRING_FIELD
const char m[2][8]: WEFT_STRING_FIELD
weft_entity m: WEFT_KIND_ENTITY
unsigned long long m[2]: WEFT_KIND_ENTITY"

compile_member() {
    printf '%s\n' "$prologue" "typedef struct { $1; } T;" \
        'WEFT_COMPONENT(T, .fields = WEFT_FIELDS(WEFT_MEMBERS(T, m)));' |
        "${@:2}" -I "$include" -Wall -Wextra -Wpedantic -Wconversion -Werror -fsyntax-only - 2>&1
}

check_members() {
    local member word errors
    for member in "Mood m" "char m" "const float m[2][3][4]" "unsigned char m[8]" "int64_t m"; do
        compile_member "$member" "$@"
    done
    while IFS='|' read -r member word; do
        errors=$(compile_member "$member" "$@" | grep 'error.*this.member' || true)
        if [[ $errors != *"$word"* || $errors == *$'\n'* ]]; then
            echo "$*: WEFT_MEMBERS of '$member' gives no single error with $word: $errors" >&2
            exit 1
        fi
    done <<<"${undeduced//: /|}"
}

# A warning would not do: the descriptor's fields would then point into a string.
if printf '%s\n' "$prologue" 'typedef Point T;' 'WEFT_COMPONENT(T, .fields = WEFT_MEMBERS(T, x, y));' |
    "$compiler" -I "$include" -w -fsyntax-only -x c - 2>/dev/null; then
    echo "WEFT_MEMBERS compiles without WEFT_FIELDS" >&2
    exit 1
fi
check_members "$compiler" -std=c11 -x c
write_fields "" "$members"$'\n'"$c_members"
check "$compiler" -std=c11
# Types stand in headers, so each of a program's files pays for all that a field expands to.
bytes=$(echo 'WEFT_FIELD(T, m, WEFT_KIND_F32)' |
    "$compiler" -I "$include" -imacros weft/type.h -E -P -x c - | tr -d ' \n' | wc -c)
if ((bytes > 3000)); then
    echo "a field expands to $bytes bytes" >&2
    exit 1
fi
if command -v c++ >/dev/null; then
    write_fields "#include <array>" "$members"$'\n'"$cpp_members"
    check c++ -std=c++17 -x c++
    undeduced+=$'\n'"std::array<char, 8> m: WEFT_STRING_FIELD"
    check_members c++ -std=c++17 -x c++
fi
