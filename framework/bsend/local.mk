nobase_pkginclude_HEADERS += framework/bsend/bsend.h
libtenon_la_SOURCES += \
    framework/bsend/private.h \
    framework/bsend/select.c
