/* Weft: an archetype ECS whose frames run on every core, with the result that one would give. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/base.h>
#include <weft/commands.h>
#include <weft/entity.h>
#include <weft/pool.h>
#include <weft/profile.h>
#include <weft/query.h>
#include <weft/schedule.h>
#include <weft/type.h>
#include <weft/verify.h>
#include <weft/view.h>
#include <weft/world.h>

#endif
