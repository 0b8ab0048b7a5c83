// A parameter's gradient, summed so that its bits do not depend on who computed which sample.
#pragma once

#include <variant>

#include "samebits/detail/training/driver/exact_gradient.hpp"
#include "samebits/detail/training/driver/limb_exchange.hpp"
#include "samebits/detail/training/driver/ordered_gradient.hpp"
#include "samebits/exact_matrix.hpp"

namespace samebits {

namespace detail {
struct gradient_access;
}

/// Rounded sums in the order of the global batch. A batch can be split only between groups of samples, and the size of
/// a group is part of the result's definition.
struct ordered {
  detail::any_index group = 16;
};

/// The samples [first, end) of the global batch.
struct sample_range {
  index_t first;
  index_t end;
};

struct accumulate_options {
  /// The place in the global batch of the call's first sample. An exact accumulator does not need it.
  detail::any_index first_sample = 0;
};

/// Starts at zero. Under `exact` it holds the real sum of the unrounded products, and stores only the limbs that are in
/// use: 8.5 bytes an element for each 48 bits that 64 neighbours span, and nothing for those without terms. If memory
/// runs out in a call that adds, it has lost terms: each call then throws memory_error, until `clear`. Under `ordered`
/// it holds a copy of the gradient for each unfinished level of a tree over the groups, or of the rows in use.
///
/// In the calls, dy and x are matrices with a row for each sample, or sequence views.
template <detail::real T>
class gradient_accumulator {
 public:
  SAMEBITS_PER_BUILD gradient_accumulator(detail::any_index rows, detail::any_index cols, exact_t /*method*/ = exact)
      : sums_(detail::exact_gradient<T>("gradient_accumulator", rows, cols)) {}

  SAMEBITS_PER_BUILD gradient_accumulator(detail::any_index rows, detail::any_index cols, ordered method)
      : sums_(detail::ordered_gradient<T>("gradient_accumulator", rows, cols, method.group)) {}

  /// 0 after an exact one is moved from.
  SAMEBITS_PER_BUILD index_t rows() const {
    return std::visit([](const auto& sums) { return sums.rows(); }, sums_);
  }
  SAMEBITS_PER_BUILD index_t cols() const {
    return std::visit([](const auto& sums) { return sums.cols(); }, sums_);
  }
  SAMEBITS_PER_BUILD bool is_exact() const { return std::holds_alternative<detail::exact_gradient<T>>(sums_); }
  /// A batch may be split at multiples of this, which suits `shard_of`.
  SAMEBITS_PER_BUILD index_t group() const {
    return std::visit([](const auto& sums) { return sums.group(); }, sums_);
  }

  /// The memory that it holds. `clear` keeps about as much as was in use, for the next step.
  SAMEBITS_PER_BUILD index_t bytes() const {
    return std::visit([](const auto& sums) { return sums.bytes(); }, sums_);
  }

  /// G[i, j] += dy[i] * x[j], as for a linear layer's weight.
  template <detail::batch_of<T> Dy, detail::batch_of<T> X>
  SAMEBITS_PER_BUILD void add_outer_products(const context& ctx, const Dy& dy, const X& x,
                                             accumulate_options options = {}) {
    add(ctx, "gradient_accumulator::add_outer_products", detail::term_kind::outer, dy, x, {}, options);
  }

  /// G[j] += dy[j], as for a bias. The elements of G are counted row by row.
  template <detail::batch_of<T> Dy>
  SAMEBITS_PER_BUILD void add_sums(const context& ctx, const Dy& dy, accumulate_options options = {}) {
    add(ctx, "gradient_accumulator::add_sums", detail::term_kind::plain, dy, Dy(), {}, options);
  }

  /// G[j] += dy[j] * x[j], as for a learned scale.
  template <detail::batch_of<T> Dy, detail::batch_of<T> X>
  SAMEBITS_PER_BUILD void add_elementwise_products(const context& ctx, const Dy& dy, const X& x,
                                                   accumulate_options options = {}) {
    add(ctx, "gradient_accumulator::add_elementwise_products", detail::term_kind::elementwise, dy, x, {}, options);
  }

  /// G[index, j] += dy[j]. The indices are batch x steps, row by row.
  template <detail::batch_of<T> Dy>
  SAMEBITS_PER_BUILD void add_rows(const context& ctx, integers_view indices, const Dy& dy,
                                   accumulate_options options = {}) {
    add(ctx, "gradient_accumulator::add_rows", detail::term_kind::indexed, dy, Dy(), indices, options);
  }

