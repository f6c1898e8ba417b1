#ifndef WEFT_HOOK_H
#define WEFT_HOOK_H

#include <weft/base.h>

#endif
