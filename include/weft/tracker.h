#ifndef WEFT_TRACKER_H
#define WEFT_TRACKER_H

#include <weft/base.h>

#endif
