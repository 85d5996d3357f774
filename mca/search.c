/* Lists the plugin files on the search path, by their names alone. */
#include "base/memory.h"
#include "mca/location.h"
#include "mca/private.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

mca_component *mca_search_component(const mca_framework *framework, const char *name)
{
    mca_component *component = framework->first_found;
    while (component && strcmp(component->name, name) != 0)
        component = component->next_found;
    return component;
}

/* Keeps the list in order of name, since a folder's own order could differ between hosts. Among files of one
 * name the first found comes first. Takes ownership of `name` and `path`. */
static void add_component(mca_framework *framework, char *name, char *path)
{
    mca_component **place = &framework->first_found;
    for (; *place && strcmp((*place)->name, name) <= 0; place = &(*place)->next_found) {
        if (strcmp((*place)->path, path) == 0) {
            tenon_free(name);
            tenon_free(path);
            return;
        }
    }
    const mca_component *winner = mca_search_component(framework, name);
    mca_component *component = tenon_alloc(sizeof *component);
    *component = (mca_component){.name = name, .path = path, .framework = framework, .next_found = *place};
    *place = component;
    if (winner)
        mca_component_note(component, MCA_COMPONENT_HIDDEN, "%s comes after %s on the path", path,
                           winner->path);
}

static void add_file(const char *folder, const char *file)
{
    const char *words = file + strlen("mca_");
    for (int i = 0; i < mca_framework_count(); i++) {
        mca_framework *framework = mca_framework_at(i);
        size_t length = strlen(framework->name);
        if (strncmp(words, framework->name, length) == 0 && words[length] == '_') {
            const char *name = words + length + 1;
            add_component(framework, tenon_string_format("%.*s", (int)(strlen(name) - strlen(".so")), name),
                          tenon_string_format("%s/%s", folder, file));
            return;
        }
    }
    mca_report_warning("skipping %s/%s: Tenon has no framework named \"%.*s\"", folder, file,
                       (int)strcspn(words, "_"), words);
}

static bool search_folder(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch("mca_?*_?*.so", entry->d_name, 0) == 0)
            add_file(folder, entry->d_name);
    closedir(listing);
    return true;
}

void mca_search_folders(const char *user_path)
{
    for (char *folder; (folder = mca_list_next(&user_path, ":")); tenon_free(folder)) {
        char absolute[PATH_MAX];
        if (!realpath(folder, absolute) || !search_folder(absolute))
            mca_report_warning("cannot read the folder %s in mca_base_component_path: %s", folder,
                               strerror(errno));
    }

    const char *home = getenv("HOME");
    if (home && *home == '/') {
        char *personal = tenon_string_format("%s/.tenon/components", home);
        search_folder(personal);
        tenon_free(personal);
    }

    char *installed = mca_location(MCA_FOLDER_PLUGINS, NULL);
    if (!search_folder(installed))
        mca_report_warning("cannot read the plugin folder %s: %s", installed, strerror(errno));
    tenon_free(installed);
}
