#include <cctz/time_zone.h>

#include <stepgraph/detail/time_zone.hpp>
#include <stepgraph/error.hpp>

namespace stepgraph {

using namespace std::chrono;

TimeZone::TimeZone(const std::string& name) : zone_(std::make_shared<cctz::time_zone>()) {
  // The library would also open any file that the name leads to.
  const bool is_name = !name.empty() && !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
  if (!is_name || !cctz::load_time_zone(name, zone_.get()))
    throw Error(Errc::invalid_input,
                concat("there is no time zone ", quote(name), "; write it like Asia/Tokyo or UTC"));
}

local_seconds TimeZone::local(sys_seconds time) const {
  return local_seconds(time.time_since_epoch() + seconds(zone_->lookup(time).offset));
}

sys_seconds TimeZone::instant(local_seconds time) const {
  return cctz::convert(cctz::civil_second() + time.time_since_epoch().count(), *zone_);
}

std::string TimeZone::format(const std::string& pattern, sys_seconds time) const {
  return cctz::format(pattern, time, *zone_);
}

}  // namespace stepgraph
