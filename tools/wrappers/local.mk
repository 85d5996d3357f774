bin_SCRIPTS += tools/wrappers/mpicc
CLEANFILES += tools/wrappers/mpicc
EXTRA_DIST += tools/wrappers/mpicc.in

tools/wrappers/mpicc: tools/wrappers/mpicc.in Makefile
	$(FILL_TEMPLATE) $(srcdir)/$@.in >$@ && chmod +x $@

WRAPPER_NAMES = mpicxx mpic++
if HAVE_FORTRAN
WRAPPER_NAMES += mpifort mpif90 mpif77
endif
INSTALL_HOOKS += install-wrapper-names
UNINSTALL_HOOKS += uninstall-wrapper-names
install-wrapper-names:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	for name in $(WRAPPER_NAMES); do ln -sf mpicc '$(DESTDIR)$(bindir)'/$$name || exit; done
uninstall-wrapper-names:
	for name in $(WRAPPER_NAMES); do rm -f '$(DESTDIR)$(bindir)'/$$name; done
