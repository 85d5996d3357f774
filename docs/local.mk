dist_man1_MANS = \
    docs/man/mpicc.1 \
    docs/man/mpiexec.1 \
    docs/man/tenon_check.1 \
    docs/man/tenon_heatmap.1 \
    docs/man/tenon_info.1 \
    docs/man/tenon_tune.1

INSTALL_HOOKS += install-manual-names
UNINSTALL_HOOKS += uninstall-manual-names
install-manual-names:
	$(MKDIR_P) '$(DESTDIR)$(man1dir)'
	ln -sf mpiexec.1 '$(DESTDIR)$(man1dir)/mpirun.1'
	ln -sf tenon_info.1 '$(DESTDIR)$(man1dir)/ompi_info.1'
	for name in $(WRAPPER_NAMES); do ln -sf mpicc.1 '$(DESTDIR)$(man1dir)'/$$name.1 || exit; done
uninstall-manual-names:
	for name in mpirun ompi_info $(WRAPPER_NAMES); do rm -f '$(DESTDIR)$(man1dir)'/$$name.1; done

# Refreshes the committed pages that come from the tools.
docs: install
	$(PYTHON) $(srcdir)/docs/generate.py '$(prefix)'
.PHONY: docs
