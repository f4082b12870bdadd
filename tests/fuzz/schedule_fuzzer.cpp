// A schedule is refused with a stepgraph::Error, or each of its times is later than the one before.

#include <stepgraph/error.hpp>

#include "../../host/src/server/schedule.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  const stepgraph::host::Schedule schedule(std::string(reinterpret_cast<const char*>(data), size));
  stepgraph::Time time = std::chrono::sys_days(std::chrono::year(2027) / 3 / 13);
  for (int count = 0; count < 4; ++count) {
    const stepgraph::Time next = schedule.next_after(time);
    if (next <= time) std::abort();
    time = next;
  }
  return 0;
} catch (const stepgraph::Error&) {
  return 0;
}
