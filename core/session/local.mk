nobase_pkginclude_HEADERS += core/session/session.h
libtenon_la_SOURCES += \
    core/session/session.c
