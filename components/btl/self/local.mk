pkglib_LTLIBRARIES += mca_btl_self.la
mca_btl_self_la_SOURCES = \
    components/btl/self/self.c
mca_btl_self_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_btl_self_la_DEPENDENCIES = libtenon.la
