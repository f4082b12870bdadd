#include "events.hpp"

#include <charconv>
#include <utility>

namespace stepgraph::detail {

bool EventParser::feed(std::string_view piece, const std::function<bool(const ServerEvent&)>& receive) {
  while (!piece.empty()) {
    if (std::exchange(after_return_, false) && piece.starts_with('\n')) piece.remove_prefix(1);
    const std::size_t end = piece.find_first_of("\r\n");
    line_ += piece.substr(0, end);
    if (end == std::string_view::npos) break;
    after_return_ = piece[end] == '\r';
    piece.remove_prefix(end + 1);

    if (std::exchange(first_line_, false) && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
    if (!line_.empty()) {
      take_field(std::exchange(line_, {}));
      continue;
    }
    last_id_ = id_;
    ServerEvent event = std::exchange(event_, {});
    if (event.data.size() <= 1) continue;
    event.data.pop_back();
    if (!receive(event)) return false;
  }
  return true;
}

EventParser EventParser::resumed() const {
  EventParser next;
  next.id_ = next.last_id_ = last_id_;
  next.retry_ = retry_;
  return next;
}

void EventParser::take_field(std::string_view line) {
  const std::string_view name = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (name == "data") {
    event_.data.append(value) += '\n';
  } else if (name == "event") {
    event_.type = value;
  } else if (name == "id") {
    id_ = value;
  } else if (std::uint32_t milliseconds = 0;
             name == "retry" && std::from_chars(value.begin(), value.end(), milliseconds).ec == std::errc{}) {
    retry_ = std::chrono::milliseconds(milliseconds);
  }
}

}  // namespace stepgraph::detail
