#include "stress/model/catalog.h"

#include "stress/model/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * A token is the allocation that an owning value owns. Tokens outlive the world, so that a double
 * destroy is counted and does not crash. The atomics here are relaxed: otherwise ThreadSanitizer
 * would take them for the ordering that Weft must supply.
 */
struct token {
    struct token *next;
    uint64_t content;
    unsigned destroyed;
    /** False if its lifetime is unspecified, as in a default value or a tracker's copy. */
    bool counted;
};

enum { SAVED_TOKEN = 2 * sizeof(uint64_t) };

typedef uint64_t Word;
typedef uint32_t Short;
typedef weft_entity Link;
typedef struct Padded {
    uint8_t small;
    uint64_t large;
    uint16_t pair[2];
} Padded;

typedef struct Holder {
    struct token *token;
    /** Follows from the token's content, to detect split fields that get out of step. */
    uint16_t check;
} Holder;

static const weft_field padded_fields[] = {WEFT_FIELD(Padded, small, WEFT_KIND_U8),
                                           WEFT_FIELD(Padded, large, WEFT_KIND_U64),
                                           WEFT_FIELD(Padded, pair, WEFT_KIND_U16),
                                           {0}};
static const weft_field holder_fields[] = {
    WEFT_FIELD(Holder, token, WEFT_KIND_U64), WEFT_FIELD(Holder, check, WEFT_KIND_U16), {0}};

WEFT_COMPONENT_NAMED(Word, "word");
WEFT_COMPONENT(Short, .kind = WEFT_KIND_U32);
WEFT_COMPONENT(Link, .kind = WEFT_KIND_ENTITY);
WEFT_COMPONENT(Padded, .fields = padded_fields);
WEFT_TAG(Flag);

static struct token *token_make(struct catalog *catalog, uint64_t content, bool counted) {
    struct token *token = heap_zeroed(sizeof *token);
    token->content = content;
    token->counted = counted;
    token->next = atomic_exchange_explicit(&catalog->tokens, token, memory_order_relaxed);
    atomic_fetch_add_explicit(&catalog->live_tokens, counted, memory_order_relaxed);
    return token;
}

static struct token *token_of(const void *value) {
    return *(struct token *const *)value;
}

static uint64_t owner_hash(const void *value, void *context) {
    (void)context;
    const struct token *token = token_of(value);
    return token ? token->content + token->destroyed : 0;
}

static void owner_destroy(void *value, void *context) {
    struct catalog *catalog = context;
    struct token *token = token_of(value);
    if (!token) return;
    token->destroyed++;
    atomic_fetch_sub_explicit(&catalog->live_tokens, token->counted, memory_order_relaxed);
    /* A trim, which only some runs make, reorders a snapshot's copies. */
    if (token->counted && !catalog->unordered && !catalog->snapshotting)
        rng_mix(&catalog->destroy_order, token->content);
}

static bool owner_copy(void *to, const void *from, void *context) {
    const struct token *token = token_of(from);
    if (!token) return true;
    struct catalog *catalog = context;
    if (token->content % 8 == 0 && !catalog->tracked && !catalog->snapshotting) return false;
    const bool counted = token->counted && (catalog->snapshotting || !catalog->tracked);
    *(struct token **)to = token_make(catalog, token->content, counted);
    return true;
}

/* A value without a token is saved as zero bytes. */
static bool owner_save(const void *value, weft_write_fn *write, void *stream, void *context) {
    (void)context;
    const struct token *token = token_of(value);
    return !token || write((uint64_t[]){token->content, token->counted}, SAVED_TOKEN, stream);
}

static const char *owner_load(void *value, const void *bytes, size_t size, void *context) {
    uint64_t words[2] = {0};
    if (size != 0 && size != SAVED_TOKEN) return "a token has another size";
    memcpy(words, bytes, size);
    owner_destroy(value, context);
    *(struct token **)value = size ? token_make(context, words[0], words[1]) : NULL;
    return NULL;
}

static size_t owner_to_json(const void *value, char *text, size_t capacity, void *context) {
    return (size_t)snprintf(text, capacity, "%" PRIu64, owner_hash(value, context));
}

/* Changes the value before it fails, to check that Weft discards the change. */
static const char *owner_from_json(void *value, const char *text, void *context) {
    char *end;
    const uint64_t content = strtoull(text, &end, 10);
    owner_destroy(value, context);
    *(struct token **)value = token_make(context, content, true);
    return *end ? "a token is a number" : NULL;
}

