// A file that multiplies two matrices.
#include <eigen3/Eigen/Dense>

void run(const Eigen::MatrixXf& a, const Eigen::MatrixXf& b, Eigen::MatrixXf& c) { c = a * b; }
