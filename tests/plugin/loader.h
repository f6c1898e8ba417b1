/* Loads and unloads a plugin, and proves that it has gone. */
#ifndef LOADER_H
#define LOADER_H

#include "plugin.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
/* Ends the program unless it `holds`. */
void check(bool holds, const char *text, const char *file, int line);

typedef struct loaded_plugin {
    const plugin_api *api;
    void *handle;
    char path[4096];
} loaded_plugin;

loaded_plugin load_plugin(const char *folder, const char *name);
/* With `fence`, any later use of the plugin's addresses is a fault. Without it the next plugin is
 * likely to get the same ones, and so to be mistaken for this one by whatever kept an address. */
void unload_plugin(const loaded_plugin *loaded, bool fence);

#endif
