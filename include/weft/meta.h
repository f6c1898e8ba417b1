#ifndef WEFT_META_H
#define WEFT_META_H

#include <weft/base.h>

#endif
