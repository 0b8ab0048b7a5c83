// Times each plan that the tuning table allows, and some tiles that it lacks, beside the plan that the library chooses.
// All must give the same bits. With --all it lists every time, and not just the best.
#include <cstring>
#include <samebits/cuda.cuh>

#include "gru_problem.cuh"
#include "stopwatch.cuh"

namespace {

namespace sb = samebits;
namespace device = sb::detail::device;
using bench::device_array;
using device::tile_list;
using device::tile_shape;
using device::totals_in;
using std::to_string;

constexpr auto shared = totals_in::shared_memory;
using other_float_tiles =
    tile_list<tile_shape<128, 128, 8, 8, 8, 4, 2, shared>, tile_shape<128, 128, 8, 8, 16, 3, 1>,
              tile_shape<128, 256, 8, 16, 8, 4, 1, shared>, tile_shape<256, 128, 16, 8, 8, 4, 1, shared>,
              tile_shape<128, 256, 8, 16, 8, 4, 1, totals_in::result>, tile_shape<128, 128, 8, 16, 8, 4, 2, shared>,
              tile_shape<128, 128, 16, 8, 8, 4, 2, totals_in::result>, tile_shape<64, 128, 8, 8, 8, 4, 3, shared>,
              tile_shape<64, 128, 8, 8, 16, 3, 2>, tile_shape<64, 64, 8, 4, 16, 3, 3>,
              tile_shape<64, 96, 4, 12, 16, 4, 2>, tile_shape<32, 64, 4, 4, 16, 4, 4>,
              tile_shape<32, 32, 4, 2, 32, 4, 4>, tile_shape<16, 16, 2, 1, 32, 6, 4>,
              tile_shape<16, 128, 4, 4, 16, 4, 4>, tile_shape<8, 128, 8, 1, 16, 6, 4>,
              tile_shape<8, 256, 8, 2, 16, 4, 3>, tile_shape<4, 128, 4, 1, 32, 3, 4>>;
using other_double_tiles =
    tile_list<tile_shape<128, 128, 8, 8, 8, 3, 1, shared>, tile_shape<128, 128, 8, 8, 8, 3, 1, totals_in::result>,
              tile_shape<128, 64, 8, 4, 8, 4, 1>, tile_shape<64, 64, 8, 4, 8, 4, 2>, tile_shape<32, 32, 4, 2, 16, 4, 4>,
              tile_shape<8, 128, 8, 1, 16, 3, 4>>;

bool lists_all = false;

/// The plans for one piece of work.
template <class T>
class trial {
 public:
  trial(std::string work, const device_array<T>& results, const bench::task& chosen)
      : work_(std::move(work)), results_(results) {
    chosen();
    expected_ = results.fetch();
    chosen_time_ = best_time_ = time_of(chosen);
  }

  void add(const std::string& plan, sb::index_t estimated_cycles, const bench::task& run) {
    CHECKED(cudaMemset(results_.data(), 0xff, results_.bytes()));
    run();
    if (std::memcmp(results_.fetch().data(), expected_.data(), results_.bytes()) != 0)
      throw std::runtime_error(work_ + " has other bits with " + plan);
    const double time = time_of(run);
    if (lists_all)
      std::printf("%s; %s; %" PRId64 " cycles; %.1f us\n", work_.c_str(), plan.c_str(), estimated_cycles, time);
    if (time >= best_time_) return;
    best_ = plan;
    best_time_ = time;
  }

  void print() const {
    std::printf("| %s | %.1f | %.1f | %s |\n", work_.c_str(), chosen_time_, best_time_, best_.c_str());
  }

 private:
  static double time_of(const bench::task& run) {
    static const bench::stopwatch watch;
    const int calls = watch.calls_within(1500, run);
    return std::min(watch.microseconds(run, calls), watch.microseconds(run, calls));
  }

