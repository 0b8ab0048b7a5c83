// What the manual's C++ blocks take as given. They are compiled and not linked, so nothing here is defined.
#pragma once

#include <Eigen/Core>
#include <samebits/cuda.cuh>
#include <samebits/interop/eigen.hpp>
#include <samebits/interop/mpi.hpp>
#include <samebits/io/checkpoint.hpp>
#include <samebits/io/npy.hpp>
#include <samebits/io/safetensors.hpp>
#include <samebits/samebits.hpp>

namespace sb = samebits;

// NOLINTBEGIN(readability-identifier-naming): the manual gives matrices capitals.
extern sb::context ctx;
extern sb::matrix_view<float> A, B, C, W, X, Y, Q, K, V, Out, Wi, Wh;
extern std::vector<float> x, y, values, bias, bi, bh, batched, alone;
extern std::vector<int> lengths, ids, mask;
extern sb::index_t size;
template <class... Values>
void report(const Values&...);

namespace page_api {
namespace section_accumulators {
extern double x, y;
}
namespace section_gru {
extern std::vector<sb::gru_weights<float>> layers;
extern sb::matrix_view<float> state;
extern sb::sequence_view<float> S, H, Out;
}  // namespace section_gru
namespace section_lstm {
extern std::vector<sb::lstm_weights<float>> layers;
extern sb::matrix_view<float> Wr, state, cell_state;
extern sb::sequence_view<float> S, H, C, Out;
}  // namespace section_lstm
}  // namespace page_api

namespace page_threads {
extern struct thread_pool {
  void parallel_for(sb::index_t count, const sb::task& task);
} pool;
namespace section_real {
extern sb::gru<float> net;
extern sb::gru_cell<float> cell;
extern sb::matrix_view<float> state;
extern sb::sequence_view<float> S, H, Out;
extern int max_batch, max_steps;
}  // namespace section_real
}  // namespace page_threads

namespace page_training {
extern std::uint64_t seed;
extern sb::index_t epoch, step, used, batch_size, ranks, rank;
extern MPI_Comm comm;
extern std::vector<float> mean, square;
extern std::filesystem::path path;
void train();
}  // namespace page_training

namespace page_images {
extern sb::tensor_view<float> W, X, Y, Residual, Grid, dX, dY;
extern std::vector<float> mean, variance, weight;
extern sb::layer_gradients<float> to;
extern MPI_Comm comm;
}  // namespace page_images

namespace page_weights {
extern sb::io::safetensors file;
extern sb::sequence_view<float> x, h, out;
namespace section_eigen {
extern Eigen::MatrixXf A, B, C;
extern Eigen::VectorXf x, y;
}  // namespace section_eigen
}  // namespace page_weights

namespace page_language {
extern std::vector<int> counts, positions;
extern std::vector<float> frequencies;
}  // namespace page_language

namespace page_cuda {
extern cudaStream_t stream;
extern sb::gru_weights<float> weights;
extern sb::sequence_view<float> x, h, out;
extern float* result;
}  // namespace page_cuda
// NOLINTEND(readability-identifier-naming)
