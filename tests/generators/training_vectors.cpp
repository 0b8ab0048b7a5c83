// Prints tests/vectors/training-v1.txt from the reference alone. A test checks that the two agree.
#include <cinttypes>
#include <cstdio>

#include "reference/gru_backward.hpp"
#include "reference/optimizers.hpp"
#include "reference/random.hpp"

namespace {

template <class T>
void print_training(const char* type) {
  const std::pair<const char*, std::vector<test::index_t>> lines[] = {{"random", {1, 3, 300, 0}},
                                                                      {"random", {3, 5, 7, 1}},
                                                                      {"random", {2, 2, 9, 1099511627773}},
                                                                      {"layers", {1, 9, 37, 5, 0}},
                                                                      {"layers", {3, 11, 20, 18, 0}},
                                                                      {"layers", {3, 11, 20, 18, 2}},
                                                                      {"layers", {20, 35, 3, 2, 16}},
                                                                      {"recurrent", {5, 17, 1, 0, 0, 4, 6, 0}},
                                                                      {"recurrent", {3, 4, 2, 2, 0, 5, 7, 0}},
                                                                      {"recurrent", {3, 4, 3, 1, 1, 5, 7, 0}},
                                                                      {"recurrent", {3, 9, 2, 2, 1, 5, 7, 2}},
                                                                      {"recurrent", {2, 2, 1, 0, 0, 30, 20, 16}},
                                                                      {"updates", {1, 1}},
                                                                      {"updates", {37, 1}},
                                                                      {"updates", {1100, 77}},
                                                                      {"updates", {20, 1000000}}};
  for (const auto& [name, numbers] : lines) {
    std::printf("%s %s", name, type);
    for (const test::index_t number : numbers) std::printf(" %" PRId64, number);
    std::printf(" %016" PRIx64 "\n", test::digest_of(test::with_training_case<T>(
                                         name, numbers, [](const auto& c) { return reference::results(c); })));
  }
}

}  // namespace

int main() {
  print_training<float>("f32");
  print_training<double>("f64");
}
