/* Assertions for test programs. A failure names its line and ends the process, and so the job. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check_true(!!(condition), #condition, __FILE__, __LINE__)

/* For integers, pointers and handles. */
#define CHECK_EQUAL(actual, expected)                                                                        \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)

#define CHECK_STRING(actual, expected) check_string(actual, expected, #actual, __FILE__, __LINE__)

/* The call returns an error of this class. Its handler must be MPI_ERRORS_RETURN. */
#define CHECK_CLASS(call, class)                                                                             \
    check_equal(check_class_of(call), class, "the class of " #call, __FILE__, __LINE__)

static inline _Noreturn void check_fail(void)
{
    fflush(NULL);
    _exit(1);
}

static inline void check_true(int holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    check_fail();
}

static inline void check_equal(long long actual, long long expected, const char *text, const char *file,
                               int line)
{
    if (actual == expected)
        return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, text, actual, expected);
    check_fail();
}

static inline void check_string(const char *actual, const char *expected, const char *text, const char *file,
                                int line)
{
    if (strcmp(actual, expected) == 0)
        return;
    fprintf(stderr, "%s:%d: %s is \"%s\", not \"%s\"\n", file, line, text, actual, expected);
    check_fail();
}

static inline int check_class_of(int code)
{
    int error_class = code;
    if (code != MPI_SUCCESS)
        MPI_Error_class(code, &error_class);
    return error_class;
}
