/* What the files of pml/memcheck share. */
#pragma once

#include "base/compiler.h"
#include "framework/transfer.h"

#pragma GCC visibility push(hidden)

/* tool.c: the memory checker that the process runs under, if any. */
typedef enum checker { NO_CHECKER, VALGRIND, ADDRESS_SANITIZER } checker;

checker tool_find(void);

/* Both make the checker print its own report, with the call stack, when they return false. */
bool tool_is_addressable(const char *start, int64_t bytes);
bool tool_is_defined(const char *start, int64_t bytes);

/* Makes any access to the bytes an error, until tool_allow. Returns what that needs to restore them. */
void *tool_forbid(const char *start, int64_t bytes);
void tool_allow(const char *start, int64_t bytes, void *saved);

/* Makes bytes that another process wrote count as defined. */
void tool_define(const char *start, int64_t bytes);

/* owned.c: the memory that pending receives own. */
typedef struct claim claim;

/* The pending receive that owns any of these bytes, or NULL. */
const tenon_transfer *owned_by(const char *start, int64_t bytes);

/* Adds bytes that nothing owns to a receive's list of claims, and forbids access to them. */
void owned_claim(claim **claims, const tenon_transfer *owner, const char *start, int64_t bytes);
void owned_release(claim **claims);

#pragma GCC visibility pop
