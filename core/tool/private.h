#pragma once

#include "core/tool/tool.h"
#include "framework/constants.h"

#include <string.h>

/* Tools hold plain pointers, so each is looked up before it is used. */
typedef enum tenon_t_kind {
    TENON_T_CVAR = 1,
    TENON_T_ENUM,
    TENON_T_SESSION,
    TENON_T_REGISTRATION,
    TENON_T_INSTANCE
} tenon_t_kind;

void tenon_t_remember(tenon_t_kind kind, void *object);
void tenon_t_forget(tenon_t_kind kind, void *object);

/* These return the error that the call should. */
int tenon_t_check_open(void);
int tenon_t_check_index(int index, int count);
int tenon_t_check_handle(tenon_t_kind kind, const void *object);

/* Each frees one object that the tool has left behind. */
void tenon_t_session_discard(void *session);
void tenon_t_registration_discard(void *discarded);

/* Stands for a predefined datatype, since those do not exist while the library is closed. */
tenon_type *tenon_t_type(int handle);

/* Returns the first `bytes` of a text by MPI_T's convention. */
void tenon_t_put_part(char *room, int *length, const char *text, size_t bytes);

static inline void tenon_t_put_string(char *room, int *length, const char *text)
{
    tenon_t_put_part(room, length, text, strlen(text));
}

static inline void tenon_t_put(int *output, int value)
{
    if (output)
        *output = value;
}

/* The names of one kind of variable or event, by index; NULL past the last. */
typedef const char *tenon_t_name_function(int index);
tenon_t_name_function tenon_t_cvar_name, tenon_t_pvar_name, tenon_t_event_name;

int tenon_t_count(tenon_t_name_function *name_of, int *count);
int tenon_t_find(tenon_t_name_function *name_of, const char *name, int *index);

/* Called when MPI_T first opens. */
void tenon_t_cvars_load(void);

/* An enumeration is a name and a list of items, separated by commas, whose values count from 0. */
struct tenon_t_enum {
    const char *name;
    const char *items;
};

/* The one handle for this name, which lasts until MPI_T closes. */
tenon_t_enum *tenon_t_enum_of(const char *name, const char *items);