static uint64_t holder_hash(const void *value, void *context) {
    return owner_hash(value, context) ^ (uint64_t)((const Holder *)value)->check << 48;
}

static bool holder_copy(void *to, const void *from, void *context) {
    ((Holder *)to)->check = ((const Holder *)from)->check;
    return owner_copy(to, from, context);
}

static bool holder_save(const void *value, weft_write_fn *write, void *stream, void *context) {
    const Holder *holder = value;
    return write(&holder->check, sizeof holder->check, stream) &&
           owner_save(value, write, stream, context);
}

static const char *holder_load(void *value, const void *bytes, size_t size, void *context) {
    Holder *holder = value;
    const size_t head = sizeof holder->check;
    if (size < head) return "a holder has no check";
    memcpy(&holder->check, bytes, head);
    return owner_load(value, (const char *)bytes + head, size - head, context);
}

static void owner_init(void *value, void *context) {
    *(struct token **)value = token_make(context, 7, false);
}

/* Adds to the value, to expose one that was not zeroed first, or was initialized twice. */
static void padded_init(void *value, void *context) {
    (void)context;
    Padded *padded = value;
    padded->large += 77;
    padded->pair[1] += 5;
}

typedef Padded Preset, Split;
WEFT_COMPONENT(Preset, .fields = padded_fields, .init = padded_init);
WEFT_COMPONENT(Split, .fields = padded_fields, .init = padded_init, .split = true);

/* All spawned entities are alike, so they do not reveal the unspecified order of destroy calls. */
static void spawner_destroy(void *value, void *context) {
    struct catalog *catalog = context;
    owner_destroy(value, context);
    if (token_of(value) && catalog->spawner_commands)
        catalog->api->defer_spawn(catalog->spawner_commands,
                                  &(weft_value){catalog->types[TYPE_SPAWNED], NULL}, 1);
}

#define DECLARED(T) .label = #T " of entity", .declared = WEFT_TYPE(T)
#define BUILT(text, ...) .label = text " of entity", .built = {.name = text, __VA_ARGS__}
#define SAVED(kind) .save = kind##_save, .load = kind##_load
#define OWNING(kind)                                                                 \
    .destroy = owner_destroy, .copy = kind##_copy, .hash = kind##_hash, SAVED(kind), \
    .to_json = owner_to_json, .from_json = owner_from_json

/*
 * The names exercise the order of archetypes: prefixes, a space, both cases and bytes above 127.
 * Changing a name changes every seed's program.
 */
static const struct entry {
    const char *label;
    const weft_type *declared;
    weft_type built;
} entries[TYPE_COUNT] = {
    [TYPE_BYTE] = {BUILT("Byte", .size = 1, .align = 1, .kind = WEFT_KIND_U8)},
    [TYPE_ODD] = {BUILT("Odd", .size = 7, .align = 1, .plain_bytes = true)},
    [TYPE_TRIPLE] = {BUILT("Odd triple", .size = 12, .kind = WEFT_KIND_U32)},
    [TYPE_WORD] = {DECLARED(Word)},
    [TYPE_ALIGNED] = {BUILT("\303\234berall", .size = 128, .align = 128, .plain_bytes = true)},
    [TYPE_PADDED] = {DECLARED(Padded)},
    [TYPE_LINK] = {DECLARED(Link)},
    [TYPE_FLAG] = {DECLARED(Flag)},
    [TYPE_MARK] = {BUILT("Flag2", .size = 0)},
    [TYPE_SPAWNED] = {BUILT("Ash", .size = 0, .align = 1)},
    [TYPE_SHORT] = {DECLARED(Short)},
    [TYPE_OWNER] = {BUILT("Owner", .size = sizeof(void *), OWNING(owner))},
    [TYPE_LARGE_OWNER] = {BUILT("Owner.keeper", .size = 3 * sizeof(void *), OWNING(owner))},
    [TYPE_SPAWNER] = {BUILT("Fuse", .size = sizeof(void *), .destroy = spawner_destroy,
                            SAVED(owner))},
    [TYPE_PRESET] = {DECLARED(Preset)},
    [TYPE_TAGGED] = {.label = "Padded<left> of entity"},
    [TYPE_SPLIT] = {DECLARED(Split)},
    [TYPE_SPLIT_OWNER] = {BUILT("Split owner", .size = sizeof(Holder), .fields = holder_fields,
                                OWNING(holder), .init = owner_init, .split = true)},
    [TYPE_LAZY] = {BUILT("Lazy", .size = sizeof(void *), OWNING(owner), .init = owner_init,
                         .lazy = true)},
    /* With their ids, 128 rows of this fill a block exactly. Any other column halves the block. */
    [TYPE_WIDE] = {BUILT("Wide", .size = 2040, .align = 8, .plain_bytes = true)},
    [TYPE_HUGE] = {BUILT("Huge", .size = 69632, .align = 4096, .plain_bytes = true)},
};