  std::string work_;
  const device_array<T>& results_;
  std::vector<T> expected_;
  double chosen_time_;
  double best_time_;
  std::string best_ = "the chosen one";
};

template <class Shape>
std::string name_of_tile() {
  std::string name = "tile";
  for (const int size : {Shape::rows, Shape::cols, Shape::thread_rows, Shape::thread_cols, Shape::depth, Shape::stages,
                         Shape::blocks, static_cast<int>(Shape::totals)})
    name += " " + to_string(size);
  return name;
}

/// With `as_linear`, B is stored as a linear layer's weights are.
template <class T>
void sweep_product(const sb::gpu::context& ctx, int m, int n, int k, bool as_linear) {
  const device_array<T> a(m * k, 1, -1, 1);
  const device_array<T> b(k * n, 2, -1, 1);
  const device_array<T> c(m * n);
  const auto whole = device::oriented(device::gemm_product<T>(
      sb::row_major(a.data(), m, k), as_linear ? sb::col_major(b.data(), k, n) : sb::row_major(b.data(), k, n),
      sb::row_major(c.data(), m, n), 1, 0));
  const device::product_size size = {whole.c.rows(), whole.c.cols(), k};
  auto q = sb::detail::gpu_access::queue("sweep", ctx);
  trial<T> plans(std::string(sizeof(T) == 4 ? "float " : "double ") + (as_linear ? "linear " : "GEMM ") + to_string(m) +
                     " x " + to_string(n) + " x " + to_string(k),
                 c, [&] { device::multiply(q, whole, sb::blocked); });
  const auto add_plans = [&]<class Shape>(Shape /*shape*/, int place) {
    // Such tiles would be far too many.
    if (size.rows > 128 * Shape::rows) return;
    device::for_each_plan<T, Shape>(
        q.limits(), size, device::tuning::most_partial_bytes, place, [&](const device::product_plan& plan) {
          plans.add(name_of_tile<Shape>() + ", " + to_string(plan.blocks_at_once) + " blocks at once", plan.cycles,
                    [&] { device::multiply_in_tiles<Shape>(q, whole, plan.blocks_at_once); });
        });
  };
  device::for_each_tile(device::tuning::product_tiles<T>(), add_plans);
  device::for_each_tile(std::conditional_t<sizeof(T) == 4, other_float_tiles, other_double_tiles>(), add_plans);
  plans.print();
}

void sweep_gru(const sb::gpu::context& ctx, const bench::gru_problem& problem) {
  using step = sb::detail::gru_equations::reset_after;
  using plan = device::resident_plan<float, step>;
  const std::array passes = {problem.weights()};
  const auto shape = sb::detail::check_gru_weights<float>("sweep", passes, false, false, sb::reset::after);
  auto q = sb::detail::gpu_access::queue("sweep", ctx);
  const auto run = [&](auto replan) {
    device::run_network<step, float>(q, shape, passes,
                                     {problem.inputs(), {problem.cleared_state()}, problem.outputs(), {}}, replan);
  };
  trial<float> plans(problem.name(), problem.y, [&] { run(device::keep_plan()); });
  const device::layer_sizes sizes = {problem.hidden, problem.batch, problem.steps, 1};
  const sb::index_t stepwise = device::stepwise_plan<float, step>(q.limits(), sizes).cycles();
  plans.add("stepwise", stepwise, [&] { run([](auto& layers) { layers.resident.reset(); }); });
  plan::for_each(q.limits(), sizes, [&](const plan& each) {
    if (each.cycles() > 2 * stepwise) return;
    const device::resident_shape& s = each.shape();
    plans.add("resident " + to_string(s.units) + " units " + to_string(s.rows) + " rows, share " +
                  to_string(s.share.lines) + " x " + to_string(s.share.rows),
              each.cycles(), [&] { run([&](auto& layers) { layers.resident = each; }); });
  });
  plans.print();
}

void sweep_all() {
  sb::gpu::workspace space(std::int64_t{128} << 20);
  const sb::gpu::context ctx({.scratch = &space});
  std::printf("| work | chosen, us | best, us | best plan |\n|---|---|---|---|\n");
  for (const int side : {128, 256, 512, 768, 1024, 1536, 2048, 3000, 4096})
    sweep_product<float>(ctx, side, side, side, false);
  for (const int rows : {1, 8, 16, 32, 64, 128, 512}) sweep_product<float>(ctx, rows, 4096, 4096, true);
  for (const int rows : {1, 16}) sweep_product<float>(ctx, rows, 4096, 4096, false);
  for (const auto [m, n, k] : {std::array{64, 3072, 1024},
                               {3200, 3072, 1024},
                               {1600, 768, 256},
                               {320, 6, 256},
                               {1, 768, 768},
                               {128, 768, 3072},
                               {64, 64, 65536},
                               {4096, 4096, 64}})
    sweep_product<float>(ctx, m, n, k, true);
  for (const int side : {256, 512, 1024, 2048}) sweep_product<double>(ctx, side, side, side, false);
  for (const int rows : {1, 16, 64}) sweep_product<double>(ctx, rows, 4096, 4096, true);
  for (const auto [input, hidden, steps, batch] : {std::array{256, 2, 10, 32},
                                                   {64, 64, 50, 32},
                                                   {128, 128, 50, 64},
                                                   {256, 256, 50, 1},
                                                   {256, 256, 50, 32},
                                                   {256, 256, 50, 256},
                                                   {256, 256, 1, 32},
                                                   {512, 512, 50, 32},
                                                   {1024, 1024, 50, 1},
                                                   {1024, 1024, 50, 16},
                                                   {1024, 1024, 50, 64}})
    sweep_gru(ctx, {input, hidden, steps, batch});
}

}  // namespace

int main(int argc, char** argv) try {
  lists_all = argc == 2 && std::string(argv[1]) == "--all";
  if (argc > 1 && !lists_all) throw std::invalid_argument("usage: bench/run gpu sweep [--all]");
  if (bench::has_device()) sweep_all();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
