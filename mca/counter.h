/* Counters that a component publishes. MPI_T shows each as a performance variable. */
#pragma once

#include "base/compiler.h"

/* This layout is frozen. */
typedef struct mca_counter {
    const char *name; /* complete, as in "pml_monitor_bytes" */
    const char *help;
    int length;    /* the number of values, such as one for each rank of the job */
    bool is_timer; /* the values are nanoseconds, not events or bytes */
    /* Stores the current values, which never decrease. Runs under the library's lock. */
    void (*read)(uint64_t *values);
} mca_counter;

/* The counter must stay valid until the process exits, so publish it only once the component is chosen. */
void mca_counter_publish(const mca_counter *counter);

/* Counters are numbered in order of publication, and keep their numbers. */
int mca_counter_count(void);
const mca_counter *mca_counter_at(int index);
