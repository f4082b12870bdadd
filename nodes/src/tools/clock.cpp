#include <stepgraph/detail/time_zone.hpp>
#include <stepgraph/tools.hpp>

namespace stepgraph {
namespace {

struct Zone {
  std::string time_zone;
};
BOOST_DESCRIBE_STRUCT(Zone, (), (time_zone))

}  // namespace

Tool time_tool(Clock clock) {
  const auto tell = [clock = std::move(clock)](const Zone& given) {
    return TimeZone(given.time_zone)
        .format("%A %Y-%m-%dT%H:%M:%S%Ez", std::chrono::floor<std::chrono::seconds>(clock()));
  };
  return tool("current_time", "The date and time now", tell,
              {.safe_to_repeat = true, .arguments = {{"time_zone", "An IANA name, such as Asia/Tokyo or UTC"}}});
}

}  // namespace stepgraph
