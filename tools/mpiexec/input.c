#include "tools/mpiexec/input.h"

#include "base/memory.h"
#include "base/message.h"
#include "tools/mpiexec/options.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { BACKGROUND_RETRY_MS = 200 };

/* The pipes to the ranks; they belong to the copying thread once it runs. */
static int *pipes;
static int pipe_count;

int input_empty(void)
{
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int input_for_rank(int rank)
{
    if (options.input_rank != rank && options.input_rank != INPUT_TO_ALL)
        return input_empty();
    /* A single reader takes a file or pipe directly, so mpiexec consumes nothing that the rank does not.
     * It cannot take a terminal, because it is not in the foreground process group. */
    if (options.input_rank == rank && !isatty(STDIN_FILENO))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pipes = tenon_resize(pipes, pipe_count + 1, sizeof *pipes);
    pipes[pipe_count++] = ends[1];
    return ends[0];
}

static void *copy_input(void *unused)
{
    /* Writes of this size to a pipe are never partial. */
    char text[4096];
    while (pipe_count > 0) {
        ssize_t bytes = read(STDIN_FILENO, text, sizeof text);
        if (bytes < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        else if (bytes < 0 && errno == EIO && tcgetpgrp(STDIN_FILENO) > 0)
            poll(NULL, 0, BACKGROUND_RETRY_MS); /* with SIGTTIN blocked, this means "in the background" */
        else if (bytes == 0 || (bytes < 0 && errno != EINTR))
            break;
        for (int i = pipe_count - 1; i >= 0 && bytes > 0; i--) {
            if (write(pipes[i], text, bytes) < 0) {
                close(pipes[i]);
                pipes[i] = pipes[--pipe_count];
            }
        }
    }
    while (pipe_count > 0)
        close(pipes[--pipe_count]);
    return unused;
}

void input_start(void)
{
    if (pipe_count == 0)
        return;
    pthread_t thread;
    int error = pthread_create(&thread, NULL, copy_input, NULL);
    if (error)
        tenon_fatal("cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
}
