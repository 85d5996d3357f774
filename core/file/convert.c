/* Data representations. Converted data passes through a buffer of bounded size. */
#include "core/file/private.h"

#include "base/memory.h"
#include "core/datatype/representation.h"

#include <inttypes.h>
#include <string.h>

enum { CONVERSION_BYTES = 256 * 1024 };

typedef int conversion_function(void *context, void *user, tenon_type *type, int64_t count, void *file,
                                int64_t position);

struct tenon_representation {
    const char *name;
    enum { NATIVE, EXTERNAL32, USER } kind;
    tenon_callback read;
    tenon_callback write;
    tenon_callback extent;
    struct tenon_representation *next;
};

static const tenon_representation predefined[] = {
    {.name = "native", .kind = NATIVE},
    {.name = "internal", .kind = NATIVE},
    {.name = "external32", .kind = EXTERNAL32},
};

static tenon_representation *registered;

const tenon_representation *tenon_representation_find(const char *name)
{
    for (size_t i = 0; i < tenon_array_length(predefined); i++) {
        if (strcmp(predefined[i].name, name) == 0)
            return &predefined[i];
    }
    const tenon_representation *found = registered;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    return found;
}

const char *tenon_representation_name(const tenon_representation *representation)
{
    return representation->name;
}

bool tenon_representation_converts(const tenon_representation *representation)
{
    return representation->kind != NATIVE;
}

static void destroy(tenon_representation *representation)
{
    tenon_callback_destroy(&representation->read);
    tenon_callback_destroy(&representation->write);
    tenon_callback_destroy(&representation->extent);
    tenon_free((char *)representation->name);
    tenon_free(representation);
}

int tenon_register_datarep(const char *name, tenon_callback read, tenon_callback write, tenon_callback extent)
{
    int error = TENON_SUCCESS;
    if (!*name || strlen(name) >= TENON_MAX_DATAREP_STRING)
        error = tenon_error(TENON_ERR_ARG, "the name of a data representation has from 1 to %d characters",
                            TENON_MAX_DATAREP_STRING - 1);
    else if (tenon_representation_find(name))
        error = tenon_error(TENON_ERR_DUP_DATAREP, "the data representation \"%s\" exists already", name);
    else if (!extent.function)
        error = tenon_error(TENON_ERR_ARG, "the extent function is null");

    tenon_representation *added = tenon_alloc(sizeof *added);
    *added = (tenon_representation){tenon_string_copy(name), USER, read, write, extent, registered};
    if (error)
        destroy(added);
    else
        registered = added;
    return error;
}

void tenon_representations_close(void)
{
    while (registered) {
        tenon_representation *next = registered->next;
        destroy(registered);
        registered = next;
    }
}

static int extent_in_file(void *context, tenon_type *basic, int64_t *extent)
{
    const tenon_representation *representation = context;
    if (representation->kind == EXTERNAL32) {
        *extent = tenon_type_external32_size(basic);
        return TENON_SUCCESS;
    }
    tenon_extent_function *function = (tenon_extent_function *)representation->extent.function;
    const char *call = tenon_call_suspend();
    int error = function(representation->extent.context, basic, extent);
    tenon_call_resume(call);
    if (error)
        return tenon_error(TENON_ERR_CONVERSION, "the extent function of \"%s\" returned %d",
                           representation->name, error);
    if (*extent == TENON_UNDEFINED)
        return tenon_error(TENON_ERR_VALUE_TOO_LARGE, "the extent of %s in \"%s\" is too large",
                           tenon_type_label(basic), representation->name);
    if (*extent < 1 || *extent > CONVERSION_BYTES)
        return tenon_error(TENON_ERR_CONVERSION, "\"%s\" gives %s an extent of %" PRId64 ", not from 1 to %d",
                           representation->name, tenon_type_label(basic), *extent, CONVERSION_BYTES);
    return TENON_SUCCESS;
}

int tenon_representation_type(const tenon_representation *representation, tenon_type *type,
                              tenon_type **in_file)
{
    if (representation->kind != NATIVE)
        return tenon_type_represent(type, extent_in_file, (void *)representation, in_file);
    tenon_object_retain(&type->object);
    *in_file = type;
    return TENON_SUCCESS;
}

