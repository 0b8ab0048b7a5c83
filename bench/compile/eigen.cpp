// A file that multiplies two matrices.
#include <eigen3/Eigen/Dense>

// NOLINTNEXTLINE(misc-use-internal-linkage): the compiler would drop it.
void run(const Eigen::MatrixXf& a, const Eigen::MatrixXf& b, Eigen::MatrixXf& c) { c = a * b; }
