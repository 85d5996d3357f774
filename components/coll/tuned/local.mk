pkglib_LTLIBRARIES += mca_coll_tuned.la
mca_coll_tuned_la_SOURCES = \
    components/coll/tuned/algorithms.h \
    components/coll/tuned/allgather.c \
    components/coll/tuned/allreduce.c \
    components/coll/tuned/alltoall.c \
    components/coll/tuned/barrier.c \
    components/coll/tuned/bcast.c \
    components/coll/tuned/catalog.h \
    components/coll/tuned/defaults.c \
    components/coll/tuned/gather.c \
    components/coll/tuned/neighbor.c \
    components/coll/tuned/parts.c \
    components/coll/tuned/patterns.h \
    components/coll/tuned/reduce.c \
    components/coll/tuned/reduce_scatter.c \
    components/coll/tuned/scan.c \
    components/coll/tuned/tree.c \
    components/coll/tuned/tuned.c
mca_coll_tuned_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_coll_tuned_la_DEPENDENCIES = libtenon.la
