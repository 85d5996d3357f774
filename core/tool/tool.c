/* Opening and closing MPI_T, and what its parts share. */
#include "core/tool/private.h"

#include "base/map.h"
#include "base/memory.h"
#include "core/object/call.h"

#include <stdio.h>

static int opens;
static tenon_map live_objects;
static tenon_map enums_by_name;

int tenon_t_init_thread(int required, int *provided)
{
    if (required != TENON_THREAD_SINGLE && required != TENON_THREAD_FUNNELED &&
        required != TENON_THREAD_SERIALIZED && required != TENON_THREAD_MULTIPLE)
        return TENON_T_ERR_INVALID;
    if (required == TENON_THREAD_MULTIPLE)
        tenon_lock_use_always();
    tenon_t_cvars_load();
    opens++;
    *provided = required;
    return TENON_SUCCESS;
}

int tenon_t_finalize(void)
{
    if (opens == 0)
        return TENON_T_ERR_NOT_INITIALIZED;
    if (--opens > 0)
        return TENON_SUCCESS;

    tenon_map left = live_objects;
    live_objects = (tenon_map){0};
    for (size_t i = 0; i < left.capacity; i++) {
        const tenon_map_entry *entry = &left.entries[i];
        if (entry->value && (entry->second == TENON_T_CVAR || entry->second == TENON_T_ENUM))
            tenon_free(entry->value);
        else if (entry->value && entry->second == TENON_T_SESSION)
            tenon_t_session_discard(entry->value);
        else if (entry->value && entry->second == TENON_T_REGISTRATION)
            tenon_t_registration_discard(entry->value);
    }
    tenon_map_clear(&left);
    tenon_map_clear(&enums_by_name);
    return TENON_SUCCESS;
}

void tenon_t_remember(tenon_t_kind kind, void *object)
{
    tenon_map_add(&live_objects, (uintptr_t)object, kind)->value = object;
}

void tenon_t_forget(tenon_t_kind kind, void *object)
{
    tenon_map_entry *entry = tenon_map_find(&live_objects, (uintptr_t)object, kind);
    if (entry)
        tenon_map_remove(&live_objects, entry);
}

int tenon_t_check_open(void)
{
    return opens > 0 ? TENON_SUCCESS : TENON_T_ERR_NOT_INITIALIZED;
}

int tenon_t_check_index(int index, int count)
{
    return opens == 0 || (index >= 0 && index < count) ? tenon_t_check_open() : TENON_T_ERR_INVALID_INDEX;
}

int tenon_t_check_handle(tenon_t_kind kind, const void *object)
{
    if (opens == 0 || tenon_map_find(&live_objects, (uintptr_t)object, kind))
        return tenon_t_check_open();
    return kind == TENON_T_SESSION ? TENON_T_ERR_INVALID_SESSION : TENON_T_ERR_INVALID_HANDLE;
}

tenon_type *tenon_t_type(int handle)
{
    static tenon_type stand_ins[] = {
        {.object = {TENON_INT, TENON_KIND_TYPE}},
        {.object = {TENON_CHAR, TENON_KIND_TYPE}},
        {.object = {TENON_COUNT, TENON_KIND_TYPE}},
        {.object = {TENON_DOUBLE, TENON_KIND_TYPE}},
        {.object = {TENON_UNSIGNED_LONG_LONG, TENON_KIND_TYPE}},
    };
    for (size_t i = 0; i < tenon_array_length(stand_ins); i++) {
        if (stand_ins[i].object.handle == (uint32_t)handle)
            return &stand_ins[i];
    }
    return NULL;
}

void tenon_t_put_part(char *room, int *length, const char *text, size_t bytes)
{
    if (!length)
        return;
    if (room && *length > 0)
        snprintf(room, (size_t)*length, "%.*s", (int)bytes, text);
    *length = (int)bytes + 1;
}

int tenon_t_count(tenon_t_name_function *name_of, int *count)
{
    for (*count = 0; name_of(*count);)
        ++*count;
    return tenon_t_check_open();
}

int tenon_t_find(tenon_t_name_function *name_of, const char *name, int *index)
{
    if (opens == 0)
        return TENON_T_ERR_NOT_INITIALIZED;
    for (int i = 0; name_of(i); i++) {
        if (strcmp(name_of(i), name) == 0) {
            *index = i;
            return TENON_SUCCESS;
        }
    }
    return TENON_T_ERR_INVALID_NAME;
}

tenon_t_enum *tenon_t_enum_of(const char *name, const char *items)
{
    tenon_map_entry *entry = tenon_map_add(&enums_by_name, (uintptr_t)name, 0);
    if (!entry->value) {
        entry->value = tenon_duplicate(&(tenon_t_enum){name, items}, sizeof(tenon_t_enum));
        tenon_t_remember(TENON_T_ENUM, entry->value);
    }
    return entry->value;
}

int tenon_t_enum_get_info(tenon_t_enum *choices, int *count, char *name, int *name_length)
{
    int error = tenon_t_check_handle(TENON_T_ENUM, choices);
    if (error)
        return error;
    int items = 1;
    for (const char *letter = choices->items; *letter; letter++)
        items += *letter == ',';
    tenon_t_put(count, items);
    tenon_t_put_string(name, name_length, choices->name);
    return TENON_SUCCESS;
}

int tenon_t_enum_get_item(tenon_t_enum *choices, int index, int *value, char *name, int *name_length)
{
    int count;
    int error = tenon_t_enum_get_info(choices, &count, NULL, NULL);
    if (error || (error = tenon_t_check_index(index, count)))
        return error;
    const char *item = choices->items;
    for (int i = 0; i < index; i++)
        item += strcspn(item, ",") + 1;
    tenon_t_put(value, index);
    tenon_t_put_part(name, name_length, item, strcspn(item, ","));
    return TENON_SUCCESS;
}
