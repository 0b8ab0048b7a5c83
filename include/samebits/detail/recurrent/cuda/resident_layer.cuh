// All steps of a recurrent layer in one launch, with weight_hh in shared memory and the states in registers.
//
// A block has some units of some rows. If it has all the units, it needs no other block. Otherwise the blocks of a
// team pass their states through a mailbox. A thread has two parts in a step. It multiplies a few lines of weights and
// rows of states over one block of k, and then it advances one unit of one row.
#pragma once

#include "samebits/detail/gpu/mailbox.cuh"
#include "samebits/detail/recurrent/cuda/layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The lines of weights and the rows of states that a thread multiplies.
struct thread_share {
  int lines;
  int rows;
};

struct resident_shape {
  /// Of a block. The units are whole packets.
  int units;
  int rows;
  thread_share share;
  /// Blocks in a team, and teams for each direction.
  int groups;
  int teams;
};

/// Where a block's arrays lie in shared memory, in elements.
template <class T>
struct resident_layout {
  index_t lines;
  index_t blocks;
  index_t weight_stride;
  index_t state_stride;
  index_t states_at;
  /// blocks x rows x lines.
  index_t products_at;
  index_t size;

  SAMEBITS_HD resident_layout(const resident_shape& shape, index_t gates, index_t hidden)
      : lines(gates * shape.units),
        blocks(divide_up(hidden, blocked_order::depth)),
        weight_stride(line_stride<T>(hidden)),
        state_stride(round_up(hidden, packet_size<T>)),
        states_at(lines * weight_stride),
        products_at(states_at + shape.rows * state_stride),
        size(products_at + blocks * shape.rows * lines) {}
};

template <class T, class Cell, class Step>
class resident_block {
 public:
  SAMEBITS_DEVICE resident_block(const layer_pass<T, Cell>& pass, const resident_shape& shape, int group,
                                 std::uint64_t* mail)
      : pass_(pass),
        shape_(shape),
        layout_(shape, gates, pass.hidden()),
        mail_(mail, shape.rows * static_cast<int>(layout_.state_stride)),
        own_row_(thread_index() / shape.units),
        own_unit_(thread_index() % shape.units),
        unit_(group * shape.units + own_unit_) {
    stage_lines(at(0), static_cast<int>(layout_.weight_stride), gates * shape.units,
                pass.weight_lines(pass.weights.weight_hh, 0, group * shape.units, shape.units), 0,
                static_cast<int>(pass.hidden()));
    commit_copies();
    find_share();
    SAMEBITS_UNROLL
    for (int g = 0; g < gates; ++g)
      bias_[g] = unit_ < pass.hidden() ? start_of_sum(pass.weights.bias_hh, g * pass.hidden() + unit_) : V::zero();
  }

  SAMEBITS_DEVICE void run(index_t first_row) {
    const index_t row = first_row + own_row_;
    const bool owns = own_row_ < shape_.rows && row < pass_.batch() && unit_ < pass_.hidden();
    V states[Cell::states] = {};
    if (owns) pass_.load_states(states, row, unit_);
    const index_t length = owns ? pass_.length_of(row) : 0;
    await_copies<0>();
    for (index_t step = 0; step < pass_.input.steps(); ++step) {
      const index_t time = pass_.time_of(step);
      const bool is_active = time < length;
      unit_sums<T, Step> sums;
      if (is_active) pass_.load_input_sums(sums.input, time, row, unit_);
      multiply<0, plain_gates>(states[0], is_active, sums);
      if constexpr (Step::gated_gates > 0)
        multiply<plain_gates, gates>(gated_state_of(sums, is_active, states[0]), is_active, sums);
      if (is_active) Step::advance(sums.input, sums.hidden, states);
      if (owns) pass_.write_output(time, row, unit_, is_active, states[0]);
    }
    if (owns) pass_.store_states(states, row, unit_);
  }

 private:
  using V = one_lane<T>;
  static constexpr int gates = Step::gates;
  static constexpr int plain_gates = gates - Step::gated_gates;

  SAMEBITS_DEVICE static T* at(index_t place) { return static_cast<T*>(shared_memory()) + static_cast<int>(place); }

