/* Gathers what the user set, from the environment and the files, and keeps the strongest of each name. */
#include "base/memory.h"
#include "mca/location.h"
#include "mca/private.h"
#include "mca/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_SIZE_LIMIT = 1 << 20 };

static mca_setting *first;
static mca_setting **end = &first;
static tenon_map strongest;

mca_setting *mca_settings_first(void)
{
    return first;
}

mca_setting *mca_setting_find(const char *name)
{
    return mca_names_find(&strongest, name);
}

void mca_setting_add(const char *name, const char *text, mca_source source, const char *origin)
{
    char *own_name = mca_foreign_parameter_name(name);
    mca_setting *setting = tenon_alloc(sizeof *setting);
    *setting = (mca_setting){
        .name = own_name,
        .written_name = tenon_string_copy(name),
        .text = tenon_string_copy(mca_foreign_value(own_name, text)),
        .origin = tenon_string_copy(origin),
        .source = source,
    };
    *end = setting;
    end = &setting->next;

    mca_setting *rival = mca_setting_find(own_name);
    if (rival)
        (source < rival->source ? setting : rival)->is_beaten = true;
    if (!setting->is_beaten)
        mca_names_put(&strongest, setting);
}

static void read_environment(const char *prefix, mca_source source, const char *origin)
{
    size_t length = strlen(prefix);
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strncmp(*entry, prefix, length) == 0 ? strchr(*entry, '=') : NULL;
        if (!equals)
            continue;
        char *name = tenon_string_format("%.*s", (int)(equals - *entry - length), *entry + length);
        mca_setting_add(name, equals + 1, source, origin);
        tenon_free(name);
    }
}

/* Cuts off the next word, which may be quoted. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, " \t");
    if (!*word)
        return NULL;
    char *closing = *word == '"' || *word == '\'' ? strchr(word + 1, *word) : NULL;
    char *after = closing ? closing : word + strcspn(word, " \t");
    *rest = *after ? after + 1 : after;
    *after = '\0';
    return closing ? word + 1 : word;
}

/* Open MPI's --tune files hold options: --mca NAME VALUE, any number to a line. */
static bool read_options(char *line, mca_source source, const char *origin)
{
    for (const char *option; (option = next_word(&line));) {
        const char *name = next_word(&line);
        const char *text = next_word(&line);
        if (!text || (strcmp(option, "--mca") != 0 && strcmp(option, "-mca") != 0))
            return false;
        mca_setting_add(name, text, source, origin);
    }
    return true;
}

static bool read_assignment(char *line, mca_source source, const char *origin)
{
    const char *name = mca_text_trim(strsep(&line, "="));
    if (!line || !*name || strpbrk(name, " \t"))
        return false;
    mca_setting_add(name, mca_text_unquote(line), source, origin);
    return true;
}

static void read_file(const char *path, mca_source source)
{
    char *problem = NULL;
    char *text = mca_text_read(path, FILE_SIZE_LIMIT, &problem);
    if (!text) {
        mca_report_problem("parameter file: %s", problem);
        tenon_free(problem);
        return;
    }
    mca_lines lines = {.rest = text};
    for (char *line; (line = mca_lines_next(&lines));) {
        char *origin = tenon_string_format("%s:%d", path, lines.number);
        if (!(*line == '-' ? read_options : read_assignment)(line, source, origin))
            mca_report_problem("%s: expected \"name = value\" or \"--mca name value\"", origin);
        tenon_free(origin);
    }
    tenon_free(text);
}

/* Takes ownership of `path`. */
static void read_file_if_present(char *path, mca_source source)
{
    if (access(path, F_OK) == 0)
        read_file(path, source);
    tenon_free(path);
}

/* Returns whether the parameter names any files. */
static bool read_named_files(const char *parameter, const char *separators, mca_source source)
{
    const mca_setting *setting = mca_setting_find(parameter);
    if (!setting || !*setting->text)
        return false;
    const char *rest = setting->text;
    for (char *path; (path = mca_list_next(&rest, separators)); tenon_free(path))
        read_file(path, source);
    return true;
}

void mca_settings_read(void)
{
    read_environment("OMPI_MCA_", MCA_SOURCE_OMPI_ENVIRONMENT, "the environment");
    read_environment("TENON_MCA_", MCA_SOURCE_ENVIRONMENT, "the environment");
    read_environment(MCA_COMMAND_LINE_PREFIX, MCA_SOURCE_COMMAND_LINE, "the command line");
    read_file_if_present(mca_location(MCA_FOLDER_ETC, "tenon-mca-params-override.conf"),
                         MCA_SOURCE_OVERRIDE_FILE);

    if (!read_named_files("mca_base_param_files", ",:", MCA_SOURCE_USER_FILE)) {
        read_file_if_present(mca_location(MCA_FOLDER_ETC, "tenon-mca-params.conf"), MCA_SOURCE_SITE_FILE);
        const char *home = getenv("HOME");
        if (home && *home)
            read_file_if_present(tenon_string_format("%s/.tenon/mca-params.conf", home),
                                 MCA_SOURCE_USER_FILE);
    }
    read_named_files("mca_base_tune_files", ",", MCA_SOURCE_TUNE_FILE);
}
