#include "threads.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <utility>

#include "support/guarded_pages.hpp"

namespace emulator {

position here;

schedule& current_schedule() {
  static schedule chosen;
  return chosen;
}

namespace {

namespace fibers = boost::context;
constexpr int warp_size = 32;

[[noreturn]] void fail(const char* cause) {
  std::fprintf(stderr, "emulator: %s (block %d, thread %d)\n", cause, here.block, here.thread);
  std::abort();
}

struct pending_copy {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t valid_bytes;
  int group;
};

struct block;

struct thread {
  position place;
  block* owner;
  fibers::fiber resume;
  std::vector<pending_copy> copies;
  int committed = 0;
};

struct warp {
  std::vector<thread*> waiting;
  /// Two sets, since a lane may give its next word before the others have read.
  unsigned words[2][warp_size];
  int trades = 0;
};

struct block {
  explicit block(const grid& shape)
      : memory(shape.shared_bytes),
        threads(static_cast<std::size_t>(shape.threads)),
        warps(threads.size() / warp_size + 1) {}

  test::guarded_pages memory;
  std::vector<thread> threads;
  std::vector<warp> warps;
  std::vector<thread*> waiting;
  unsigned barrier_line = 0;
};

struct machine {
  /// The next to run is at the back.
  std::vector<thread*> ready;
  thread* running = nullptr;
  fibers::fiber scheduler;
  std::deque<block> blocks;
  std::vector<thread*> polling;
  bool has_news = false;
  std::mt19937 random;
} state;

template <class Item, class Less>
void put_in_turn(std::vector<Item>& items, Less less) {
  const order turns = current_schedule().turns;
  if (turns == order::shuffled) return std::shuffle(items.begin(), items.end(), state.random);
  if (!std::is_sorted(items.begin(), items.end(), less)) std::reverse(items.begin(), items.end());
  if (!std::is_sorted(items.begin(), items.end(), less)) std::sort(items.begin(), items.end(), less);
  if (turns == order::reversed) std::reverse(items.begin(), items.end());
}

void release(std::vector<thread*>& waiting) {
  put_in_turn(waiting, [](const thread* a, const thread* b) {
    return a->place.block != b->place.block ? a->place.block < b->place.block : a->place.thread < b->place.thread;
  });
  state.ready.insert(state.ready.end(), waiting.rbegin(), waiting.rend());
  waiting.clear();
}

void suspend() { state.scheduler = std::move(state.scheduler).resume(); }

void meet(std::vector<thread*>& waiting, int count) {
  waiting.push_back(state.running);
  if (std::ssize(waiting) == count) release(waiting);
  suspend();
}

std::string name_of(const std::source_location& place) {
  return std::strrchr(place.file_name(), '/') + 1 + (":" + std::to_string(place.line()));
}

bool is_removed(const std::source_location& place) {
  schedule& chosen = current_schedule();
  if (here.thread == 0) chosen.barriers.insert(name_of(place));
  return !chosen.removed_barrier.empty() && chosen.removed_barrier == name_of(place);
}

void start(block& started, int index, const grid& shape, const std::function<void()>& kernel) {
  static fibers::pooled_fixedsize_stack stacks(std::size_t{64} << 10, 256);
  char* const shared = started.memory.end() - (shape.shared_bytes + 15) / 16 * 16;
  std::fill(shared, started.memory.end(), '\xff');
  for (thread& each : started.threads) {
    each.place = {static_cast<int>(&each - started.threads.data()), index, &shape, shared};
    each.owner = &started;
    each.copies.clear();
    each.resume = fibers::fiber(std::allocator_arg, stacks, [&kernel](fibers::fiber&& scheduler) {
      state.scheduler = std::move(scheduler);
      kernel();
      return std::move(state.scheduler);
    });
    started.waiting.push_back(&each);
  }
  release(started.waiting);
}

void run_until_done() {
  while (!state.ready.empty()) {
    thread* const next = state.running = state.ready.back();
    state.ready.pop_back();
    here = next->place;
    next->resume = std::move(next->resume).resume();
    if (state.ready.empty() && std::exchange(state.has_news, false)) release(state.polling);
  }
  for (const block& each : state.blocks) {
    for (const thread& one : each.threads) {
      here = one.place;
      if (one.resume) fail("a thread waits for others that never come");
    }
  }
}

}  // namespace

void run_grid(const grid& shape, const std::function<void()>& kernel) {
  std::vector<int> indices(static_cast<std::size_t>(shape.blocks));
  std::iota(indices.begin(), indices.end(), 0);
  put_in_turn(indices, std::less());
  for (const int index : indices) {
    if (shape.cooperative || state.blocks.empty()) state.blocks.emplace_back(shape);
    start(state.blocks.back(), index, shape, kernel);
    if (!shape.cooperative) run_until_done();
  }
  run_until_done();
  state.blocks.clear();
}

void wait_for_block(const std::source_location& place) {
  if (is_removed(place)) return;
  block& own = *state.running->owner;
  if (!own.waiting.empty() && own.barrier_line != place.line())
    fail("the threads of a block are at different barriers");
  own.barrier_line = place.line();
  meet(own.waiting, here.shape->threads);
}

const unsigned* trade_in_warp(unsigned word) {
  warp& own = state.running->owner->warps[static_cast<std::size_t>(here.thread / warp_size)];
  unsigned* const words = own.words[own.trades / warp_size % 2];
  own.trades = (own.trades + 1) % (2 * warp_size);
  words[here.thread % warp_size] = word;
  meet(own.waiting, warp_size);
  return words;
}

void post_word(std::uint64_t* to, std::uint64_t word) {
  if (!here.shape->cooperative) fail("posting to other blocks needs a cooperative launch");
  *to = word;
  state.has_news = true;
}

void let_others_post() {
  state.polling.push_back(state.running);
  suspend();
}

void start_copy(void* to, const void* from, int bytes, int valid_bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) % size != 0)
    fail("a copy is misaligned");
  std::memset(to, 0xff, size);
  state.running->copies.push_back({to, from, size, static_cast<std::size_t>(valid_bytes), state.running->committed});
}

void commit_copies() { ++state.running->committed; }

void await_copies(int pending_groups) {
  std::erase_if(state.running->copies, [&](const pending_copy& copy) {
    if (copy.group >= state.running->committed - pending_groups) return false;
    std::memset(copy.to, 0, copy.bytes);
    std::memcpy(copy.to, copy.from, copy.valid_bytes);
    return true;
  });
}

}  // namespace emulator
