nobase_pkginclude_HEADERS += framework/btl/btl.h
libtenon_la_SOURCES += framework/btl/select.c
