! Assertions for the Fortran tests. Valid in fixed and in free form.
      subroutine check(holds, what)
      logical holds
      character(len=*) what
      if (holds) return
      write (0, *) 'failed: ', what
      error stop 1
      end subroutine
