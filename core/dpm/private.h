#pragma once

#include "core/dpm/dpm.h"
#include "framework/dpm/select.h"

/* How the root of a group has reached the other group's. Elsewhere it stays zeroed. */
typedef struct tenon_meeting {
    int error;
    mca_dpm_choice carrier; /* of the link; no module means that the link is `socket` */
    mca_dpm_link *link;
    int socket;
    bool needs_network;
    mca_dpm_choice spawner;
    char *spawned_job;
    int spawned_count; /* every member learns this */
} tenon_meeting;

/* Checks the communicator and waits for its members, so that no time limit is spent on them. */
int tenon_meeting_begin(tenon_comm *comm);

/* For the root. These make the link and greet the other leader, and return the error that they record. */
int tenon_meeting_accept(tenon_meeting *meeting, const char *port, int64_t deadline, tenon_comm *comm);
int tenon_meeting_connect(tenon_meeting *meeting, const char *port, int64_t deadline, tenon_comm *comm);

/* Collective. Builds the intercommunicator or returns the root's error, and closes the link. */
int tenon_meeting_finish(tenon_meeting *meeting, int root, tenon_comm *comm, tenon_comm **inter);

/* Both fail with `error_class` if no permitted module fits. */
int tenon_dpm_choose(mca_dpm_service service, int error_class, mca_dpm_choice *choice);
int tenon_dpm_choose_for_port(const char *port, mca_dpm_choice *choice, const char **address);

int tenon_port_open(bool this_host_only, char port[MCA_DPM_PORT_BYTES]);

/* Reads the key "timeout", in seconds. A default of 0 means no limit. */
int tenon_dpm_read_deadline(const tenon_info *info, int default_seconds, int64_t *deadline);

void tenon_connections_close(void);
