#include "mca/location.h"

#include "base/memory.h"
#include "base/message.h"
#include "mca/folders.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* The build writes each folder's path from the library's own. */
static const char *const from_library[] = {
    [MCA_FOLDER_PREFIX] = TO_PREFIX, [MCA_FOLDER_BIN] = TO_BIN,         [MCA_FOLDER_LIB] = ".",
    [MCA_FOLDER_PLUGINS] = "tenon",  [MCA_FOLDER_INCLUDE] = TO_INCLUDE, [MCA_FOLDER_ETC] = TO_ETC,
    [MCA_FOLDER_DATA] = TO_DATA,     [MCA_FOLDER_LIBEXEC] = TO_LIBEXEC,
};

static char *library_folder;

/* The loader's record of the folder stays right if the program has changed its directory since. */
static char *find_library_folder(void)
{
    Dl_info symbol;
    void *library = NULL;
    char origin[PATH_MAX];
    if (!dladdr1(from_library, &symbol, &library, RTLD_DL_LINKMAP) || dlinfo(library, RTLD_DI_ORIGIN, origin))
        tenon_fatal("cannot find where libtenon is installed");

    char *file = tenon_string_format("%s/%s", origin, basename(symbol.dli_fname));
    char resolved[PATH_MAX];
    if (!realpath(file, resolved))
        tenon_fatal("cannot find %s: %s", file, strerror(errno));
    tenon_free(file);
    *strrchr(resolved, '/') = '\0';
    return tenon_string_copy(resolved);
}

char *mca_location(mca_folder folder, const char *name)
{
    if (!library_folder)
        library_folder = find_library_folder();

    char *path = tenon_string_copy(library_folder);
    const char *relative = from_library[folder];
    while (strncmp(relative, "..", 2) == 0) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
        relative += relative[2] ? 3 : 2;
    }
    if (*relative && strcmp(relative, ".") != 0)
        tenon_string_append(&path, "/%s", relative);
    if (name || !*path)
        tenon_string_append(&path, "/%s", name ? name : "");
    return path;
}
