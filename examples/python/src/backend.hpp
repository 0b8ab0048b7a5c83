// The forward operations on arrays, for the CPU or a GPU.
#pragma once

#include <optional>
#include <string_view>

#include "array.hpp"
#include "attention_pieces.hpp"
#include "layer_arguments.hpp"

namespace binding {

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
  virtual void lstm(const lstm_inputs& given, const lstm_passes& passes, sb::lstm_options form,
                    const array& out) const = 0;
  virtual void convolution(std::string_view method, const array& x, const array& weight, const array& bias,
                           const sb::convolution_options& options, const array& out) const = 0;
  /// Without a window, it is adaptive.
  virtual void pool(const array& x, bool averages, const std::optional<sb::pooling_options>& window,
                    const array& out) const = 0;
  /// Without groups, it is a batch norm.
  virtual void channel_norm(const array& x, std::optional<index_t> groups, const norm_arrays& norm, double epsilon,
                            const array& out) const = 0;
  virtual void cumsum(const array& x, index_t axis, bool reverse, const array& out) const = 0;
  virtual void scatter_add(const array& x, index_t axis, const array& indices, const array& y) const = 0;
  /// `first` and `second` are the distribution's parameters. `x` is for dropout.
  virtual void draw(std::string_view name, const sb::random_stream& stream, sb::sample_ids ids, const array& x,
                    double first, double second, const array& out) const = 0;
};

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
