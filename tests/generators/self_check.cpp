// Prints include/samebits/detail/self_check/expected.hpp from the reference alone. A test checks that the two agree.
//
// An elementwise operation has its digests in its own entry. Where those are not the reference's, this prints the right
// ones as an error.
#include <cinttypes>
#include <cstdio>
#include <map>
#include <samebits/detail/elementwise/formula/operation_list.hpp>
#include <set>

#include "reference/categories.hpp"
#include "reference/formulas.hpp"
#include "reference/grouped_attention.hpp"
#include "reference/gru_backward.hpp"
#include "reference/images/norms_backward.hpp"
#include "reference/images/pooling.hpp"
#include "reference/images/resampling.hpp"
#include "reference/optimizers.hpp"
#include "reference/qr.hpp"
#include "reference/random.hpp"
#include "reference/recurrent/lstm_backward.hpp"
#include "reference/rotary.hpp"
#include "reference/scans.hpp"
#include "reference/sixteen_bits.hpp"
#include "reference/sorting.hpp"

namespace {

namespace ref = reference;
using test::data;
using test::index_t;

template <class T>
class digests {
 public:
  digests() {
    add_sums();
    add_scans();
    add_products();
    add_axes();
    add_functions();
    add_sorting();
    add_qr();
    add_recurrent(0, ", reset after");
    add_recurrent(1, ", reset before");
    add_lstm();
    add_images();
    add_language();
    add_training();
    add_categories();
    // These come last, since double has no such cases.
    if constexpr (std::is_same_v<T, float>) {
      add_16_bits<samebits::bfloat16>(", bfloat16");
      add_16_bits<samebits::float16>(", float16");
    }
  }

  std::vector<std::pair<std::string, std::uint64_t>> all;

 private:
  using values = std::vector<T>;

  void add(const std::string& name, const values& results) {
    all.emplace_back(name, test::digest_of({test::widened(results)}));
  }

  void add(const std::string& name, const test::outputs& from, std::initializer_list<std::size_t> places) {
    test::outputs chosen;
    for (const std::size_t place : places) chosen.push_back(from.at(place));
    all.emplace_back(name, test::digest_of(chosen));
  }

  void add_sums() {
    const values x = data<T>(1, 1100);
    const values y = data<T>(2, 1100);
    for (const auto& [name, factors] : {std::pair<std::string, values>{"sum", {}}, {"dot", y}}) {
      add(name + ", pairwise", {ref::sum(samebits::pairwise, x, factors)});
      add(name + ", kahan", {ref::sum(samebits::kahan, x, factors)});
      add(name + ", exact", {ref::exact_sum(x, factors)});
    }
    add("dot, blocked", ref::gemm<T>(1, 1, 1100, 1, x, y, 0, {0}));
    add("mean", {ref::mean(samebits::pairwise, x)});
    add("variance", {ref::variance(samebits::pairwise, x, 1)});
    add("norm2", {ref::norm2(samebits::pairwise, x)});
    add("exact_accumulator", {ref::exact_sum(x)});
    for (const bool rows : {true, false}) {
      values sums;
      for (std::size_t line = 0; line < 20; ++line) {
        values terms(55);
        for (std::size_t k = 0; k < 55; ++k) terms[k] = x[rows ? 55 * line + k : line + 20 * k];
        sums.push_back(ref::sum(samebits::pairwise, terms));
      }
      add(rows ? "row_sums" : "col_sums", sums);
    }
  }

