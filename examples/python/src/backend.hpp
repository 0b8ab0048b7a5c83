// The forward operations on arrays, for the CPU or a GPU.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "array.hpp"
#include "attention_pieces.hpp"
#include "scratch_source.hpp"

namespace binding {

struct gru_arguments {
  /// Time-major. `out` may be None.
  array x, state, out;
  /// Four for each pass, with None for a missing bias.
  std::vector<array> weights;
  sb::gru_forward_options options;

  template <class T>
  std::vector<sb::gru_weights<T>> layers() const {
    std::vector<sb::gru_weights<T>> all;
    for (std::size_t i = 0; i + 3 < weights.size(); i += 4)
      all.push_back(
          {weights[i].matrix<T>(), weights[i + 1].matrix<T>(), weights[i + 2].vector<T>(), weights[i + 3].vector<T>()});
    return all;
  }
};

/// In a span, the output comes first.
class backend {
 public:
  virtual ~backend() = default;
  virtual void map(std::string_view name, std::span<array> all) const = 0;
  /// `axes` has a bit for each.
  virtual void map_rows(std::string_view name, const array& x, unsigned axes, const array& weight, const array& bias,
                        double epsilon, const array& out) const = 0;
  /// Likewise. `y` is for dot.
  virtual void reduce(std::string_view name, std::string_view method, const array& x, const array& y, unsigned axes,
                      index_t correction, const array& out) const = 0;
  virtual void gemm(std::string_view method, const array& a, const array& b, double alpha, double beta,
                    const array& out) const = 0;
  virtual void linear(std::string_view method, const array& x, const array& weight, const array& bias,
                      const array& out) const = 0;
  virtual void convert(const array& x, const array& out) const = 0;
  virtual void attention(const attention_arguments& given) const = 0;
  virtual void gru(const gru_arguments& given) const = 0;
};

/// The device is current during `work`. Without a stream, it waits for the device before and after. `scratch` may be
/// null.
void on_cuda(int device, stream_handle stream, const scratch_source* scratch,
             const std::function<void(const backend&)>& work);

inline void require_product_shapes(const array& a, const array& b, const array& out) {
  for (const array* each : {&a, &b, &out}) each->require_rank(2);
  if (b.back(2) != a.back(1)) b.refuse("needs a row for each column of a");
  if (out.back(2) != a.back(2) || out.back(1) != b.back(1)) out.refuse("needs the rows of a and the columns of b");
}

[[noreturn]] inline void refuse_choice(const char* what, std::string_view given, const char* choices) {
  throw std::invalid_argument(std::string(what) + " is '" + std::string(given) + "', but must be " + choices);
}

template <class Visit>
void with_sum_method(std::string_view method, Visit visit) {
  if (method == "pairwise") return visit(sb::pairwise);
  if (method == "kahan") return visit(sb::kahan);
  if (method == "exact") return visit(sb::exact);
  refuse_choice("method", method, "'pairwise', 'kahan' or 'exact'");
}

template <class Visit>
void with_product_method(std::string_view method, Visit visit) {
  if (method == "blocked") return visit(sb::blocked);
  if (method == "exact") return visit(sb::exact);
  refuse_choice("method", method, "'blocked' or 'exact'");
}

}  // namespace binding
