nobase_pkginclude_HEADERS += core/info/info.h
libtenon_la_SOURCES += \
    core/info/info.c
