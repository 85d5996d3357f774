/* What an executable says about the libraries that it loads. */
#pragma once

#include "tools/mpiexec/words.h"

typedef struct executable_facts {
    word_list needed;
    char *loader;       /* NULL for a script or a static program */
    char *library_path; /* its DT_RUNPATH or DT_RPATH; may be NULL */
    bool path_wins;     /* it is a DT_RPATH, which the loader prefers to LD_LIBRARY_PATH */
} executable_facts;

/* A file that is not an ELF executable of this machine's class gives no facts. */
void executable_read(executable_facts *facts, const char *path);

/* Asks the program's loader, without running the program, and adds the libraries that its libraries need. */
void executable_add_indirect_needs(executable_facts *facts, const char *path);

void executable_clear(executable_facts *facts);
