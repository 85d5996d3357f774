#include "core/error/codes.h"

#include "base/memory.h"
#include "core/error/private.h"

#include <stdio.h>
#include <string.h>

#define CLASS(name, text)                                                                                    \
    {                                                                                                        \
        TENON_##name, "MPI_" #name ": " text                                                                 \
    }

static const struct predefined_class {
    int code;
    const char *text;
} predefined[] = {
    CLASS(SUCCESS, "no error"),
    CLASS(ERR_BUFFER, "invalid buffer"),
    CLASS(ERR_COUNT, "invalid count"),
    CLASS(ERR_TYPE, "invalid datatype"),
    CLASS(ERR_TAG, "invalid tag"),
    CLASS(ERR_COMM, "invalid communicator"),
    CLASS(ERR_RANK, "invalid rank"),
    CLASS(ERR_REQUEST, "invalid request"),
    CLASS(ERR_ROOT, "invalid root"),
    CLASS(ERR_GROUP, "invalid group"),
    CLASS(ERR_OP, "invalid reduction operation"),
    CLASS(ERR_TOPOLOGY, "invalid topology"),
    CLASS(ERR_DIMS, "invalid dimensions"),
    CLASS(ERR_ARG, "invalid argument"),
    CLASS(ERR_UNKNOWN, "unknown error"),
    CLASS(ERR_TRUNCATE, "message longer than its receive buffer"),
    CLASS(ERR_OTHER, "error of no other class"),
    CLASS(ERR_INTERN, "internal error"),
    CLASS(ERR_PENDING, "request still pending"),
    CLASS(ERR_IN_STATUS, "see the error field of each status"),
    CLASS(ERR_ACCESS, "permission denied"),
    CLASS(ERR_AMODE, "invalid file access mode"),
    CLASS(ERR_ASSERT, "invalid window assertion"),
    CLASS(ERR_BAD_FILE, "invalid file name"),
    CLASS(ERR_BASE, "invalid base address"),
    CLASS(ERR_CONVERSION, "data conversion function failed"),
    CLASS(ERR_DISP, "invalid displacement"),
    CLASS(ERR_DUP_DATAREP, "data representation already registered"),
    CLASS(ERR_FILE_EXISTS, "file exists"),
    CLASS(ERR_FILE_IN_USE, "file is in use"),
    CLASS(ERR_FILE, "invalid file"),
    CLASS(ERR_INFO_KEY, "invalid info key"),
    CLASS(ERR_INFO_NOKEY, "no such info key"),
    CLASS(ERR_INFO_VALUE, "invalid info value"),
    CLASS(ERR_INFO, "invalid info object"),
    CLASS(ERR_IO, "input or output failed"),
    CLASS(ERR_KEYVAL, "invalid attribute key"),
    CLASS(ERR_LOCKTYPE, "invalid lock type"),
    CLASS(ERR_NAME, "no such service name"),
    CLASS(ERR_NO_MEM, "out of memory"),
    CLASS(ERR_NOT_SAME, "ranks disagree on a collective call"),
    CLASS(ERR_NO_SPACE, "no space left on the device"),
    CLASS(ERR_NO_SUCH_FILE, "no such file"),
    CLASS(ERR_PORT, "invalid port name"),
    CLASS(ERR_QUOTA, "quota exceeded"),
    CLASS(ERR_READ_ONLY, "file is read-only"),
    CLASS(ERR_RMA_ATTACH, "memory cannot be attached to the window"),
    CLASS(ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    CLASS(ERR_RMA_RANGE, "access outside the window"),
    CLASS(ERR_RMA_SHARED, "memory cannot be shared"),
    CLASS(ERR_RMA_SYNC, "wrong window synchronisation"),
    CLASS(ERR_SERVICE, "service name is not published"),
    CLASS(ERR_SIZE, "invalid size"),
    CLASS(ERR_SPAWN, "processes could not be started"),
    CLASS(ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(ERR_WIN, "invalid window"),
    CLASS(ERR_RMA_FLAVOR, "wrong flavor of window"),
    CLASS(ERR_PROC_ABORTED, "a peer process has aborted"),
    CLASS(ERR_VALUE_TOO_LARGE, "value too large for its argument"),
    CLASS(ERR_SESSION, "invalid session"),
    CLASS(ERR_ERRHANDLER, "invalid error handler"),
    CLASS(ERR_ABI, "the Fortran properties are already set"),
    CLASS(T_ERR_CANNOT_INIT, "the tool interface cannot be initialised"),
    CLASS(T_ERR_NOT_ACCESSIBLE, "not accessible now"),
    CLASS(T_ERR_NOT_INITIALIZED, "the tool interface is not initialised"),
    CLASS(T_ERR_NOT_SUPPORTED, "not supported"),
    CLASS(T_ERR_MEMORY, "out of memory"),
    CLASS(T_ERR_INVALID, "invalid argument"),
    CLASS(T_ERR_INVALID_INDEX, "invalid index"),
    CLASS(T_ERR_INVALID_ITEM, "invalid item"),
    CLASS(T_ERR_INVALID_SESSION, "invalid tool session"),
    CLASS(T_ERR_INVALID_HANDLE, "invalid tool handle"),
    CLASS(T_ERR_INVALID_NAME, "no such name"),
    CLASS(T_ERR_OUT_OF_HANDLES, "no more tool handles"),
    CLASS(T_ERR_OUT_OF_SESSIONS, "no more tool sessions"),
    CLASS(T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    CLASS(T_ERR_CVAR_SET_NEVER, "the variable can no longer be set"),
    CLASS(T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset"),
    CLASS(T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    CLASS(T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    CLASS(ERR_LASTCODE, "the highest predefined error code"),
};

enum { FIRST_ADDED = TENON_ERR_LASTCODE + 1 };

/* A class or a code of the program's. A class is its own class. */
typedef struct added_code {
    bool in_use;
    int error_class;
    char *text;
} added_code;

static added_code *added;
static int last_used = TENON_ERR_LASTCODE;

int *tenon_error_last_used_code(void)
{
    return &last_used;
}

static added_code *find_added(int code)
{
    if (code < FIRST_ADDED || code > last_used || !added[code - FIRST_ADDED].in_use)
        return NULL;
    return &added[code - FIRST_ADDED];
}

const char *tenon_error_code_text(int code)
{
    for (size_t i = 0; i < tenon_array_length(predefined); i++) {
        if (predefined[i].code == code)
            return predefined[i].text;
    }
    const added_code *entry = find_added(code);
    if (!entry)
        return NULL;
    return entry->text ? entry->text : "";
}

static int unknown_code(int code)
{
    return tenon_error(TENON_ERR_ARG, "%d is not an error code", code);
}

static int not_added(int code, const char *what)
{
    return tenon_error(TENON_ERR_ARG, "%d is not an error %s that the program added", code, what);
}

int tenon_error_class(int code, int *error_class)
{
    if (!tenon_error_code_text(code))
        return unknown_code(code);
    const added_code *entry = find_added(code);
    *error_class = entry ? entry->error_class : code;
    return TENON_SUCCESS;
}

/* A program that handles its own errors sees only this string, so it carries the latest cause too. */
int tenon_error_string(int code, char *text, int *length)
{
    const char *general = tenon_error_code_text(code);
    if (!general)
        return unknown_code(code);
    const error_record *record = tenon_error_record();
    bool has_cause = code != TENON_SUCCESS && code < FIRST_ADDED && code == record->raised_code;
    int wanted = has_cause
                     ? snprintf(text, TENON_MAX_ERROR_STRING, "%s (last in %s)", general, record->raised_text)
                     : snprintf(text, TENON_MAX_ERROR_STRING, "%s", general);
    *length = (int)tenon_min(wanted, TENON_MAX_ERROR_STRING - 1);
    return TENON_SUCCESS;
}

/* Always takes the next number, so that ranks which make the same calls get the same ones. */
static int add(int error_class)
{
    last_used++;
    added = tenon_resize(added, last_used - TENON_ERR_LASTCODE, sizeof *added);
    added[last_used - FIRST_ADDED] = (added_code){.in_use = true, .error_class = error_class};
    return last_used;
}

static void drop(added_code *entry)
{
    entry->in_use = false;
    while (last_used >= FIRST_ADDED && !added[last_used - FIRST_ADDED].in_use)
        last_used--;
}

int tenon_add_error_class(int *error_class)
{
    *error_class = add(last_used + 1);
    return TENON_SUCCESS;
}

int tenon_add_error_code(int error_class, int *code)
{
    const added_code *entry = find_added(error_class);
    if (error_class == TENON_SUCCESS || !tenon_error_code_text(error_class) ||
        (entry && entry->error_class != error_class))
        return tenon_error(TENON_ERR_ARG, "%d is not an error class", error_class);
    *code = add(error_class);
    return TENON_SUCCESS;
}

int tenon_add_error_string(int code, const char *text)
{
    added_code *entry = find_added(code);
    if (!entry)
        return not_added(code, "class or code");
    if (strlen(text) >= TENON_MAX_ERROR_STRING)
        return tenon_error(TENON_ERR_ARG, "the string has %zu characters, but the limit is %d", strlen(text),
                           TENON_MAX_ERROR_STRING - 1);
    tenon_free(entry->text);
    entry->text = tenon_string_copy(text);
    return TENON_SUCCESS;
}

static int remove_entry(added_code *entry, int code)
{
    if (entry->text)
        return tenon_error(TENON_ERR_ARG, "%d still has a string; call MPI_Remove_error_string first", code);
    drop(entry);
    return TENON_SUCCESS;
}

int tenon_remove_error_class(int error_class)
{
    added_code *entry = find_added(error_class);
    if (!entry || entry->error_class != error_class)
        return not_added(error_class, "class");
    for (int code = error_class + 1; code <= last_used; code++) {
        const added_code *member = find_added(code);
        if (member && member->error_class == error_class)
            return tenon_error(TENON_ERR_ARG, "the class %d still has the code %d", error_class, code);
    }
    return remove_entry(entry, error_class);
}

int tenon_remove_error_code(int code)
{
    added_code *entry = find_added(code);
    if (!entry || entry->error_class == code)
        return not_added(code, "code");
    return remove_entry(entry, code);
}

int tenon_remove_error_string(int code)
{
    added_code *entry = find_added(code);
    if (!entry)
        return not_added(code, "class or code");
    if (!entry->text)
        return tenon_error(TENON_ERR_ARG, "%d has no string", code);
    tenon_free(entry->text);
    entry->text = NULL;
    return TENON_SUCCESS;
}
