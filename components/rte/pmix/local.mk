pkglib_LTLIBRARIES += mca_rte_pmix.la
mca_rte_pmix_la_SOURCES = components/rte/pmix/pmix.c
mca_rte_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
mca_rte_pmix_la_LDFLAGS = $(PLUGIN_LDFLAGS) -Wl,-rpath,$(PMIX_LIBDIR)
mca_rte_pmix_la_DEPENDENCIES = libtenon.la
