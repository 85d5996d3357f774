#include "base/memory.h"
#include "core/error/codes.h"
#include "core/error/private.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* On the heap, since a library that is loaded late gets very little fast thread-local storage. */
static pthread_key_t record_key;
static pthread_once_t record_key_once = PTHREAD_ONCE_INIT;

static void create_record_key(void)
{
    pthread_key_create(&record_key, tenon_free);
}

error_record *tenon_error_record(void)
{
    pthread_once(&record_key_once, create_record_key);
    error_record *record = pthread_getspecific(record_key);
    if (!record) {
        record = tenon_alloc_zeroed(1, sizeof *record);
        pthread_setspecific(record_key, record);
    }
    return record;
}

void tenon_error_record_free(void)
{
    tenon_free(tenon_error_record());
    pthread_setspecific(record_key, NULL);
}

void tenon_error_describe(int code, const char *format, ...)
{
    /* The arguments may include the text that this one replaces. */
    char text[TENON_MAX_ERROR_STRING];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    error_record *record = tenon_error_record();
    record->code = code;
    memcpy(record->text, text, strlen(text) + 1);
}

const char *tenon_error_text(int code)
{
    const error_record *record = tenon_error_record();
    if (code != TENON_SUCCESS && code == record->code)
        return record->text;
    const char *text = tenon_error_code_text(code);
    return text && *text ? text : "an error code that has no text";
}
