nobase_pkginclude_HEADERS += core/win/regions.h core/win/win.h
libtenon_la_SOURCES += \
    core/win/access.c \
    core/win/direct.h \
    core/win/epoch.c \
    core/win/private.h \
    core/win/regions.c \
    core/win/win.c
