nobase_pkginclude_HEADERS += core/session/session.h
