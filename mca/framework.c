/* Selection: applies the user's list to a framework's files, and orders what remains by priority. */
#include "base/memory.h"
#include "base/message.h"
#include "mca/private.h"

#include <string.h>

const char *mca_component_state_name(mca_component_state state)
{
    static const char *const names[] = {
        [MCA_COMPONENT_FOUND] = "found",    [MCA_COMPONENT_HIDDEN] = "hidden",
        [MCA_COMPONENT_BROKEN] = "refused", [MCA_COMPONENT_EXCLUDED] = "excluded",
        [MCA_COMPONENT_LOADED] = "loaded",  [MCA_COMPONENT_REJECTED] = "rejected",
        [MCA_COMPONENT_CHOSEN] = "chosen",
    };
    return names[state];
}

static bool is_exclusion(const char *selection)
{
    return selection[strspn(selection, " \t")] == '^';
}

static bool is_listed(const char *selection, const char *name)
{
    bool is_found = false;
    for (char *item; !is_found && (item = mca_list_next(&selection, ",^")); tenon_free(item))
        is_found = strcmp(item, name) == 0;
    return is_found;
}

bool mca_is_requested(const char *framework, const char *component)
{
    const mca_framework *found = mca_framework_find(framework);
    return found && !is_exclusion(found->selection) && is_listed(found->selection, component);
}

char *mca_framework_choices(const mca_framework *framework)
{
    char *choices = NULL;
    for (const mca_component *component = framework->first_found; component;
         component = component->next_found)
        if (component->state != MCA_COMPONENT_HIDDEN && component->state != MCA_COMPONENT_BROKEN)
            tenon_string_append(&choices, "%s%s", choices ? ", " : "", component->name);
    return choices ? choices : tenon_string_copy("none is installed");
}

/* Returns what is wrong with the user's list, or NULL. Excluding what does not exist is fine. */
static char *find_fault(const mca_framework *framework)
{
    const char *rest = framework->selection;
    if (*rest && !rest[strspn(rest, ",^ \t")])
        return tenon_string_copy("it names no component");
    if (is_exclusion(rest))
        return NULL;
    if (strchr(rest, '^'))
        return tenon_string_copy("write a,b to include or ^a,b to exclude, but not a mixture");

    char *fault = NULL;
    for (char *name; !fault && (name = mca_list_next(&rest, ",")); tenon_free(name)) {
        mca_component *component = mca_search_component(framework, name);
        if (!component)
            fault = tenon_string_format("there is no %s component \"%.200s\"", framework->name, name);
        else if (!mca_component_load(component))
            fault = tenon_string_format("cannot use %s", component->reason);
    }
    return fault;
}

bool mca_framework_check_selection(const mca_framework *framework)
{
    char *fault = find_fault(framework);
    if (!fault)
        return true;
    char *choices = mca_framework_choices(framework);
    mca_report_bad_value(mca_setting_find(framework->name), "%s; valid choices: %s", fault, choices);
    tenon_free(choices);
    tenon_free(fault);
    return false;
}

/* A list of layers alone says nothing about what they stack on. */
static bool limits_choice(const mca_framework *framework, const char *selection)
{
    for (const mca_component *component = framework->first_found; component;
         component = component->next_found)
        if (component->library && !component->is_layer && is_listed(selection, component->name))
            return true;
    return false;
}

static bool load_or_warn(mca_component *component)
{
    if (component->state == MCA_COMPONENT_BROKEN && component->is_reported)
        return false;
    if (mca_component_load(component))
        return true;
    component->is_reported = true;
    mca_report_warning("skipping %s", component->reason);
    return false;
}

/* Components arrive in order of name, which therefore settles ties the same way on every rank. */
static void insert_by_priority(mca_framework *framework, mca_component *component)
{
    framework->components =
        tenon_resize(framework->components, framework->count + 1, sizeof(mca_component *));
    int place = framework->count++;
    for (; place > 0 && framework->components[place - 1]->priority < component->priority; place--)
        framework->components[place] = framework->components[place - 1];
    framework->components[place] = component;
}

