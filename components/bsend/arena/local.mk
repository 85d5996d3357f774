pkglib_LTLIBRARIES += mca_bsend_arena.la
mca_bsend_arena_la_SOURCES = components/bsend/arena/arena.c
mca_bsend_arena_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_bsend_arena_la_DEPENDENCIES = libtenon.la