  template <detail::batch_of<T> Dy, detail::batch_of<T> X>
  SAMEBITS_PER_BUILD void add_outer_products(const Dy& dy, const X& x, accumulate_options options = {}) {
    add_outer_products(context(), dy, x, options);
  }
  template <detail::batch_of<T> Dy>
  SAMEBITS_PER_BUILD void add_sums(const Dy& dy, accumulate_options options = {}) {
    add_sums(context(), dy, options);
  }
  template <detail::batch_of<T> Dy, detail::batch_of<T> X>
  SAMEBITS_PER_BUILD void add_elementwise_products(const Dy& dy, const X& x, accumulate_options options = {}) {
    add_elementwise_products(context(), dy, x, options);
  }
  template <detail::batch_of<T> Dy>
  SAMEBITS_PER_BUILD void add_rows(integers_view indices, const Dy& dy, accumulate_options options = {}) {
    add_rows(context(), indices, dy, options);
  }

  /// Adds all that `other` holds.
  SAMEBITS_PER_BUILD void merge(const gradient_accumulator& other) {
    const char* const call = "gradient_accumulator::merge";
    if (other.rows() != rows() || other.cols() != cols() || other.is_exact() != is_exact() || other.group() != group())
      detail::refuse(call, "the two differ in shape, method or group");
    std::visit([&]<class Sums>(Sums& sums) { sums.merge(call, std::get<Sums>(other.sums_)); }, sums_);
  }

  /// Adds element `e` of `other` to element `places[e]`, as for the gradient of a view. Both must be exact.
  SAMEBITS_PER_BUILD void merge(const gradient_accumulator& other, integers_view places) {
    const char* const call = "gradient_accumulator::merge";
    if (!is_exact() || !other.is_exact()) detail::refuse(call, "only exact accumulators merge at places");
    detail::require_one_for_each(call, "places", places, other.rows() * other.cols(), "element of the other");
    detail::require_from_zero_to(call, "places", places, rows() * cols() - 1, "the last element");
    const auto& tiles = std::get<detail::exact_gradient<T>>(other.sums_).tiles();
    this == &other ? checked_tiles(call).merge(call, detail::limb_tiles<T>(tiles), places)
                   : checked_tiles(call).merge(call, tiles, places);
  }

  /// `out` has the accumulator's shape, or is a range or vector view of as many elements. An ordered accumulator must
  /// hold the samples from 0 on without a gap.
  template <detail::writable Out>
  SAMEBITS_PER_BUILD void round_to(const context& ctx, Out&& out) const {
    const char* const call = "gradient_accumulator::round_to";
    const auto view = detail::view_of(out);
    const detail::argument checked(call, "out", view);
    checked.require_apart();
    matrix_view<T> matrix;
    if constexpr (detail::writable_vector<Out>) {
      checked.require_size(rows() * cols(), "the accumulator's size");
      matrix = strided(view.data(), rows(), cols(), cols() * view.step(), view.step());
    } else {
      checked.require_shape(rows(), cols(), "the accumulator's shape");
      matrix = view;
    }
    std::visit([&](const auto& sums) { sums.round_to(call, ctx, matrix); }, sums_);
  }
  template <detail::writable Out>
  SAMEBITS_PER_BUILD void round_to(Out&& out) const {
    round_to(context(), out);
  }

  SAMEBITS_PER_BUILD void clear() {
    std::visit([](auto& sums) { sums.clear(); }, sums_);
  }

  // To merge exact accumulators over any transport: take the greatest of their `used_windows` byte by byte, add their
  // `copy_windows` of that as integers, and give the totals to `set_windows`. That holds for up to 4096 of them, within
  // one release, and moves only the limbs in use.

  SAMEBITS_PER_BUILD std::vector<std::uint8_t> used_windows() {
    const char* const call = "gradient_accumulator::used_windows";
    return detail::limb_windows<T>::of(call, checked_tiles(call));
  }

  /// The integers that `copy_windows` writes.
  SAMEBITS_PER_BUILD index_t size_of_windows(vector_view<const std::uint8_t> windows) {
    const char* const call = "gradient_accumulator::size_of_windows";
    return detail::limb_windows<T>(call, checked_tiles(call), windows).size();
  }

  /// It also finds the memory that `set_windows` will need.
  SAMEBITS_PER_BUILD void copy_windows(vector_view<const std::uint8_t> windows, vector_view<std::int64_t> out) {
    const char* const call = "gradient_accumulator::copy_windows";
    const detail::limb_windows<T> all(call, checked_tiles(call), windows);
    require_contiguous<std::int64_t>(call, "out", out, all.size(), "size_of_windows");
    all.read(checked_tiles(call), out.data());
  }

  SAMEBITS_PER_BUILD void set_windows(vector_view<const std::uint8_t> windows, vector_view<const std::int64_t> totals) {
    const char* const call = "gradient_accumulator::set_windows";
    const detail::limb_windows<T> all(call, checked_tiles(call), windows);
    require_contiguous<std::int64_t>(call, "totals", totals, all.size(), "size_of_windows");
    all.write(checked_tiles(call), totals.data());
  }

