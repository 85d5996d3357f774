/* What one rank has sent, and the report that is made of it. */
#pragma once

#include "base/compiler.h"

/* The application's own messages, and those that carry collectives and the library's other work. */
enum { USER, LIBRARY, KINDS };

/* Class 0 holds empty messages, and class k those of 2^(k-1) to 2^k - 1 bytes. */
enum { SIZE_CLASSES = 64 };

typedef struct traffic {
    uint64_t messages;
    uint64_t bytes;
} traffic;

typedef struct pair_record {
    int64_t to; /* a rank; the job's size stands for all processes of other jobs */
    traffic sent[KINDS];
} pair_record;

typedef struct rank_record {
    int64_t rank;
    int64_t elapsed_ns;
    int64_t waiting_ns;
    uint64_t sizes[SIZE_CLASSES];
    int64_t pair_count;
    pair_record pairs[];
} rank_record;

/* Records are added one at a time, so a report takes memory for one rank however large the job. */
typedef struct job_report job_report;

job_report *report_begin(const char *path, int job_size);
void report_add(job_report *report, const rank_record *record);

/* Finishes the file, prints the summary and frees the report. */
void report_end(job_report *report, bool with_summary);
