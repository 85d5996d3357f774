pkglib_LTLIBRARIES += mca_bsend_heap.la
mca_bsend_heap_la_SOURCES = components/bsend/heap/heap.c
mca_bsend_heap_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_bsend_heap_la_DEPENDENCIES = libtenon.la
