// Runs the lines of tests/vectors through the public calls. It needs no test framework, so that it also serves
// for cross builds, and it does no floating-point arithmetic of its own, so that it serves in any mode. The calls are
// found through the context, so that it serves for the GPU too.
#pragma once

#include <fstream>
#include <samebits/samebits.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "conformance/derived.hpp"
#include "support/data.hpp"
#include "support/modes.hpp"

namespace test::conformance {

struct line {
  std::string text;
  std::vector<std::string> tokens;

  bool is_edge() const { return text.find('=') != std::string::npos; }
  /// These take most of the time under an emulator, and show nothing more in the unusual modes.
  bool is_long() const {
    for (const char* sizes : {" 100003 ", " 1000003 ", " 65 70 513 ", " 300 260 ", " 20000 0 ", " 20000 4 "}) {
      if (text.find(sizes) != std::string::npos) return true;
    }
    return false;
  }
  index_t integer(std::size_t i) const { return std::stoll(tokens.at(i)); }
  std::uint64_t hex(std::size_t i) const { return std::stoull(tokens.at(i), nullptr, 16); }

  /// The last `count` columns.
  words results(std::size_t count) const {
    words all;
    for (std::size_t i = tokens.size() - count; i < tokens.size(); ++i) all.push_back(hex(i));
    return all;
  }

  /// An edge line's inputs, from `first` on, `step` apart.
  template <class T>
  std::vector<T> inputs(std::size_t first = 0, std::size_t step = 1) const {
    std::vector<T> values;
    for (std::size_t i = 2; tokens.at(i) != "="; ++i) {
      if (i >= 2 + first && (i - 2 - first) % step == 0) values.push_back(from_bits<T>(hex(i)));
    }
    return values;
  }

