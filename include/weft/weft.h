/* Weft: an archetype ECS whose frames run on every core, with the result that one would give. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/background.h>
#include <weft/base.h>
#include <weft/builder.h>
#include <weft/bulk.h>
#include <weft/commands.h>
#include <weft/entity.h>
#include <weft/event.h>
#include <weft/file.h>
#include <weft/group.h>
#include <weft/hierarchy.h>
#include <weft/hook.h>
#include <weft/iter.h>
#include <weft/meta.h>
#include <weft/pairs.h>
#include <weft/parallel.h>
#include <weft/pool.h>
#include <weft/profile.h>
#include <weft/query.h>
#include <weft/resource.h>
#include <weft/schedule.h>
#include <weft/snapshot.h>
#include <weft/tracker.h>
#include <weft/type.h>
#include <weft/verify.h>
#include <weft/view.h>
#include <weft/world.h>

#endif
