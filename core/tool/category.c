/* Categories. They are numbered as their first parameters are, so a number never changes. */
#include "core/tool/private.h"

#include "base/memory.h"
#include "mca/registry.h"

static tenon_t_name_function *const member_names[] = {
    [TENON_T_MEMBER_CVAR] = tenon_t_cvar_name,
    [TENON_T_MEMBER_PVAR] = tenon_t_pvar_name,
    [TENON_T_MEMBER_EVENT] = tenon_t_event_name,
};

static bool belongs(const char *name, const char *category)
{
    size_t length = strlen(category);
    return strncmp(name, category, length) == 0 && (name[length] == '_' || name[length] == '\0');
}

/* Stores the indices of the first `length` members, and returns how many there are in all. */
static int list_members(const char *category, tenon_t_member kind, int length, int *indices)
{
    int count = 0;
    for (int i = 0; kind != TENON_T_MEMBER_CATEGORY && member_names[kind](i); i++) {
        if (!belongs(member_names[kind](i), category))
            continue;
        if (count < length)
            indices[count] = i;
        count++;
    }
    return count;
}

static const char *category_name(int index)
{
    for (int i = 0; i < mca_parameter_count(); i++) {
        const char *word = mca_parameter_at(i)->framework;
        int earlier = i - 1;
        while (earlier >= 0 && strcmp(mca_parameter_at(earlier)->framework, word) != 0)
            earlier--;
        if (earlier < 0 && index-- == 0)
            return word;
    }
    return NULL;
}

static int find_category(int index, const char **name)
{
    int error = tenon_t_check_open();
    if (error)
        return error;
    *name = index >= 0 ? category_name(index) : NULL;
    return *name ? TENON_SUCCESS : TENON_T_ERR_INVALID_INDEX;
}

int tenon_t_category_get_num(int *count)
{
    int error = tenon_t_check_open();
    return error ? error : tenon_t_count(category_name, count);
}

int tenon_t_category_get_index(const char *name, int *index)
{
    return tenon_t_find(category_name, name, index);
}

int tenon_t_category_get_info(int index, char *name, int *name_length, char *help, int *help_length,
                              int *cvars, int *pvars, int *categories)
{
    const char *category;
    int error = find_category(index, &category);
    if (error)
        return error;
    const mca_framework *framework = mca_framework_find(category);
    char *general = tenon_string_format("Variables whose names start with \"%s\"", category);
    tenon_t_put_string(name, name_length, category);
    tenon_t_put_string(help, help_length, framework ? framework->summary : general);
    tenon_free(general);
    tenon_t_put(cvars, list_members(category, TENON_T_MEMBER_CVAR, 0, NULL));
    tenon_t_put(pvars, list_members(category, TENON_T_MEMBER_PVAR, 0, NULL));
    tenon_t_put(categories, 0);
    return TENON_SUCCESS;
}

int tenon_t_category_get_num_events(int index, int *events)
{
    const char *category;
    int error = find_category(index, &category);
    if (!error)
        *events = list_members(category, TENON_T_MEMBER_EVENT, 0, NULL);
    return error;
}

int tenon_t_category_get_members(int index, int length, int *indices, tenon_t_member kind)
{
    const char *category;
    int error = find_category(index, &category);
    if (!error)
        list_members(category, kind, length, indices);
    return error;
}

int tenon_t_category_changed(int *stamp)
{
    int error = tenon_t_pvar_get_num(stamp);
    if (!error)
        *stamp += mca_parameter_count();
    return error;
}