static void consider(mca_component *component, const char *selection, bool only_listed)
{
    mca_framework *framework = component->framework;
    bool listed = is_listed(selection, component->name);
    component->is_requested = listed && !is_exclusion(selection);

    bool is_excluded = listed && is_exclusion(selection);
    if (only_listed && !listed)
        is_excluded = !(framework->has_layers && load_or_warn(component) && component->is_layer);

    if (is_excluded && component->state != MCA_COMPONENT_BROKEN) {
        mca_component_note(component, MCA_COMPONENT_EXCLUDED, "%s = %s (from %s)", framework->name, selection,
                           mca_parameter_find(framework->name)->origin);
    } else if (!is_excluded && load_or_warn(component)) {
        mca_component_note(component, MCA_COMPONENT_LOADED, "priority %d, from %s", component->priority,
                           component->path);
        insert_by_priority(framework, component);
    }
}

void mca_framework_open(mca_framework *framework)
{
    if (framework->is_open)
        return;
    mca_registry_open();
    framework->is_open = true;

    const char *selection = mca_framework_check_selection(framework) ? framework->selection : "";
    bool only_listed = !is_exclusion(selection) && limits_choice(framework, selection);
    for (mca_component *component = framework->first_found; component; component = component->next_found)
        if (component->state != MCA_COMPONENT_HIDDEN)
            consider(component, selection, only_listed);
    if (framework->count == 0 && *selection)
        mca_framework_fail(framework, "be used");
}

void mca_framework_close(mca_framework *framework)
{
    tenon_free(framework->components);
    framework->components = NULL;
    framework->count = 0;
    framework->is_open = false;
}

void mca_component_choose(mca_component *component, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = tenon_string_vformat(format, arguments);
    va_end(arguments);
    mca_component_note(component, MCA_COMPONENT_CHOSEN, "%s", reason);
    tenon_free(reason);
}

void mca_component_reject(mca_component *component, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = tenon_string_vformat(format, arguments);
    va_end(arguments);
    mca_component_note(component, MCA_COMPONENT_REJECTED, "%s", reason);
    tenon_free(reason);

    mca_framework *framework = component->framework;
    int kept = 0;
    for (int i = 0; i < framework->count; i++)
        if (framework->components[i] != component)
            framework->components[kept++] = framework->components[i];
    framework->count = kept;
    mca_component_unload(component);
}

mca_component *mca_framework_select(mca_framework *framework, mca_query_function *query, void *context)
{
    mca_framework_open(framework);
    mca_component *winner = NULL;
    for (int i = 0; i < framework->count;) {
        mca_component *component = framework->components[i];
        const char *refusal = NULL;
        if (component->is_layer) {
            i++;
        } else if (winner) {
            mca_component_reject(component, "its priority %d does not beat %s's %d", component->priority,
                                 winner->name, winner->priority);
        } else if ((refusal = query(component, context))) {
            mca_component_reject(component, "%s", refusal);
        } else {
            mca_component_choose(component, "the highest priority (%d) that accepts", component->priority);
            winner = component;
            i++;
        }
    }
    if (!winner)
        mca_framework_fail(framework, "be used");
    return winner;
}

void mca_framework_fail(const mca_framework *framework, const char *need)
{
    char *text = tenon_string_format("no %s component can %s", framework->name, need);
    if (*framework->selection)
        tenon_string_append(&text, " with parameter %s = \"%.200s\" (from %s)", framework->name,
                            framework->selection, mca_parameter_find(framework->name)->origin);
    char *choices = mca_framework_choices(framework);
    tenon_string_append(&text, "; valid choices: %s", choices);
    for (const mca_component *component = framework->first_found; component;
         component = component->next_found)
        if (component->state == MCA_COMPONENT_REJECTED || component->state == MCA_COMPONENT_BROKEN)
            tenon_string_append(&text, "\n  %s: %s", component->name, component->reason);
    mca_report_release();
    tenon_fatal("%s", text);
}

mca_component *mca_framework_load(mca_framework *framework, const char *name)
{
    mca_registry_open();
    mca_component *component = mca_search_component(framework, name);
    return component && mca_component_load(component) ? component : NULL;
}

void mca_verbose(const char *framework, int level, const char *format, ...)
{
    const mca_framework *found = mca_framework_find(framework);
    if (!found || found->verbose < level)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = tenon_string_vformat(format, arguments);
    va_end(arguments);
    tenon_message("%s: %s", framework, text);
    tenon_free(text);
}
