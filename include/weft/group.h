#ifndef WEFT_GROUP_H
#define WEFT_GROUP_H

#include <weft/base.h>

#endif
