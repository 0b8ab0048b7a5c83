// One text for a call on the CPU and on a GPU: `call(on.ctx, on(x), on(y))`. The context finds the function.
#pragma once

#include "host_calls.cuh"
#include "support/hard_values.hpp"
#include "support/placed_tensor.hpp"

namespace test {

/// A mirror that leaves everything where it is.
struct in_place {
  sb::context ctx;

  template <class Data>
  auto operator()(Data&& data) const {
    if constexpr (requires { data.rank(); }) {
      return data;
    } else {
      return sb::detail::view_of(data);
    }
  }
  template <class Layers>
  Layers layers(Layers all) const {
    return all;
  }
  void fetch() const {}
};

/// A layer of the side of `on`. A GPU's constructor takes the context.
template <class OnCpu, class OnGpu, class On, class... Arguments>
auto layer_for(On& on, const Arguments&... arguments) {
  if constexpr (std::same_as<On, in_place>) {
    return OnCpu(arguments...);
  } else {
    return OnGpu(on.ctx, arguments...);
  }
}

/// `work(on, rng)` returns bits. "" if they are the CPU's in the setup that the seed picks, and with a workspace of
/// `scratch_bytes` if that is given.
template <class Work>
std::string difference_between_sides(std::uint64_t seed, Work work, index_t scratch_bytes = -1) {
  in_place here;
  random for_cpu(seed);
  const auto expected = work(here, for_cpu);
  const gpu_setup& setup = gpu_setups[seed % std::size(gpu_setups)];
  sb::gpu::workspace space(std::max<index_t>(scratch_bytes, 0));
  mirror on(setup, scratch_bytes < 0 ? nullptr : &space);
  random for_gpu(seed);
  const std::string found = difference(work(on, for_gpu), expected);
  return found.empty() ? "" : "seed " + std::to_string(seed) + ", " + setup.name + ": " + found;
}

template <class Work>
void require_cpu_bits(std::uint64_t rounds, Work work, index_t scratch_bytes = -1) {
  for (std::uint64_t seed = 0; seed < rounds; ++seed)
    REQUIRE(difference_between_sides(seed, work, scratch_bytes) == "");
}

/// Keeps the results of calls that write the same outputs in turn.
template <class On>
struct results {
  On& on;
  std::vector<std::uint64_t> all = {};

  template <class... Placed>
  void keep(const Placed&... outputs) {
    on.fetch();
    const auto add = [&](const auto& found) { all.insert(all.end(), found.begin(), found.end()); };
    (add(outputs.result()), ...);
  }
};

/// Of a type that may be 16-bit.
template <class Stored>
std::vector<Stored> stored_values(random& rng, index_t count, int specials = 0, int scale = 0) {
  std::vector<Stored> all;
  for (const auto value : rng.values<sb::detail::computed_as<Stored>>(count, scale, specials)) all.emplace_back(value);
  return all;
}

template <class Stored>
placed_tensor<Stored> any_tensor(random& rng, const shape& sizes, int specials = 0) {
  return {rng, stored_values<Stored>(rng, count_of(sizes), specials), sizes};
}

}  // namespace test
