/* FNV-1a, for names and checksums. It is no defence against someone who wants a collision. */
#pragma once

#include "base/compiler.h"

#include <string.h>

static inline uint64_t tenon_hash_bytes(const void *data, size_t bytes)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t tenon_hash_text(const char *text)
{
    return tenon_hash_bytes(text, strlen(text));
}
