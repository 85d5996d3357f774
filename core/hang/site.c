/* Finding the application's call in a backtrace. libdw is loaded only now, through a module of its own. */
#include "base/memory.h"
#include "core/hang/private.h"
#include "core/hang/symbols_private.h"
#include "mca/location.h"

#include <dlfcn.h>
#include <string.h>

static bool is_in_binding(void *address)
{
    Dl_info found;
    if (!dladdr(address, &found))
        return false;
    const char *slash = strrchr(found.dli_fname, '/');
    return strncmp(slash ? slash + 1 : found.dli_fname, "libmpi", strlen("libmpi")) == 0;
}

void tenon_hang_find_site(void *const *frames, int count, char site[HANG_TEXT_BYTES])
{
    int frame = 0;
    while (frame < count && !is_in_binding(frames[frame]))
        frame++;
    while (frame < count && is_in_binding(frames[frame]))
        frame++;
    if (frame == count)
        return;

    char *path = mca_location(MCA_FOLDER_PLUGINS, "symbols.so");
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    tenon_free(path);
    tenon_symbol_function *name = module ? (tenon_symbol_function *)dlsym(module, "tenon_symbol_at") : NULL;
    /* A return address lies just past its call. */
    if (name)
        name((uintptr_t)frames[frame] - 1, site, HANG_TEXT_BYTES);
}
