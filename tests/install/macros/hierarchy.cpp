// Uses the macros for parents' values from C++17.
#include <weft/weft.h>

struct Height {
    int metres;
};
WEFT_COMPONENT(Height, .fields = WEFT_FIELDS(WEFT_FIELD(Height, metres, WEFT_KIND_I32)));

static void stack(weft_view *view) {
    Height *height = WEFT_COLUMN_MUT(view, Height);
    for (size_t i = 0; i < view->count; i++)
        if (const Height *below = WEFT_PARENT_VALUE(view, i, Height))
            height[i].metres += below->metres + *WEFT_PARENT_VALUE_FIELD(view, i, Height, metres);
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    const weft_entity top = WEFT_SPAWN(world, WEFT_VALUE(Height, 1));
    weft_set_parent(world, top, WEFT_SPAWN(world, WEFT_VALUE(Height, 10)));
    const weft_system_desc desc{
        "stack", stack, nullptr, {WEFT_WRITE(Height), WEFT_READ_PARENT(Height)}};
    const bool right = weft_system_run(world, nullptr, &desc, 1, nullptr) == WEFT_OK &&
                       WEFT_GET(world, top, Height)->metres == 21;
    weft_world_destroy(world);
    return right ? 0 : 1;
}
