nobase_pkginclude_HEADERS += framework/io/io.h
libtenon_la_SOURCES += \
    framework/io/select.c \
    framework/io/select.h