  SAMEBITS_DEVICE void find_share() {
    slots_ = shape_.units / shape_.share.lines;
    const int row_groups = shape_.rows / shape_.share.rows;
    gate_ = thread_index() / slots_ % gates;
    const int line = gate_ * shape_.units + thread_index() % slots_;
    const int row = thread_index() / (slots_ * gates) % row_groups * shape_.share.rows;
    const int block = thread_index() / (slots_ * gates * row_groups);
    const index_t k = block * blocked_order::depth;
    depth_ = static_cast<int>(least(pass_.hidden() - k, blocked_order::depth));
    weights_ = static_cast<int>(line * layout_.weight_stride + k);
    states_ = static_cast<int>(layout_.states_at + row * layout_.state_stride + k);
    products_ = static_cast<int>(layout_.products_at + (block * shape_.rows + row) * layout_.lines + line);
  }

  template <int Lines, int Rows>
  SAMEBITS_DEVICE void multiply_share() const {
    line_dots<T, Lines, Rows> p;
    p.template step<(Lines * Rows <= 4 ? 16 : 4)>(at(weights_), slots_ * static_cast<int>(layout_.weight_stride),
                                                  at(states_), static_cast<int>(layout_.state_stride), depth_);
    p.update([&](V value, int line, int row) {
      value.store(at(products_ + row * layout_.lines + line * slots_));
      return value;
    });
  }

  /// Sets the gates from `First` to `End` of `sums.hidden`, where `state` is this thread's part of what they multiply.
  template <int First, int End>
  SAMEBITS_DEVICE void multiply(V state, bool is_active, unit_sums<T, Step>& sums) {
    if (own_row_ < shape_.rows && unit_ < layout_.state_stride) {
      const int place = own_row_ * static_cast<int>(layout_.state_stride) + unit_;
      shape_.groups == 1 ? state.store(at(layout_.states_at + place)) : mail_.post(place, state);
    }
    if (shape_.groups > 1) mail_.receive(at(layout_.states_at));
    block_barrier();
    if (depth_ > 0 && gate_ >= First && gate_ < End) {
#define SAMEBITS_TRY_SHARE(count, height) \
  if (shape_.share.lines == (count) && shape_.share.rows == (height)) multiply_share<count, height>();
      SAMEBITS_EACH_THREAD_SHARE(SAMEBITS_TRY_SHARE)
#undef SAMEBITS_TRY_SHARE
    }
    block_barrier();
    if (!is_active) return;
    const T* products = at(layout_.products_at + own_row_ * layout_.lines + own_unit_);
    SAMEBITS_UNROLL
    for (int g = First; g < End; ++g) sums.hidden[g] = bias_[g];
    SAMEBITS_UNROLL_BY(1)
    for (auto left = static_cast<int>(layout_.blocks); left > 0; --left, products += shape_.rows * layout_.lines) {
      SAMEBITS_UNROLL
      for (int g = First; g < End; ++g)
        sums.hidden[g] = finish(blocked_order::join(sums.hidden[g], V{products[g * shape_.units]}));
    }
  }

  const layer_pass<T, Cell>& pass_;
  const resident_shape& shape_;
  resident_layout<T> layout_;
  mailbox<T> mail_;
  /// The unit that this thread advances. The first two are within the block.
  int own_row_;
  int own_unit_;
  int unit_;
  V bias_[gates];
  /// Its share of the product, whose lines are `slots_` apart. The last three are places in shared memory.
  int slots_;
  int gate_;
  int depth_;
  int weights_;
  int states_;
  int products_;
};

template <class T, class Cell, class Step>
struct resident_layer_kernel {
  static constexpr int most_threads = tuning::resident_layer.threads;
  static constexpr int least_blocks = tuning::resident_layer.blocks;

  recurrent_layer<T, Cell> layer;
  resident_shape shape;
  std::uint64_t* mail;
  index_t team_words;

  SAMEBITS_DEVICE void operator()() const {
    const int team = block_index() / shape.groups;
    const layer_pass<T, Cell>& pass = layer.passes[team / shape.teams];
    resident_block<T, Cell, Step> block(pass, shape, block_index() % shape.groups, mail + team * team_words);
    for (index_t first = team % shape.teams * shape.rows; first < pass.batch(); first += shape.teams * shape.rows)
      block.run(first);
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
