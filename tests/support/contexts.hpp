// The contexts that tests run on, and ones that make small work take the paths of large work.
#pragma once

#include <samebits/context.hpp>

namespace test {

/// One for each ISA that this executable tests, best first. Some with several threads may follow.
const std::vector<samebits::context>& contexts();

/// Every block as small as it can be, and any work worth a thread.
inline constexpr samebits::detail::block_sizes tiny_blocks = {1, 1, 1, 1, 1};
/// Nothing is ever packed or cut for the cache.
inline constexpr samebits::detail::block_sizes huge_blocks = {1LL << 40, 1LL << 40, 1LL << 40, 1};

inline samebits::context with_sizes(const samebits::detail::block_sizes& sizes,
                                    const samebits::context_options& options) {
  samebits::context ctx(options);
  samebits::detail::context_access::set_sizes(ctx, sizes);
  return ctx;
}

inline void in_reverse(samebits::index_t count, const samebits::task& task) {
  while (count > 0) task(--count);
}

}  // namespace test
