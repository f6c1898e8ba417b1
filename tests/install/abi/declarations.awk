# Lists what the public headers offer to C, one thing to a line. It reads their text, so the list is
# the same on any machine. Parameters keep their names, since two of one type may change places.

function tidy(text) {
    gsub(/WEFT_(API|BEGIN|END|ZERO)_/, "", text)
    gsub(/ +/, " ", text)
    gsub(/\( /, "(", text)
    gsub(/\* /, "*", text)
    gsub(/^ | $/, "", text)
    return text
}

function list(text) { print header ": " tidy(text) }

function without_comments(line,    kept, mark) {
    while ((mark = index(line, in_comment ? "*/" : "/*"))) {
        if (!in_comment) kept = kept substr(line, 1, mark - 1) " "
        line = substr(line, mark + 2)
        in_comment = !in_comment
    }
    return in_comment ? kept : kept line
}

# Of a macro, the name and the parameters. One whose name ends in an underscore is private.
function read_directive(line) {
    # in_cpp counts the conditionals that are open, from the one for C++ inwards.
    if (line ~ /^#ifdef __cplusplus/ || (in_cpp && line ~ /^#if/)) in_cpp++
    if ((in_cpp && line ~ /^#endif/) || (in_cpp == 1 && line ~ /^#else/)) in_cpp--
    if (line ~ /^#include/ && !in_cpp) list(line)
    if (!match(line, /^#define [A-Za-z0-9_]+(\([^)]*\))?/)) return
    line = substr(line, 1, RLENGTH)
    if (line !~ /^#define [A-Z0-9_]+_(\(|$|H$)/) list(line)
}

# The members of a struct or an enum get a line each, behind the words before its brace.
function read_code(line,    mark, text) {
    pending = pending " " line
    while (match(pending, outer ~ /enum / ? "[,}]" : "[;{}]")) {
        mark = substr(pending, RSTART, 1)
        text = tidy(substr(pending, 1, RSTART - 1))
        pending = substr(pending, RSTART + 1)
        if (mark == "{") outer = text
        else if (text != "") list(outer == "" ? closed " " text : outer " { " text " }")
        closed = mark == "}" ? outer : ""
        if (mark == "}") outer = ""
    }
}

FNR == 1 {
    header = FILENAME
    sub(/.*\//, "", header)
}

{ joined = joined without_comments($0) }
sub(/\\$/, "", joined) { next }

{
    if (joined ~ /^#/) read_directive(joined)
    else if (!in_cpp) read_code(joined)
    joined = ""
}
