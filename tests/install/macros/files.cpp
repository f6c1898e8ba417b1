// A world goes through a string, and a type saves itself.
#include <cstring>
#include <string>
#include <weft/weft.h>

struct Mark {
    char letter;
};

static bool save_mark(const void *value, weft_write_fn *write, void *stream, void *) {
    return write(value, 1, stream);
}

static const char *load_mark(void *value, const void *bytes, size_t size, void *) {
    if (size != 1) return "a mark is one letter";
    std::memcpy(value, bytes, 1);
    return nullptr;
}

WEFT_COMPONENT(Mark, .save = save_mark, .load = load_mark);

static bool append(const void *bytes, size_t size, void *stream) {
    static_cast<std::string *>(stream)->append(static_cast<const char *>(bytes), size);
    return true;
}

static size_t take(void *bytes, size_t capacity, void *stream) {
    auto &text = *static_cast<std::string *>(stream);
    const size_t count = text.copy(static_cast<char *>(bytes), capacity);
    text.erase(0, count);
    return count;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Mark, 'x'));
    std::string file;
    weft_save_desc save;
    save.write = append;
    save.stream = &file;
    bool ok = weft_world_save_with(world, &save) == WEFT_OK && file[8] == WEFT_FILE_VERSION;
    weft_despawn(world, entity);
    weft_load_desc desc;
    desc.read = take;
    desc.stream = &file;
    ok = ok && weft_world_load_with(world, &desc) == WEFT_OK &&
         WEFT_GET(world, entity, Mark)->letter == 'x';
    weft_world_destroy(world);
    return ok ? 0 : 1;
}
