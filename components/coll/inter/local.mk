pkglib_LTLIBRARIES += mca_coll_inter.la
mca_coll_inter_la_SOURCES = \
    components/coll/inter/inter.c
mca_coll_inter_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_coll_inter_la_DEPENDENCIES = libtenon.la
