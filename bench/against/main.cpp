// The working tree beside an earlier commit, in turns. It fails if their bits differ.
// usage: against EARLIER_MODULE PRESENT_MODULE [WORD...]
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "against/rows.hpp"

namespace bench {
namespace {

const std::vector<shared_row>& rows_of(const char* module) {
  void* const handle = dlopen(module, RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started.
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<decltype(&shared_rows)>(dlsym(handle, "shared_rows"))();
}

std::vector<std::byte> result_of(const shared_row& row, void* problem) {
  const std::span<std::byte> outputs = row.outputs(problem);
  std::ranges::fill(outputs, std::byte{0});
  row.make_task(problem)();
  return {outputs.begin(), outputs.end()};
}

/// Returns whether the bits agree.
bool report(const shared_row& earlier, const shared_row& present) {
  const std::shared_ptr<void> problem = present.make_problem();
  const bool agree = result_of(earlier, problem.get()) == result_of(present, problem.get());
  add_case("earlier " + present.name, [&] { return earlier.make_task(problem.get()); });
  add_case("present " + present.name, [&] { return present.make_task(problem.get()); });
  const paired_ratio speed = pair_cases({"earlier " + present.name}, {"present " + present.name}, NAN);
  std::printf("%-56s speed %.2f, from %.2f to %.2f%s%s\n", present.name.c_str(), speed.median, speed.low, speed.high,
              speed.high < 0.98 ? ": SLOWER" : "", agree ? "" : ": OTHER BITS");
  std::fflush(stdout);
  return agree;
}

bool run(const char* earlier_module, const char* present_module, std::span<char*> words) {
  const std::vector<shared_row>& earlier = rows_of(earlier_module);
  const std::vector<shared_row>& present = rows_of(present_module);
  int count = 0;
  bool agree = true;
  for (std::size_t i = 0; i < present.size(); ++i) {
    const auto is_held = [&](const char* word) { return present[i].name.find(word) != std::string::npos; };
    if (!words.empty() && std::ranges::none_of(words, is_held)) continue;
    agree = report(earlier[i], present[i]) && agree;
    ++count;
  }
  if (count == 0) throw std::invalid_argument("no row's name holds one of the words");
  return agree;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: against EARLIER_MODULE PRESENT_MODULE [WORD...]");
  return bench::run(argv[1], argv[2], {argv + 3, argv + argc}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
