/* Shared by the parts of the PMIx server. The server_on functions run on PMIx's thread. */
#pragma once

#include "tools/mpiexec/job.h"

#include <pmix.h>
#include <pmix_server.h>

/* Returns NULL if the key is missing. */
const pmix_value_t *server_find_info(const pmix_info_t info[], size_t count, const char *key);

pmix_status_t server_on_spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t info_count,
                              const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done,
                              void *data);
pmix_status_t server_on_job_control(const pmix_proc_t *sender, const pmix_proc_t targets[],
                                    size_t target_count, const pmix_info_t info[], size_t info_count,
                                    pmix_info_cbfunc_t done, void *data);

pmix_status_t server_on_publish(const pmix_proc_t *owner, const pmix_info_t info[], size_t info_count,
                                pmix_op_cbfunc_t done, void *data);
pmix_status_t server_on_lookup(const pmix_proc_t *asker, char **keys, const pmix_info_t info[],
                               size_t info_count, pmix_lookup_cbfunc_t done, void *data);
pmix_status_t server_on_unpublish(const pmix_proc_t *owner, char **keys, const pmix_info_t info[],
                                  size_t info_count, pmix_op_cbfunc_t done, void *data);

/* Publishes text that can be looked up once. */
void server_leave_text(const pmix_proc_t *reader, const char *key, const char *text);
void server_remove_names(const launch_job *job);
