#include "tests/support/comma.h"

#include "tests/support/checks.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

void use_decimal_comma(void) {
    setenv("LOCPATH", WEFT_LOCALE_PATH, 1);
    cr_assert_not_null(setlocale(LC_NUMERIC, "comma"));
    assert_decimal_comma();
}

void assert_decimal_comma(void) {
    char half[8];
    (void)snprintf(half, sizeof half, "%.1f", 0.5);
    ASSERT_TEXT(half, "0,5");
}
