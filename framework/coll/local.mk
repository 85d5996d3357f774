nobase_pkginclude_HEADERS += framework/coll/coll.h
