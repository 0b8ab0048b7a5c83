// Prints tests/vectors/derived-v1.txt from the reference alone. A test checks that the two agree.
#include <cinttypes>
#include <cstdio>

#include "reference/rows.hpp"

namespace {

using test::data;
using test::index_t;

template <class T>
void print_digest(const std::vector<T>& values) {
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) digest += test::mix(test::mix(i) ^ test::bits(values[i]));
  std::printf(" %016" PRIx64, digest);
}

template <class T>
void print_elementwise(const char* type, int n, int scale) {
  const auto a = data<T>(13, n, scale);
  const auto b = data<T>(14, n);
  const auto c = data<T>(15, n);
  std::array<std::vector<T>, 11> columns;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto results = reference::elementwise(a[i], b[i], c[i]);
    for (std::size_t f = 0; f < columns.size(); ++f) columns[f].push_back(results[f]);
  }
  std::printf("elementwise %s %d %d", type, n, scale);
  for (const auto& column : columns) print_digest(column);
  std::printf("\n");
}

template <class T>
void print_rows(const char* type, int rows, int cols, int scale) {
  const auto all = data<T>(13, index_t{rows} * cols, scale);
  const auto weight = data<T>(14, cols);
  std::array<std::vector<T>, 5> columns;
  index_t places = 0;
  for (index_t i = 0; i < rows; ++i) {
    const std::vector<T> x(all.begin() + i * cols, all.begin() + (i + 1) * cols);
    const std::vector<T> results[] = {reference::softmax(x),
                                      reference::log_softmax(x),
                                      {reference::logsumexp(x)},
                                      reference::layer_norm<T>(x, weight, data<T>(15, cols), 0x1p-16),
                                      reference::rms_norm<T>(x, weight, 0x1p-16)};
    for (std::size_t f = 0; f < columns.size(); ++f)
      columns[f].insert(columns[f].end(), results[f].begin(), results[f].end());
    places += (i + 1) * reference::argmax(x);
  }
  std::printf("rows %s %d %d %d", type, rows, cols, scale);
  for (const auto& column : columns) print_digest(column);
  std::printf(" %" PRIx64 "\n", places);
}

template <class T>
void print_statistics(const char* type, int n, int scale) {
  const auto x = data<T>(13, n, scale);
  const auto under = [&](auto method) {
    print_digest<T>({reference::mean(method, x), reference::variance(method, x, 1), reference::norm2(method, x)});
  };
  std::printf("statistics %s %d %d", type, n, scale);
  under(samebits::pairwise);
  under(samebits::kahan);
  under(samebits::exact);
  std::printf("\n");
}

template <class T>
void print_all(const char* type) {
  for (const int scale : {-20, 0, 4, 10}) print_elementwise<T>(type, 1001, scale);
  for (const auto [rows, cols, scale] :
       {std::array{3, 1, 0}, {9, 5, 3}, {5, 33, -12}, {4, 100, 8}, {3, 1024, 4}, {2, 2100, 2}})
    print_rows<T>(type, rows, cols, scale);
  const int extreme = sizeof(T) == 4 ? 90 : 900;
  for (const auto [n, scale] : {std::array{0, 0}, {2, 0}, {5000, 0}, {100, extreme}, {100, -extreme}})
    print_statistics<T>(type, n, scale);
  for (const char* kind : {"plain", "causal", "masked", "biased"}) {
    for (const auto [queries, keys, heads, dk, dv] : {std::array{7, 5, 3, 6, 4}, {4, 400, 1, 12, 19}}) {
      std::printf("attention %s %d %d %d %d %d %s", type, queries, keys, heads, dk, dv, kind);
      print_digest(reference::attention<T>({queries, keys, heads, dk, dv, kind}));
      std::printf("\n");
    }
  }
  std::printf("attention %s 2 3 2 300 2 plain", type);
  print_digest(reference::attention<T>({2, 3, 2, 300, 2, "plain"}));
  std::printf("\nattention %s 50 50 1 4 3 causal", type);
  print_digest(reference::attention<T>({50, 50, 1, 4, 3, "causal"}));
  std::printf("\n");
}

}  // namespace

int main() {
  print_all<float>("f32");
  print_all<double>("f64");
}
