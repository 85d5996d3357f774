/* Reports of deadlocks and hangs. Nothing here runs until a rank has slept for a while or is asked.
 *
 * Each rank answers questions about its state on an abstract datagram socket. mpiexec asks on request. The
 * lowest living rank of a one-host job asks by itself once it is stuck. */
#pragma once

#include "core/request/private.h"

/* Once per process, when the job is known. */
void tenon_hang_open(void);

/* From the wait loop, about ten times a second while a thread sleeps. */
void tenon_hang_tick(tenon_sleeper *sleeper);

/* The process now waits only for the other ranks to finalize, or has stopped doing so. */
void tenon_hang_set_finalizing(bool finalizing);

/* Adds to the number of open ports. While there is one, no deadlock is reported. */
void tenon_hang_count_ports(int change);

/* Threads started between these two are the library's, not the application's. */
void tenon_hang_begin_helpers(void);
void tenon_hang_end_helpers(void);

/* Asks a job's ranks on this host what they are doing, and returns the report, which the caller frees.
 * Takes at most a second or two. For a process that is not itself a rank. */
char *tenon_hang_inquire(const char *job_name, int size);

/* Lists what the application has left behind, if mpi_show_handle_leaks asks for that. */
void tenon_hang_report_leaks(void);
