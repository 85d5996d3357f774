#include "framework/io/select.h"

#include "mca/framework.h"

static bool accept_all(const char *path)
{
    (void)path;
    return true;
}

static const mca_io_module defaults = {.size = sizeof defaults, .accepts = accept_all};

#define SLOT(name) MCA_SLOT(mca_io_module, name)

MCA_FRAMEWORK(io, .summary = "File access",
              .layout = {sizeof(mca_io_module), &defaults,
                         MCA_REQUIRED(SLOT(open), SLOT(close), SLOT(remove), SLOT(configure), SLOT(transfer),
                                      SLOT(lock), SLOT(unlock), SLOT(get_size), SLOT(resize), SLOT(reserve),
                                      SLOT(sync), SLOT(advance_shared))});

const mca_io_module *mca_io_select(const char *path)
{
    mca_framework_open(&mca_io_framework);
    for (int i = 0; i < mca_io_framework.count; i++) {
        mca_component *component = mca_io_framework.components[i];
        const mca_io_module *module = component->table;
        if (module->accepts(path)) {
            if (component->state != MCA_COMPONENT_CHOSEN)
                mca_component_choose(component, "the first by priority to accept a file");
            return module;
        }
        mca_verbose("io", 1, "%s declined %s", component->name, path);
    }
    return NULL;
}

void mca_io_close(void)
{
    if (mca_io_framework.is_open)
        mca_framework_close(&mca_io_framework);
}
