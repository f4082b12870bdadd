#pragma once

#include <pthread.h>

#include <atomic>

namespace stepgraph::detail {

/// The process's one `T`, for a service with background threads. It is never destroyed, since those threads outlive
/// `main`, and a forked child gets a new one, since they do not survive a fork.
template <class T>
T& per_process() {
  static T* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new T; });
    return new T;
  }();
  return *instance;
}

}  // namespace stepgraph::detail
