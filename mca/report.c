/* Holds the registry's messages back until this process knows whether it is the one to speak. */
#include "base/memory.h"
#include "base/message.h"
#include "mca/private.h"

static bool is_released;
static char *first_problem;
static char **warnings;
static int warning_count;

void mca_report_problem(const char *format, ...)
{
    if (first_problem)
        return;
    va_list arguments;
    va_start(arguments, format);
    first_problem = tenon_string_vformat(format, arguments);
    va_end(arguments);
    if (is_released)
        tenon_fatal("%s", first_problem);
}

void mca_report_bad_value(const mca_setting *setting, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *why = tenon_string_vformat(format, arguments);
    va_end(arguments);
    mca_report_problem("parameter %s is \"%.200s\" (from %s): %s", setting->written_name, setting->text,
                       setting->origin, why);
    tenon_free(why);
}

void mca_report_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warnings = tenon_resize(warnings, warning_count + 1, sizeof *warnings);
    warnings[warning_count++] = tenon_string_vformat(format, arguments);
    va_end(arguments);
    if (is_released)
        mca_report_release();
}

void mca_report_release(void)
{
    is_released = true;
    if (first_problem)
        tenon_fatal("%s", first_problem);
    for (int i = 0; i < warning_count; i++) {
        tenon_message_once("%s", warnings[i]);
        tenon_free(warnings[i]);
    }
    warning_count = 0;
}