  void add_scans() {
    const auto joined = [](values a, const values& b) {
      a.insert(a.end(), b.begin(), b.end());
      return a;
    };
    values x = data<T>(40, 1100);
    x[500] = data<T>(41, 1, -90)[0];
    add("cumsum", joined(ref::cumsum(x, {1, 1100, 1}), ref::cumsum(x, {100, 11, 1}, true)));

    ref::indexed<T> rows = {{}, {1, 100, 11}, 3};
    ref::indexed<T> singles = {{}, {1, 1100, 1}, 3};
    for (std::uint64_t i = 0; i < 1100; ++i) {
      rows.indices.push_back(static_cast<index_t>(test::mix(i / 11) % 3));
      singles.indices.push_back(static_cast<index_t>(test::mix(i) % 3));
    }
    const values each = data<T>(42, 36);
    add("gather", rows.gather(each));
    add("segment_mean_backward", rows.segment_mean_backward(each));
    add("segment_max_backward", rows.segment_extreme_backward(x, each, true));
    add("segment_min_backward", rows.segment_extreme_backward(x, each, false));
    add("scatter_add", joined(rows.scatter_add(x, each), singles.scatter_add(x, {each.begin() + 33, each.end()})));
    add("segment_sum", joined(rows.segment_sum(x), singles.segment_sum(x)));
    add("segment_mean", joined(rows.segment_mean(x), singles.segment_mean(x)));
    add("segment_max", joined(rows.segment_extreme(x, true), singles.segment_extreme(x, true)));
    add("segment_min", joined(rows.segment_extreme(x, false), singles.segment_extreme(x, false)));
  }

  void add_products() {
    const values a = data<T>(3, 1820);
    const values b = data<T>(4, 4940);
    add("gemm, blocked", ref::gemm<T>(7, 19, 260, -1.375, a, b, 0.75, data<T>(5, 133)));
    add("gemm, blocked, few columns", ref::gemm<T>(7, 2, 260, -1.375, a, b, 0.75, data<T>(5, 14)));
    add("gemm, exact", ref::exact_gemm<T>(3, 5, 70, -1.375, a, b, 0.75, data<T>(5, 15)));
    add("linear", ref::linear(3, 260, 5, a.data(), b, data<T>(5, 5)));
    add("exact_matrix", ref::exact_gemm<T>(3, 5, 70, 1, a, b, 0, values(15)));
    add("gemm_plan", ref::gemm<T>(3, 5, 7, 1, a, b, 0, values(15)));
  }

  void add_axes() {
    const values x = data<T>(1, 1100);
    const auto line = [](const values& from, std::size_t first, std::size_t count, std::size_t step) {
      return ref::mapped(values(count), [&](T /*zero*/, std::size_t i) { return from[first + i * step]; });
    };
    const values inner = ref::mapped(
        values(20), [&](T /*zero*/, std::size_t i) { return ref::sum(samebits::pairwise, line(x, 55 * i, 55, 1)); });
    add("sum, several axes", ref::mapped(values(5), [&](T /*zero*/, std::size_t i) {
          return ref::sum(samebits::pairwise, line(inner, i, 4, 5));
        }));
    add("softmax, first axis",
        ref::mapped(x, [&](T /*value*/, std::size_t i) { return ref::softmax(line(x, i % 275, 4, 275))[i / 275]; }));
    add("gemm, batched", ref::gemm<T>(20, 3, 55, 1, x, x, 0, values(60)));
  }

  void add_language() {
    using test::widened;
    test::attention_case<T> c = {5, 7, 2, 6, 4, "causal"};
    c.k.resize(42);
    c.v.resize(28);
    c = ref::ungrouped(c, 1, 3);
    add("attention, grouped", ref::attention(c));
    add("key_value_cache", ref::attention(c));
    const auto [dq, dk, dv] = ref::attention_backward(c, 1, data<T>(19, 40));
    add("attention_backward", {widened(dq), widened(dk), widened(dv)}, {0, 1, 2});

    std::vector<index_t> positions(5);
    for (std::size_t i = 0; i < 5; ++i) positions[i] = static_cast<index_t>(test::mix(i) % (1 << 24));
    const values frequencies = ref::rotary_frequencies<T>(10000, 3);
    add("rotary", {widened(frequencies), widened(ref::rotary(c.q, positions, frequencies, {2}, false))}, {0, 1});
    add("rotary_backward", ref::rotary(c.q, positions, frequencies, {2, samebits::pairing::adjacent}, true));
  }

