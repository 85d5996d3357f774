#include "framework/osc/private.h"

#include "base/memory.h"
#include "mca/framework.h"

static void ignore_change(struct tenon_win *win)
{
    (void)win;
}

static void ignore_changed(struct tenon_win *win, bool detached)
{
    (void)win;
    (void)detached;
}

static const mca_osc_module defaults = {.begin_region_change = ignore_change,
                                        .end_region_change = ignore_changed};

#define SLOT(name) MCA_SLOT(mca_osc_module, name)

MCA_FRAMEWORK(osc, .summary = "one-sided communication",
              .layout = {sizeof(mca_osc_module), &defaults,
                         MCA_REQUIRED(SLOT(create), SLOT(destroy), SLOT(put), SLOT(get), SLOT(accumulate),
                                      SLOT(lock), SLOT(unlock), SLOT(flush), SLOT(flush_local), SLOT(post),
                                      SLOT(start), SLOT(complete), SLOT(count_completes))});

int mca_osc_select(struct tenon_win *win, const mca_osc_module **module, char **refusals)
{
    mca_framework_open(&mca_osc_framework);
    if (mca_osc_framework.count == 0)
        mca_framework_fail(&mca_osc_framework, "serve a window");
    for (int i = 0; i < mca_osc_framework.count; i++) {
        mca_component *component = mca_osc_framework.components[i];
        const mca_osc_module *candidate = component->table;
        const char *refusal = NULL;
        int error = candidate->create(win, &refusal);
        if (error)
            return error;
        if (!refusal) {
            if (component->state != MCA_COMPONENT_CHOSEN)
                mca_component_choose(component, "the first by priority to accept a window");
            *module = candidate;
            return 0;
        }
        mca_verbose("osc", 1, "%s declined a window: %s", component->name, refusal);
        tenon_string_append(refusals, "%sosc/%s: %s", i > 0 ? "; " : "", component->name, refusal);
    }
    return 0;
}

void mca_osc_close(void)
{
    if (mca_osc_framework.is_open)
        mca_framework_close(&mca_osc_framework);
}
