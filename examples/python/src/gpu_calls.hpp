// The back end for a GPU, whose calls take at most three axes. Other arrays go to them in pieces.
#pragma once

#include <samebits/cuda.cuh>

#include "common_calls.hpp"

namespace binding {

class gpu_calls : public common_calls<sb::gpu::context> {
 public:
  using common_calls::common_calls;

  void map(std::string_view name, std::span<array> all) const override {
    for (array& in : all.subspan(1)) in = in.broadcast(all[0], all[0].rank);
    with_type(all[0].type, [&]<class T>(T) { for_each_piece(all, all[0].rank, 3, [&] { map_piece<T>(name, all); }); });
  }

  void map_rows(std::string_view name, const array& x, unsigned axes, const array& weight, const array& bias,
                double epsilon, const array& out) const override {
    require_last_axis(x, axes);
    with_type(x.type, [&]<class T>(T) {
      for_each_batch<T>(x, out, [&](sb::matrix_view<const T> in, sb::matrix_view<T> y) {
        if (name == "softmax") return softmax(ctx_, in, y);
        if (name == "log_softmax") return log_softmax(ctx_, in, y);
        if (name == "layer_norm")
          return layer_norm(ctx_, in, y, {weight.vector<T>(), bias.vector<T>(), number_as<T>(epsilon)});
        if (name == "rms_norm") return rms_norm(ctx_, in, y, {weight.vector<T>(), number_as<T>(epsilon)});
        refuse_choice("name", name, "a row operation");
      });
    });
  }

  void reduce(std::string_view name, std::string_view method, const array& x, const array& y, unsigned axes,
              index_t correction, const array& out) const override {
    require_last_axis(x, axes);
    out.require_leading(x, x.rank - 1);
    if (y.given()) y.require_leading(x, x.rank);
    array all[] = {out, x, y.given() ? y : x};
    with_type(x.type, [&]<class T>(T) {
      for_each_piece(all, out.rank, 1, [&] {
        const sb::matrix_view<const T> rows = all[1].matrix<T>();
        if (name == "argmax") return argmax(ctx_, rows, all[0].vector<index_t>());
        if (name == "logsumexp") return logsumexp(ctx_, rows, all[0].vector<T>());
        if (name == "sum")
          return with_sum_method(method, [&](auto how) { row_sums(ctx_, rows, all[0].vector<T>(), how); });
        if (all[0].size() > 0) require_apart(all[0], std::span(all).subspan(1));
        reduce_rows<T>(name, method, rows, all[2].matrix<T>(), correction, all[0].vector<T>());
      });
    });
  }

  void gemm(std::string_view method, const array& a, const array& b, double alpha, double beta,
            const array& out) const override {
    require_product_shapes(a, b, out);

    with_type(a.type, [&]<class T>(T) {
      const auto multiply = [&](sb::matrix_view<const T> left, sb::matrix_view<const T> right, sb::matrix_view<T> c) {
        with_product_method(method, [&](auto how) {
          sb::gpu::gemm<T>(ctx_, left, right, c, how, {number_as<T>(alpha), number_as<T>(beta)});
        });
      };
      array all[] = {out, a.broadcast(out, out.rank - 2, 2), b.broadcast(out, out.rank - 2, 2)};
      if (out.rank > 2 && out.size() > 0) require_apart(out, std::span(&b, 1));
      if (b.rank == 2)
        return for_each_batch<T>(all[1], out, [&](auto rows, auto c) { multiply(rows, b.matrix<T>(), c); });
      for_each_piece(all, out.rank - 2, 0,
                     [&] { multiply(all[1].matrix<T>(), all[2].matrix<T>(), all[0].matrix<T>()); });
    });
  }

 private:
  template <class T>
  void map_piece(std::string_view name, std::span<array> all) const {
    const auto in = [&](std::size_t i) -> sb::sequence_view<const T> { return all[i].sequence<T>(); };
    const sb::sequence_view<T> y = all[0].sequence<T>();
#define CALL(f, arity) \
  if (name == #f && all.size() == arity + 1) return f(ctx_, SAMEBITS_INPUTS_##arity(in(1), in(2), in(3)), y);
    SAMEBITS_EACH_OPERATION(CALL)
#undef CALL
    refuse_choice("name", name, "an elementwise operation of that many inputs");
  }

  template <class T>
  void reduce_rows(std::string_view name, std::string_view method, sb::matrix_view<const T> x,
                   sb::matrix_view<const T> y, index_t correction, sb::vector_view<T> out) const {
    const auto reduce_by = [&]<class Method>(Method how) {
      if (name == "dot") {
        for (index_t i = 0; i < x.rows(); ++i) dot(ctx_, x.row(i), y.row(i), &out[i], how);
        return;
      }
      if constexpr (!std::same_as<Method, sb::blocked_t>) {
        if (name == "mean") return mean(ctx_, x, 1, out, how);
        if (name == "variance") return variance(ctx_, x, 1, out, how, sb::variance_options{correction});
        if (name == "norm2") return norm2(ctx_, x, 1, out, how);
      }
      refuse_choice("name", name, "a reduction");
    };
    name == "dot" && method == "blocked" ? reduce_by(sb::blocked) : with_sum_method(method, reduce_by);
  }

  static void require_last_axis(const array& x, unsigned axes) {
    x.require_rank(1);
    if (axes != 1U << (x.rank - 1)) x.refuse("a GPU works along the last axis alone");
  }
};

}  // namespace binding
