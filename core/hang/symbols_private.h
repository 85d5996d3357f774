#pragma once

#include <stddef.h>
#include <stdint.h>

/* Writes the function, file and line of an address in this process, as far as its symbols tell. */
typedef void tenon_symbol_function(uintptr_t address, char *text, size_t room);
tenon_symbol_function tenon_symbol_at;
