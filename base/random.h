#pragma once

#include <stddef.h>

/* Fills `bytes`, at most 256, with randomness fit for secrets. */
void tenon_random(void *to, size_t bytes);
