// The LSTM and its gradients. samebits/_core.pyi documents them.
#include "../accumulator.hpp"
#include "../on_backend.hpp"
#include "../packed.hpp"

namespace binding {
namespace {

lstm_passes passes_of(arguments& given, nb::handle listed) {
  lstm_passes passes;
  for (const nb::handle each : listed) {
    const std::size_t place = passes.all.size() % lstm_passes::weights_of_pass;
    const char* const name = lstm_passes::names[place];
    passes.all.push_back(place < 2 ? given.in(name, each) : given.optional_in(name, each));
  }
  return passes;
}

lstm_inputs inputs_of(arguments& given, nb::handle x, nb::handle states, nb::handle lengths) {
  lstm_inputs all = {given.in("x", x), given.out("state", states[0]), given.out("cell_state", states[1])};
  if (!lengths.is_none()) all.lengths = given.integers("lengths", lengths).integers();
  return all;
}

void lstm(const sb::context& ctx, nb::handle x, nb::handle states, nb::handle weights, bool bidirectional, bool reverse,
          nb::handle lengths, nb::handle out) {
  arguments given;
  const lstm_inputs all = inputs_of(given, x, states, lengths);
  const lstm_passes passes = passes_of(given, weights);
  const array y = given.out("out", out);
  on_backend(ctx, given, [&](const backend& on) { on.lstm(all, passes, {bidirectional, reverse}, y); });
}

void lstm_backward(const sb::context& ctx, nb::handle x, nb::handle states, nb::handle weights, bool bidirectional,
                   bool reverse, nb::handle lengths, nb::handle d_output, nb::handle d_states, nb::handle d_input,
                   const std::vector<std::optional<accumulator*>>& sums) {
  auto given = arguments::for_cpu();
  const lstm_inputs all = inputs_of(given, x, states, lengths);
  const lstm_passes passes = passes_of(given, weights);
  const array d[] = {given.optional_in("d_output", d_output), given.out("d_state", d_states[0]),
                     given.out("d_cell_state", d_states[1]), given.optional_out("dx", d_input)};
  given.run_with_type(all.x.type, [&]<class T>(T) {
    const auto at = [&](std::size_t i) { return sums_of<T>(sums.at(i).value_or(nullptr)); };
    std::vector<sb::lstm_gradients<T>> gradients;
    for (std::size_t i = 0; i < sums.size(); i += lstm_passes::weights_of_pass)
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
  const lstm_passes passes = passes_of(given, weights);
  return given.run_with_type(passes.all.at(0).type,
                             [&]<class T>(T) { return new packed_lstm{sb::lstm<T>(passes.as<T>(), {bidirectional})}; });
}

void run_lstm(const packed_lstm& layer, const sb::context& ctx, nb::handle x, nb::handle states, nb::handle lengths,
              nb::handle out) {
  auto given = arguments::for_cpu();
  const lstm_inputs all = inputs_of(given, x, states, lengths);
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
