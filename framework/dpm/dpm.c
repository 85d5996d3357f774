#include "framework/dpm/select.h"

#include "mca/framework.h"

#include <string.h>

MCA_FRAMEWORK(dpm, .summary = "Dynamic processes: ports, names and spawning",
              .layout = {sizeof(mca_dpm_module), NULL, NULL});

static int timeout;
static const mca_parameter_spec parameters[] = {
    MCA_INT(
        "dpm_base_timeout", &timeout, "300", 1, INT32_MAX,
        "Seconds that connecting waits for an accept, and spawning for the children's MPI_Init, unless the "
        "info key \"timeout\" is given"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

static bool offers(const mca_dpm_module *module, mca_dpm_service service)
{
    if (service == MCA_DPM_PORTS)
        return module->open_port && module->close_port && module->accept && module->connect &&
               module->exchange && module->close_link;
    if (service == MCA_DPM_NAMES)
        return module->publish && module->lookup && module->unpublish;
    return module->spawn != NULL;
}

mca_dpm_choice mca_dpm_select(mca_dpm_service service)
{
    static const char *const service_names[] = {"ports", "names", "spawning"};
    mca_framework_open(&mca_dpm_framework);
    for (int i = 0; i < mca_dpm_framework.count; i++) {
        mca_component *component = mca_dpm_framework.components[i];
        if (offers(component->table, service)) {
            mca_component_choose(component, "it has the highest priority for %s", service_names[service]);
            return (mca_dpm_choice){component->name, component->table};
        }
    }
    return (mca_dpm_choice){0};
}

mca_dpm_choice mca_dpm_select_for_port(const char *port, const char **address)
{
    mca_framework_open(&mca_dpm_framework);
    for (int i = 0; i < mca_dpm_framework.count; i++) {
        const mca_component *component = mca_dpm_framework.components[i];
        size_t length = strlen(component->name);
        if (strncmp(port, component->name, length) == 0 && port[length] == ':' &&
            offers(component->table, MCA_DPM_PORTS)) {
            *address = port + length + 1;
            return (mca_dpm_choice){component->name, component->table};
        }
    }
    return (mca_dpm_choice){0};
}

int mca_dpm_timeout(void)
{
    return timeout;
}

void mca_dpm_close(void)
{
    if (!mca_dpm_framework.is_open)
        return;
    for (int i = 0; i < mca_dpm_framework.count; i++) {
        const mca_dpm_module *module = mca_dpm_framework.components[i]->table;
        if (module->close)
            module->close();
    }
    mca_framework_close(&mca_dpm_framework);
}
