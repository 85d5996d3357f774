/* Rank files, whose lines are `rank N=HOST slot=CORES`. Bad input ends mpiexec with one message. */
#pragma once

typedef struct rank_line {
    int rank;
    char *host;
    char *slot;
    char *place; /* "PATH:LINE" */
} rank_line;

/* In order of rank, from 0, with none missing. */
typedef struct rank_file {
    rank_line *lines;
    int count;
} rank_file;

void rank_file_read(rank_file *file, const char *path);
void rank_file_clear(rank_file *file);
