/* What a plugin exports. The file mca_FRAMEWORK_NAME.so ends with:
 *
 *     static const mca_bsend_component table = {.size = sizeof table, ...};
 *     MCA_COMPONENT(bsend, arena, .priority = 50, .summary = "...", .parameters = parameters, .table =
 * &table);
 *
 * Loading a plugin must be cheap and have no effect, since tenon_info and jobs that never use it load it too.
 */
#pragma once

#include "mca/parameter.h"

#define MCA_MAGIC UINT64_C(0x54656e6f6e4d4341)

/* Rises only when a plugin built against these headers could not work with an earlier library. */
#define MCA_ABI_VERSION 1

/* Grows only at the end. */
typedef struct mca_descriptor {
    uint64_t magic;
    uint32_t abi_version;
    uint32_t size;
    const char *framework;
    const char *name;
    const char *summary; /* one line for tenon_info */
    int priority;        /* the default of FRAMEWORK_NAME_priority; the highest is asked first */
    bool is_layer;       /* it stacks on another component, so an include list need not name it */
    const mca_parameter_spec *parameters; /* optional */
    const void *table;                    /* the framework's table, which starts with its size_t size */
} mca_descriptor;

#define MCA_COMPONENT(framework_word, name_word, ...)                                                        \
    __attribute__((visibility("default"))) const mca_descriptor *mca_component_describe(void);               \
    const mca_descriptor *mca_component_describe(void)                                                       \
    {                                                                                                        \
        static const mca_descriptor descriptor = {.magic = MCA_MAGIC,                                        \
                                                  .abi_version = MCA_ABI_VERSION,                            \
                                                  .size = sizeof(mca_descriptor),                            \
                                                  .framework = #framework_word,                              \
                                                  .name = #name_word,                                        \
                                                  __VA_ARGS__};                                              \
        return &descriptor;                                                                                  \
    }                                                                                                        \
    _Static_assert(true, "takes the semicolon")

/* Prints a line if FRAMEWORK_base_verbose is at least `level`. Not for hot paths. */
void mca_verbose(const char *framework, int level, const char *format, ...) TENON_PRINTF(3, 4);

/* Whether the user's include list names this component, as in --mca btl self,ofi. */
bool mca_is_requested(const char *framework, const char *component);
