# Turns `readelf --debug-dump=info` of the public headers into the lines that layout.c includes.

/Abbrev Number/ {
    tag = $NF
    if ($1 ~ /^<1>/) structure = ""
}

$2 == "DW_AT_name" {
    if (tag == "(DW_TAG_structure_type)" && $NF ~ /^weft_/) structure = $NF
    if (tag == "(DW_TAG_enumerator)" && $NF ~ /^WEFT_/) print "VALUE(" $NF ")"
    if (tag == "(DW_TAG_member)" && structure) {
        # An opaque struct has no member, and no size.
        if (!seen[structure]++) print "STRUCT(" structure ")"
        print "MEMBER(" structure ", " $NF ")"
    }
}
