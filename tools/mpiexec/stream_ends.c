#include "tools/mpiexec/stream_ends.h"

#include "base/memory.h"
#include "tools/mpiexec/options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static bool create_terminal(int ends[2])
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (ends[0] < 0)
        return false;
    ends[1] = unlockpt(ends[0]) == 0 ? ioctl(ends[0], TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_CLOEXEC) : -1;
    struct termios modes;
    if (ends[1] < 0 || tcgetattr(ends[1], &modes) != 0) {
        close(ends[0]);
        return false;
    }
    cfmakeraw(&modes);
    tcsetattr(ends[1], TCSANOW, &modes);
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(ends[0], TIOCSWINSZ, &size);
    return true;
}

bool stream_ends_create(bool prefer_terminal, int ends[2])
{
    /* A host has a limited number of terminals, and some containers have none. */
    if (prefer_terminal && create_terminal(ends))
        return true;
    return pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

/* Removes ":nocopy" or ":nojobid", or both joined by a comma, from the end of the option's value. */
static void take_modifiers(char *directory, bool *shown, bool *with_job)
{
    char *colon = strrchr(directory, ':');
    if (!colon)
        return;
    *shown = !strcasestr(colon, "nocopy");
    *with_job = !strcasestr(colon, "nojobid");
    if (!*shown || !*with_job)
        *colon = '\0';
}

int stream_file_create(int job_number, int job_size, int rank, const char *name, bool *shown, char **error)
{
    bool with_job = true;
    char *path = tenon_string_copy(options.output_directory);
    take_modifiers(path, shown, &with_job);
    if (with_job || job_number > 1)
        tenon_string_append(&path, "/%d", job_number);
    tenon_string_append(&path, "/rank.%0*d/%s", snprintf(NULL, 0, "%d", job_size), rank, name);

    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        *error = tenon_string_format("cannot create \"%s\": %s", path, strerror(errno));
    tenon_free(path);
    return file;
}
