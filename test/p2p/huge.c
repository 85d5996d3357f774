// run: -n 2
// run: -n 2 --mca btl_sm_single_copy_mechanism none -- bytes
// marks: uninstrumented
/* Messages of more than 2 GiB, checked at marks throughout. */
#include "messages.h"

#include <limits.h>
#include <sys/mman.h>

static const MPI_Count bytes = (MPI_Count)INT_MAX + 1 + 4096;
static const MPI_Count mark_distance = 8 * 1000003;
static char *buffer;

/* Only the pages with marks are memory of their own. All the rest is one small file, mapped many times. */
static void make_buffer(void)
{
    enum { FILLER = 4 << 20, WRITABLE = PROT_READ | PROT_WRITE };
    int filler = memfd_create("filler", 0);
    CHECK_EQUAL(ftruncate(filler, FILLER), 0);
    buffer = mmap(NULL, bytes + FILLER, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    for (MPI_Count offset = 0; offset < bytes; offset += FILLER)
        CHECK(mmap(buffer + offset, FILLER, WRITABLE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, filler, 0) !=
              MAP_FAILED);
    long page = sysconf(_SC_PAGESIZE);
    for (MPI_Count offset = bytes - 1; offset >= 0; offset -= mark_distance)
        CHECK(mmap(buffer + offset / page * page, page, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                   0) != MAP_FAILED);
    close(filler);
}

static char mark_at(MPI_Count offset)
{
    return (char)(1 + offset / mark_distance % 100);
}

/* One side gives an int count of a larger type, and the other a count of bytes that no int holds. */
static void pass(int sends_bytes)
{
    MPI_Datatype word;
    MPI_Type_contiguous(8, MPI_BYTE, &word);
    MPI_Type_commit(&word);
    if (rank == 0) {
        for (MPI_Count offset = bytes - 1; offset >= 0; offset -= mark_distance)
            buffer[offset] = mark_at(offset);
        if (sends_bytes)
            MPI_Send_c(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Send(buffer, (int)(bytes / 8), word, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        MPI_Count count;
        if (sends_bytes)
            MPI_Recv(buffer, (int)(bytes / 8), word, 0, 0, MPI_COMM_WORLD, &status);
        else
            MPI_Recv_c(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        for (MPI_Count offset = bytes - 1; offset >= 0; offset -= mark_distance)
            CHECK_EQUAL(buffer[offset], mark_at(offset));
        CHECK_EQUAL(count_of(&status, word), bytes / 8);
        CHECK_EQUAL(count_of(&status, MPI_BYTE), MPI_UNDEFINED);
        MPI_Get_count_c(&status, MPI_BYTE, &count);
        CHECK_EQUAL(count, bytes);
    }
    MPI_Type_free(&word);
}

int main(int count, char **arguments)
{
    MPI_Init(NULL, NULL);
    join_ring();
    make_buffer();
    pass(count > 1 && strcmp(arguments[1], "bytes") == 0);
    return MPI_Finalize();
}
