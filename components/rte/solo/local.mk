pkglib_LTLIBRARIES += mca_rte_solo.la
mca_rte_solo_la_SOURCES = components/rte/solo/solo.c
mca_rte_solo_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_rte_solo_la_DEPENDENCIES = libtenon.la
