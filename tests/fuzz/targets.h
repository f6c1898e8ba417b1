/* Each target takes any bytes, and aborts if the library breaks a promise on them. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* They return whether the input was accepted. */
bool fuzz_loader(const uint8_t *bytes, size_t size);
bool fuzz_json(const uint8_t *bytes, size_t size);

#define PROMISE(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
