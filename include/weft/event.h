#ifndef WEFT_EVENT_H
#define WEFT_EVENT_H

#include <weft/base.h>

#endif
