#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* Texts are built on the stack, because one of them reports that the heap is exhausted. */
enum { TEXT_LIMIT = 8192 };

static int own_rank = -1;
static tenon_abort_function *abort_own_job;

void tenon_message_set_job(int rank, tenon_abort_function *abort_job)
{
    own_rank = rank;
    abort_own_job = abort_job;
}

TENON_PRINTF(3, 0) static void compose(char text[TEXT_LIMIT], int rank, const char *format, va_list arguments)
{
    int used = rank < 0 ? snprintf(text, TEXT_LIMIT, "tenon: ")
                        : snprintf(text, TEXT_LIMIT, "tenon: rank %d: ", rank);
    vsnprintf(text + used, TEXT_LIMIT - used, format, arguments);
}

TENON_PRINTF(2, 0) static void show(int rank, const char *format, va_list arguments)
{
    char text[TEXT_LIMIT];
    compose(text, rank, format, arguments);
    fprintf(stderr, "%s\n", text);
}

void tenon_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show(own_rank, format, arguments);
    va_end(arguments);
}

void tenon_message_once(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (own_rank <= 0)
        show(-1, format, arguments);
    va_end(arguments);
}

TENON_PRINTF(2, 0) static _Noreturn void end_job(int status, const char *format, va_list arguments)
{
    char text[TEXT_LIMIT];
    compose(text, own_rank, format, arguments);
    fflush(NULL);

    /* A failure inside the hook must not call the hook again. */
    tenon_abort_function *abort_job = abort_own_job;
    abort_own_job = NULL;
    if (abort_job)
        abort_job(status, text);
    else
        fprintf(stderr, "%s\n", text);

    /* The application's exit handlers could call MPI, so they do not run. */
    _exit(status);
}

void tenon_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    end_job(1, format, arguments);
}

void tenon_fatal_with_status(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    end_job(status, format, arguments);
}
