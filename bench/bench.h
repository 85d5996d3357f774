/* What a benchmark program uses. It defines bench_cases, which every rank runs between MPI_Init and
 * MPI_Finalize, and which offers its cases one after another. README.md describes the header lines. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { KIB = 1024, MIB = 1024 * 1024 };

extern int bench_rank;
extern int bench_size;

/* Whether this job measures the group's floor. */
extern bool bench_is_floor;

/* A program that needs a thread level defines this; the default is MPI_THREAD_SINGLE. */
extern const int bench_thread_level;

void bench_cases(void);

/* A program that spawns itself defines this. The child runs it on the second CPU, in place of the cases. */
void bench_spawned(MPI_Comm parent);

bool bench_group_is(const char *name);

/* Does the work `iterations` times. It must leave no message in flight. */
typedef void bench_body(long iterations);

/* Offers a case whose value is the slowest rank's time for one of the `operations` in an iteration. */
void bench_time(bench_body *body, double operations, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for the fastest of several bodies. The list ends with NULL. */
void bench_time_best(bench_body *const *bodies, double operations, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Offers a case whose value is the largest that `measure` returns on any rank. Lower is better. */
void bench_measure(double (*measure)(void), const char *unit, const char *name);

/* "8 B", "12 kB", "1 MiB". The text lasts until the next call. */
const char *bench_bytes(long bytes);

/* Heap memory whose pages are present. */
void *bench_buffer(size_t bytes);

/* Zeroed memory that all ranks share, obtained without MPI. */
void *bench_shared(size_t bytes);

/* Writes every byte, as an application does before it sends. The bytes make small, normal doubles. */
void bench_write(void *buffer, size_t bytes);

double bench_nanoseconds(void);

/* A field of /proc/self/status, such as "RssAnon", in MiB. */
double bench_memory(const char *field);

/* Tells the processor that this is a spinning loop. */
static inline void bench_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}
