#include "progress_line.hpp"

#include <unistd.h>

#include <iostream>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph::host {
namespace {

constexpr std::string_view wipe = "\r\x1b[K";

}  // namespace

void ProgressLine::show(const Json& data) {
  const auto now = std::chrono::steady_clock::now();
  const Json& done = member(data, "done");
  const Json& total = member(data, "total");
  if (now < due_ || !member(data, "progress").is_string() || !done.is_number() || !total.is_number()) return;
  if (isatty(STDERR_FILENO) == 0) return;
  due_ = now + std::chrono::milliseconds(100);
  shown_ = true;
  const long long percent = std::llround(100 * done.to_number<double>() / std::max(total.to_number<double>(), 1.0));
  std::cerr << concat(wipe, one_line(text_member(data, "progress"), 60), ": ", percent, '%');
}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) std::cerr << wipe;
}

}  // namespace stepgraph::host
