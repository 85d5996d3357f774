pkglib_LTLIBRARIES += mca_coll_sm.la
mca_coll_sm_la_SOURCES = \
    components/coll/sm/channel.h \
    components/coll/sm/component.c \
    components/coll/sm/direct.c \
    components/coll/sm/fold.c \
    components/coll/sm/lane.c \
    components/coll/sm/lane.h \
    components/coll/sm/operations.c \
    components/coll/sm/round.c \
    components/coll/sm/round.h \
    components/coll/sm/stream.c
# A wide load of fields that were just stored one by one waits for every earlier store, cache misses included.
mca_coll_sm_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize
mca_coll_sm_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_coll_sm_la_DEPENDENCIES = libtenon.la
