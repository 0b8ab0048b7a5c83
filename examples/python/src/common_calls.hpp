// The back end for the CPU or a GPU, whose calls are the same. The library's functions are found through the context.
#pragma once

#include "backend.hpp"
#include "pieces.hpp"

namespace binding {

/// Calls `visit(x, out)` with the rows of the two as matrices.
template <class T, class Visit>
void for_each_batch(const array& x, const array& out, Visit visit) {
  x.require_rank(1);
  out.require_leading(x, x.rank - 1, 1);
  array all[] = {out, x};
  for_each_piece(all, x.rank - 1, 1, [&] { visit(all[1].matrix<T>(), all[0].matrix<T>()); });
}

/// The axes whose bits are set, as the library takes them.
class axis_list {
 public:
  explicit axis_list(unsigned bits) {
    for (int axis = 0; axis < array::most_axes && bits >> axis != 0; ++axis) {
      if ((bits >> axis & 1) != 0) axes_[count_++] = axis;
    }
  }

  std::span<const int> operator*() const { return {axes_, count_}; }

 private:
  int axes_[array::most_axes];
  std::size_t count_ = 0;
};

/// Along the last axis, as products of a row and a column.
template <class T, class Context>
void blocked_dots(const Context& ctx, const array& x, const array& y, const array& out) {
  out.require_leading(x, x.rank - 1);
  array all[] = {x, y, out};
  // Axes of length 1 make room for the new one.
  for (int axis = out.rank - 1; axis >= 0; --axis) {
    if (out.shape[axis] == 1) remove_axis(all, axis);
  }
  const int lead = all[2].rank;
  insert_axis(all[0], lead);
  insert_axis(all[1], lead + 1);
  for (int added = 0; added < 2; ++added) insert_axis(all[2], lead);
  gemm(ctx, all[0].tensor<const T>(), all[1].tensor<const T>(), all[2].tensor<T>());
}

/// These take 16-bit arrays, and the sums do not.
inline bool is_row_reduction(std::string_view name) { return name == "argmax" || name == "logsumexp"; }

/// A member would hide the library's function of its name, unless that is declared again.
template <class Context>
class common_calls final : public backend {
 public:
  explicit common_calls(const Context& ctx) : ctx_(ctx) {}

