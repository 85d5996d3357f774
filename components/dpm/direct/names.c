/* Published names. Each is a file that holds a port's name. Its publisher keeps a lock on it, so a file with
 * no lock was left by a process that died, and counts as absent. */
#include "base/list.h"
#include "base/memory.h"
#include "base/random.h"
#include "components/dpm/direct/direct.h"
#include "core/error/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

typedef struct own_name {
    tenon_link link;
    char *path;
    int file;
} own_name;

const char *direct_name_folder;
static tenon_link own_names = TENON_EMPTY_LIST(own_names);

static char *folder_path(void)
{
    /* Not TMPDIR, which batch systems give a different value in each job. */
    return *direct_name_folder ? tenon_string_copy(direct_name_folder)
                               : tenon_string_format("/tmp/tenon-names-%u", geteuid());
}

/* Whoever can write to the folder can send clients to a port of their own. */
static int check_folder(const char *folder, int error_class)
{
    struct stat facts;
    if ((*direct_name_folder ? stat(folder, &facts) : lstat(folder, &facts)) != 0)
        return tenon_error(error_class, "no name is published in \"%s\" (dpm_direct_name_folder): %s", folder,
                           strerror(errno));
    if (!S_ISDIR(facts.st_mode) || facts.st_uid != geteuid() || (facts.st_mode & S_IWOTH))
        return tenon_error(error_class,
                           "\"%s\" (dpm_direct_name_folder) is not a private folder of this user", folder);
    return TENON_SUCCESS;
}

/* Any other character is written as %XX, so a service's name is never a path. */
static char *name_path(const char *service)
{
    char *path = folder_path();
    tenon_string_append(&path, "/");
    for (; *service; service++) {
        if (strchr(PLAIN_CHARACTERS, *service))
            tenon_string_append(&path, "%c", *service);
        else
            tenon_string_append(&path, "%%%02x", (unsigned char)*service);
    }
    return path;
}

/* Opens the file if its publisher lives, and removes it if not. Returns -1 for both none and removed. */
static int open_if_live(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct flock lock = {.l_type = F_RDLCK};
    if (file < 0 || fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK)
        return file;
    struct stat opened;
    struct stat named;
    if (fstat(file, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino)
        unlink(path);
    close(file);
    return -1;
}

/* The file is complete and locked before it gets its name. Returns -1 and errno on failure. */
static int create_name(const char *folder, const char *path, const char *port)
{
    uint64_t unique = 0;
    tenon_random(&unique, sizeof unique);
    char *draft = tenon_string_format("%s/.%016" PRIx64, folder, unique);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_made = file >= 0 && write(file, port, strlen(port)) == (ssize_t)strlen(port) &&
                   fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
                   link(draft, path) == 0;
    int error = errno;
    unlink(draft);
    tenon_free(draft);
    if (!is_made && file >= 0)
        close(file);
    errno = error;
    return is_made ? file : -1;
}

static int publish_in(const char *folder, const char *service, const char *port)
{
    if (mkdir(folder, 0700) != 0 && errno != EEXIST)
        return tenon_error(TENON_ERR_SERVICE, "cannot create \"%s\" (dpm_direct_name_folder): %s", folder,
                           strerror(errno));
    int error = check_folder(folder, TENON_ERR_SERVICE);
    if (error)
        return error;
    char *path = name_path(service);
    int old = open_if_live(path);
    if (old >= 0)
        close(old);
    int file = create_name(folder, path, port);
    if (file < 0) {
        error = errno == EEXIST ? tenon_error(TENON_ERR_SERVICE, "\"%s\" is already published", service)
                                : tenon_error(TENON_ERR_SERVICE, "cannot publish \"%.80s\" in \"%s\": %s",
                                              service, folder, strerror(errno));
        tenon_free(path);
        return error;
    }
    own_name *name = tenon_duplicate(&(own_name){.path = path, .file = file}, sizeof *name);
    tenon_list_append(&own_names, &name->link);
    return TENON_SUCCESS;
}

int direct_publish(const char *service, const char *port)
{
    char *folder = folder_path();
    int error = publish_in(folder, service, port);
    tenon_free(folder);
    return error;
}

int direct_lookup(const char *service, char *port)
{
    char *folder = folder_path();
    char *path = name_path(service);
    int error = check_folder(folder, TENON_ERR_NAME);
    int file = error ? -1 : open_if_live(path);
    ssize_t bytes = file < 0 ? -1 : read(file, port, MCA_DPM_PORT_BYTES - 1);
    if (bytes >= 0)
        port[bytes] = '\0';
    else if (!error)
        error = tenon_error(TENON_ERR_NAME, "\"%.80s\" is not published in \"%s\"", service, folder);
    if (file >= 0)
        close(file);
    tenon_free(path);
    tenon_free(folder);
    return error;
}

static void withdraw(own_name *name)
{
    unlink(name->path);
    close(name->file);
    tenon_list_remove(&name->link);
    tenon_free(name->path);
    tenon_free(name);
}

int direct_unpublish(const char *service)
{
    char *path = name_path(service);
    own_name *found = NULL;
    tenon_list_for_each(link, &own_names) {
        own_name *name = tenon_container_of(link, own_name, link);
        found = strcmp(name->path, path) == 0 ? name : found;
    }
    tenon_free(path);
    if (!found)
        return tenon_error(TENON_ERR_SERVICE, "this process has not published \"%.80s\"", service);
    withdraw(found);
    return TENON_SUCCESS;
}

void direct_close_names(void)
{
    tenon_list_for_each(link, &own_names)
        withdraw(tenon_container_of(link, own_name, link));
}
