/* Views: which bytes of a file a process sees, and in which representation. */
#include "core/file/private.h"

#include "core/datatype/slice.h"

#include <inttypes.h>
#include <stdio.h>

static tenon_type *retained(tenon_type *type)
{
    tenon_object_retain(&type->object);
    return type;
}

void tenon_file_set_default_view(tenon_file *file)
{
    tenon_type *byte = tenon_type_predefined(TENON_BYTE);
    file->etype = retained(byte);
    file->filetype = retained(byte);
    file->view = (mca_io_view){0, retained(byte)};
    file->etype_bytes = 1;
    file->representation = tenon_representation_find("native");
}

void tenon_file_release_view(tenon_file *file)
{
    tenon_object_release(&file->etype->object);
    tenon_object_release(&file->filetype->object);
    tenon_object_release(&file->view.type->object);
}

static int choose_displacement(tenon_file *file, int64_t *displacement)
{
    bool sequential = file->mode & TENON_MODE_SEQUENTIAL;
    if (sequential != (*displacement == TENON_DISPLACEMENT_CURRENT) || (!sequential && *displacement < 0))
        return tenon_error(TENON_ERR_ARG, "the displacement of a view must %s, but is %" PRId64,
                           sequential ? "be MPI_DISPLACEMENT_CURRENT in a sequential file"
                                      : "not be negative",
                           *displacement);
    if (!sequential)
        return TENON_SUCCESS;
    int64_t offset;
    int error = tenon_file_get_position_shared(file, &offset);
    return error ? error : tenon_file_get_byte_offset(file, offset, displacement);
}

static int check_order(const tenon_file *file, const tenon_type *type, const char *role)
{
    if (type->true_lb < 0 || type->extent < 0 || tenon_type_descends(type))
        return tenon_error(TENON_ERR_IO, "the %s has negative or decreasing displacements", role);
    if (tenon_type_turns_back(type) && !(file->mode & TENON_MODE_RDONLY))
        return tenon_error(TENON_ERR_IO,
                           "the blocks of the %s overlap or interleave, and the file is writable", role);
    return TENON_SUCCESS;
}

static int check_types(const tenon_file *file, const tenon_type *etype, const tenon_type *filetype)
{
    if (etype->size == 0)
        return tenon_error(TENON_ERR_TYPE, "the etype is empty");
    if (filetype->size % etype->size != 0)
        return tenon_error(TENON_ERR_TYPE,
                           "the filetype's %" PRId64 " bytes are not a whole number of etypes of %" PRId64,
                           filetype->size, etype->size);
    int error = check_order(file, etype, "etype");
    return error ? error : check_order(file, filetype, "filetype");
}

/* The parts of a view that depend on its representation. */
typedef struct stored_view {
    const tenon_representation *representation;
    tenon_type *filetype;
    int64_t etype_bytes;
} stored_view;

static int represent_view(const tenon_file *file, const char *name, tenon_type *etype, tenon_type *filetype,
                          stored_view *stored)
{
    stored->representation = tenon_representation_find(name);
    if (!stored->representation)
        return tenon_error(TENON_ERR_UNSUPPORTED_DATAREP, "there is no data representation \"%s\"", name);
    tenon_type *stored_etype;
    int error = tenon_representation_type(stored->representation, etype, &stored_etype);
    if (error)
        return error;
    stored->etype_bytes = stored_etype->size;
    error = tenon_representation_type(stored->representation, filetype, &stored->filetype);
    if (!error)
        error = check_types(file, stored_etype, stored->filetype);
    tenon_object_release(&stored_etype->object);
    return error;
}

