/* Starts the registry, and checks and reports on it as a whole. */
#include "base/memory.h"
#include "base/message.h"
#include "mca/private.h"
#include "mca/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The linker names the ends of the sections that MCA_FRAMEWORK and MCA_LIBRARY_PARAMETERS fill. */
#define SECTION_END(name) __asm__(name) __attribute__((weak, visibility("hidden")))
extern mca_framework *const linked_frameworks[] SECTION_END("__start_mca_frameworks");
extern mca_framework *const linked_frameworks_end[] SECTION_END("__stop_mca_frameworks");
extern const mca_parameter_spec *const linked_tables[] SECTION_END("__start_mca_parameters");
extern const mca_parameter_spec *const linked_tables_end[] SECTION_END("__stop_mca_parameters");

static const char *component_path;
static const char *parameter_files;
static const char *tune_files;
static const char *shown_parameters;
static bool has_cuda_support;

static const mca_parameter_spec parameters[] = {
    MCA_STRING(
        "mca_base_component_path", &component_path, "",
        "Folders to search for plugins before ~/.tenon/components and Tenon's own, separated by colons"),
    MCA_STRING("mca_base_param_files", &parameter_files, "",
               "Parameter files to read instead of the user's and the site's, separated by commas"),
    MCA_STRING("mca_base_tune_files", &tune_files, "",
               "Parameter files that beat the user's and the site's, separated by commas (mpiexec --tune)"),
    MCA_STRING("mpi_show_mca_params", &shown_parameters, "",
               "Print parameters at initialisation: \"all\", or \"changed\" for those not at their default"),
    MCA_BOOL("mpi_built_with_cuda_support", &has_cuda_support, "false",
             "Whether buffers may be in GPU memory; for scripts to read, and always false"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

static mca_framework **frameworks;
static int framework_count;

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(mca_framework *const *)a)->name, (*(mca_framework *const *)b)->name);
}

static void declare_framework_parameters(mca_framework *framework)
{
    const mca_parameter_spec specs[] = {
        MCA_STRING("", &framework->selection, "",
                   "Components to use (a,b) or to leave out (^a,b); empty for all"),
        MCA_INT("_base_verbose", &framework->verbose, "0", INT_MIN, INT_MAX,
                "From 1, tell which components were found, rejected and chosen, and why"),
    };
    for (size_t i = 0; i < tenon_array_length(specs); i++)
        mca_parameter_declare(&specs[i], framework->name, NULL);
}

void mca_registry_open(void)
{
    if (frameworks)
        return;
    framework_count = (int)(linked_frameworks_end - linked_frameworks);
    frameworks = tenon_alloc_zeroed(framework_count + 1, sizeof(mca_framework *));
    for (int i = 0; i < framework_count; i++)
        frameworks[i] = linked_frameworks[i];
    qsort(frameworks, framework_count, sizeof(mca_framework *), compare_names);

    mca_settings_read();
    for (const mca_parameter_spec *const *table = linked_tables; table != linked_tables_end; table++)
        for (const mca_parameter_spec *spec = *table; spec->name; spec++)
            mca_parameter_declare(spec, "", NULL);
    if (has_cuda_support)
        mca_report_bad_value(mca_setting_find("mpi_built_with_cuda_support"), "it can only be false");

    mca_search_folders(component_path);
    mca_foreign_translate_selections();
    for (int i = 0; i < framework_count; i++)
        declare_framework_parameters(frameworks[i]);
}

int mca_framework_count(void)
{
    mca_registry_open();
    return framework_count;
}

mca_framework *mca_framework_at(int index)
{
    return frameworks[index];
}

mca_framework *mca_framework_find(const char *name)
{
    for (int i = 0; i < mca_framework_count(); i++)
        if (strcmp(frameworks[i]->name, name) == 0)
            return frameworks[i];
    return NULL;
}

void mca_registry_load_all(void)
{
    for (int i = 0; i < mca_framework_count(); i++)
        for (mca_component *found = frameworks[i]->first_found; found; found = found->next_found)
            mca_component_declare_parameters(found);
}