  template <class H>
  void add_16_bits(const std::string& type) {
    values wide = data<T>(40, 75, 19);
    for (std::size_t i = 0; i < 25; ++i) wide[i] = test::scaled(wide[i], -33);
    for (std::size_t i = 25; i < 50; ++i)
      wide[i] = test::from_bits<T>(test::bits(wide[i]) >> 16 << 16 | (i % 2 == 0 ? 0x8000 : 0x1000));
    const std::vector<H> stored = ref::narrow<H>(wide);
    all.emplace_back("convert" + type, test::digest_of({test::widened(stored), test::widened(ref::widen(stored))}));

    const values x = data<T>(41, 2489);
    const values weight = ref::widen(ref::narrow<H>(x));
    const auto by_rows = test::widened(ref::linear<T>(1, 19, 131, x.data(), weight, {}));
    const auto by_columns = test::widened(ref::gemm<T>(1, 131, 19, 1, x, weight, 0, values(131)));
    all.emplace_back("products" + type, test::digest_of({by_rows, by_rows, by_columns}));
  }

  void add_functions() {
    const values a = data<T>(13, 37, 4);
    const values b = data<T>(14, 37);
    const values c = data<T>(15, 37);
    for (const auto& [name, f] : {std::pair{"exp", &ref::exp<T>},
                                  {"log", &ref::log<T>},
                                  {"tanh", &ref::tanh<T>},
                                  {"sigmoid", &ref::sigmoid<T>},
                                  {"erf", &ref::erf<T>}})
      add(name, ref::mapped(a, [function = f](T x, std::size_t /*i*/) { return function(x); }));
    std::size_t column = 0;
    for (const char* name :
         {"gelu", "gelu_tanh", "silu", "relu", "sqrt", "add", "subtract", "multiply", "divide", "fma", "lerp"}) {
      add(name, ref::mapped(a, [&](T x, std::size_t i) { return ref::elementwise(x, b[i], c[i])[column]; }));
      ++column;
    }
    add_formulas(a, b, c);
    add("softmax", ref::softmax(a));
    add("log_softmax", ref::log_softmax(a));
    add("layer_norm", ref::layer_norm<T>(a, b, c, static_cast<T>(1e-5)));
    add("rms_norm", ref::rms_norm<T>(a, b, static_cast<T>(1e-5)));
    add("logsumexp", {ref::logsumexp(a)});
    add("argmax", {{static_cast<std::uint64_t>(ref::argmax(a))}}, {0});
    add("subnormal results",
        ref::mapped(data<T>(13, 37, sizeof(T) == 4 ? -63 : -511), [](T x, std::size_t /*i*/) { return x * x; }));
    add("attention", ref::attention<T>({5, 7, 2, 6, 4, "causal"}));
  }

  void add_sorting() {
    values x = data<T>(30, 302);
    std::copy_n(x.begin(), 151, x.begin() + 151);
    std::vector<index_t> order = ref::sorted_order(x, false);
    add("sort", ref::mapped(x, [&](T /*value*/, std::size_t i) { return x.data()[order[i]]; }));
    add("argsort", {test::widened(order)}, {0});
    order = ref::sorted_order(x, true);
    order.resize(7);
    add("topk", {test::widened(order)}, {0});
  }

  void add_qr() {
    const ref::qr<T> found(data<T>(32, 1258), 37, 34, 34, false);
    add("qr", {test::widened(found.q), test::widened(found.r)}, {0, 1});
  }

  void add_categories() {
    const test::random_case<T> c = {1, 2, 3, 0};
    const ref::stream stream(c.seed, c.purpose, c.epoch);
    const values weights = ref::mapped(data<T>(31, 600), [](T x, std::size_t /*i*/) { return std::abs(x); });
    std::vector<index_t> drawn;
    for (index_t i = 0; i < 2; ++i) {
      const ref::categories row(values(weights.begin() + 300 * i, weights.begin() + 300 * (i + 1)));
      for (index_t j = 0; j < 3; ++j) drawn.push_back(row.at(stream.fraction(c.ids.data()[i], j)));
    }
    add("random_categorical", {test::widened(drawn)}, {0});
  }

  /// The derivatives of the functions of one argument have inputs of their own.
  void add_formulas(const values& a, const values& b, const values& c) {
#define NAME_OF(name) std::string(#name) + "_backward",
    const std::set<std::string> derivatives = { SAMEBITS_EACH_DERIVATIVE(NAME_OF) };
#undef NAME_OF
    const values x = data<T>(20, 57, 2);
    const values dy = data<T>(21, 57);
    for (const auto& [name, formula] : ref::formulas<T>()) {
      const ref::formula<T> f = formula;
      add(name, derivatives.contains(name)
                    ? ref::mapped(x, [&](T v, std::size_t i) { return ref::canonical(f(v, dy[i], 0)); })
                    : ref::mapped(a, [&](T v, std::size_t i) { return ref::canonical(f(v, b[i], c[i])); }));
    }
  }