  void map(std::string_view name, std::span<array> all) const override {
    const auto type = [&](std::size_t i) { return all[std::min(i, all.size() - 1)].type; };
    with_stored_type({type(0), type(1), type(2), type(3)}, [&]<class T>(T) {
      const auto in = [&](std::size_t i) { return all[i].tensor<const T>(); };
#define CALL(f, arity)                       \
  if (name == #f && all.size() == arity + 1) \
    return f(ctx_, SAMEBITS_INPUTS_##arity(in(1), in(2), in(3)), all[0].tensor<T>());
      SAMEBITS_EACH_OPERATION(CALL)
#undef CALL
      refuse_choice("name", name, "an elementwise operation of that many inputs");
    });
  }

  void map_rows(std::string_view name, const array& x, unsigned axes, const array& weight, const array& bias,
                double epsilon, const array& out) const override {
    with_stored_type({x.type, weight.type, bias.type, out.type}, [&]<class T>(T) {
      const auto in = x.tensor<const T>();
      const auto y = out.tensor<T>();
      const axis_list along(axes);
      if (name == "softmax") return softmax(ctx_, in, *along, y);
      if (name == "log_softmax") return log_softmax(ctx_, in, *along, y);
      if (name == "layer_norm")
        return layer_norm(ctx_, in, *along, y, {weight.vector<T>(), bias.vector<T>(), number_as<T>(epsilon)});
      if (name == "rms_norm") return rms_norm(ctx_, in, *along, y, {weight.vector<T>(), number_as<T>(epsilon)});
      refuse_choice("name", name, "a row operation");
    });
  }

  void reduce(std::string_view name, std::string_view method, const array& x, const array& y, unsigned axes,
              index_t correction, const array& out) const override {
    if (y.given()) y.require_leading(x, x.rank);
    const axis_list along(axes);
    if (is_row_reduction(name)) {
      return with_stored_type({x.type, out.type}, [&]<class T>(T) {
        if (name == "argmax") return argmax(ctx_, x.tensor<const T>(), *along, out.tensor<index_t>());
        logsumexp(ctx_, x.tensor<const T>(), *along, out.tensor<T>());
      });
    }
    with_type(x.type, [&]<class T>(T) {
      const auto in = x.tensor<const T>();
      const auto result = out.tensor<T>();
      if (name == "dot" && method == "blocked") return blocked_dots<T>(ctx_, x, y, out);
      with_sum_method(method, [&](auto how) {
        if (name == "sum") return sum(ctx_, in, *along, result, how);
        if (name == "mean") return mean(ctx_, in, *along, result, how);
        if (name == "variance") return variance(ctx_, in, *along, result, how, {correction});
        if (name == "norm2") return norm2(ctx_, in, *along, result, how);
        if (name == "dot") return dot(ctx_, in, y.tensor<const T>(), *along, result, how);
        refuse_choice("name", name, "a reduction");
      });
    });
  }

  void gemm(std::string_view method, const array& a, const array& b, double alpha, double beta,
            const array& out) const override {
    using sb::gemm;
    require_product_shapes(a, b, out);
    with_stored_type({a.type, b.type, out.type}, [&]<class T>(T) {
      with_product_method(method, [&](auto how) {
        gemm(ctx_, a.tensor<const T>(), b.tensor<const T>(), out.tensor<T>(), how,
             {number_as<T>(alpha), number_as<T>(beta)});
      });
    });
  }

  void linear(std::string_view method, const array& x, const array& weight, const array& bias,
              const array& out) const override {
    with_stored_type({x.type, weight.type, bias.type, out.type},
                     [&]<class T>(T) { linear_of<T>(method, x, weight, bias, out); });
  }

  void convert(const array& x, const array& out) const override {
    using sb::convert;
    convert(ctx_, x.tensor<const sb::any_float>(), out.tensor<sb::any_float>());
  }

  void attention(const attention_arguments& given) const override {
    using sb::attention;
    with_stored_type({given.q.type, given.k.type, given.v.type, given.out.type}, [&]<class E>(E) {
      for_each_run_of_heads<number_for<E>>(given, [&](std::span<const array> all, const auto& options) {
        attention(ctx_, all[1].sequence<const E>(), all[2].sequence<const E>(), all[3].sequence<const E>(),
                  all[0].sequence<E>(), options);
      });
    });
  }

  void gru(const gru_arguments& given) const override {
    with_type(given.x.type, [&]<class T>(T) {
      if (!given.out.given())
        return gru_forward(ctx_, given.x.sequence<T>(), given.layers<T>(), given.state.sequence<T>(), given.options);
      gru_forward(ctx_, given.x.sequence<T>(), given.layers<T>(), given.state.sequence<T>(), given.out.sequence<T>(),
                  given.options);
    });
  }

  void lstm(const lstm_inputs& given, const lstm_passes& passes, sb::lstm_options form,
            const array& out) const override {
    with_type(given.x.type, [&]<class T>(T) {
      lstm_forward(ctx_, given.x.sequence<const T>(), passes.as<T>(), given.state.sequence<T>(),
                   given.cell_state.sequence<T>(), out.sequence<T>(),
                   {form.bidirectional, form.reverse, given.lengths});
    });
  }

  void convolution(std::string_view method, const array& x, const array& weight, const array& bias,
                   const sb::convolution_options& options, const array& out) const override {
    with_stored_type({x.type, weight.type}, [&]<class W>(W) {
      using T = number_for<W>;
      with_product_method(method, [&](auto how) {
        convolution_forward(ctx_, x.tensor<const T>(), weight.tensor<const W>(), bias.vector<const T>(),
                            out.tensor<T>(), how, options);
      });
    });
  }

  void pool(const array& x, bool averages, const std::optional<sb::pooling_options>& window,
            const array& out) const override {
    with_type(x.type, [&]<class T>(T) {
      const auto in = x.tensor<const T>();
      const auto y = out.tensor<T>();
      if (!window) return averages ? adaptive_average_pool(ctx_, in, y) : adaptive_max_pool(ctx_, in, y);
      averages ? average_pool(ctx_, in, y, *window) : max_pool(ctx_, in, y, *window);
    });
  }

  void channel_norm(const array& x, std::optional<index_t> groups, const norm_arrays& norm, double epsilon,
                    const array& out) const override {
    with_type(x.type, [&]<class T>(T) {
      const auto p = norm.parameters<T>(epsilon);
      groups ? group_norm(ctx_, x.tensor<const T>(), *groups, out.tensor<T>(), {p.weight, p.bias, p.epsilon})
             : batch_norm(ctx_, x.tensor<const T>(), p, out.tensor<T>());
    });
  }

  void cumsum(const array& x, index_t axis, bool reverse, const array& out) const override {
    using sb::cumsum;
    with_type(x.type, [&]<class T>(T) { cumsum(ctx_, x.tensor<const T>(), axis, out.tensor<T>(), {reverse}); });
  }

  void scatter_add(const array& x, index_t axis, const array& indices, const array& y) const override {
    using sb::scatter_add;
    with_type(x.type, [&]<class T>(T) {
      scatter_add(ctx_, x.tensor<const T>(), axis, indices.tensor<const index_t>(), y.tensor<T>());
    });
  }

  void draw(std::string_view name, const sb::random_stream& stream, sb::sample_ids ids, const array& x, double first,
            double second, const array& out) const override {
    with_type(out.type, [&]<class T>(T) {
      const auto y = out.sequence<T>();
      if (name == "uniform") return random_uniform(ctx_, stream, ids, y, {number_as<T>(first), number_as<T>(second)});
      if (name == "normal") return random_normal(ctx_, stream, ids, y, {number_as<T>(first), number_as<T>(second)});
      if (name == "dropout") return dropout(ctx_, stream, ids, x.sequence<T>(), y, {first});
      refuse_choice("name", name, "a distribution");
    });
  }

 private:
  template <class T>
  void linear_of(std::string_view method, const array& x, const array& weight, const array& bias,
                 const array& out) const {
    x.require_rank(1);
    weight.require_rank(2, 2);
    if (x.back(1) != weight.back(1)) x.refuse("must be as wide as weight");
    for_each_batch<T>(x, out, [&](auto rows, auto y) {
      with_product_method(method,
                          [&](auto how) { linear_forward(ctx_, rows, weight.matrix<T>(), bias.vector<T>(), y, how); });
    });
  }

  const Context& ctx_;
};

}  // namespace binding
