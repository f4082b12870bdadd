#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

namespace stepgraph::detail {

/// Closes its file. -1 is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept { return std::swap(number_, other.number_), *this; }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Starts a program in a process group of its own. `files[n]` becomes its file n, and it gets no other of ours.
/// Throws `std::system_error`.
[[nodiscard]] pid_t spawn(std::vector<std::string> command, std::vector<std::string> variables,
                          const std::vector<int>& files);

}  // namespace stepgraph::detail
