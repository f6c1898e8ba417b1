#ifndef WEFT_PAIRS_H
#define WEFT_PAIRS_H

#include <weft/base.h>

#endif