  // The same with one range of limbs for all the elements, which is slower and larger: unite their `used_limbs`, add
  // their `copy_limbs` of that range, and give the totals to `set_limbs`. That holds for up to 2^29 of them.

  SAMEBITS_PER_BUILD limb_range used_limbs() {
    return detail::used_limbs(checked_tiles("gradient_accumulator::used_limbs"));
  }

  SAMEBITS_PER_BUILD std::vector<std::int64_t> copy_limbs(limb_range range) {
    const auto& tiles = checked_tiles("gradient_accumulator::copy_limbs", range);
    const limb_range used = used_limbs();
    if (used.size() > 0 && (used.first < range.first || used.end > range.end))
      detail::refuse("gradient_accumulator::copy_limbs", "the range leaves out limbs that are in use");
    std::vector<std::int64_t> all(static_cast<std::size_t>(rows() * cols() * range.size()));
    detail::read_limbs(tiles, rows() * cols(), range, all.data());
    return all;
  }

  SAMEBITS_PER_BUILD void set_limbs(limb_range range, vector_view<const std::int64_t> totals) {
    const char* const call = "gradient_accumulator::set_limbs";
    auto& tiles = checked_tiles(call, range);
    require_contiguous<std::int64_t>(call, "totals", totals, rows() * cols() * range.size(),
                                     "the range's size for each element");
    tiles = detail::tiles_of_limbs<T>(call, rows() * cols(), range, totals.data());
  }

  // To merge ordered accumulators over any transport: send the `copy_part` of each of their `parts`, and give them all
  // to `add_part` of one that is empty.

  SAMEBITS_PER_BUILD std::vector<sample_range> parts() {
    std::vector<sample_range> all;
    for (const auto& held : checked_tree("gradient_accumulator::parts").subtrees())
      all.push_back({held.first, held.end});
    return all;
  }

  SAMEBITS_PER_BUILD void copy_part(sample_range part, vector_view<T> out) {
    const char* const call = "gradient_accumulator::copy_part";
    require_contiguous<T>(call, "out", out, rows() * cols(), "the accumulator's size");
    checked_tree(call).copy_subtree(call, part.first, part.end, out.data());
  }

  SAMEBITS_PER_BUILD void add_part(sample_range part, vector_view<const T> values) {
    const char* const call = "gradient_accumulator::add_part";
    require_contiguous<T>(call, "values", values, rows() * cols(), "the accumulator's size");
    checked_tree(call).add_subtree(call, part.first, part.end, values.data());
  }

 private:
  friend struct detail::gradient_access;

  template <class Dy, class X>
  SAMEBITS_PER_BUILD void add(const context& ctx, const char* call, detail::term_kind kind, const Dy& dy, const X& x,
                              const integers_view& indices, accumulate_options options);
  SAMEBITS_PER_BUILD detail::limb_tiles<T>& checked_tiles(const char* call, limb_range range = {0, 0});

  SAMEBITS_PER_BUILD detail::ordered_gradient<T>& checked_tree(const char* call) {
    if (is_exact()) detail::refuse(call, "an exact accumulator has no parts");
    return std::get<detail::ordered_gradient<T>>(sums_);
  }

  template <class Value>
  SAMEBITS_PER_BUILD static void require_contiguous(const char* call, const char* name,
                                                    const vector_view<const Value>& given, index_t size,
                                                    const char* reason) {
    const detail::argument checked(call, name, given);
    checked.require_size(size, reason);
    if (given.step() != 1) checked.refuse_alone("it must be contiguous");
  }

  std::variant<detail::exact_gradient<T>, detail::ordered_gradient<T>> sums_;
};

/// For backward passes, which check all their accumulators before they add to any.
struct detail::gradient_access {
  /// If `flat`, only the number of elements must agree. A null accumulator passes.
  template <class T>
  SAMEBITS_PER_BUILD static void require(const char* call, const char* name, const gradient_accumulator<T>* to,
                                         bool flat, index_t rows, index_t cols, index_t first_sample, index_t samples) {
    if (first_sample < 0 || first_sample > index_t{1} << 56)
      refuse(call, "first_sample is %" PRId64 ", but must be from 0 to 2^56", first_sample);
    if (to == nullptr) return;
    if (flat ? to->rows() * to->cols() != rows * cols : to->rows() != rows || to->cols() != cols) {
      refuse(call, "%s is %" PRId64 " x %" PRId64 ", but the gradient is %" PRId64 " x %" PRId64, name, to->rows(),
             to->cols(), rows, cols);
    }
    std::visit([&](const auto& sums) { sums.require_room(call, first_sample, samples); }, to->sums_);
  }

