/* Declared parameters: their records, and the reading of their values. */
#include "base/memory.h"
#include "base/message.h"
#include "mca/private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NAME_LIMIT = 512 };

typedef struct record {
    mca_parameter parameter;
    void *variable; /* NULL while its plugin is unloaded */
    const mca_component *owner;
    char *choice; /* the name of the current choice */
} record;

static record **records;
static int record_count;
static tenon_map records_by_name;

bool mca_parse_size(const char *text, int64_t *size)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (end == text || errno)
        return false;
    end += strspn(end, " \t");

    static const char units[] = "kKmMgG";
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (!unit) {
        *size = number;
        return !*end;
    }
    const char *after = end + 1;
    if (*after && strcasecmp(after, "B") != 0 && strcasecmp(after, "iB") != 0)
        return false;
    return !__builtin_mul_overflow(number, INT64_C(1024) << (10 * ((unit - units) / 2)), size);
}

static bool parse_bool(const char *text, int64_t *value)
{
    static const char *const words[] = {"false", "true", "no",       "yes",     "f",   "t",
                                        "n",     "y",    "disabled", "enabled", "off", "on"};
    for (size_t i = 0; i < tenon_array_length(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = (int64_t)(i % 2);
            return true;
        }
    }
    /* Open MPI takes any number, and its users write 2 for "more". */
    if (!mca_parse_size(text, value) || *value < 0)
        return false;
    *value = *value != 0;
    return true;
}

/* Returns the name of the choice that `text` names or numbers, or NULL. */
static char *parse_choice(const char *choices, const char *text, int64_t *position)
{
    int64_t wanted;
    if (!mca_parse_size(text, &wanted))
        wanted = -1;
    /* Choices such as "false,true,auto" take every spelling of a boolean. */
    int64_t truth;
    const char *synonym = wanted < 0 && parse_bool(text, &truth) ? (truth ? "true" : "false") : text;
    *position = 0;
    for (char *choice; (choice = mca_list_next(&choices, ",")); (*position)++) {
        if (*position == wanted || strcasecmp(choice, text) == 0 || strcmp(choice, synonym) == 0)
            return choice;
        tenon_free(choice);
    }
    return NULL;
}

static bool parse(const mca_parameter *parameter, const char *text, int64_t *number)
{
    switch (parameter->type) {
    case MCA_TYPE_BOOL:
        return parse_bool(text, number);
    case MCA_TYPE_INT:
    case MCA_TYPE_SIZE:
        return mca_parse_size(text, number) && *number >= parameter->minimum && *number <= parameter->maximum;
    case MCA_TYPE_CHOICE: {
        char *choice = parse_choice(parameter->choices, text, number);
        bool is_valid = choice != NULL;
        tenon_free(choice);
        return is_valid;
    }
    case MCA_TYPE_STRING:
        *number = 0;
        return true;
    }
    return false;
}

static void report_bad_value(const mca_parameter *parameter, const mca_setting *setting)
{
    if (parameter->type == MCA_TYPE_BOOL)
        mca_report_bad_value(setting, "it must be true or false (or 1/0, yes/no, enabled/disabled)");
    else if (parameter->type == MCA_TYPE_CHOICE)
        mca_report_bad_value(setting, "it must be one of %s", parameter->choices);
    else
        mca_report_bad_value(setting, "it must be %s from %" PRId64 " to %" PRId64,
                             parameter->type == MCA_TYPE_SIZE ? "a size (K, M and G are allowed)"
                                                              : "an integer",
                             parameter->minimum, parameter->maximum);
}

static void write_variable(const record *entry)
{
    const mca_parameter *parameter = &entry->parameter;
    if (!entry->variable)
        return;
    if (parameter->type == MCA_TYPE_BOOL)
        *(bool *)entry->variable = parameter->number;
    else if (parameter->type == MCA_TYPE_SIZE)
        *(int64_t *)entry->variable = parameter->number;
    else if (parameter->type == MCA_TYPE_STRING)
        *(const char **)entry->variable = parameter->text;
    else
        *(int *)entry->variable = (int)parameter->number;
}

static bool assign(record *entry, const char *text, mca_source source, const char *origin)
{
    mca_parameter *parameter = &entry->parameter;
    int64_t number;
    if (!parse(parameter, text, &number))
        return false;
    if (parameter->type == MCA_TYPE_BOOL)
        text = number ? "true" : "false";
    if (parameter->type == MCA_TYPE_CHOICE) {
        tenon_free(entry->choice);
        text = entry->choice = parse_choice(parameter->choices, text, &number);
    }
    parameter->text = text;
    parameter->number = number;
    parameter->source = source;
    parameter->origin = origin;
    return true;
}

static record *find_record(const char *name)
{
    return mca_names_find(&records_by_name, name);
}

/* A plugin's strings go when it is unloaded; the library's stay. */
static const char *keep(const char *text, const mca_component *owner)
{
    return !text ? "" : owner ? tenon_string_copy(text) : text;
}