  /// The decimals in the vectors are all exact.
  template <class T>
  T decimal(std::size_t i) const {
    std::fenv_t saved;
    std::feholdexcept(&saved);
    const volatile T value = static_cast<T>(std::stod(tokens.at(i)));
    std::fesetenv(&saved);
    return value;
  }
};

/// What a line gave, and what it should have.
struct outcome {
  words found;
  words expected;
};

template <class T>
outcome run_sum(const auto& ctx, const line& l) {
  const bool is_dot = l.tokens[0] == "dot";
  auto x = l.is_edge() ? l.inputs<T>(0, is_dot ? 2 : 1) : data<T>(1, l.integer(3));
  auto y = l.is_edge() ? l.inputs<T>(1, 2) : data<T>(2, l.integer(3));
  const std::size_t n = x.size();
  for (std::size_t i = 0; l.tokens[2] == "cancelling" && i < n / 2; ++i) {
    if (i % 3 == 0) x[i] = scaled(y[i], precision<T>);
    if (i % 3 == 0) x[n - 1 - i] = from_bits<T>(bits(x[i]) ^ bits_t<T>{1} << (8 * sizeof(T) - 1));
    y[n - 1 - i] = y[i];
  }
  const auto under = [&](auto method) -> std::uint64_t {
    return bits(is_dot ? dot(ctx, x, y, method) : sum(ctx, x, method));
  };
  return {{under(sb::pairwise), under(sb::kahan), under(sb::exact)}, l.results(3)};
}

template <class T>
outcome run_gemm(const auto& ctx, const line& l) {
  const bool edge = l.is_edge();
  const index_t m = edge ? 1 : l.integer(2);
  const index_t n = edge ? 1 : l.integer(3);
  const auto a = edge ? l.inputs<T>(3, 2) : data<T>(3, m * l.integer(4));
  const auto b = edge ? l.inputs<T>(4, 2) : data<T>(4, l.integer(4) * n);
  const index_t k = static_cast<index_t>(a.size()) / m;
  const auto scalars = edge ? l.inputs<T>() : std::vector<T>{l.decimal<T>(5), l.decimal<T>(6)};
  const auto under = [&](auto method) -> std::uint64_t {
    auto c = edge ? std::vector<T>{scalars[2]} : data<T>(5, m * n);
    gemm(ctx, sb::row_major(a.data(), m, k), sb::row_major(b.data(), k, n), sb::row_major(c.data(), m, n), method,
         {.alpha = scalars[0], .beta = scalars[1]});
    return edge ? bits(c[0]) : sb::digest(c);
  };
  return {{under(sb::blocked), under(sb::exact)}, l.results(2)};
}

template <class T>
outcome run_function(const auto& ctx, const line& l) {
  auto x = l.is_edge() ? l.inputs<T>() : data<T>(6, l.integer(2), static_cast<int>(l.integer(3)));
  const std::string& name = l.tokens[0];
  if (name == "exp") exp(ctx, x, x);
  if (name == "log") log(ctx, x, x);
  if (name == "tanh") tanh(ctx, x, x);
  if (name == "sigmoid") sigmoid(ctx, x, x);
  if (name == "erf") erf(ctx, x, x);
  return {{l.is_edge() ? bits(x[0]) : sb::digest(x)}, l.results(1)};
}

template <class T>
void run_network(const sb::context& ctx, const std::vector<sb::gru_weights<T>>& layers, sb::gru_options options,
                 sb::sequence_view<const T> x, sb::sequence_view<T> h, sb::sequence_view<T> out) {
  const sb::gru<T> net(layers, options);
  net(ctx, x, h, out);
}

template <class T>
outcome run_gru(const auto& ctx, const line& l) {
  const sb::reset form = l.tokens[2] == "after" ? sb::reset::after : sb::reset::before;
  const index_t input = l.integer(3);
  const index_t hidden = l.integer(4);
  const index_t steps = l.integer(5);
  const index_t batch = l.integer(6);
  const auto weight_ih = data<T>(7, 3 * hidden * input);
  const auto weight_hh = data<T>(8, 3 * hidden * hidden);
  const auto bias_ih = data<T>(9, 3 * hidden);
  const auto bias_hh = data<T>(10, 3 * hidden);
  const auto x = data<T>(11, steps * batch * input);
  auto h = data<T>(12, batch * hidden);
  std::vector<T> out(h.size() * static_cast<std::size_t>(steps));
  const sb::gru_weights<T> weights = {sb::row_major(weight_ih.data(), 3 * hidden, input),
                                      sb::row_major(weight_hh.data(), 3 * hidden, hidden), bias_ih, bias_hh};
  run_network(ctx, std::vector{weights}, {.reset = form}, sb::time_major(x.data(), steps, batch, input),
              sb::time_major(h.data(), 1, batch, hidden), sb::time_major(out.data(), steps, batch, hidden));
  return {{sb::digest(out)}, l.results(1)};
}

template <class T>
outcome run_line(const auto& ctx, const line& l) {
  if (l.tokens[0] == "gemm") return run_gemm<T>(ctx, l);
  if (l.tokens[0] == "sum" || l.tokens[0] == "dot") return run_sum<T>(ctx, l);
  if (l.tokens[0] == "gru") return run_gru<T>(ctx, l);
  if (l.tokens[0] == "elementwise")
    return {run_elementwise<T>(ctx, l.integer(2), static_cast<int>(l.integer(3))), l.results(11)};
  if (l.tokens[0] == "rows")
    return {run_rows<T>(ctx, l.integer(2), l.integer(3), static_cast<int>(l.integer(4))), l.results(6)};
  if (l.tokens[0] == "statistics")
    return {run_statistics<T>(ctx, l.integer(2), static_cast<int>(l.integer(3))), l.results(3)};
  if (l.tokens[0] == "attention")
    return {
        {run_attention<T>(ctx, {l.integer(2), l.integer(3), l.integer(4), l.integer(5), l.integer(6), l.tokens[7]})},
        l.results(1)};
  return run_function<T>(ctx, l);
}

inline std::vector<line> read_lines(const std::string& folder,
                                    std::initializer_list<const char*> names = {"/contract-v1.txt", "/edges.txt",
                                                                                "/derived-v1.txt"}) {
  std::vector<line> lines;
  for (const char* name : names) {
    std::ifstream file(folder + name);
    for (std::string text; std::getline(file, text);) {
      line& added = lines.emplace_back(line{text, {}});
      std::istringstream stream(text);
      for (std::string token; stream >> token;) added.tokens.push_back(token);
    }
  }
  return lines;
}

/// A line of text for each fault. `run(T(), line)` gives an outcome. All the results are appended to `found`, if given.
std::string check_lines(const std::vector<line>& lines, std::size_t expected_count, mode wanted, words* found,
                        auto run) {
  std::string faults;
  for (const line& l : lines) {
    if (wanted != mode::usual && l.is_long()) continue;
    const scoped_mode set(wanted);
    const std::uint64_t before = control_state();
    const outcome result = l.tokens[1] == "f32" ? run(0.0F, l) : run(0.0, l);
    if (found != nullptr) found->insert(found->end(), result.found.begin(), result.found.end());
    if (result.found != result.expected) faults += "wrong bits: " + l.text.substr(0, 100) + "\n";
    if (control_state() != before) faults += "the mode changed: " + l.text.substr(0, 100) + "\n";
  }
  if (lines.size() != expected_count) faults += std::to_string(lines.size()) + " lines were read\n";
  return faults;
}

std::string check(const auto& ctx, const std::vector<line>& lines, mode wanted, words* found = nullptr) {
  return check_lines(lines, 400, wanted, found,
                     [&]<class T>(T /*type*/, const line& l) { return run_line<T>(ctx, l); });
}

}  // namespace test::conformance
