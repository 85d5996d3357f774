// group: reduction-memory ranks=2 samples=1
/* How far large reductions raise the peak of resident memory, shared pages included. */
#include "bench.h"

enum { BYTES = 128 * MIB, COUNT = BYTES / sizeof(double) };

static double growth(void)
{
    double *out = bench_buffer(BYTES);
    double *in = bench_buffer(BYTES);
    double before = bench_memory("VmRSS");
    MPI_Allreduce(out, in, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, out, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce(out, in, COUNT, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Scan(out, in, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce_scatter_block(out, in, COUNT / bench_size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return bench_memory("VmHWM") - before;
}

void bench_cases(void)
{
    bench_measure(growth, "MiB", "temporary memory of 128 MiB reductions");
}
