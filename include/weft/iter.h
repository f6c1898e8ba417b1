#ifndef WEFT_ITER_H
#define WEFT_ITER_H

#include <weft/base.h>

#endif