void catalog_open(struct catalog *catalog, const struct backend *api, type_set transient,
                  uint64_t garbage) {
    *catalog = (struct catalog){.api = api, .garbage = garbage};
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        const struct entry *entry = &entries[type];
        catalog->built[type] = entry->built;
        catalog->built[type].context = catalog;
        catalog->built[type].transient = transient >> type & 1U;
        catalog->types[type] = entry->declared ? entry->declared : &catalog->built[type];
    }
    catalog->types[TYPE_TAGGED] = weft_type_variant(&catalog->tagged[0], WEFT_TYPE(Padded), "left");
    /* A variant has a cached key, without which each call would validate the fields again. */
    catalog->types[TYPE_SPLIT_OWNER] =
        weft_type_variant(&catalog->tagged[1], &catalog->built[TYPE_SPLIT_OWNER], "cached");
}

size_t catalog_close(struct catalog *catalog) {
    size_t wrong = 0;
    for (struct token *token = catalog->tokens, *next; token; token = next) {
        next = token->next;
        wrong += token->destroyed != 1;
        free(token);
    }
    return wrong;
}

const char *catalog_label(enum type_id type) {
    return entries[type].label;
}

/* Plain values are read and written a word at a time; wide ones at intervals, and at their end. */
static size_t next_word(size_t offset, size_t size) {
    const size_t next = offset + (size <= 128 ? 8 : size / 4);
    return offset + 8 < size && next + 8 > size ? size - 8 : next;
}

static size_t word_size(size_t size) {
    return size < 8 ? size : 8;
}

uint64_t catalog_digest(const struct catalog *catalog, enum type_id type, const void *value) {
    if (!value) return 0;
    const size_t size = catalog->types[type]->size;
    struct rng digest = {1};
    if (catalog->types[type]->destroy) {
        rng_mix(&digest, owner_hash(value, NULL));
        if (type == TYPE_SPLIT_OWNER) rng_mix(&digest, ((const Holder *)value)->check);
    } else if (catalog->types[type]->fields) {
        const Padded *padded = value;
        rng_mix(&digest, padded->large);
        rng_mix(&digest,
                (uint64_t)padded->small << 32 | (uint64_t)padded->pair[0] << 16 | padded->pair[1]);
    } else {
        for (size_t offset = 0; offset < size; offset = next_word(offset, size)) {
            uint64_t word = 0;
            memcpy(&word, (const char *)value + offset, word_size(size));
            rng_mix(&digest, word);
        }
    }
    return digest.state;
}

static void write_padded(struct catalog *catalog, Padded *padded, uint64_t seed) {
    const uint64_t garbage = atomic_fetch_add_explicit(&catalog->garbage, 1, memory_order_relaxed);
    memset(padded, (uint8_t)garbage, sizeof *padded);
    padded->small = (uint8_t)(seed >> 8);
    padded->large = seed;
    padded->pair[0] = (uint16_t)(seed >> 16);
    padded->pair[1] = (uint16_t)(seed >> 32);
}

void catalog_write(struct catalog *catalog, enum type_id type, void *value, uint64_t seed,
                   weft_entity link) {
    const size_t size = catalog->types[type]->size;
    if (catalog->types[type]->destroy) {
        if (!token_of(value)) *(struct token **)value = token_make(catalog, seed, true);
        token_of(value)->content = seed;
        if (type == TYPE_SPLIT_OWNER) ((Holder *)value)->check = (uint16_t)seed;
    } else if (catalog->types[type]->fields) {
        write_padded(catalog, value, seed);
    } else if (type == TYPE_LINK) {
        *(Link *)value = link;
    } else {
        for (size_t offset = 0; offset < size; offset = next_word(offset, size)) {
            const uint64_t word = seed + offset;
            memcpy((char *)value + offset, &word, word_size(size));
        }
    }
}
