/* Reductions straight out of the senders' rings. Operands combine from left to right in rank order, so the
 * bits of a result depend on nothing else, and the only temporary memory is one block on the stack. */
#include "round.h"

enum { BLOCK_BYTES = 4096 };

int64_t coll_sm_whole_elements(const tenon_type *type, int64_t bytes)
{
    const tenon_type *element = tenon_type_element(type);
    return element ? bytes - bytes % element->size : bytes;
}

static TENON_NOINLINE void fold_by_blocks(const sm_round *round, const char **operands, int count,
                                          char *result, int64_t bytes)
{
    _Alignas(TENON_CACHE_LINE) char partial[BLOCK_BYTES];
    bool streams = sm_round_streams(round);
    for (int64_t at = 0; at < bytes; at += BLOCK_BYTES) {
        int64_t length = tenon_min(bytes - at, BLOCK_BYTES);
        int64_t numbers = length / round->own.type->size;
        for (int next = 1; next < count; next++) {
            round->kernel(next == 1 ? operands[0] + at : partial, operands[next] + at,
                          next == count - 1 && !streams ? result + at : partial, numbers);
        }
        if (streams)
            coll_sm_stream(result + at, partial, length);
    }
    if (streams)
        coll_sm_stream_end();
}

/* For any type, and for a result that overlaps the own operand from below. */
static TENON_NOINLINE void fold_packed(const sm_round *round, const char **operands, int count, int64_t bytes)
{
    const mca_coll_data *result = &round->receives.messages[0].data;
    char own[BLOCK_BYTES];
    int64_t block = coll_sm_whole_elements(result->type, sizeof own);
    for (int64_t at = 0; at < bytes; at += block) {
        int64_t offset = round->receives.offset + at;
        int64_t length = tenon_min(bytes - at, block);
        if (round->own_place >= 0)
            sm_data_pack(&round->own, offset, length, own);
        for (int next = 0; next < count; next++) {
            const char *operand = next == round->own_place ? own : operands[next] + at;
            if (next == 0)
                sm_data_unpack(result, offset, length, operand);
            else
                tenon_op_accumulate(round->op, result->type, result->base, result->offset + offset, length,
                                    operand);
        }
    }
}

void coll_sm_fold(const sm_round *round, const char **operands, int count, int64_t bytes)
{
    const mca_coll_data *result = &round->receives.messages[0].data;
    int64_t offset = round->receives.offset;
    if (count == 1) {
        sm_round_store(round, result, offset, bytes, operands[0]);
        return;
    }
    char *out = sm_data_address(result, offset);
    const char *own = sm_data_address(&round->own, offset);
    if (tenon_unlikely(!round->kernel ||
                       (own != out && (uintptr_t)own - (uintptr_t)out < (uintptr_t)bytes))) {
        fold_packed(round, operands, count, bytes);
        return;
    }
    if (round->own_place >= 0)
        operands[round->own_place] = own;
    if (count == 2 && !sm_round_streams(round))
        round->kernel(operands[0], operands[1], out, bytes / result->type->size);
    else
        fold_by_blocks(round, operands, count, out, bytes);
}
