// The work that two commits are timed on. Each is built into a module, from sources that keep to the calls of release
// 0.2.
#pragma once

#include <cstddef>
#include <span>

#include "library.hpp"

namespace bench {

struct shared_row {
  std::string name;
  /// Both commits work on one problem, and so on the same memory.
  std::function<std::shared_ptr<void>()> make_problem;
  std::function<task(void*)> make_task;
  std::function<std::span<std::byte>(void*)> outputs;
};

/// What a module exports.
extern "C" __attribute__((visibility("default"))) std::vector<shared_row>* shared_rows();

template <class MakeProblem, class MakeTask>
void share_row(const std::string& name, MakeProblem make_problem, MakeTask make_task) {
  using problem = decltype(make_problem());
  shared_rows()->push_back({name, [make_problem] { return std::make_shared<problem>(make_problem()); },
                            [make_task](void* p) -> task { return make_task(*static_cast<problem*>(p)); },
                            [](void* p) { return std::as_writable_bytes(std::span(static_cast<problem*>(p)->out)); }});
}

template <class T>
std::string with_type(const std::string& what) {
  return what + (sizeof(T) == 4 ? " float" : " double");
}

}  // namespace bench
