nobase_pkginclude_HEADERS += framework/pml/pml.h
libtenon_la_SOURCES += framework/pml/select.c
