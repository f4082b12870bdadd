// An expression is refused as an invalid argument, or has a finite value.

#include <cmath>
#include <stepgraph/tools.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  if (!std::isfinite(stepgraph::calculate({reinterpret_cast<const char*>(data), size}))) std::abort();
  return 0;
} catch (const std::invalid_argument&) {
  return 0;
}
