#include <criterion/criterion.h>
#include <weft/base.h>

#if WEFT_VERSION < 10000
#error "the preprocessor must be able to compare versions"
#endif

Test(version, holds_the_three_numbers_of_the_headers) {
    cr_assert_eq(weft_version() / 10000, WEFT_VERSION_MAJOR);
    cr_assert_eq(weft_version() / 100 % 100, WEFT_VERSION_MINOR);
    cr_assert_eq(weft_version() % 100, WEFT_VERSION_PATCH);
}