int tenon_file_set_view(tenon_file *file, int64_t displacement, tenon_type *etype, tenon_type *filetype,
                        const char *representation, tenon_info *info)
{
    tenon_file_drain(file);
    /* The shared pointer is current only once every rank has arrived. */
    int error =
        file->mode & TENON_MODE_SEQUENTIAL ? tenon_file_agree(file->comm, TENON_SUCCESS) : TENON_SUCCESS;
    stored_view stored = {0};
    if (!error)
        error = choose_displacement(file, &displacement);
    if (!error)
        error = represent_view(file, representation, etype, filetype, &stored);
    bool converts = !error && tenon_representation_converts(stored.representation);
    error = tenon_file_agree_on(file->comm, error, converts, "the data representation");
    if (error) {
        if (stored.filetype)
            tenon_object_release(&stored.filetype->object);
        return error;
    }

    retained(etype);
    retained(filetype);
    tenon_file_release_view(file);
    file->etype = etype;
    file->filetype = filetype;
    file->representation = stored.representation;
    file->view = (mca_io_view){displacement, stored.filetype};
    file->etype_bytes = stored.etype_bytes;
    file->position = 0;
    error = tenon_file_agree(file->comm, file->module->configure(file->opened, &file->view, info));
    return error ? error : tenon_file_move_shared(file, 0, TENON_SEEK_SET);
}

static tenon_type *publish(tenon_type *type)
{
    if (!tenon_type_is_predefined(type))
        tenon_handle_open(&retained(type)->object);
    return type;
}

int tenon_file_get_view(tenon_file *file, int64_t *displacement, tenon_type **etype, tenon_type **filetype,
                        char *representation)
{
    *displacement = file->view.displacement;
    *etype = publish(file->etype);
    *filetype = publish(file->filetype);
    snprintf(representation, TENON_MAX_DATAREP_STRING, "%s", tenon_representation_name(file->representation));
    return TENON_SUCCESS;
}

int tenon_file_check_range(const tenon_file *file, int64_t offset, int64_t bytes)
{
    if (offset < 0)
        return tenon_error(TENON_ERR_ARG, "the offset %" PRId64 " is negative", offset);
    const tenon_type *type = file->view.type;
    if (type->size == 0)
        return bytes == 0 ? TENON_SUCCESS
                          : tenon_error(TENON_ERR_TYPE, "this process's view of the file is empty");

    int64_t end;
    if (__builtin_mul_overflow(offset, file->etype_bytes, &end) || __builtin_add_overflow(end, bytes, &end) ||
        __builtin_mul_overflow(tenon_max(end - 1, 0) / type->size, type->extent, &end) ||
        __builtin_add_overflow(end, type->true_lb + type->true_extent, &end) ||
        __builtin_add_overflow(end, file->view.displacement, &end))
        return tenon_error(TENON_ERR_ARG, "the offset %" PRId64 " leads beyond the largest file", offset);
    return TENON_SUCCESS;
}

int tenon_file_get_byte_offset(tenon_file *file, int64_t offset, int64_t *displacement)
{
    const tenon_type *type = file->view.type;
    int error = tenon_file_check_range(file, offset, type->size > 0);
    if (!error)
        *displacement = file->view.displacement +
                        (type->size > 0 ? tenon_type_locate(type, offset * file->etype_bytes) : 0);
    return error;
}

int tenon_file_end_offset(tenon_file *file, int64_t *offset)
{
    int64_t size;
    int error = tenon_file_get_size(file, &size);
    if (error)
        return error;
    const tenon_type *type = file->view.type;
    int64_t visible = tenon_max(size - file->view.displacement, 0);
    int64_t tiles = type->extent > 0 ? visible / type->extent + 1 : 1;
    int64_t most = tenon_min(tiles, INT64_MAX / tenon_max(type->size, 1)) * type->size;
    int64_t bytes = tenon_type_search(type, 0, most, visible);
    *offset = bytes / file->etype_bytes + (bytes % file->etype_bytes != 0);
    return TENON_SUCCESS;
}

int tenon_file_get_type_extent(tenon_file *file, tenon_type *type, int64_t *extent)
{
    tenon_type *stored;
    int error = tenon_representation_type(file->representation, type, &stored);
    if (error)
        return error;
    *extent = stored->extent;
    tenon_object_release(&stored->object);
    return TENON_SUCCESS;
}
