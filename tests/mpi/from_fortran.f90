! The C forms, from Fortran, on any number of ranks.
program from_fortran
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none
  interface
    integer(c_int) function samebits_mpi_dsum(count, x, step, total, comm) bind(c, name="samebits_mpi_dsum_f")
      import
      integer(c_int64_t), value :: count, step
      real(c_double), intent(in) :: x(*)
      real(c_double), intent(out) :: total
      integer(c_int), value :: comm
    end function
  end interface
  real(c_double) :: total
  integer :: ranks, error

  call mpi_init(error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  if (samebits_mpi_dsum(3_c_int64_t, [1d300, 1d0, -1d300], 1_c_int64_t, total, mpi_comm_world) /= 0) error stop 1
  if (total /= ranks) error stop 2
  call mpi_finalize(error)
end program
