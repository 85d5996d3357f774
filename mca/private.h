/* What the registry's files share. */
#pragma once

#include "base/map.h"
#include "mca/registry.h"

#pragma GCC visibility push(hidden)

/* names.c: for structures that start with a `const char *` name. Putting replaces one of the same name. */
void *mca_names_find(tenon_map *map, const char *name);
void mca_names_put(tenon_map *map, void *named);

/* settings.c: what the user wrote, whether or not it names a parameter. Settings are never freed, because
 * string parameters point into them. */
typedef struct mca_setting {
    const char *name; /* Tenon's name */
    const char *written_name;
    const char *text;
    const char *origin;
    mca_source source;
    bool is_beaten; /* by another setting of the same name */
    struct mca_setting *next;
} mca_setting;

void mca_settings_read(void);
mca_setting *mca_settings_first(void);
mca_setting *mca_setting_find(const char *name);
void mca_setting_add(const char *name, const char *text, mca_source source, const char *origin);

/* parameter.c. The full name is the spec's after `prefix`. `owner` is NULL inside the library. */
void mca_parameter_declare(const mca_parameter_spec *spec, const char *prefix, const mca_component *owner);
/* Returns what is wrong with a plugin's table of parameters, or NULL. The caller frees it. */
char *mca_parameters_find_fault(const mca_parameter_spec *specs);
void mca_parameters_detach(const mca_component *owner);
char *mca_parameters_list(bool with_defaults);

/* foreign.c */
char *mca_foreign_parameter_name(const char *name);
const char *mca_foreign_value(const char *name, const char *text);
bool mca_foreign_is_ignored(const char *name);
void mca_foreign_translate_selections(void);

/* search.c */
void mca_search_folders(const char *user_path);
mca_component *mca_search_component(const mca_framework *framework, const char *name);

/* loader.c. Loading fails by leaving the component broken, with the reason. */
bool mca_component_load(mca_component *component);
void mca_component_unload(mca_component *component);
void mca_component_declare_parameters(mca_component *component);
void mca_component_note(mca_component *component, mca_component_state state, const char *format, ...)
    TENON_PRINTF(3, 4);

/* framework.c */
bool mca_framework_check_selection(const mca_framework *framework);

/* report.c. Until the rank is known, problems and warnings wait, so that a job reports each once.
 * So mca_report_problem may return, and its caller goes on as if the setting were absent. */
void mca_report_problem(const char *format, ...) TENON_PRINTF(1, 2);
void mca_report_bad_value(const mca_setting *setting, const char *format, ...) TENON_PRINTF(2, 3);
void mca_report_warning(const char *format, ...) TENON_PRINTF(1, 2);
void mca_report_release(void);

/* text.c: returns a copy of the next nonblank item of a list, trimmed, or NULL at the end. */
char *mca_list_next(const char **rest, const char *separators);

#pragma GCC visibility pop
