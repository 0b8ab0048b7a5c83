// The LSTM and its gradients. samebits/_core.pyi documents them.
#include "../accumulator.hpp"
#include "../import.hpp"
#include "../packed.hpp"

namespace binding {
namespace {

constexpr const char* weight_names[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"};
constexpr std::size_t weights_of_pass = std::size(weight_names);

class lstm_passes {
 public:
  lstm_passes(arguments& given, nb::handle listed) {
    for (const nb::handle each : listed) {
      const char* const name = weight_names[all_.size() % weights_of_pass];
      all_.push_back(all_.size() % weights_of_pass < 2 ? given.in(name, each) : given.optional_in(name, each));
    }
  }

  dtype type() const { return all_.at(0).type; }

  template <class T>
  std::vector<sb::lstm_weights<T>> as() const {
    std::vector<sb::lstm_weights<T>> passes;
    for (std::size_t i = 0; i + weights_of_pass <= all_.size(); i += weights_of_pass) {
      passes.push_back({all_[i].matrix<const T>(), all_[i + 1].matrix<const T>(), all_[i + 2].vector<const T>(),
                        all_[i + 3].vector<const T>(), all_[i + 4].matrix<const T>()});
    }
    return passes;
  }

 private:
  std::vector<array> all_;
};

/// All sequences are time-major.
struct lstm_arguments {
  lstm_arguments(arguments& given, nb::handle input, nb::handle states, nb::handle row_lengths)
      : x(given.in("x", input)), state(given.out("state", states[0])), cell_state(given.out("cell_state", states[1])) {
    if (!row_lengths.is_none()) lengths = given.integers("lengths", row_lengths).integers();
  }

  array x, state, cell_state;
  sb::integers_view lengths = {};
};

void lstm(const sb::context& ctx, nb::handle x, nb::handle states, nb::handle weights, bool bidirectional, bool reverse,
          nb::handle lengths, nb::handle out) {
  auto given = arguments::for_cpu();
  const lstm_arguments all(given, x, states, lengths);
  const lstm_passes passes(given, weights);
  const array y = given.out("out", out);
  given.run_with_type(all.x.type, [&]<class T>(T) {
    sb::lstm_forward(ctx, all.x.sequence<const T>(), passes.as<T>(), all.state.sequence<T>(),
                     all.cell_state.sequence<T>(), y.sequence<T>(), {bidirectional, reverse, all.lengths});
  });
}

void lstm_backward(const sb::context& ctx, nb::handle x, nb::handle states, nb::handle weights, bool bidirectional,
                   bool reverse, nb::handle lengths, nb::handle d_output, nb::handle d_states, nb::handle d_input,
                   const std::vector<std::optional<accumulator*>>& sums) {
  auto given = arguments::for_cpu();
  const lstm_arguments all(given, x, states, lengths);
  const lstm_passes passes(given, weights);
  const array d[] = {given.optional_in("d_output", d_output), given.out("d_state", d_states[0]),
                     given.out("d_cell_state", d_states[1]), given.optional_out("dx", d_input)};
  given.run_with_type(all.x.type, [&]<class T>(T) {
    const auto at = [&](std::size_t i) { return sums_of<T>(sums.at(i).value_or(nullptr)); };
    std::vector<sb::lstm_gradients<T>> gradients;
    for (std::size_t i = 0; i < sums.size(); i += weights_of_pass)
      gradients.push_back({at(i), at(i + 1), at(i + 2), at(i + 3), at(i + 4)});
    sb::lstm_tape<T> tape;
    tape.forward(ctx, all.x.sequence<const T>(), passes.as<T>(), all.state.sequence<T>(), all.cell_state.sequence<T>(),
                 {}, {bidirectional, reverse, all.lengths});
    tape.backward(ctx, d[0].sequence<const T>(), d[1].sequence<T>(), d[2].sequence<T>(), d[3].sequence<T>(), gradients);
  });
}

template <class T>
using lstm_layer = sb::lstm<T>;
using packed_lstm = packed<lstm_layer>;

packed_lstm* pack_lstm(nb::handle weights, bool bidirectional) {
  auto given = arguments::for_cpu();
  const lstm_passes passes(given, weights);
  return given.run_with_type(passes.type(),
                             [&]<class T>(T) { return new packed_lstm{sb::lstm<T>(passes.as<T>(), {bidirectional})}; });
}

void run_lstm(const packed_lstm& layer, const sb::context& ctx, nb::handle x, nb::handle states, nb::handle lengths,
              nb::handle out) {
  auto given = arguments::for_cpu();
  const lstm_arguments all(given, x, states, lengths);
  const array y = given.out("out", out);
  given.run_with_type(all.x.type, [&]<class T>(T) {
    layer.as<T>()(ctx, all.x.sequence<const T>(), all.state.sequence<T>(), all.cell_state.sequence<T>(),
                  y.sequence<T>(), {all.lengths});
  });
}

}  // namespace

void bind_lstm(nb::module_& module) {
  define(module, "lstm", lstm);
  define(module, "lstm_backward", lstm_backward);
  nb::class_<packed_lstm>(module, "PackedLstm")
      .def(nb::new_(&pack_lstm))
      .def("__call__", run_lstm, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace binding
