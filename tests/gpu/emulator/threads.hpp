// Runs a kernel on the CPU, with a fiber for each thread.
//
// A warp runs as far as it can before another starts, and so does a block, which is hard on a missing barrier. Shared
// memory starts as NaNs. An asynchronous copy spoils its target at once, and fills it when it is awaited.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <source_location>
#include <string>

namespace emulator {

/// Of the threads of a block, and of the blocks.
enum class order { forward, reversed, shuffled };

struct grid {
  int blocks;
  int threads;
  std::size_t shared_bytes;
  bool cooperative;
};

struct schedule {
  order turns = order::forward;
  /// The barrier at this place, as "file:line", does not wait.
  std::string removed_barrier;
  /// The places of all barriers over a block that were reached.
  std::set<std::string> barriers;
};
schedule& current_schedule();

void run_grid(const grid& shape, const std::function<void()>& kernel);

// For the running thread.
struct position {
  int thread;
  int block;
  const grid* shape;
  void* shared_memory;
};
extern position here;

void wait_for_block(const std::source_location& place);
/// Waits for the warp, and returns each lane's word.
const unsigned* trade_in_warp(unsigned word);
void post_word(std::uint64_t* to, std::uint64_t word);
/// Waits until all other threads wait too, and one of them has posted.
void let_others_post();

void start_copy(void* to, const void* from, int bytes, int valid_bytes);
void commit_copies();
void await_copies(int pending_groups);

}  // namespace emulator