  void add_recurrent(index_t before, const std::string& form) {
    const test::recurrent_case<T> c = {5, 9, 1, 0, before, 3, 3, 2};
    const test::outputs found = ref::results(c);
    add("gru" + form, found, {0, 1});
    values h = data<T>(25, 9);
    ref::gru_step<T>(c.net.passes[0], 9, c.net.options.reset, c.x.data(), h.data());
    add("gru_cell" + form, h);
    add("gru_tape" + form, found, {2, 3, 4, 5});
  }

  void add_lstm() {
    const auto net = test::lstm_model<T>{5, 9, 4}.filled_by(test::source<T>());
    const values x = data<T>(25, 45);
    values h = data<T>(26, 12);
    values c = data<T>(27, 27);
    std::vector<ref::lstm_record<T>> steps;
    const values out = ref::lstm(net, 3, {3, 3, 3}, x, h, c, &steps);
    add("lstm", {test::widened(out), test::widened(h), test::widened(c)}, {0, 1, 2});
    const auto exact = ref::lstm_backward<T>(net, steps, {3, 3, 0}, out, {{}, h, c});
    const auto ordered = ref::lstm_backward<T>(net, steps, {3, 3, 2}, out, {{}, h, c});
    add("lstm_tape",
        {test::widened(exact.input), test::widened(exact.state), test::widened(exact.cell_state), exact.weights[0][0],
         ordered.weights[0][4]},
        {0, 1, 2, 3, 4});
    h = data<T>(26, 9);
    c = data<T>(27, 9);
    ref::lstm_step(test::lstm_model<T>{5, 9}.filled_by(test::source<T>()), 0, x.data(), h.data(), c.data());
    add("lstm_cell", {test::widened(h), test::widened(c)}, {0, 1});
  }

  void add_images() {
    const test::shape large = {1, 18, 3, 5};
    const test::shape small = {1, 18, 2, 3};
    const values x = data<T>(30, 270);
    const values dy = data<T>(31, 108);
    const values weight = data<T>(32, 324);
    const values others = data<T>(33, 18);
    using test::widened;
    for (const index_t inputs : {2, 1}) {
      const ref::convolution_shape s = {large, {18, inputs, 3, 3}, small, {{2, 1, 1, 1}, {2, 1, 1, 1}}, 18 / inputs};
      add(inputs == 1 ? "convolution, depthwise" : "convolution",
          {widened(ref::convolution(s, x, weight, others)), widened(ref::convolution<T>(s.reversed(), dy, weight, {})),
           widened(ref::weight_gradient(s, x, dy, 0, 1))},
          {0, 1, 2});
    }
    const ref::convolution_shape pointwise = {large, {18, 18, 1, 1}, small, {{2, 0, 0, 1}, {2, 0, 0, 1}}, 1};
    add("convolution, packed", ref::mapped(ref::convolution(pointwise, x, weight, others),
                                           [](T v, std::size_t /*i*/) { return v <= 0 ? 0 : v; }));
    for (const ref::pooling_shape& s :
         {ref::pooling_shape{large, small}, {large, small, {3, 3}, {{2, 1, 1, 1}, {2, 1, 1, 1}}}}) {
      for (const bool averages : {false, true})
        add(std::string(s.taps.empty() ? "adaptive_" : "") + (averages ? "average_pool" : "max_pool"),
            {widened(ref::pool(s, averages, x)), widened(ref::pool_backward(s, averages, x, dy))}, {0, 1});
    }
    ref::channel_parameters<T> norm = {{}, {}, others, {}, static_cast<T>(1e-5)};
    ref::take_statistics(large, x, norm);
    add("batch_norm", ref::batch_norm(large, x, norm));
    const values gradient = data<T>(32, 270);
    add("batch_norm_backward", ref::batch_norm_backward(large, x, norm, gradient, false).second);
    add("group_norm", ref::group_norm(large, 6, x, norm));
    add("group_norm_backward", ref::group_norm_backward(large, 6, x, norm, gradient).second);
    const samebits::resize_options filter = {.mode = samebits::interpolation::cubic, .antialias = true};
    add("resize", ref::resize(large, small, filter, x));
    add("resize_backward", ref::resize(large, small, filter, dy, true));
    const auto sampled = ref::grid_sample(large, small, {samebits::interpolation::cubic, samebits::outside::reflection},
                                          x, data<T>(33, 12), dy);
    add("grid_sample", sampled.y);
    add("grid_sample_backward", {widened(sampled.dx), widened(sampled.d_grid)}, {0, 1});
  }

