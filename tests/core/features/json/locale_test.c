#include "tests/core/features/json/samples.h"
#include "tests/support/comma.h"

#include <stdio.h>
#include <stdlib.h>

WORLD_TEST(json_locale, a_decimal_comma_changes_nothing_and_is_kept) {
    use_decimal_comma();
    Ship ship = {0};
    ASSERT_OK(WEFT_JSON_READ(world, Ship, &ship, argo_json));
    cr_assert_eq(ship.hull.mass, 1250.25);
    ASSERT_TEXT(json_of(WEFT_TYPE(Ship), &ship), argo_json);
    assert_decimal_comma();
}

static size_t print_double(const void *value, char *text, size_t capacity, void *context) {
    (void)context;
    return (size_t)snprintf(text, capacity, "%g", *(const double *)value);
}

static const char *scan_double(void *value, const char *text, void *context) {
    (void)context;
    *(double *)value = strtod(text, NULL);
    return NULL;
}

WORLD_TEST(json_locale, callbacks_get_a_decimal_point) {
    const weft_type angle = {
        .name = "Angle", .size = 8, .to_json = print_double, .from_json = scan_double};
    use_decimal_comma();
    double value = 0;
    ASSERT_OK(weft_json_read(world, &angle, &value, "1.5"));
    cr_assert_eq(value, 1.5);
    ASSERT_TEXT(json_of(&angle, &value), "1.5");
}