/* Loads only the components whose prefix the name has, so that a good setting costs little. */
static bool is_declared(const char *name)
{
    if (mca_parameter_find(name))
        return true;
    for (int i = 0; i < framework_count; i++) {
        for (mca_component *found = frameworks[i]->first_found; found; found = found->next_found) {
            char *prefix = tenon_string_format("%s_%s_", frameworks[i]->name, found->name);
            if (strncmp(name, prefix, strlen(prefix)) == 0)
                mca_component_declare_parameters(found);
            tenon_free(prefix);
        }
    }
    return mca_parameter_find(name) != NULL;
}

static void warn_of_unknown(const mca_setting *setting)
{
    mca_registry_load_all();
    mca_suggestion suggestion = {.word = setting->name};
    for (int i = 0; i < mca_parameter_count(); i++)
        mca_suggestion_offer(&suggestion, mca_parameter_at(i)->name);
    if (suggestion.best)
        mca_report_warning("unknown parameter \"%s\" (from %s); did you mean \"%s\"?", setting->written_name,
                           setting->origin, suggestion.best);
    else
        mca_report_warning("unknown parameter \"%.200s\" (from %s); tenon_info --all lists the parameters",
                           setting->written_name, setting->origin);
}

static void warn_if_overridden(const mca_setting *beaten)
{
    const mca_setting *winner = mca_setting_find(beaten->name);
    if (winner->source == MCA_SOURCE_OVERRIDE_FILE && beaten->source != MCA_SOURCE_OVERRIDE_FILE &&
        beaten->source != MCA_SOURCE_SITE_FILE && strcmp(winner->text, beaten->text) != 0)
        mca_report_warning("parameter %s (from %s) has no effect: the site fixes it at \"%s\" in %s",
                           beaten->written_name, beaten->origin, winner->text, winner->origin);
}

static void check_settings(void)
{
    /* A file that is not a parameter file at all should not bury the terminal. */
    enum { MOST_WARNINGS = 20 };
    int unknown = 0;
    for (const mca_setting *setting = mca_settings_first(); setting; setting = setting->next) {
        if (setting->is_beaten)
            warn_if_overridden(setting);
        else if (!is_declared(setting->name) && !mca_foreign_is_ignored(setting->name) &&
                 unknown++ < MOST_WARNINGS)
            warn_of_unknown(setting);
    }
    if (unknown > MOST_WARNINGS)
        mca_report_warning("and %d more unknown parameters", unknown - MOST_WARNINGS);
}

/* Open MPI's users also write 1 for all, and lists of sources such as "enviro,file" for the changed ones. */
static void show_parameters(void)
{
    if (!*shown_parameters || strcmp(shown_parameters, "0") == 0 || strcmp(shown_parameters, "none") == 0)
        return;
    char *list = mca_parameters_list(strstr(shown_parameters, "all") || strstr(shown_parameters, "default") ||
                                     strcmp(shown_parameters, "1") == 0);
    char *rest = list;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        tenon_message_once("%s", line);
    tenon_free(list);
}

void mca_registry_check(void)
{
    static bool is_checked;
    if (is_checked)
        return;
    is_checked = true;
    for (int i = 0; i < mca_framework_count(); i++)
        mca_framework_check_selection(frameworks[i]);
    check_settings();
    mca_report_release();
    show_parameters();
}

char *mca_registry_explain(void)
{
    char *text = NULL;
    for (int i = 0; i < mca_framework_count(); i++)
        for (const mca_component *found = frameworks[i]->first_found; found; found = found->next_found)
            if (found->state != MCA_COMPONENT_FOUND)
                tenon_string_append(&text, "%s/%s %s: %s\n", frameworks[i]->name, found->name,
                                    mca_component_state_name(found->state), found->reason);
    char *changed = mca_parameters_list(false);
    tenon_string_append(&text, "%s", changed);
    tenon_free(changed);
    return text;
}
