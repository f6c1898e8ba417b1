/* A locale with a decimal comma. A suite that uses it needs localedef: see tests/CMakeLists.txt. */
#ifndef TESTS_COMMA_H
#define TESTS_COMMA_H

/* For the whole process. */
void use_decimal_comma(void);

/* printf writes one on this thread. */
void assert_decimal_comma(void);

#endif