  void add_training() {
    test::outputs found = ref::results(test::layers_case<T>{1, 3, 19, 4, 0});
    std::size_t place = 0;
    for (const std::string name : {"tanh", "sigmoid", "relu", "gelu", "gelu_tanh", "silu", "softmax", "log_softmax"})
      add(name + "_backward", found, {place++});
    const values x = data<T>(20, 57, 2);
    const values dy = data<T>(21, 57);
    place = 0;
    for (const std::string name : {"exp", "log", "sqrt", "erf"}) {
      add(name + "_backward",
          ref::mapped(x, [&](T v, std::size_t i) { return ref::functions_backward(v, dy[i])[place]; }));
      ++place;
    }
    add("cross_entropy", found, {8, 9});
    add("mean_squared_error", found, {10, 11});
    add("layer_norm_backward", found, {12, 14});
    add("rms_norm_backward", found, {13, 15});
    add("linear_backward", found, {17, 18});
    add("embedding_backward", found, {20});
    found = ref::results(test::update_case<T>{19, 1});
    add("sgd_step", found, {6, 7, 8});
    add("adam_step", found, {9, 10, 11});
    add("adamw_step", found, {12, 13, 14});
    add("clip_by_norm", found, {15, 16, 17});
    found = ref::results(test::random_case<T>{1, 2, 19, 0});
    add("dropout", found, {2});
    add("random_uniform", found, {0});
    add("random_normal", found, {1});
    add("initialize", found, {6});
    add("random_integers", found, {3});
    add("permutation", found, {10});
  }
};

}  // namespace

int main() {
  const digests<float> floats;
  const digests<double> doubles;
  namespace operations = samebits::detail::operations;
#define FORWARD(name, arity) {#name, operations::name::digests},
#define BACKWARD(name) {#name "_backward", operations::name::backward::digests},
  std::map<std::string, samebits::detail::self_check_digests> entries = {
    SAMEBITS_EACH_OPERATION(FORWARD) SAMEBITS_EACH_DERIVATIVE(BACKWARD)
  };
#undef FORWARD
#undef BACKWARD
  bool agree = true;
  const char* const space = "namespace samebits::detail::inline SAMEBITS_BUILD::self_checks";
  std::printf(
      R"(// The digests that the self-check must find. Made by tests/generators/self_check.cpp, from plain loops.
#pragma once

#include <cstdint>

#include "samebits/detail/base/build_name.hpp"

%s {

struct expectation {
  const char* operation;
  std::uint64_t in_float;
  std::uint64_t in_double;
};

inline constexpr expectation expected[] = {
)",
      space);
  for (std::size_t i = 0; i < floats.all.size(); ++i) {
    const auto& [name, in_float] = floats.all[i];
    const std::uint64_t in_double = i < doubles.all.size() ? doubles.all[i].second : 0;
    const auto entry = entries.extract(name);
    if (entry && entry.mapped().in_float == in_float && entry.mapped().in_double == in_double) continue;
    if (entry) agree = false;
    std::fprintf(entry ? stderr : stdout, "    {\"%s\", 0x%016" PRIx64 ", 0x%016" PRIx64 "},\n", name.c_str(), in_float,
                 in_double);
  }
  for (const auto& [name, unused] : entries) std::fprintf(stderr, "%s has no reference here\n", name.c_str());
  if (!agree || !entries.empty()) return 1;
  std::printf("};\n\n}  // %s\n", space);
}
