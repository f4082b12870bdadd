#include "spawn.hpp"

#include <fcntl.h>
#include <spawn.h>

#include <algorithm>
#include <system_error>

namespace stepgraph::detail {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

pid_t spawn(std::vector<std::string> command, std::vector<std::string> variables, const std::vector<int>& files) {
  const int count = static_cast<int>(files.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<Descriptor> copies;  // Above every target, so that placing one cannot replace another.
  for (int target = 0; const int file : files)
    posix_spawn_file_actions_adddup2(&actions, copies.emplace_back(fcntl(file, F_DUPFD_CLOEXEC, count)).get(),
                                     target++);
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, &attributes, pointers_to(command).data(),
                                 pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  return child;
}

}  // namespace stepgraph::detail
