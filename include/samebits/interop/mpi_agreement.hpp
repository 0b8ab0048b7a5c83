// How ranks fail together. Each collective call starts with one exchange of a fixed size, in which ranks compare what
// they are about to do and report their errors. So no rank waits for one that has given up.
#pragma once

#include <mpi.h>

#include <cinttypes>
#include <new>

#include "samebits/context.hpp"
#include "samebits/detail/base/error.hpp"
#include "samebits/detail/base/index.hpp"
#include "samebits/detail/base/words.hpp"
#include "samebits/version.hpp"

namespace samebits {
namespace mpi {

/// Thrown on every rank of the communicator, with one message.
class collective_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// MPI reported an error on this rank, which it does only if the communicator's handler returns them.
class transport_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace mpi

namespace detail::inline SAMEBITS_BUILD {

/// What all ranks must have in common.
struct shared_facts {
  index_t element_bytes = 0;
  index_t rows = 0;
  index_t cols = 0;
  index_t method = 0;
  index_t contract = contract_version;
};

inline bool is_mpi_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

/// Of a fixed size, since a rank must be able to report that it has no memory.
struct rank_message {
  char text[1024] = {};

  bool empty() const { return text[0] == 0; }
};

/// Every rank must throw collective_error, or `together` would report to ranks that have left.
[[noreturn]] inline void fail_collectively(const rank_message& message) {
#if defined(__cpp_exceptions)
  struct error_without_memory : mpi::collective_error {
    explicit error_without_memory(const rank_message& given) : collective_error(""), held(given) {}
    const char* what() const noexcept override { return held.text; }
    rank_message held;
  };
  try {
    throw mpi::collective_error(message.text);
  } catch (const std::bad_alloc&) {
    throw error_without_memory(message);
  }
#else
  report<mpi::collective_error>(message.text);
#endif
}

class ranks {
 public:
  ranks(const char* call, MPI_Comm comm) : call_(call), comm_(comm) {
    if (!is_mpi_running()) refuse(call, "MPI is not running: call this between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL) refuse(call, "the communicator is MPI_COMM_NULL");
    int is_inter = 0;
    require(MPI_Comm_test_inter(comm, &is_inter));
    if (is_inter != 0) refuse(call, "the communicator is an intercommunicator");
    require(MPI_Comm_rank(comm, &rank_));
    require(MPI_Comm_size(comm, &size_));
  }

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// `given`, or for null the default context, which may throw: so call this within `agree`. A process that has told
  /// MPI that it has one thread must keep to that, which changes no bit.
  context usable(const context* given) const {
    if (given == nullptr) return {};
    int level = MPI_THREAD_SINGLE;
    require(MPI_Query_thread(&level));
    return level > MPI_THREAD_SINGLE ? *given : context({.target = given->target()});
  }

  void require(int code) const {
    if (code == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(code, text, &length);
    rank_message message;
    std::snprintf(message.text, sizeof message.text, "samebits::%s: MPI failed: %s", call_, text);
    report<mpi::transport_error>(message.text);
  }

  /// Runs `local` here. Then every rank throws, if it threw on any or if the facts differ.
  template <class Local>
  void agree(const shared_facts& facts, Local local) const {
    compare(facts, attempt(local));
  }

  /// The message of what `local` throws, for `compare`. Empty if it throws nothing.
  template <class Local>
  rank_message attempt(Local local) const {
    rank_message failure;
#if defined(__cpp_exceptions)
    try {
      local();
    } catch (const mpi::collective_error&) {
      // The others have it already.
      throw;
    } catch (const std::exception& error) {
      std::snprintf(failure.text, sizeof failure.text, "rank %d: %s", rank_, error.what());
    } catch (...) {
      std::snprintf(failure.text, sizeof failure.text, "rank %d: an exception of an unknown type", rank_);
    }
#else
    // An error ends this rank, and MPI's launcher then ends the others.
    local();
#endif
    return failure;
  }

  void compare(const shared_facts& facts, rank_message failure) const {
    constexpr int count = 6;
    constexpr const char* names[count] = {
        "the contract version", "which call comes next",           "the bytes of an element",
        "the number of rows",   "the length or number of columns", "the method or its group"};
    const index_t own[count] = {facts.contract,      static_cast<index_t>(word_or_name(call_).value),
                                facts.element_bytes, facts.rows,
                                facts.cols,          facts.method};
    // The greatest complement is that of the least value. This layout must stay, for other releases to be told apart.
    std::int64_t greatest_of[2 * count + 1];
    for (int i = 0; i < count; ++i) {
      greatest_of[2 * i] = own[i];
      greatest_of[2 * i + 1] = ~own[i];
    }
    greatest_of[2 * count] = ~(failure.empty() ? size_ : rank_);
    reduce(greatest_of, 2 * count + 1, MPI_MAX);
    if (const auto failed = static_cast<int>(~greatest_of[2 * count]); failed < size_) {
      broadcast(failure.text, sizeof failure.text, failed);
      fail_collectively(failure);
    }
    for (int i = 0; i < count; ++i) {
      const index_t low = ~greatest_of[2 * i + 1];
      const index_t high = greatest_of[2 * i];
      if (low == high) continue;
      if (i == 1) disagree(names[i]);
      char what[256];
      std::snprintf(what, sizeof what, "%s, from %" PRId64 " to %" PRId64 ", in %s", names[i], low, high, call_);
      disagree(what);
    }
  }

  /// In place, in pieces that an int can count.
  template <class Integer>
  void reduce(Integer* values, index_t count, MPI_Op operation) const {
    for (index_t first = 0; first < count; first += most_at_once)
      require(MPI_Allreduce(MPI_IN_PLACE, values + first, static_cast<int>(least(most_at_once, count - first)),
                            sizeof(Integer) == 1 ? MPI_UINT8_T : MPI_INT64_T, operation, comm_));
  }

  template <class T>
  void broadcast(T* values, index_t count, int root) const {
    for (index_t first = 0; first < count; first += most_at_once)
      require(
          MPI_Bcast(values + first, static_cast<int>(least(most_at_once, count - first)), type_of<T>(), root, comm_));
  }

  template <class T>
  static MPI_Datatype type_of() {
    return std::same_as<T, float>    ? MPI_FLOAT
           : std::same_as<T, double> ? MPI_DOUBLE
           : sizeof(T) == 1          ? MPI_CHAR
                                     : MPI_INT64_T;
  }

  [[noreturn]] static void disagree(const char* what) {
    rank_message message;
    std::snprintf(message.text, sizeof message.text, "samebits: the ranks disagree on %s", what);
    fail_collectively(message);
  }

 private:
  static constexpr index_t most_at_once = index_t{1} << 26;

  const char* call_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
