#ifndef WEFT_BUILDER_H
#define WEFT_BUILDER_H

#include <weft/base.h>

#endif
