/* Prints what a built program takes from the headers. check_abi.sh writes names.inc. */
#include <stdio.h>
#include <weft/json.h>
#include <weft/weft.h>

#define STRUCT(T) printf("%s size %zu align %zu\n", #T, sizeof(struct T), _Alignof(struct T));
#define MEMBER(T, member)                                                       \
    printf("%s .%s at %zu size %zu\n", #T, #member, offsetof(struct T, member), \
           sizeof(((struct T *)0)->member));
#define VALUE(name) printf("%s = %lld\n", #name, (long long)(name));

int main(void) {
#include "names.inc"
    return 0;
}
