// Every operation that can use threads, on fixed data.
#pragma once

#include <functional>
#include <map>
#include <samebits/context.hpp>
#include <string>
#include <vector>

namespace test {

/// Works on `out`, which holds `workload_outputs` values to start from.
using operation = std::function<void(const samebits::context& ctx, std::vector<float>& out)>;
inline constexpr samebits::index_t workload_outputs = 20'000;

const std::map<std::string, operation>& workload();

/// The outputs before any operation.
std::vector<float> fresh_outputs();

/// Of each operation's outputs, in order.
std::vector<std::uint64_t> workload_digests(const samebits::context& ctx);

}  // namespace test