static record *add_record(const mca_parameter_spec *spec, const char *name, const mca_component *owner)
{
    record *entry = tenon_alloc_zeroed(1, sizeof *entry);
    entry->owner = owner;
    entry->parameter = (mca_parameter){
        .name = tenon_string_copy(name),
        .framework =
            owner ? owner->framework->name : tenon_string_format("%.*s", (int)strcspn(name, "_"), name),
        .component = owner ? owner->name : "base",
        .help = keep(spec->help, owner),
        .default_text = keep(spec->default_text, owner),
        .choices = spec->choices ? keep(spec->choices, owner) : NULL,
        .minimum = spec->minimum,
        .maximum = spec->maximum,
        .type = spec->type,
    };
    records = tenon_resize(records, record_count + 1, sizeof(record *));
    records[record_count++] = entry;
    mca_names_put(&records_by_name, entry);

    const mca_parameter *parameter = &entry->parameter;
    if (!assign(entry, parameter->default_text, MCA_SOURCE_DEFAULT, "the default"))
        tenon_fatal("%s declares parameter %s with the invalid default \"%s\"",
                    owner ? owner->path : "libtenon", name, parameter->default_text);
    const mca_setting *setting = mca_setting_find(name);
    if (setting && !assign(entry, setting->text, setting->source, setting->origin))
        report_bad_value(parameter, setting);
    return entry;
}

static const char *find_fault(const mca_parameter_spec *specs, const mca_parameter_spec *spec)
{
    for (const mca_parameter_spec *earlier = specs; earlier != spec; earlier++)
        if (strcmp(earlier->name, spec->name) == 0)
            return "is declared twice";
    if (strcmp(spec->name, "priority") == 0)
        return "is declared by the registry";
    if (!spec->variable || !spec->default_text || (spec->type == MCA_TYPE_CHOICE && !spec->choices))
        return "lacks its variable, its default or its choices";
    mca_parameter trial = {
        .type = spec->type, .minimum = spec->minimum, .maximum = spec->maximum, .choices = spec->choices};
    return parse(&trial, spec->default_text, &trial.number) ? NULL : "has an invalid default";
}

char *mca_parameters_find_fault(const mca_parameter_spec *specs)
{
    for (const mca_parameter_spec *spec = specs; spec && spec->name; spec++) {
        const char *fault = find_fault(specs, spec);
        if (fault)
            return tenon_string_format("its parameter \"%s\" %s", spec->name, fault);
    }
    return NULL;
}

void mca_parameter_declare(const mca_parameter_spec *spec, const char *prefix, const mca_component *owner)
{
    char name[NAME_LIMIT];
    if (strlen(prefix) + strlen(spec->name) >= sizeof name)
        tenon_fatal("the name of parameter %s%s is longer than %d bytes", prefix, spec->name, NAME_LIMIT - 1);
    stpcpy(stpcpy(name, prefix), spec->name);
    record *entry = find_record(name);
    if (!entry)
        entry = add_record(spec, name, owner);
    else if (entry->owner != owner || entry->variable || entry->parameter.type != spec->type)
        tenon_fatal("%s declares parameter %s, which exists already", owner ? owner->path : "libtenon", name);
    entry->variable = spec->variable;
    write_variable(entry);
}

void mca_parameters_detach(const mca_component *owner)
{
    for (int i = 0; i < record_count; i++)
        if (records[i]->owner == owner)
            records[i]->variable = NULL;
}

int mca_parameter_count(void)
{
    mca_registry_open();
    return record_count;
}

const mca_parameter *mca_parameter_at(int index)
{
    return &records[index]->parameter;
}

const mca_parameter *mca_parameter_find(const char *name)
{
    mca_registry_open();
    char *own_name = mca_foreign_parameter_name(name);
    const record *entry = find_record(own_name);
    tenon_free(own_name);
    return entry ? &entry->parameter : NULL;
}

bool mca_parameter_set(const mca_parameter *parameter, const char *text)
{
    int64_t number;
    if (parameter->source > MCA_SOURCE_PROGRAM || !parse(parameter, text, &number))
        return false;
    mca_setting_add(parameter->name, text, MCA_SOURCE_PROGRAM, "the program");
    const mca_setting *setting = mca_setting_find(parameter->name);
    record *entry = find_record(parameter->name);
    assign(entry, setting->text, setting->source, setting->origin);
    write_variable(entry);
    return true;
}

void mca_parameter_refuse(const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *why = tenon_string_vformat(format, arguments);
    va_end(arguments);

    const mca_parameter *parameter = mca_parameter_find(name);
    mca_report_release();
    if (!parameter)
        tenon_fatal("parameter %s: %s", name, why);
    tenon_fatal("parameter %s is \"%.200s\" (from %s): %s", name, parameter->text, parameter->origin, why);
}

char *mca_parameters_list(bool with_defaults)
{
    char *list = tenon_string_copy("");
    for (int i = 0; i < record_count; i++) {
        const mca_parameter *parameter = &records[i]->parameter;
        if (with_defaults || parameter->source != MCA_SOURCE_DEFAULT)
            tenon_string_append(&list, "%s = %s (from %s)\n", parameter->name, parameter->text,
                                parameter->origin);
    }
    return list;
}
