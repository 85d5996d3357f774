/* Stores that go past the caches. A result too large to stay there need not be read before it is written. */
#include "round.h"

#ifdef __SSE2__
#include <emmintrin.h>

void coll_sm_stream(char *to, const char *from, int64_t bytes)
{
    int64_t at = tenon_min(bytes, (int64_t)(-(uintptr_t)to % TENON_CACHE_LINE));
    memcpy(to, from, (size_t)at);
    for (; at + TENON_CACHE_LINE <= bytes; at += TENON_CACHE_LINE) {
#pragma GCC unroll 4
        for (int64_t part = 0; part < TENON_CACHE_LINE; part += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at + part),
                             _mm_loadu_si128((const __m128i *)(from + at + part)));
    }
    memcpy(to + at, from + at, (size_t)(bytes - at));
}

void coll_sm_stream_end(void)
{
    _mm_sfence();
}

#else

void coll_sm_stream(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, (size_t)bytes);
}

void coll_sm_stream_end(void)
{
}

#endif
