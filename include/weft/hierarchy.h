#ifndef WEFT_HIERARCHY_H
#define WEFT_HIERARCHY_H

#include <weft/base.h>

#endif
