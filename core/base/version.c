#include <weft/base.h>

_Static_assert(WEFT_VERSION_MINOR < 100 && WEFT_VERSION_PATCH < 100, "each has two digits");

unsigned weft_version(void) {
    return WEFT_VERSION;
}
