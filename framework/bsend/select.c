#include "framework/bsend/private.h"

#include "mca/framework.h"

MCA_FRAMEWORK(bsend, .summary = "storage for buffered sends",
              .layout = {sizeof(mca_bsend_module), NULL,
                         MCA_REQUIRED(MCA_SLOT(mca_bsend_module, attach), MCA_SLOT(mca_bsend_module, reserve),
                                      MCA_SLOT(mca_bsend_module, release),
                                      MCA_SLOT(mca_bsend_module, detach))});

void mca_bsend_open(void)
{
    mca_framework_open(&mca_bsend_framework);
    if (mca_bsend_framework.count == 0)
        mca_framework_fail(&mca_bsend_framework, "hold buffered messages");
}

void mca_bsend_close(void)
{
    mca_framework_close(&mca_bsend_framework);
}

const mca_bsend_module *mca_bsend_select(void *address, int64_t bytes, mca_bsend_buffer **buffer)
{
    for (int i = 0; i < mca_bsend_framework.count; i++) {
        mca_component *component = mca_bsend_framework.components[i];
        const mca_bsend_module *module = component->table;
        *buffer = module->attach(address, bytes);
        if (*buffer) {
            if (component->state != MCA_COMPONENT_CHOSEN)
                mca_component_choose(component, "the first by priority to accept an attached buffer");
            return module;
        }
        mca_verbose("bsend", 1, "%s declined a buffer", component->name);
    }
    return NULL;
}
