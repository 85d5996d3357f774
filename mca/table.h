/* Function tables that cross the plugin boundary. A table starts with `size_t size`, continues with
 * pointer-sized slots, and grows only at the end, so a plugin keeps working when the library gains slots. */
#pragma once

#include "base/compiler.h"

typedef struct mca_slot {
    const char *name;
    size_t offset;
} mca_slot;

/* The list of slots that a plugin must fill: MCA_REQUIRED(MCA_SLOT(type, send), MCA_SLOT(type, receive)). */
#define MCA_SLOT(type, slot)                                                                                 \
    {                                                                                                        \
#slot, offsetof(type, slot)                                                                          \
    }
#define MCA_REQUIRED(...) ((const mca_slot[]){__VA_ARGS__, {0}})

typedef struct mca_table_layout {
    size_t size;              /* of the table as this library knows it */
    const void *defaults;     /* a whole table that supplies the slots left null; optional */
    const mca_slot *required; /* optional */
} mca_table_layout;

/* Copies a plugin's table, whether shorter or longer, into a full-size one, and fills in the defaults.
 * Returns the name of a required slot that is missing, or NULL. The loader does this for a component's own
 * table; a framework calls it for the module tables that components hand over later. */
const char *mca_table_complete(const mca_table_layout *layout, const void *given, void *complete);
