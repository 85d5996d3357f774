nobase_pkginclude_HEADERS += \
    core/coll/coll.h \
    core/coll/plan.h \
    core/coll/team.h
