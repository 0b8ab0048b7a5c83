// The calls that are the same for the CPU and a GPU. The library's functions are found through the context.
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

// The member of this name would hide the library's.
template <class T, class Context>
void call_attention(const Context& ctx, sb::sequence_view<const T> q, sb::sequence_view<const T> k,
                    sb::sequence_view<const T> v, sb::sequence_view<T> out,
                    const sb::attention_options<number_for<T>>& options) {
  attention(ctx, q, k, v, out, options);
}

template <class Context>
class common_calls : public backend {
 public:
  explicit common_calls(const Context& ctx) : ctx_(ctx) {}

  void linear(std::string_view method, const array& x, const array& weight, const array& bias,
              const array& out) const override {
    with_type(x.type, [&]<class T>(T) { linear_of<T>(method, x, weight, bias, out); });
  }

  void attention(const attention_arguments& given) const override {
    const auto attend = [&]<class E>(E) {
      for_each_run_of_heads<number_for<E>>(given, [&](std::span<const array> all, const auto& options) {
        call_attention<E>(ctx_, all[1].sequence<E>(), all[2].sequence<E>(), all[3].sequence<E>(), all[0].sequence<E>(),
                          options);
      });
    };
    if constexpr (std::same_as<Context, sb::context>) {
      with_stored_type({given.q.type, given.k.type, given.v.type, given.out.type}, attend);
    } else {
      with_type(given.q.type, attend);
    }
  }

  void gru(const gru_arguments& given) const override {
    with_type(given.x.type, [&]<class T>(T) {
      if (!given.out.given())
        return gru_forward(ctx_, given.x.sequence<T>(), given.layers<T>(), given.state.sequence<T>(), given.options);
      gru_forward(ctx_, given.x.sequence<T>(), given.layers<T>(), given.state.sequence<T>(), given.out.sequence<T>(),
                  given.options);
    });
  }

 protected:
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
