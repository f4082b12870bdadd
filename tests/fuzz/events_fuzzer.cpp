// An event stream must give the same events whole and cut into pieces, whose size the first byte picks.

#include <cstdint>
#include <cstdlib>

#include "../../nodes/src/http/events.hpp"

namespace {

std::string events_in(std::string_view text, std::size_t piece) {
  stepgraph::detail::EventParser parser;
  std::string seen;
  for (std::size_t at = 0; at < text.size(); at += piece) {
    parser.feed(text.substr(at, piece), [&](const stepgraph::detail::ServerEvent& event) {
      seen += event.type + '|' + event.data + '|' + parser.last_id() + '\n';
      return true;
    });
  }
  return seen;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (size > 0 && events_in(text.substr(1), size) != events_in(text.substr(1), 1 + data[0] % 16)) std::abort();
  return 0;
}
