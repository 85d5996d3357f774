/* Parameters. One registry feeds --mca, the environment, the files, tenon_info and MPI_T.
 *
 * A parameter is a variable and one line in a table. The registry fills the variable before any of the
 * owner's code runs, and stops the job if the user's value is bad:
 *
 *     static int64_t eager_limit;
 *     static const mca_parameter_spec parameters[] = {
 *         MCA_SIZE("eager_limit", &eager_limit, "4K", 0, 1 << 20, "Largest message that is sent at once"),
 *         {0},
 *     };
 *
 * A component names its table in its descriptor, and its names gain the prefix FRAMEWORK_COMPONENT_. */
#pragma once

#include "base/compiler.h"

typedef enum mca_type {
    MCA_TYPE_BOOL,
    MCA_TYPE_INT,
    MCA_TYPE_SIZE,
    MCA_TYPE_STRING,
    MCA_TYPE_CHOICE
} mca_type;

/* This layout is frozen. Fill it with the macros below. */
typedef struct mca_parameter_spec {
    const char *name;
    mca_type type;
    void *variable;
    const char *default_text;
    int64_t minimum;
    int64_t maximum;
    const char *choices;
    const char *help;
} mca_parameter_spec;

/* Fails to compile unless `variable` points to `type`. */
#define MCA_POINTER_TO(type, variable) _Generic((variable), __typeof__(type) * : (variable))

/* Defaults are text, written as a user would write them. */
#define MCA_BOOL(name, variable, default_text, help)                                                         \
    {                                                                                                        \
        name, MCA_TYPE_BOOL, MCA_POINTER_TO(bool, variable), default_text, 0, 1, NULL, help                  \
    }
#define MCA_INT(name, variable, default_text, minimum, maximum, help)                                        \
    {                                                                                                        \
        name, MCA_TYPE_INT, MCA_POINTER_TO(int, variable), default_text, minimum, maximum, NULL, help        \
    }
/* An int64_t. Takes the suffixes K, M and G. */
#define MCA_SIZE(name, variable, default_text, minimum, maximum, help)                                       \
    {                                                                                                        \
        name, MCA_TYPE_SIZE, MCA_POINTER_TO(int64_t, variable), default_text, minimum, maximum, NULL, help   \
    }
/* A const char *, never NULL, that the registry owns and keeps until the process exits. */
#define MCA_STRING(name, variable, default_text, help)                                                       \
    {                                                                                                        \
        name, MCA_TYPE_STRING, MCA_POINTER_TO(const char *, variable), default_text, 0, 0, NULL, help        \
    }
/* An int: the position, from 0, in `choices` ("auto,ring,tree"). Users give the name or the position. */
#define MCA_CHOICE(name, variable, default_text, choices, help)                                              \
    {                                                                                                        \
        name, MCA_TYPE_CHOICE, MCA_POINTER_TO(int, variable), default_text, 0, 0, choices, help              \
    }

/* At file scope, inside libtenon only: declares a table whose names are complete ("mpi_param_check").
 * The linker gathers these, so the registry knows them all without a list. */
#define MCA_LIBRARY_PARAMETERS(table)                                                                        \
    static const mca_parameter_spec *const table##_entry __attribute__((used, section("mca_parameters"))) =  \
        table

/* Where a value came from. A later one beats an earlier one. */
typedef enum mca_source {
    MCA_SOURCE_DEFAULT,
    MCA_SOURCE_SITE_FILE,
    MCA_SOURCE_USER_FILE,
    MCA_SOURCE_TUNE_FILE,
    MCA_SOURCE_OMPI_ENVIRONMENT,
    MCA_SOURCE_ENVIRONMENT,
    MCA_SOURCE_COMMAND_LINE,
    MCA_SOURCE_PROGRAM,
    MCA_SOURCE_OVERRIDE_FILE,
} mca_source;

/* The registry's record, read-only to others. It outlives its plugin, never moves, and grows at the end. */
typedef struct mca_parameter {
    const char *name;
    const char *framework; /* the first word of the name */
    const char *component; /* "base" unless a component declared it */
    const char *help;
    const char *default_text;
    const char *choices;
    int64_t minimum;
    int64_t maximum;
    mca_type type;
    mca_source source;
    const char *origin; /* the source in words, to follow "from": "the environment", "PATH:LINE" */
    const char *text;   /* the value, of any type */
    int64_t number;     /* the value, unless it is a string */
} mca_parameter;

/* Parameters are numbered in order of declaration, and keep their numbers. Those of a component appear when
 * it is first loaded: call mca_registry_load_all to have them all. */
int mca_parameter_count(void);
const mca_parameter *mca_parameter_at(int index);

/* Returns NULL if there is none. Open MPI's name for a parameter finds it too. */
const mca_parameter *mca_parameter_find(const char *name);

/* Changes a value on behalf of the program. Returns false if `text` is not a valid value, or if the site's
 * override file has fixed it. */
bool mca_parameter_set(const mca_parameter *parameter, const char *text);

/* Stops the job over a value that only its owner can judge. The message names the parameter, its value and
 * where it was set, and ends with the given text. */
_Noreturn void mca_parameter_refuse(const char *name, const char *format, ...) TENON_PRINTF(2, 3);

/* Reads an integer with an optional K, M or G, as size parameters are written. */
bool mca_parse_size(const char *text, int64_t *size);
