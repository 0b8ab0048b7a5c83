// What the library asks of each operating system: threads, and files.
#pragma once

#include <samebits/gemm.hpp>
#include <string>

#include "support/data.hpp"
#include "support/modes.hpp"

#if defined(__cpp_exceptions)
#include <fstream>
#include <samebits/io/npy.hpp>
#include <samebits/io/safetensors.hpp>
#endif

namespace test::conformance {

namespace sb = samebits;

/// Each pool starts in another mode, which its workers may inherit, and ends with scratch in their hands.
inline std::string faults_of_threads() {
#if defined(__wasm__) && !defined(__EMSCRIPTEN_PTHREADS__)
  std::printf("SKIPPED: the threads, since this module has none\n");
#else
  constexpr index_t n = 270;
  const auto values = data<float>(1, n * n, -62);
  const auto product = [&](const sb::context& ctx) {
    std::vector<float> c(values.size());
    const auto a = sb::row_major(values.data(), n, n);
    sb::gemm(ctx, a, sb::transposed(a), sb::row_major(c.data(), n, n));
    return bits(c);
  };
  const auto alone = product(sb::context());
  for (const mode each : all_modes) {
    const scoped_mode set(each);
    if (product(sb::context({.threads = 3})) != alone) return "three threads give other bits than one\n";
  }
#endif
  return "";
}

#if defined(__cpp_exceptions)
inline std::string faults_of_saving(const std::string& draft) {
  namespace fs = std::filesystem;
  std::string faults;
  const auto expect = [&](bool is_so, const char* what) { faults += is_so ? "" : what + std::string("\n"); };
  const auto holds = [](const auto& read, const std::vector<float>& saved) {
    return bits(std::vector(read.begin(), read.end())) == bits(saved);
  };
  const auto refusal = [](auto call) -> std::string {
    try {
      call();
    } catch (const sb::io::file_error& error) {
      return error.what();
    }
    return "";
  };
  // No code page of Windows has all these letters.
  fs::path folder = draft;
  folder += u8"-größe-模型";
  fs::remove_all(folder);
  fs::create_directory(folder);
  const fs::path file = folder / u8"веса.npy";
  const auto first = data<float>(1, 5);
  const auto second = data<float>(2, 3);
  sb::io::write_npy(file, first);
  sb::io::write_npy(file, second);
  expect(holds(sb::io::read_npy<float>(file), second), "saving again did not replace the file");
  {
    sb::detail::replacing_file abandoned(file);
    abandoned.write("text", 4);
  }
  expect(holds(sb::io::read_npy<float>(file), second), "an unfinished save changed the file");
  expect(std::distance(fs::directory_iterator(folder), {}) == 1, "saving left a draft behind");

  expect(refusal([&] { sb::io::write_npy(folder / u8"нет" / "a.npy", first); }).find("нет") != std::string::npos,
         "a refusal does not name its path in UTF-8");
  expect(refusal([&] { sb::io::read_npy<float>(folder); }).ends_with("is a folder, not a file"),
         "a folder was not refused as one");

  sb::io::write_safetensors(folder / u8"часть.safetensors", {{"w", first}});
  std::ofstream(folder / "model.safetensors.index.json") << R"({"weight_map": {"w": "часть.safetensors"}})";
  expect(holds(sb::io::safetensors(folder).read<float>("w"), first), "a shard was not found by its name");
  fs::remove_all(folder);
  return faults;
}
#endif

}  // namespace test::conformance
