// Under another name, or the linker would merge its functions with those built for this machine's CPU.
#define Eigen eigen_without_flags  // NOLINT(readability-identifier-naming)

#include "builds/builds.hpp"
#include "peers/eigen_products.hpp"

bench::task bench::eigen_gemm_without_flags(gemm_problem<float>& p) { return Eigen::peer::product(p); }
