/* Telling the application's threads from the library's, by name. */
#include "base/memory.h"
#include "core/hang/private.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define HELPER_PREFIX "tenon-"

/* Threads inherit the name of the one that starts them. */
static char own_thread_name[16];

void tenon_hang_begin_helpers(void)
{
    prctl(PR_GET_NAME, own_thread_name);
    prctl(PR_SET_NAME, HELPER_PREFIX "helper");
}

void tenon_hang_end_helpers(void)
{
    prctl(PR_SET_NAME, own_thread_name);
}

static bool is_helper(int folder, const char *thread)
{
    char *path = tenon_string_format("%s/comm", thread);
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    tenon_free(path);
    char name[sizeof HELPER_PREFIX] = "";
    if (file >= 0 && read(file, name, sizeof name - 1) < 0)
        *name = 0;
    if (file >= 0)
        close(file);
    return strcmp(name, HELPER_PREFIX) == 0;
}

int tenon_hang_application_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return -1;
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));)
        count += *task->d_name != '.' && !is_helper(dirfd(tasks), task->d_name);
    closedir(tasks);
    return count;
}
