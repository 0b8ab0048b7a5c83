// The small operations between a model's layers, while no gradient is recorded. Decoding one token makes thousands of
// such calls, each of which would spend far longer in Python's frames than in its arithmetic.
#pragma once

#include "cpu_calls.hpp"
#include "exchange.hpp"
#include "import.hpp"

namespace binding {

/// In the order of samebits.torch._shortcuts.Short.
enum class short_call : unsigned char { exact, add, multiply, square, inverse_root, silu, mean };

class inference_shortcut {
 public:
  inference_shortcut(const sb::context& ctx, const exchange_api& api, std::span<PyObject* const> args,
                     nb::handle options)
      : ctx_(ctx), api_(api), args_(args), options_(options) {
    given_.allow_16_bits();
  }

  /// Null unless the call has its usual form.
  nb::object run(short_call call) {
    const array x = given_.in("x", args_[0]);
    if (x.rank == 0 || x.size() == 0 || !is_in_order(x)) return {};
    switch (call) {
      case short_call::add: return has_form(2) ? combine("add", x) : nb::object();
      case short_call::multiply: return has_form(2) ? combine("multiply", x) : nb::object();
      case short_call::square: return has_form(2) && is_integer(1, 2) ? map("multiply", x, x, x) : nb::object();
      case short_call::silu: return has_form(1, "inplace", Py_False) ? map("silu", x, x) : nb::object();
      case short_call::inverse_root: return has_form(1) && !is_16_bit(x.type) ? inverse_root(x) : nb::object();
      case short_call::mean:
        return has_form(2, "keepdim", Py_True) && is_integer(1, -1) && !is_16_bit(x.type) ? mean(x) : nb::object();
      case short_call::exact: break;
    }
    return {};
  }

 private:
  bool has_form(std::size_t count) const { return args_.size() == count && !options_.is_valid(); }
  bool has_form(std::size_t count, const char* option, PyObject* value) const {
    return args_.size() == count && options_.is_valid() && PyDict_Size(options_.ptr()) == 1 &&
           PyDict_GetItemString(options_.ptr(), option) == value;
  }
  bool is_integer(std::size_t place, long value) const {
    int overflow = 0;
    return PyLong_CheckExact(args_[place]) != 0 && PyLong_AsLongAndOverflow(args_[place], &overflow) == value &&
           overflow == 0;
  }

  /// PyTorch gives a contiguous result for such operands.
  static bool is_in_order(const array& a) {
    index_t outer = INT64_MAX;
    for (int axis = 0; axis < a.rank; ++axis) {
      if (a.shape[axis] == 1) continue;
      if (a.strides[axis] <= 0 || a.strides[axis] >= outer) return false;
      outer = a.strides[axis];
    }
    return true;
  }

  template <class... Inputs>
  void map_into(std::string_view name, const array& out, const Inputs&... inputs) {
    array all[] = {out, inputs...};
    given_.run([&] { cpu_calls(ctx_).map(name, all); });
  }

  template <class... Inputs>
  nb::object map(std::string_view name, const array& like, const Inputs&... inputs) {
    new_array out(like, like.back(1));
    map_into(name, out.values(), inputs...);
    return out.hand_over(api_);
  }

  /// One operand must have the result's shape.
  nb::object combine(std::string_view name, const array& x) {
    if (PyFloat_CheckExact(args_[1]) != 0) return map(name, x, x, given_.number("other", args_[1]));
    if (type_of(args_[1]).api == nullptr) return {};
    const array y = given_.in("other", args_[1]);
    if (y.type != x.type || !is_in_order(y)) return {};
    return map(name, y.rank > x.rank || y.size() > x.size() ? y : x, x, y);
  }

  nb::object inverse_root(const array& x) {
    new_array out(x, x.back(1));
    map_into("sqrt", out.values(), x);
    map_into("divide", out.values(), given_.number("one", nb::float_(1.0)), out.values());
    return out.hand_over(api_);
  }

  nb::object mean(const array& x) {
    new_array out(x, 1);
    given_.run_with_type(x.type,
                         [&]<class T>(T) { sb::mean(ctx_, x.tensor<const T>(), -1, out.values().tensor<T>()); });
    return out.hand_over(api_);
  }

  const sb::context& ctx_;
  const exchange_api& api_;
  std::span<PyObject* const> args_;
  /// Null if there are none.
  nb::handle options_;
  arguments given_ = arguments::for_cpu();
};

}  // namespace binding
