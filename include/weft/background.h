#ifndef WEFT_BACKGROUND_H
#define WEFT_BACKGROUND_H

#include <weft/base.h>

#endif
