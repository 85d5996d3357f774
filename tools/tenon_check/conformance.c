/* `conformance FRAMEWORK` lists contracts, and `conformance FRAMEWORK COMPONENT CONTRACT` checks one. */
#include "tools/tenon_check/contract.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const suite *const suites[] = {&bsend_suite, &btl_suite, &coll_suite, &dpm_suite,
                                      &io_suite,    &osc_suite, &pml_suite,  &rte_suite};

mca_component *plugin;
int rank;
int size;

static unsigned char pattern_at(size_t place, unsigned seed)
{
    return (unsigned char)((place + 1) * 131 + (place >> 8) * 17 + (size_t)seed * 29);
}

void pattern_fill(void *memory, size_t bytes, unsigned seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)memory)[i] = pattern_at(i, seed);
}

bool pattern_holds(const void *memory, size_t bytes, unsigned seed)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)memory)[i] != pattern_at(i, seed))
            return false;
    return true;
}

bool plugin_is_chosen(void)
{
    return plugin->state == MCA_COMPONENT_CHOSEN;
}

static const suite *find_suite(const char *framework)
{
    char *known = NULL;
    for (size_t i = 0; i < tenon_array_length(suites); i++)
        if (strcmp(suites[i]->framework, framework) == 0)
            return suites[i];
    for (size_t i = 0; i < tenon_array_length(suites); i++)
        tenon_string_append(&known, "%s%s", known ? ", " : "", suites[i]->framework);
    tenon_fatal("there is no framework \"%s\"; valid choices: %s", framework, known);
}

static void run(const suite *tests, const char *component, const contract *tested)
{
    if (tests->runs_alone) {
        char *variable = tenon_string_format(MCA_COMMAND_LINE_PREFIX "%s", tests->framework);
        setenv(variable, component, true);
        tenon_free(variable);
    }
    plugin = mca_framework_load(mca_framework_find(tests->framework), component);
    REQUIRE(plugin, "cannot load %s/%s", tests->framework, component);

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool was_used = tested->check();
    MPI_Finalize();
    puts(was_used ? "contract kept" : "plugin not used");
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 || argc == 4, "this program is a part of tenon_check");
    const suite *tests = find_suite(argv[1]);
    for (const contract *each = tests->contracts; each->name; each++) {
        if (argc == 2)
            printf("%s %d %s\n", each->name, each->ranks, each->text);
        else if (strcmp(each->name, argv[3]) == 0)
            run(tests, argv[2], each);
    }
    return 0;
}
