nobase_pkginclude_HEADERS += framework/osc/osc.h
libtenon_la_SOURCES += \
    framework/osc/private.h \
    framework/osc/select.c
