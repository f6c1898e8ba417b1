/* A locale with a decimal comma. A suite that uses it needs localedef: see tests/suites.cmake. */
#ifndef TESTS_COMMA_H
#define TESTS_COMMA_H

/* Sets that locale for the whole process. */
void use_decimal_comma(void);

/* Checks that printf writes a decimal comma on this thread. */
void assert_decimal_comma(void);

#endif
