/* The tool information interface, MPI_T. It works whether or not the library is open. Its errors are codes
 * without text. A null output is one that the caller does not want. */
#pragma once

#include "core/datatype/datatype.h"
#include "core/info/info.h"

typedef struct tenon_t_enum tenon_t_enum;
typedef struct tenon_t_cvar tenon_t_cvar;
typedef struct tenon_t_pvar tenon_t_pvar;
typedef struct tenon_t_session tenon_t_session;
typedef struct tenon_t_registration tenon_t_registration;
typedef struct tenon_t_instance tenon_t_instance;

int tenon_t_init_thread(int required, int *provided);
int tenon_t_finalize(void);

/* Control variables are the registry's parameters. */
int tenon_t_cvar_get_num(int *count);
int tenon_t_cvar_get_index(const char *name, int *index);
int tenon_t_cvar_get_info(int index, char *name, int *name_length, int *verbosity, tenon_type **type,
                          tenon_t_enum **choices, char *help, int *help_length, int *bind, int *scope);
int tenon_t_cvar_handle_alloc(int index, tenon_t_cvar **handle, int *count);
int tenon_t_cvar_handle_free(tenon_t_cvar **handle);
int tenon_t_cvar_read(tenon_t_cvar *handle, void *value);
int tenon_t_cvar_write(tenon_t_cvar *handle, const void *value);
int tenon_t_enum_get_info(tenon_t_enum *choices, int *count, char *name, int *name_length);
int tenon_t_enum_get_item(tenon_t_enum *choices, int index, int *value, char *name, int *name_length);

/* Performance variables are the lengths of the pml's queues, and then the components' counters. */
int tenon_t_pvar_get_num(int *count);
int tenon_t_pvar_get_index(const char *name, int variable_class, int *index);
int tenon_t_pvar_get_info(int index, char *name, int *name_length, int *verbosity, int *variable_class,
                          tenon_type **type, tenon_t_enum **choices, char *help, int *help_length, int *bind,
                          int *read_only, int *continuous, int *atomic);
int tenon_t_pvar_session_create(tenon_t_session **session);
int tenon_t_pvar_session_free(tenon_t_session **session);
int tenon_t_pvar_handle_alloc(tenon_t_session *session, int index, tenon_t_pvar **handle, int *count);
int tenon_t_pvar_handle_free(tenon_t_session *session, tenon_t_pvar **handle);
int tenon_t_pvar_start(tenon_t_session *session, tenon_t_pvar *handle);
int tenon_t_pvar_stop(tenon_t_session *session, tenon_t_pvar *handle);
int tenon_t_pvar_reset(tenon_t_session *session, tenon_t_pvar *handle);
int tenon_t_pvar_read(tenon_t_session *session, tenon_t_pvar *handle, void *values);
int tenon_t_pvar_write(tenon_t_session *session, tenon_t_pvar *handle, const void *values);
int tenon_t_pvar_readreset(tenon_t_session *session, tenon_t_pvar *handle, void *values);

/* Events come from one source, the monotonic clock. */
int tenon_t_source_get_num(int *count);
int tenon_t_source_get_info(int index, char *name, int *name_length, char *help, int *help_length,
                            int *ordering, int64_t *ticks_per_second, int64_t *max_ticks, tenon_info **info);
int tenon_t_source_get_timestamp(int index, int64_t *timestamp);
int tenon_t_event_get_num(int *count);
int tenon_t_event_get_index(const char *name, int *index);
int tenon_t_event_get_info(int index, char *name, int *name_length, int *verbosity, tenon_type **types,
                           int64_t *displacements, int *field_count, tenon_t_enum **field_names,
                           tenon_info **info, char *help, int *help_length, int *bind);
int tenon_t_event_handle_alloc(int index, tenon_t_registration **registration);
int tenon_t_event_handle_free(tenon_t_registration *registration, tenon_callback when_freed);
int tenon_t_event_handle_set_info(tenon_t_registration *registration);
int tenon_t_event_handle_get_info(tenon_t_registration *registration, tenon_info **info);
int tenon_t_event_register_callback(tenon_t_registration *registration, int safety, void *user_data,
                                    tenon_callback callback);
int tenon_t_event_callback_set_info(tenon_t_registration *registration, int safety);
int tenon_t_event_callback_get_info(tenon_t_registration *registration, int safety, tenon_info **info);
int tenon_t_event_set_dropped_handler(tenon_t_registration *registration, tenon_callback when_dropped);
int tenon_t_event_read(tenon_t_instance *instance, int field, void *value);
int tenon_t_event_copy(tenon_t_instance *instance, void *values);
int tenon_t_event_get_timestamp(tenon_t_instance *instance, int64_t *timestamp);
int tenon_t_event_get_source(tenon_t_instance *instance, int *source);

/* A category holds the variables and events whose names start with the same word. */
typedef enum tenon_t_member {
    TENON_T_MEMBER_CVAR,
    TENON_T_MEMBER_PVAR,
    TENON_T_MEMBER_EVENT,
    TENON_T_MEMBER_CATEGORY
} tenon_t_member;

int tenon_t_category_get_num(int *count);
int tenon_t_category_get_index(const char *name, int *index);
int tenon_t_category_get_info(int index, char *name, int *name_length, char *help, int *help_length,
                              int *cvars, int *pvars, int *categories);
int tenon_t_category_get_num_events(int index, int *events);
int tenon_t_category_get_members(int index, int length, int *indices, tenon_t_member kind);
int tenon_t_category_changed(int *stamp);
