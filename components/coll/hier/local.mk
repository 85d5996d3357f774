pkglib_LTLIBRARIES += mca_coll_hier.la
mca_coll_hier_la_SOURCES = \
    components/coll/hier/hier.c \
    components/coll/hier/layout.c \
    components/coll/hier/layout.h
mca_coll_hier_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_coll_hier_la_DEPENDENCIES = libtenon.la
