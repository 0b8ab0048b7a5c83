// What a view or a CBLAS-style call costs beside the native call, and what loading a large file takes in memory.
#include <samebits/interop/cblas.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <Eigen/Core>
#include <chrono>
#include <functional>
#include <samebits/gemm.hpp>
#include <samebits/interop/eigen.hpp>
#include <samebits/interop/mdspan.hpp>
#include <samebits/io/npy.hpp>
#include <samebits/io/safetensors.hpp>
#if __has_include(<experimental/mdspan>)
#include <experimental/mdspan>
#endif

#include "support/machine.hpp"
#include "support/median.hpp"

namespace {

namespace sb = samebits;
using task = std::function<void()>;

/// The median ratio of turns that follow each other.
double time_over(const task& way, const task& native, int calls) {
  const auto seconds = [&](const task& work) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::vector<double> ratios(101);
  for (double& ratio : ratios) ratio = seconds(way) / seconds(native);
  return bench::median_of(ratios);
}

void print_row(const std::string& work, double ratio, double target) {
  std::printf("| %s | %.3f | %.2f%s |\n", work.c_str(), ratio, target, ratio > target ? ", SHORT" : "");
}

void time_calls(int n) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(n, n);
  Eigen::MatrixXf c = a;
  const task native = [&] {
    sb::gemm(sb::col_major(a.data(), n, n), sb::col_major(a.data(), n, n), sb::col_major(c.data(), n, n));
  };
  const auto row = [&](const std::string& name, const task& way) {
    print_row(name + ", float GEMM " + std::to_string(n) + ": time over the native call's",
              time_over(way, native, 1 + (1 << 25) / n / n / n), 1.05);
  };
  row("CBLAS-style", [&] {
    samebits_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n, 0, c.data(), n);
  });
  row("Eigen", [&] { sb::gemm(sb::view(a), sb::view(a), sb::view(c)); });
#if __has_include(<experimental/mdspan>)
  namespace md = std::experimental;
  const md::mdspan<const float, md::dextents<int, 2>, md::layout_left> in(a.data(), n, n);
  const md::mdspan<float, md::dextents<int, 2>, md::layout_left> out(c.data(), n, n);
  row("mdspan", [&] { sb::gemm(sb::view(in), sb::view(in), sb::view(out)); });
#endif
}

/// In a process of its own, whose peak is then known.
void measure_load(const std::string& name, const std::filesystem::path& path, const task& load) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    load();
    _exit(0);
  }
  int status = 1;
  rusage usage = {};
  wait4(child, &status, 0, &usage);
  const auto bytes = static_cast<double>(std::filesystem::file_size(path));
  std::filesystem::remove(path);
  if (status != 0) throw std::runtime_error("loading " + name + " failed");
  print_row(name + " of 1 GB: peak memory over its size", 1024 * static_cast<double>(usage.ru_maxrss) / bytes, 1.1);
}

}  // namespace

int main() try {
  std::printf("%s\n\n| work | ratio | target |\n|---|---|---|\n", bench::describe_machine().c_str());
  const auto path = std::filesystem::temp_directory_path() / ("samebits-bench-" + std::to_string(getpid()));
  const std::vector<float> row(25000, 1);
  const auto large = sb::strided(row.data(), 10000, row.size(), 0, 1);
  for (const bool fortran : {false, true}) {
    sb::io::write_npy(path, large, {.fortran_order = fortran, .big_endian = fortran});
    measure_load(fortran ? "big-endian Fortran .npy" : ".npy", path, [&] { sb::io::read_npy<float>(path); });
  }
  sb::io::write_safetensors(path, {{"x", large}});
  measure_load("safetensors", path, [&] { sb::io::safetensors(path).read<float>("x"); });
  for (const int n : {64, 128, 512}) time_calls(n);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
