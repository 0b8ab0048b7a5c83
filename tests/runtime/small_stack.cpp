// Makes every public call on a thread whose stack has the KiB of the first argument, and prints how much of it each
// group of calls used. Past the stack's end lies memory that cannot be touched.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "compatibility/0.1/calls.hpp"
#include "compatibility/0.2/calls.hpp"
#include "compatibility/0.2/files.hpp"
#include "compatibility/0.3/calls.hpp"
#include "compatibility/0.3/gradients.hpp"
#include "compatibility/0.3/images.hpp"
#include "compatibility/0.3/lstm.hpp"
#include "compatibility/0.3/sixteen_bits.hpp"
#include "support/contexts.hpp"
#include "support/undecided.hpp"

namespace {

namespace sb = samebits;
using test::index_t;

/// The bytes that `work` used, or 0 if it could not be run.
std::size_t stack_used_by(std::function<void()> work, std::size_t bytes) {
  // Wider than any frame, which could otherwise step over it.
  constexpr std::size_t guard = std::size_t{16} << 20;
  constexpr unsigned char paint = 0xa5;
  void* const block = mmap(nullptr, guard + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return 0;
  unsigned char* const stack = static_cast<unsigned char*>(block) + guard;
  if (mprotect(stack, bytes, PROT_READ | PROT_WRITE) != 0) return 0;
  std::fill_n(stack, bytes, paint);
  const auto start = [](void* erased) -> void* {
    (*static_cast<std::function<void()>*>(erased))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) != 0 || pthread_attr_setstack(&attributes, stack, bytes) != 0 ||
      pthread_create(&thread, &attributes, start, &work) != 0 || pthread_join(thread, nullptr) != 0)
    return 0;
  pthread_attr_destroy(&attributes);
  const auto untouched = std::find_if(stack, stack + bytes, [](unsigned char byte) { return byte != paint; }) - stack;
  munmap(block, guard + bytes);
  return bytes - static_cast<std::size_t>(untouched);
}

/// Too wide a range for any short cut of the exact methods.
template <class T>
std::vector<T> wide_values(index_t count) {
  std::vector<T> values = test::data<T>(1, count);
  constexpr std::size_t span = sizeof(T) == 4 ? 110 : 600;
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = test::scaled(values[i], static_cast<int>(i * 37 % span) - static_cast<int>(span / 2));
  return values;
}

template <class T, class Method, class Accumulator>
void long_sums(const sb::context& ctx) {
  constexpr index_t count = 60000;
  std::vector<T> values = wide_values<T>(2 * count);
  // Its square overflows, so that `norm2` rescales.
  values[0] = std::numeric_limits<T>::max() / 4;
  std::vector<T> y;
  for (const index_t step : {1, 2}) {
    const auto x = sb::strided(values.data(), count, step);
    y = {sb::sum(ctx, x, Method()),      sb::dot(ctx, x, x, Method()), sb::mean(ctx, x, Method()),
         sb::variance(ctx, x, Method()), sb::norm2(ctx, x, Method()),  sb::dot(ctx, x, x, sb::blocked)};
    Accumulator total;
    total.add(ctx, x);
    for (const index_t rows : {5, 300, 6000}) {
      const auto matrix = sb::strided(values.data(), rows, count / rows, step * count / rows, step);
      for (const auto& lines : {matrix, sb::transposed(matrix)}) {
        y.resize(count);
        sb::row_sums(ctx, lines, sb::strided(y.data(), lines.rows(), 1), Method());
        sb::col_sums(ctx, lines, sb::strided(y.data(), lines.cols(), 1), Method());
      }
    }
  }
}

/// A shape for each kernel, in each layout.
template <class T, class Method>
void products(const sb::context& ctx) {
  struct shape {
    index_t m, n, k;
  };
  std::vector<T> values = wide_values<T>(60000);
  values[1] = std::numeric_limits<T>::infinity();
  std::vector<T> c(10000);
  for (const auto [m, n, k] : {shape{70, 70, 20}, shape{300, 1, 40}, shape{300, 3, 3}, shape{20, 1, 2500},
                               shape{100, 3, 300}, shape{100, 8, 40}, shape{1, 900, 60}, shape{4, 900, 60},
                               shape{2, 2, 9000}, shape{8, 8, 2100}, shape{10, 10, 2100}}) {
    const auto rows = sb::row_major(values.data(), m, k);
    const auto out = sb::row_major(c.data(), m, n);
    // Then the estimate of an exact product cancels, and cannot be rounded.
    for (const T alpha : {T{1}, T{-1}}) {
      for (const auto& a : {rows, sb::transposed(sb::row_major(values.data(), k, m))}) {
        for (const auto& b :
             {sb::row_major(values.data() + 2, k, n), sb::transposed(sb::row_major(values.data() + 2, n, k))})
          sb::gemm(ctx, a, b, out, Method(), {.alpha = alpha, .beta = alpha < 0 ? T{1} : T{0}});
      }
    }
    sb::linear<T>(sb::row_major(values.data(), n, k))(ctx, rows, out, Method());
  }
}

template <class T>
void functions(const sb::context& ctx) {
  const std::vector<double> hard = {test::undecided_exp,
                                    test::undecided_log,
                                    test::undecided_tanh,
                                    test::undecided_sigmoid,
                                    test::undecided_erf,
                                    test::undecided_erfc,
                                    test::undecided_log1p,
                                    test::undecided_sin,
                                    test::undecided_pow,
                                    test::undecided_atan2,
                                    0x1p-23,
                                    -100};
  std::vector<T> values = test::data<T>(2, 12000, 3);
  for (std::size_t i = 0; i < 2 * hard.size(); ++i) values[i] = static_cast<T>(hard[i / 2]);
  std::vector<T> results(values.size());
  for (const index_t step : {1, 2}) {
    const auto x = sb::strided(values.data(), 2, 3000, 6000, step);
    const auto y = sb::strided(results.data(), 2, 3000, 6000, step);
    sb::exp(ctx, x, y);
    sb::log(ctx, x, y);
    sb::tanh(ctx, x, y);
    sb::erf(ctx, x, y);
    sb::erfc(ctx, x, y);
    sb::sin(ctx, x, y);
    sb::pow(ctx, x, 1.3, y);
    sb::atan2(ctx, x, 1.3, y);
    sb::binary_cross_entropy(ctx, x, x, y);
    sb::log1p(ctx, x, y);
    sb::silu(ctx, x, y);
    sb::gelu_backward(ctx, x, x, y);
    sb::softmax(ctx, x, y);
    sb::log_softmax(ctx, sb::transposed(x), sb::transposed(y));
    sb::layer_norm(ctx, x, y);
  }
}

/// Tiles, lines side by side and lines that are gathered, with each axis innermost in turn.
template <class T>
void tensors(const sb::context& ctx) {
  const std::vector<T> values = test::data<T>(4, 40 * 30 * 20);
  std::vector<T> results(values.size());
  const sb::tensor_view<T> y(results.data(), {40, 30, 20});
  for (const auto& x : {sb::tensor_view(values.data(), {40, 30, 20}),
                        sb::tensor_view(values.data(), {20, 30, 40}).permuted({2, 1, 0})}) {
    sb::lerp(ctx, x, x.slice(1, 0, 1), 0.3, y);
    sb::gelu_backward(ctx, x, x, y);
    for (const int axis : {0, 1, 2}) {
      const sb::tensor_view<T> each = y.slice(axis, 0, 1);
      sb::sum(ctx, x, axis, each, sb::exact);
      sb::variance(ctx, x, axis, each, sb::exact);
      sb::variance(ctx, x, axis, each, sb::kahan);
      sb::norm2(ctx, x, axis, each);
      sb::logsumexp(ctx, x, axis, each);
      sb::softmax(ctx, x, axis, y);
      sb::layer_norm(ctx, x, axis, y);
    }
    const auto blocks = x.slice(1, 0, 4).slice(2, 0, 4);
    sb::gemm(ctx, blocks, blocks, y.slice(1, 0, 4).slice(2, 0, 4));
    sb::gemm(ctx, blocks, blocks, y.slice(1, 0, 4).slice(2, 0, 4), sb::exact);
  }
}

/// Lines and values that take the kernels' deepest paths, while a tile is on the stack.
template <class T>
void hard_tensors(const sb::context& ctx) {
  std::vector<T> values = wide_values<T>(48000);
  values[0] = static_cast<T>(test::undecided_erf);
  std::vector<T> results(values.size());
  for (const index_t length : {3, 60, 6000}) {
    const index_t lines = std::min<index_t>(48000 / length, 100);
    const sb::tensor_view<T> y(results.data(), {lines, length});
    for (const auto& x : {sb::tensor_view<const T>(values.data(), {lines, length}),
                          sb::tensor_view<const T>(values.data(), {lines, length}, {1, lines})}) {
      sb::erf(ctx, x, y);
      sb::gelu_backward(ctx, x, x, y);
      sb::softmax(ctx, x, 1, y);
      sb::layer_norm(ctx, x, 1, y);
      sb::logsumexp(ctx, x, 1, y.slice(1, 0, 1));
      sb::sum(ctx, x, 1, y.slice(1, 0, 1), sb::exact);
      sb::dot(ctx, x, x, 1, y.slice(1, 0, 1), sb::exact);
      sb::variance(ctx, x, 1, y.slice(1, 0, 1), sb::exact);
      sb::norm2(ctx, x, 1, y.slice(1, 0, 1));
    }
  }
  for (const index_t side : {3, 8, 20}) {
    const sb::tensor_view<const T> a(values.data(), {20, side, side});
    const sb::tensor_view<T> c(results.data(), {20, side, side});
    sb::gemm(ctx, a, a.permuted({0, 2, 1}), c);
    sb::gemm(ctx, a, a.permuted({0, 2, 1}), c, sb::exact);
  }
}

/// Each array that is widened adds frames above the deepest kernels of float.
void hard_16_bits(const sb::context& ctx) {
  std::vector<float> values = wide_values<float>(48000);
  std::vector<sb::bfloat16> stored(values.size());
  std::vector<sb::float16> results(values.size());
  sb::convert(ctx, values, stored);
  for (const index_t length : {3, 8, 60, 6000}) {
    const index_t lines = std::min<index_t>(48000 / length, 100);
    const sb::tensor_view y(results.data(), {lines, length});
    const sb::tensor_view products(results.data(), {lines, lines});
    for (const auto& x : {sb::tensor_view(stored.data(), {lines, length}),
                          sb::tensor_view(stored.data(), {lines, length}, {1, lines})}) {
      sb::convert(ctx, x, y);
      sb::gelu_backward(ctx, x, x, y);
      sb::layer_norm(ctx, x, 1, y);
      sb::logsumexp(ctx, x, 1, y.slice(1, 0, 1));
      for (const index_t cols : {index_t{1}, index_t{3}, index_t{8}, lines}) {
        sb::gemm(ctx, x, x.slice(0, 0, cols).permuted({1, 0}), products.slice(1, 0, cols));
        sb::gemm(ctx, x, x.slice(0, 0, cols).permuted({1, 0}), products.slice(1, 0, cols), sb::exact);
      }
    }
  }
  const auto weight = sb::row_major(stored.data(), 8, 2400);
  sb::linear<sb::bfloat16>(weight, weight.col(0))(ctx, sb::row_major(stored.data(), 20, 2400),
                                                  sb::row_major(results.data(), 20, 8));
}

/// Doubles that differ in their last bits are sorted a second time.
template <class T>
void sorting(const sb::context& ctx) {
  std::vector<T> values = test::data<T>(5, 6000);
  for (std::size_t i = 0; i < 3000; ++i) values[i] = test::from_bits<T>(test::bits(T{1}) + i * 37 % 1000);
  std::vector<T> results(values.size());
  std::vector<index_t> places(values.size());
  for (const index_t lines : {1, 60}) {
    const sb::tensor_view x(values.data(), {6000 / lines, lines});
    const sb::tensor_view y(results.data(), {6000 / lines, lines});
    const sb::tensor_view indices(places.data(), {6000 / lines, lines});
    sb::sort(ctx, x, 0, y);
    sb::sort(ctx, x, 0, y, indices);
    sb::argsort(ctx, x, 0, indices);
    sb::topk(ctx, x, 40, 0, y.slice(0, 0, 40), indices.slice(0, 0, 40));
  }
}

template <class T>
void factorizations(const sb::context& ctx) {
  std::vector<T> values = wide_values<T>(1100 * 35);
  std::vector<T> r(35 * 35);
  const auto a = sb::row_major(values.data(), 1100, 35);
  sb::qr(ctx, a, sb::row_major(r.data(), 35, 35));
  sb::qr(ctx, a, a, sb::col_major(r.data(), 35, 35));
}

/// The second draw falls on the end of a category, which takes exact sums.
void sampling(const sb::context& ctx) {
  const sb::random_stream stream = {1};
  double weights[2];
  sb::random_uniform(stream, 0, weights);
  weights[0] = 1 - weights[1];
  int drawn[2];
  sb::random_categorical(ctx, stream, 0, sb::strided(weights + 1, 2, -1), drawn);
}

/// Tiles, gathered lines and single lines, and then sorted and tallied segments, on values that need the long sums.
template <class T>
void scans(const sb::context& ctx) {
  std::vector<T> values = wide_values<T>(48000);
  values[7000] = std::numeric_limits<T>::infinity();
  std::vector<T> results(values.size());
  std::vector<index_t> ids(values.size());
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<index_t>(i % 3);
  for (const index_t lines : {1, 2, 8, 1200}) {
    const index_t length = 48000 / lines;
    const auto y = sb::row_major(results.data(), length, lines);
    const auto few = y.slice_rows(0, 3);
    const auto indices = sb::strided(ids.data(), length, 1);
    for (const auto& x : {sb::row_major(values.data(), length, lines), sb::col_major(values.data(), length, lines)}) {
      sb::cumsum(ctx, x, 0, y);
      sb::scatter_add(ctx, x, 0, indices, few);
      sb::segment_mean(ctx, x, 0, sb::row_major(ids.data(), length, lines), few);
      sb::segment_max_backward(ctx, x, 0, indices, x.slice_rows(0, 3), y);
      sb::gather(ctx, x, 0, indices, y);
    }
  }
  sb::exact_accumulator<T> carried;
  sb::cumsum(ctx, values, values, carried);
}

template <class T>
void networks(const sb::context& ctx) {
  const std::vector<T> values = test::data<T>(3, 6000);
  for (const index_t hidden : {5, 70}) {
    const test::compatibility::gru_values<T> pass(4, 20, hidden);
    for (const index_t batch : {1, 13}) {
      std::vector<T> state(static_cast<std::size_t>(batch * hidden));
      const auto x = sb::time_major(values.data(), 3, batch, 20);
      const auto h = sb::time_major(state.data(), 1, batch, hidden);
      for (const sb::reset form : {sb::reset::after, sb::reset::before})
        sb::gru<T>(pass.weights, {.reset = form})(ctx, x, h);
    }
  }
  std::vector<T> y(values.size());
  const auto keys = sb::row_major(values.data(), 150, 40);
  for (const index_t queries : {1, 60})
    sb::attention(ctx, keys.slice_rows(0, queries), keys, keys, sb::row_major(y.data(), queries, 40), {.heads = 2});
  std::vector<T> gradients[] = {wide_values<T>(9000)};
  sb::clip_by_norm(ctx, gradients, 1);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace test::compatibility;
  if (argc != 2) return 2;
  const std::size_t bytes = std::stoul(argv[1]) << 10;
  if (std::cmp_less(bytes, sysconf(_SC_THREAD_STACK_MIN))) {
    std::puts("SKIPPED: no thread may have so small a stack here");
    return 77;
  }
  std::vector<sb::context> contexts;
  for (const sb::isa target : sb::usable_isas()) contexts.emplace_back(sb::context_options{.target = target});
  // The tasks of several threads, on this one's stack.
  contexts.push_back(test::with_sizes(test::tiny_blocks, {.threads = 3, .executor = test::in_reverse}));

  bool all_ran = true;
  const auto run = [&](const char* name, const std::function<void(const sb::context&)>& calls) {
    std::printf("%s:", name);
    for (const sb::context& ctx : contexts) {
      std::fflush(stdout);
      const std::size_t used = stack_used_by([&] { calls(ctx); }, bytes);
      all_ran = all_ran && used != 0;
      std::printf(" %zu", used >> 10);
    }
    std::puts(" KiB");
  };
  transcript record;
  run("calls of 0.1", [&](const sb::context& ctx) { release_0_1::calls(record, ctx); });
  run("calls of 0.2", [&](const sb::context& ctx) { release_0_2::calls(record, ctx); });
  run("calls of 0.3", [&](const sb::context& ctx) { release_0_3::calls(record, ctx); });
  run("16-bit calls", [&](const sb::context& ctx) { release_0_3::sixteen_bits(record, ctx); });
  run("hard 16-bit calls", hard_16_bits);
  run("files", [&](const sb::context& /*ctx*/) {
    release_0_1::files(record, SAMEBITS_TESTS_DIR "/fixtures", "small_stack_draft");
    release_0_2::files(record, SAMEBITS_TESTS_DIR "/fixtures", "small_stack_draft");
  });
  run("sampling", sampling);
  run("images", [&](const sb::context& ctx) { release_0_3::images(record, ctx); });
  run("gradients", [&](const sb::context& ctx) { release_0_3::gradients(record, ctx); });
  run("lstm", [&](const sb::context& ctx) { release_0_3::lstm(record, ctx); });
  const auto deep_paths = [&]<class T>(T /*type*/) {
    run("pairwise sums", long_sums<T, sb::pairwise_t, sb::pairwise_accumulator<T>>);
    run("kahan sums", long_sums<T, sb::kahan_t, sb::kahan_accumulator<T>>);
    run("exact sums", long_sums<T, sb::exact_t, sb::exact_accumulator<T>>);
    run("blocked products", products<T, sb::blocked_t>);
    run("exact products", products<T, sb::exact_t>);
    run("functions", functions<T>);
    run("tensors", tensors<T>);
    run("hard tensors", hard_tensors<T>);
    run("sorting", sorting<T>);
    run("factorizations", factorizations<T>);
    run("scans", scans<T>);
    run("networks", networks<T>);
  };
  deep_paths(0.0F);
  deep_paths(0.0);
  return all_ran ? 0 : 1;
}
