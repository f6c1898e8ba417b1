/* All that the host and its plugin know of each other. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stdatomic.h>
#include <weft/weft.h>

enum { HOST, FIRST, SECOND, OWNERS };
enum { WIZARDS = 300 };

typedef struct plugin_host {
    weft_world *world;
    weft_schedule *schedule;
    int spells;               /* How many own memory now. */
    atomic_int calls[OWNERS]; /* Of callbacks, by whose code they are. */

    /* The plugin makes these from its own descriptors and strings, and the host keeps them. */
    weft_hook *hook;
    weft_tracker *watcher;
    weft_query *query;
    weft_tracker *tracker;
    weft_builder *prefab;
    weft_commands *buffer;
} plugin_host;

typedef struct plugin_api {
    weft_status (*attach)(plugin_host *host);
    /* Spawns the WIZARDS, and makes what the host keeps. */
    void (*populate)(plugin_host *host);
    /* Leaves a spawn in the world's buffer, a set in the host's, and an event. Each has a spell. */
    void (*queue)(plugin_host *host);
    void (*detach)(plugin_host *host);
} plugin_api;

#endif
