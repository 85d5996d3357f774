# The vendors' ABIs. Each is one library with the C and Fortran entry points, in a folder of its own.
bindings/generated/openmpi/objects.c bindings/generated/mpich/objects.c: bindings/generated/stamp ;

if VENDOR_ABIS
VENDOR_BINDING = $(C_BINDING) $(FORTRAN_BINDING) bindings/abi/translate.c
VENDOR_LDFLAGS = $(LINK_TENON) -Wl,-z,defs -Wl,-rpath,'$$ORIGIN/../..' -rpath $(libdir)

noinst_LTLIBRARIES += bindings/openmpi/libmpi.la
bindings_openmpi_libmpi_la_SOURCES = $(VENDOR_BINDING) bindings/abi/openmpi/symbols.c
nodist_bindings_openmpi_libmpi_la_SOURCES = $(GENERATED_C) $(GENERATED_FORTRAN) \
    bindings/generated/openmpi/objects.c
bindings_openmpi_libmpi_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(GENERATED)/openmpi -I$(srcdir)/bindings/abi/openmpi
bindings_openmpi_libmpi_la_CFLAGS = $(BINDING_CFLAGS)
bindings_openmpi_libmpi_la_LIBADD = bindings/libcommon.la
bindings_openmpi_libmpi_la_LDFLAGS = $(VENDOR_LDFLAGS) -version-info 40:0:0
EXTRA_bindings_openmpi_libmpi_la_DEPENDENCIES = libtenon.la

noinst_LTLIBRARIES += bindings/mpich/libmpi.la
bindings_mpich_libmpi_la_SOURCES = $(VENDOR_BINDING) bindings/abi/mpich/symbols.c
nodist_bindings_mpich_libmpi_la_SOURCES = $(GENERATED_C) $(GENERATED_FORTRAN) \
    bindings/generated/mpich/objects.c
bindings_mpich_libmpi_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(GENERATED)/mpich -I$(srcdir)/bindings/abi/mpich
bindings_mpich_libmpi_la_CFLAGS = $(BINDING_CFLAGS)
bindings_mpich_libmpi_la_LIBADD = bindings/libcommon.la
bindings_mpich_libmpi_la_LDFLAGS = $(VENDOR_LDFLAGS) -version-info 12:0:0
EXTRA_bindings_mpich_libmpi_la_DEPENDENCIES = libtenon.la

# The vendors' other libraries are empty ones that load the first. They are not links to it, because a
# preloaded library stands in only for its own soname.
OPENMPI_COMPANIONS = \
    bindings/openmpi/libmpi_cxx.so.40 \
    bindings/openmpi/libmpi_mpifh.so.40 \
    bindings/openmpi/libmpi_usempi_ignore_tkr.so.40 \
    bindings/openmpi/libmpi_usempif08.so.40
MPICH_COMPANIONS = \
    bindings/mpich/libmpich.so.12 \
    bindings/mpich/libmpichcxx.so.12 \
    bindings/mpich/libmpichfort.so.12 \
    bindings/mpich/libmpicxx.so.12 \
    bindings/mpich/libmpifort.so.12
LINK_COMPANION = $(AM_V_GEN)$(CC) $(LDFLAGS) -shared -nostdlib -Wl,-soname,$(@F) -Wl,-rpath,'$$ORIGIN' \
    -Wl,--no-as-needed $(@D)/.libs/libmpi.so -o $@
$(OPENMPI_COMPANIONS): | bindings/openmpi/libmpi.la
	$(LINK_COMPANION)
$(MPICH_COMPANIONS): | bindings/mpich/libmpi.la
	$(LINK_COMPANION)
bindings/openmpi/.libs/libmpi.so.40: bindings/openmpi/libmpi.la ;
bindings/mpich/.libs/libmpi.so.12: bindings/mpich/libmpi.la ;

openmpiabidir = $(libdir)/tenon-abi/openmpi
mpichabidir = $(libdir)/tenon-abi/mpich
openmpiabi_DATA = bindings/openmpi/.libs/libmpi.so.40 $(OPENMPI_COMPANIONS)
mpichabi_DATA = bindings/mpich/.libs/libmpi.so.12 $(MPICH_COMPANIONS)
CLEANFILES += $(OPENMPI_COMPANIONS) $(MPICH_COMPANIONS)
endif
