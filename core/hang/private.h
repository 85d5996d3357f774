#pragma once

#include "core/hang/hang.h"

#include <sys/socket.h>
#include <sys/un.h>

enum { HANG_TEXT_BYTES = 512, HANG_AWAITED_LIMIT = 8 };

typedef enum hang_state {
    HANG_SILENT,
    HANG_GONE,
    HANG_BUSY,
    /* Asleep in MPI, with nothing in this process or outside the job that could wake it. */
    HANG_STUCK,
    HANG_FINALIZED
} hang_state;

/* What one rank is doing. It travels as it is, within one host. */
typedef struct hang_snapshot {
    int rank;
    hang_state state;
    /* Changes whenever anything happens in the rank. */
    uint64_t activity;
    /* Ranks of the job that it waits for by name. */
    int awaited[HANG_AWAITED_LIMIT];
    int awaited_count;
    /* If it is in a collective call, the ranks first, first + stride, ... are in that communicator. */
    int first_member, member_stride, member_count;
    /* The call and what it waits for; and the same with ranks relative to this one, for grouping. */
    char doing[HANG_TEXT_BYTES];
    char doing_relatively[HANG_TEXT_BYTES];
    char near_miss[HANG_TEXT_BYTES];
    char site[HANG_TEXT_BYTES];
} hang_snapshot;

typedef struct hang_question {
    uint64_t wants_details;
} hang_question;

/* snapshot.c */

/* Fills in what the thread is doing. The state and the activity are left alone. */
void tenon_hang_describe(hang_snapshot *snapshot, const char *call, const tenon_object *subject);

/* Allocated texts. */
char *tenon_hang_describe_request(const tenon_request *request);
char *tenon_hang_describe_message(const mca_pml_waiting *message);

/* Names the application's call among these return addresses, innermost first. */
void tenon_hang_find_site(void *const *frames, int count, char site[HANG_TEXT_BYTES]);

/* report.c: one line for each group of ranks in the same state, and the cycle. The caller frees it. */
char *tenon_hang_compose(const hang_snapshot *snapshots, int size);

/* threads.c: returns -1 if it cannot tell. */
int tenon_hang_application_threads(void);

/* socket.c */

/* Returns a socket with the rank's address, or an unnamed one if `rank` is negative; -1 on failure. */
int tenon_hang_socket(uint64_t job, int rank);

/* Returns 0, or an errno value: ECONNREFUSED if the rank has no socket. */
int tenon_hang_ask(int descriptor, uint64_t job, int rank, bool wants_details);

/* Whether the rank has a socket. It is not disturbed. */
bool tenon_hang_is_listening(uint64_t job, int rank);

typedef struct hang_packet {
    struct sockaddr_un sender;
    socklen_t sender_length;
    bool is_question;
    union {
        hang_question question;
        hang_snapshot snapshot;
    };
} hang_packet;

/* Takes the next question or answer from a process of this user. False if there is none. */
bool tenon_hang_receive(int descriptor, hang_packet *packet);
void tenon_hang_answer(int descriptor, const hang_packet *question, const hang_snapshot *snapshot);
