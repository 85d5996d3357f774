/* Spawning, ports and names through the launcher's PMIx server. Ports and names reach only the jobs of that
 * launcher. A process whose launcher has no such server, or that has no launcher, starts an mpiexec of its
 * own. */
#pragma once

#include "framework/dpm/dpm.h"
#include "framework/rte/pmix_client.h"

extern mca_pmix_client launcher;

/* Connects on first use. Fails with `error_class`. */
int launcher_open(int error_class);
void launcher_close(void);
bool launcher_is_tenon(void);

/* The launcher's table of published data. What is `read_once` goes when it is looked up. */
pmix_status_t launcher_publish(const char *key, const void *value, size_t bytes, bool read_once);
pmix_status_t launcher_unpublish(const char *key);

/* Returns the allocated value, followed by a zero byte, or NULL. `bytes` may be NULL. */
char *launcher_lookup(const char *key, size_t *bytes);

/* Makes a key that nobody can guess. */
enum { LAUNCHER_KEY_BYTES = sizeof "tenon." + 32 };
void launcher_make_key(char key[LAUNCHER_KEY_BYTES]);

int launcher_open_port(bool this_host_only, char *address, size_t room);
int launcher_close_port(const char *address);
int launcher_accept(const char *address, int64_t deadline, mca_dpm_link **link);
int launcher_connect(const char *address, int64_t deadline, mca_dpm_link **link);
int launcher_exchange(mca_dpm_link *link, const void *mine, size_t bytes, void **theirs, size_t *their_bytes);
void launcher_close_link(mca_dpm_link *link);

int launcher_spawn(const mca_dpm_program *programs, int count, int64_t deadline, char **job);
int launcher_disconnect(const char *job);
