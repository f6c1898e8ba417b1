#include "loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void check(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: false: %s\n", file, line, text);
    exit(EXIT_FAILURE);
}

loaded_plugin load_plugin(const char *folder, const char *name) {
    loaded_plugin loaded;
    snprintf(loaded.path, sizeof loaded.path, "%s/%s.so", folder, name);
    loaded.handle = dlopen(loaded.path, RTLD_NOW | RTLD_LOCAL);
    if (!loaded.handle) fprintf(stderr, "%s\n", dlerror());
    CHECK(loaded.handle);
    loaded.api = dlsym(loaded.handle, "plugin");
    CHECK(loaded.api);
    return loaded;
}

typedef struct extent {
    const char *path;
    size_t size;
} extent;

static int measure(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    extent *sought = context;
    if (strcmp(object->dlpi_name, sought->path) != 0) return 0;
    /* Loaded segments come in the order of their addresses. */
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            sought->size = object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    return 1;
}

void unload_plugin(const loaded_plugin *loaded, bool fence) {
    extent image = {loaded->path, 0};
    Dl_info info;
    CHECK(dl_iterate_phdr(measure, &image));
    CHECK(dladdr(loaded->api, &info));
    CHECK(dlclose(loaded->handle) == 0);
    /* The kernel takes the hint only if nothing at all is mapped there. */
    void *gap = mmap(info.dli_fbase, image.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(gap == info.dli_fbase);
    if (!fence) CHECK(munmap(gap, image.size) == 0);
}
