pkglib_LTLIBRARIES += mca_coll_check.la
mca_coll_check_la_SOURCES = \
    components/coll/check/check.c
mca_coll_check_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_coll_check_la_DEPENDENCIES = libtenon.la
