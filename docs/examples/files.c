/* A world with a value that owns memory is saved, and loaded from a path and from a stream. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

enum { MAX_TURNS = 1000 };

typedef struct {
    char *turns;
    size_t count;
} Path;

static void free_path(void *value, void *context) {
    (void)context;
    free(((Path *)value)->turns);
}

static bool save_path(const void *value, weft_write_fn *write, void *stream, void *context) {
    (void)context;
    const Path *path = value;
    return write(path->turns, path->count, stream);
}

static const char *load_path(void *value, const void *bytes, size_t size, void *context) {
    (void)context;
    if (size > MAX_TURNS) return "a path is too long";
    char *turns = calloc(size + 1, 1);
    if (!turns) return "there is no memory for a path";
    *(Path *)value = (Path){memcpy(turns, bytes, size), size};
    return NULL;
}

WEFT_COMPONENT(Path, .destroy = free_path, .save = save_path, .load = load_path);

static size_t receive(void *bytes, size_t capacity, void *stream) {
    return fread(bytes, 1, capacity, stream); /* 0: the end, or a failure. */
}

static weft_status load_from(weft_world *world, FILE *peer) {
    const weft_load_desc desc = {.read = receive, .stream = peer, .size_limit = 64 << 20};
    return weft_world_load_with(world, &desc);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    Path path = {0};
    if (load_path(&path, "LLR", 3, NULL)) return 1;
    const weft_entity walker = WEFT_SPAWN(world, WEFT_VALUE_FROM(Path, &path));

    if (weft_world_save(world, "autumn.weft") != WEFT_OK) return 1;

    /* In a later run, set up the types, systems and groups first. */
    weft_world *later = weft_world_create(NULL);
    weft_type_register(later, WEFT_TYPE(Path));
    if (weft_world_load(later, "autumn.weft") != WEFT_OK) return 1;
    printf("from the path: %s\n", WEFT_GET(later, walker, Path)->turns);

    weft_despawn(later, walker);
    FILE *file = fopen("autumn.weft", "rb");
    if (!file) return 1;
    if (load_from(later, file) == WEFT_OK)
        printf("from a stream: %s\n", WEFT_GET(later, walker, Path)->turns);

    weft_world_destroy(later);
    weft_world_destroy(world);
    return fclose(file) != 0 || remove("autumn.weft") != 0;
}
