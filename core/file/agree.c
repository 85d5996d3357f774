#include "core/file/private.h"

#include "core/error/codes.h"

int64_t tenon_file_vote(const tenon_comm *comm, int error)
{
    return error ? (int64_t)error << 32 | comm->rank : 0;
}

int tenon_file_verdict(int64_t greatest_vote)
{
    int error = (int)(greatest_vote >> 32);
    if (error)
        tenon_error_describe(error, "the operation failed on rank %d: %s", (int)(greatest_vote & INT32_MAX),
                             tenon_error_code_text(error));
    return error;
}

int tenon_file_agree_on(tenon_comm *comm, int error, int64_t value, const char *what)
{
    int64_t greatest[] = {tenon_file_vote(comm, error), value, ~value};
    int failure = tenon_allreduce(TENON_IN_PLACE, greatest, tenon_array_length(greatest),
                                  tenon_type_predefined(TENON_INT64_T), tenon_op_predefined(TENON_MAX), comm,
                                  MCA_COLL_BLOCKING, NULL);
    if (error || failure)
        return error ? error : failure;
    if (greatest[0])
        return tenon_file_verdict(greatest[0]);
    if (greatest[1] != ~greatest[2])
        return tenon_error(TENON_ERR_NOT_SAME, "the ranks differ in %s", what);
    return TENON_SUCCESS;
}

int tenon_file_agree(tenon_comm *comm, int error)
{
    return tenon_file_agree_on(comm, error, 0, "nothing");
}
