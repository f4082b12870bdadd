#include "interruption.hpp"

#include <semaphore.h>

#include <csignal>
#include <iostream>
#include <thread>

namespace stepgraph::host {
namespace {

// A signal handler may post to a semaphore and do little else, so a thread does the stopping.
sem_t signalled;

std::stop_token install() {
  sem_init(&signalled, 0, 0);
  std::stop_source source;
  std::thread([source]() mutable {
    while (sem_wait(&signalled) != 0) continue;
    std::cerr << "Stopping once the running nodes return. Interrupt again to quit at once.\n";
    source.request_stop();
  }).detach();

  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { sem_post(&signalled); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  return source.get_token();
}

}  // namespace

std::stop_token stop_on_interrupt() {
  static const std::stop_token token = install();
  return token;
}

}  // namespace stepgraph::host
