/* The individual and the shared file pointer. Both count etypes of the view. */
#include "core/file/private.h"

#include <inttypes.h>

int tenon_file_check_not_sequential(const tenon_file *file)
{
    if (file->mode & TENON_MODE_SEQUENTIAL)
        return tenon_error(
            TENON_ERR_UNSUPPORTED_OPERATION,
            "\"%s\" is open with MPI_MODE_SEQUENTIAL, which allows only access at the shared pointer",
            file->path);
    return TENON_SUCCESS;
}

static int find_target(tenon_file *file, int64_t current, int64_t offset, int whence, int64_t *target)
{
    int64_t base = whence == TENON_SEEK_CUR ? current : 0;
    if (whence == TENON_SEEK_END) {
        int error = tenon_file_end_offset(file, &base);
        if (error)
            return error;
    } else if (whence != TENON_SEEK_SET && whence != TENON_SEEK_CUR) {
        return tenon_error(TENON_ERR_ARG, "%d is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    }
    if (__builtin_add_overflow(base, offset, target) || *target < 0)
        return tenon_error(TENON_ERR_ARG, "seeking by %" PRId64 " from %" PRId64 " leaves the view", offset,
                           base);
    return TENON_SUCCESS;
}

int tenon_file_seek(tenon_file *file, int64_t offset, int whence)
{
    int64_t target;
    int error = tenon_file_check_not_sequential(file);
    if (error || (error = find_target(file, file->position, offset, whence, &target)))
        return error;
    file->position = target;
    return TENON_SUCCESS;
}

int tenon_file_get_position(tenon_file *file, int64_t *offset)
{
    *offset = file->position;
    return tenon_file_check_not_sequential(file);
}

int tenon_file_get_position_shared(tenon_file *file, int64_t *offset)
{
    return file->module->advance_shared(file->opened, 0, offset);
}

static int move_shared_alone(tenon_file *file, int64_t offset, int whence)
{
    int64_t current;
    int64_t target;
    int error = tenon_file_get_position_shared(file, &current);
    if (error || (error = find_target(file, current, offset, whence, &target)))
        return error;
    return file->module->advance_shared(file->opened, target - current, &current);
}

int tenon_file_move_shared(tenon_file *file, int64_t offset, int whence)
{
    int error = file->comm->rank == 0 ? move_shared_alone(file, offset, whence) : TENON_SUCCESS;
    return tenon_file_agree(file->comm, error);
}

int tenon_file_seek_shared(tenon_file *file, int64_t offset, int whence)
{
    tenon_file_drain(file);
    int error = tenon_file_agree_on(file->comm, tenon_file_check_not_sequential(file), offset, "the offset");
    return error ? error : tenon_file_move_shared(file, offset, whence);
}

int tenon_file_take_ordered(tenon_file *file, int64_t etypes, int64_t *offset)
{
    tenon_comm *comm = file->comm;
    tenon_type *wide = tenon_type_predefined(TENON_INT64_T);
    tenon_file_drain(file);

    /* The last rank has heard from all, so their earlier uses of the pointer have ended. */
    int64_t through_mine = etypes;
    int error = tenon_scan(&etypes, &through_mine, 1, wide, tenon_op_predefined(TENON_SUM), comm,
                           MCA_COLL_BLOCKING, NULL);
    int64_t start_and_vote[] = {0, 0};
    if (comm->rank == comm->size - 1) {
        if (!error)
            error = file->module->advance_shared(file->opened, through_mine, &start_and_vote[0]);
        start_and_vote[1] = tenon_file_vote(comm, error);
    }
    int failure = tenon_bcast(start_and_vote, 2, wide, comm->size - 1, comm, MCA_COLL_BLOCKING, NULL);
    *offset = start_and_vote[0] + through_mine - etypes;
    if (error || failure)
        return error ? error : failure;
    return tenon_file_verdict(start_and_vote[1]);
}
