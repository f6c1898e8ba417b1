# Prepares a header for Doxygen, so that the header itself needs no markup. Lines keep their numbers.

# Makes each of Weft's names outside backticks an explicit link. Doxygen warns of one that is stale.
function link_names(text,    parts, count, i, result) {
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2) gsub(/weft_[a-z0-9_]+|WEFT_[A-Z0-9_]+/, "#&", parts[i])
        result = result (i > 1 ? "`" : "") parts[i]
    }
    return result
}

# The statuses come from a list, whose texts become the comments of the enumerators.
/^    X\(WEFT_/ {
    split($0, words, /[(,"]/)
    statuses = statuses words[2] ", /**< " words[4] " */ "
}
/^typedef enum weft_status/ { $0 = "typedef enum weft_status { " statuses "} weft_status;"; print; next }

# A constant shows its value. A macro with arguments does not, since that is all internals.
in_macro || /^#define WEFT_[A-Z0-9_]*\(/ {
    continued = /\\$/
    print (in_macro ? "" : substr($0, 1, index($0, ")")))
    in_macro = continued
    next
}

{
    start = in_comment ? 1 : index($0, "/**")
    if (start) {
        comment = link_names(substr($0, start))
        if (sub(/Where:/, "@where", comment)) has_where = 1
        # A comment's whole first paragraph goes into the lists, and not just one sentence.
        if (after_file_command) sub(/\*/, "* @brief", comment)
        else if (!in_comment && comment !~ /@file|@mainpage/) sub(/^\/\*\*<?/, "& @brief", comment)
        after_file_command = comment ~ /@file/
        in_comment = comment !~ /\*\//
        $0 = substr($0, 1, start - 1) comment
    }
}

# Two omissions that Doxygen would let pass. It warns of the unknown command, which fails the build.
/^    WEFT_[A-Z0-9_]+( = [0-9]+)?,? *$/ && !follows_comment {
    $0 = $0 " /**< @this_enumerator_has_no_comment */"
}
{ follows_comment = /^ *(\/\*\* .*)?\*\/$/ }
/^WEFT_API_/ {
    if (!has_where) $0 = "/** @this_function_does_not_say_where_it_may_be_called */ " $0
    has_where = 0
}

{ print }
