// Choosing how the blocks of a resident layer divide its units and rows, by estimated time.
#pragma once

#include "samebits/detail/recurrent/cuda/resident_layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

#define SAMEBITS_LIST_SHARE(lines, rows) {lines, rows},
inline constexpr thread_share thread_shares[] = {SAMEBITS_EACH_THREAD_SHARE(SAMEBITS_LIST_SHARE)};
#undef SAMEBITS_LIST_SHARE

template <class T, class Step>
class resident_plan {
 public:
  /// Calls `visit` with each plan that fits the device.
  template <class Visit>
  static void for_each(const device_limits& limits, const layer_sizes& sizes, const Visit& visit) {
    const index_t all_units = round_up(sizes.hidden, packet_size<T>);
    for (index_t doubling = packet_size<T>; doubling < 2 * all_units && doubling <= most_threads; doubling *= 2) {
      const index_t units = least(doubling, all_units);
      const index_t groups = divide_up(all_units, units);
      // One block for each processor, which is sure to be resident.
      const index_t room = least(limits.processors, limits.most_blocks) / (groups * sizes.directions);
      if (room == 0 || (groups > 1 && !limits.cooperative)) continue;
      // More rows than fill the device once would only leave processors idle.
      for (index_t rows = 1; rows < 2 * divide_up(sizes.batch, room) && rows * units <= most_threads; rows *= 2) {
        for (const thread_share& share : thread_shares) {
          const resident_plan plan(sizes,
                                   {static_cast<int>(units), static_cast<int>(rows), share, static_cast<int>(groups),
                                    static_cast<int>(least(room, divide_up(sizes.batch, rows)))});
          if (units % share.lines == 0 && rows % share.rows == 0 && plan.multipliers() <= most_threads &&
              plan.layout_.size <= limits.shared_bytes / size_of<T> && plan.mail_bytes() <= scratch_bytes(sizes))
            visit(plan);
        }
      }
    }
  }

  /// For any plan. It never falls as the batch grows.
  static index_t scratch_bytes(const layer_sizes& sizes) {
    const index_t rows = sizes.directions * 2 * sizes.batch;
    const index_t words = mailbox<T>::words(rows * round_up(sizes.hidden, packet_size<T>));
    return least(words * size_of<std::uint64_t>, tuning::most_mail_bytes);
  }

  const resident_shape& shape() const { return shape_; }

  index_t cycles() const {
    // For each packet of k: the chain of its steps, the cycles of shared memory, or those of the busiest scheduler.
    const thread_share share = shape_.share;
    const index_t warps = divide_up(multipliers(), warp_size);
    const index_t per_packet =
        greatest(greatest(tuning::resident_packet_cycles, warps * (4 * share.lines + 2 * share.rows)),
                 divide_up(warps, 4) * (share.lines * share.rows * packet_size<T> + share.lines + share.rows));
    const index_t polls = divide_up(team_words() / 2, 4 * threads());
    const index_t product =
        least(layout_.state_stride, blocked_order::depth) / packet_size<T> * per_packet + polls * tuning::mail_cycles;
    const index_t rounds = divide_up(sizes_.batch, index_t{shape_.teams} * shape_.rows);
    return least(rounds, index_t{1} << 20) * sizes_.estimated_steps() *
               (product * (Step::gated_gates > 0 ? 2 : 1) + tuning::gate_cycles) +
           layout_.size * size_of<T> / 16 + (shape_.groups > 1 ? 2 : 1) * tuning::launch_cycles;
  }

  template <class Cell>
  void launch(const queue& q, const recurrent_layer<T, Cell>& layer, void* scratch) const {
    if (shape_.groups > 1) q.clear(scratch, mail_bytes());
    q.launch(resident_layer_kernel<T, Cell, Step>{layer, shape_, static_cast<std::uint64_t*>(scratch), team_words()},
             {teams() * shape_.groups, threads(), layout_.size * size_of<T>, shape_.groups > 1});
  }

 private:
  static constexpr index_t most_threads = tuning::resident_layer.threads;

  resident_plan(const layer_sizes& sizes, const resident_shape& shape)
      : sizes_(sizes), shape_(shape), layout_(shape, Step::gates, sizes.hidden) {}

  index_t teams() const { return shape_.teams * sizes_.directions; }
  index_t team_words() const { return shape_.groups > 1 ? mailbox<T>::words(shape_.rows * layout_.state_stride) : 0; }
  index_t mail_bytes() const { return teams() * team_words() * size_of<std::uint64_t>; }
  index_t multipliers() const {
    return layout_.blocks * layout_.lines / shape_.share.lines * (shape_.rows / shape_.share.rows);
  }

  /// Any beyond the multipliers and the units help to copy.
  index_t threads() const {
    const index_t copiers = least(greatest(team_words() / 8, 4 * warp_size), most_threads);
    return round_up(greatest(greatest(multipliers(), index_t{shape_.units} * shape_.rows), copiers), warp_size);
  }

  layer_sizes sizes_;
  resident_shape shape_;
  resident_layout<T> layout_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