  template <class T>
  SAMEBITS_PER_BUILD static void add(const team& threads, gradient_accumulator<T>* to,
                                     std::initializer_list<gradient_terms<T>> parts, index_t first_sample) {
    visit(to, [&](auto& sums) { sums.add(threads, parts, first_sample); });
  }

  /// Gives its exact or its ordered sums to `use`, unless it is null.
  template <class T, class Use>
  SAMEBITS_PER_BUILD static void visit(gradient_accumulator<T>* accumulator, Use use) {
    if (accumulator != nullptr) std::visit(use, accumulator->sums_);
  }

  template <class T>
  SAMEBITS_PER_BUILD static exact_gradient<T>& exact_sums(gradient_accumulator<T>& of) {
    return std::get<exact_gradient<T>>(of.sums_);
  }

  template <class T>
  SAMEBITS_PER_BUILD static ordered_gradient<T>& tree(gradient_accumulator<T>& of) {
    return std::get<ordered_gradient<T>>(of.sums_);
  }
};

namespace detail::inline SAMEBITS_BUILD {

/// The checks on the accumulators of a recurrent network's passes.
template <class T>
class pass_accumulators {
 public:
  pass_accumulators(const char* call, std::size_t sets, index_t passes, index_t first_sample, index_t samples)
      : call_(call), first_sample_(first_sample), samples_(samples) {
    if (sets != 0 && sets != static_cast<std::size_t>(passes))
      refuse(call, "gradients holds %zu sets, but the network has %" PRId64 " passes", sets, passes);
  }

  void require(const char* name, const gradient_accumulator<T>* to, bool flat, index_t rows, index_t cols) {
    gradient_access::require(call_, name, to, flat, rows, cols, first_sample_, samples_);
    if (to == nullptr || to->is_exact()) return;
    for (const gradient_accumulator<T>* earlier : in_order_) {
      if (earlier == to) refuse(call_, "%s is given twice, which needs sb::exact", name);
    }
    in_order_.push_back(to);
  }

  /// The four that every cell has.
  template <class Gradients>
  void require_gates(const Gradients& to, index_t gates, index_t input, index_t state) {
    require("weight_ih's accumulator", to.weight_ih, false, gates, input);
    require("weight_hh's accumulator", to.weight_hh, false, gates, state);
    require("bias_ih's accumulator", to.bias_ih, true, gates, 1);
    require("bias_hh's accumulator", to.bias_hh, true, gates, 1);
  }

 private:
  const char* call_;
  index_t first_sample_;
  index_t samples_;
  std::vector<const gradient_accumulator<T>*> in_order_;
};

}  // namespace detail::inline SAMEBITS_BUILD

template <detail::real T>
template <class Dy, class X>
void gradient_accumulator<T>::add(const context& ctx, const char* call, detail::term_kind kind, const Dy& dy,
                                  const X& x, const integers_view& indices, accumulate_options options) {
  using detail::term_kind;
  const detail::argument gradients(call, "dy", dy);
  const detail::argument inputs(call, "x", x);
  const detail::gradient_terms<T> terms = {kind, detail::as_sequence(dy), detail::as_sequence(x), 0, indices};
  const index_t samples = terms.dy.batch();
  const index_t width = terms.dy.width();
  if (kind == term_kind::outer)
    gradients.require(terms.x.steps() == terms.dy.steps() && terms.x.batch() == samples, inputs,
                      "they must have the same steps and samples");
  if (kind == term_kind::elementwise) gradients.require_same_shape(inputs);
  if (kind == term_kind::indexed) detail::require_indices(call, indices, samples * terms.dy.steps(), rows());
  const bool flat = kind == term_kind::plain || kind == term_kind::elementwise;
  detail::gradient_access::require(call, "the accumulator", this, flat,
                                   flat                       ? 1
                                   : kind == term_kind::outer ? width
                                                              : rows(),
                                   kind == term_kind::outer ? terms.x.width() : width, options.first_sample, samples);
  detail::gradient_access::add<T>(ctx, this, {terms}, options.first_sample);
}

template <detail::real T>
detail::limb_tiles<T>& gradient_accumulator<T>::checked_tiles(const char* call, limb_range range) {
  if (!is_exact()) detail::refuse(call, "an ordered accumulator has no limbs");
  if (range.first < 0 || range.end > detail::long_sum<T>::limbs)
    detail::refuse(call, "the range reaches past an element's limbs");
  detail::limb_tiles<T>& tiles = std::get<detail::exact_gradient<T>>(sums_).tiles();
  tiles.require_whole(call);
  return tiles;
}

}  // namespace samebits
