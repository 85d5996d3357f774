/* A name service in a folder, so that jobs which share a file system can find each other's ports with no
 * server. Each name is a symbolic link to its port: making one is atomic, and fails if the name is taken.
 * Ports and spawning are left to the other components. */
#include "base/memory.h"
#include "core/error/error.h"
#include "framework/constants.h"
#include "framework/dpm/dpm.h"
#include "mca/component.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *chosen_folder;
static const mca_parameter_spec parameters[] = {
    MCA_STRING("folder", &chosen_folder, "", "Where names are kept; empty for ~/.tenon-names"),
    {0},
};

/* Whoever can read a port's name can connect to it, so the folder is private. */
static char *path_of(const char *service)
{
    const char *home = getenv("HOME");
    char *path = *chosen_folder ? tenon_string_copy(chosen_folder)
                                : tenon_string_format("%s/.tenon-names", home ? home : "");
    mkdir(path, S_IRWXU);

    /* A name is any text, slashes and all, so it is escaped. */
    tenon_string_append(&path, "/name-");
    for (; *service; service++)
        tenon_string_append(&path, strchr("/%", *service) ? "%%%02X" : "%c", *service);
    return path;
}

static int finish(char *path, bool has_failed, int error_class)
{
    int error = has_failed ? tenon_error(error_class, "%s: %s", path, strerror(errno)) : TENON_SUCCESS;
    tenon_free(path);
    return error;
}

static int publish(const char *service, const char *port)
{
    char *path = path_of(service);
    mca_verbose("dpm", 1, "example publishes %s", path);
    return finish(path, symlink(port, path) != 0, TENON_ERR_SERVICE);
}

static int lookup(const char *service, char *port)
{
    char *path = path_of(service);
    ssize_t length = readlink(path, port, MCA_DPM_PORT_BYTES - 1);
    port[length < 0 ? 0 : length] = '\0';
    return finish(path, length < 0, TENON_ERR_NAME);
}

static int unpublish(const char *service)
{
    char *path = path_of(service);
    return finish(path, unlink(path) != 0, TENON_ERR_SERVICE);
}

static const mca_dpm_module module = {
    .size = sizeof module,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
};

MCA_COMPONENT(dpm, example, .priority = 90, .parameters = parameters, .table = &module,
              .summary = "keeps published names in a folder");