/* As many whole basic values as fit in `room` bytes of the file. */
typedef struct batch {
    const tenon_representation *representation;
    int64_t room;
    int64_t values;
    int64_t native_bytes;
    int64_t file_bytes;
    bool resized; /* some value has another size in the file */
    const tenon_type *last_basic;
    int64_t last_extent;
    int error;
} batch;

static bool add_run(void *context, int64_t displacement, int64_t bytes, const tenon_type *basic)
{
    (void)displacement;
    batch *sum = context;
    if (basic != sum->last_basic) {
        sum->last_basic = basic;
        sum->error = extent_in_file((void *)sum->representation, (tenon_type *)basic, &sum->last_extent);
        if (sum->error)
            return false;
        sum->resized |= sum->last_extent != basic->size;
    }
    int64_t values = tenon_min(bytes / basic->size, (sum->room - sum->file_bytes) / sum->last_extent);
    sum->values += values;
    sum->native_bytes += values * basic->size;
    sum->file_bytes += values * sum->last_extent;
    return values * basic->size == bytes;
}

static batch next_batch(const tenon_file *file, const mca_io_access *access, int64_t room)
{
    batch sum = {.representation = file->representation, .room = room};
    tenon_type_walk(access->type, access->done, access->bytes - access->done, add_run, &sum);
    return sum;
}

static int convert(const mca_io_access *access, const batch *part, void *converted)
{
    const tenon_representation *representation = part->representation;
    const tenon_callback *callback = access->writing ? &representation->write : &representation->read;
    if (callback->function) {
        int64_t position = tenon_type_basics_in(access->type, access->done);
        const char *call = tenon_call_suspend();
        int error = ((conversion_function *)callback->function)(
            callback->context, access->buffer, access->type, part->values, converted, position);
        tenon_call_resume(call);
        return error ? tenon_error(TENON_ERR_CONVERSION, "the conversion function of \"%s\" returned %d",
                                   representation->name, error)
                     : TENON_SUCCESS;
    }

    bool external32 = representation->kind == EXTERNAL32;
    if (!external32 && part->resized)
        return tenon_error(TENON_ERR_CONVERSION,
                           "\"%s\" changes the size of values but has no conversion function",
                           representation->name);
    if (access->writing)
        (external32 ? tenon_type_pack_external32 : tenon_type_pack)(
            access->type, access->buffer, access->done, part->native_bytes, converted);
    else
        (external32 ? tenon_type_unpack_external32 : tenon_type_unpack)(
            access->type, access->buffer, access->done, part->native_bytes, converted);
    return TENON_SUCCESS;
}

/* Moves the next batch through `raw`, whose `done` is below its `bytes` at the end of the file. */
static int transfer_batch(tenon_file *file, mca_io_access *access, mca_io_access *raw)
{
    batch part = next_batch(file, access, CONVERSION_BYTES);
    int error = part.error;
    if (!error && access->writing)
        error = convert(access, &part, raw->buffer);
    raw->offset += raw->done;
    raw->bytes = part.file_bytes;
    raw->done = 0;
    if (error || (error = file->module->transfer(file->opened, raw)))
        return error;

    if (raw->done < raw->bytes)
        part = next_batch(file, access, raw->done);
    error = part.error;
    if (!error && !access->writing && part.values > 0)
        error = convert(access, &part, raw->buffer);
    if (!error)
        access->done += part.native_bytes;
    return error;
}

int tenon_file_transfer_converted(tenon_file *file, mca_io_access *access)
{
    mca_io_access raw = {
        .writing = access->writing,
        .may_suspend = access->may_suspend,
        .buffer = tenon_alloc(CONVERSION_BYTES),
        .type = tenon_type_predefined(TENON_BYTE),
        .offset = access->offset,
    };
    int error = TENON_SUCCESS;
    while (!error && access->done < access->bytes && raw.done == raw.bytes)
        error = transfer_batch(file, access, &raw);
    tenon_free(raw.buffer);
    return error;
}
