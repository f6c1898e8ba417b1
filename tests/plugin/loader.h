/* Loads and unloads a plugin, and proves that it has gone. */
#ifndef LOADER_H
#define LOADER_H

#include "plugin.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
/* Exits the program unless `holds` is true. */
void check(bool holds, const char *text, const char *file, int line);

typedef struct loaded_plugin {
    const plugin_api *api;
    void *handle;
    char path[4096];
} loaded_plugin;

loaded_plugin load_plugin(const char *folder, const char *name);
/*
 * With `fence`, any later use of the plugin's addresses crashes. Without it the next plugin is
 * likely to get the same addresses, so that code which kept one mistakes it for this plugin.
 */
void unload_plugin(const loaded_plugin *loaded, bool fence);

#endif
