/* Dynamic processes. */
#pragma once

#include "core/comm/comm.h"

/* For MPI_Init: if this job was spawned, connects the world to its parent. */
void tenon_dpm_join_parent(void);

int tenon_open_port(tenon_info *info, char *port);
int tenon_close_port(const char *port);
int tenon_comm_accept(const char *port, tenon_info *info, int root, tenon_comm *comm, tenon_comm **inter);
int tenon_comm_connect(const char *port, tenon_info *info, int root, tenon_comm *comm, tenon_comm **inter);
int tenon_comm_join(int socket, tenon_comm **inter);

int tenon_publish_name(const char *service, tenon_info *info, const char *port);
int tenon_lookup_name(const char *service, tenon_info *info, char *port);
int tenon_unpublish_name(const char *service, tenon_info *info, const char *port);

/* `codes` may be NULL. On failure each gets `failure_code`, the caller's ABI's MPI_ERR_SPAWN. */
int tenon_comm_spawn(const char *command, char **arguments, int count, tenon_info *info, int root,
                     tenon_comm *comm, tenon_comm **inter, int *codes, int failure_code);
int tenon_comm_spawn_multiple(int program_count, char **commands, char ***arguments, const int *counts,
                              tenon_info **infos, int root, tenon_comm *comm, tenon_comm **inter, int *codes,
                              int failure_code);
int tenon_comm_get_parent(tenon_comm **parent);
