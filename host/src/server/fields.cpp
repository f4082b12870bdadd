#include "fields.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <stepgraph/detail/sort.hpp>

namespace stepgraph::host {
namespace {

constexpr std::size_t last_group = 24;

}  // namespace

JsonObject object_field(const Json& body, std::string_view key) {
  const Json& value = member(body, key);
  if (!value.is_null() && !value.is_object()) invalid(concat(key, " must be an object"));
  return value.is_null() ? JsonObject{} : value.get_object();
}

bool includes(const Json& value, const JsonObject& part) {
  return std::ranges::all_of(part, [&](const auto& wanted) {
    const Json& found = member(value, wanted.key());
    return wanted.value().is_object() && found.is_object() ? includes(found, wanted.value().get_object())
                                                           : found == wanted.value();
  });
}

JsonObject merged(JsonObject base, const JsonObject& over) {
  for (const auto& [key, value] : over) base[key] = value;
  return base;
}

std::vector<std::string> words_in(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  boost::split(words, text, [&](char c) { return separators.find(c) != std::string_view::npos; });
  std::erase(words, "");
  return words;
}

Window::Window(const Json& body, std::uint32_t default_limit)
    : limit(field(body, "limit", default_limit)), offset(field<std::uint32_t>(body, "offset")) {
  if (limit > 10'000) invalid("limit may be at most 10000");
}

bool sorts_ascending(const Json& search) {
  const auto order = field<std::string>(search, "sort_order", "desc");
  if (order != "asc" && order != "desc") invalid("sort_order must be asc or desc");
  return order == "asc";
}

JsonArray page_of(JsonArray found, const Json& search) {
  const auto key = field<std::string>(search, "sort_by", "created_at");
  const bool ascends = sorts_ascending(search);
  if (!found.empty() && !found.front().as_object().contains(key)) invalid(concat("cannot sort by ", quote(key)));
  std::vector<std::pair<std::string, Json*>> ordered;
  for (Json& item : found) ordered.emplace_back(text_member(item, key), &item);
  detail::sort_stably(ordered,
                      [&](const auto& a, const auto& b) { return ascends ? a.first < b.first : b.first < a.first; });
  JsonArray page;
  for (Window window(search); const auto& entry : ordered) {
    if (window.admits()) page.push_back(std::move(*entry.second));
  }
  return page;
}

std::string new_uuid() { return to_string(boost::uuids::random_generator()()); }

std::string uuid_of(const std::string& name) {
  return to_string(boost::uuids::name_generator_sha1(boost::uuids::ns::url())("stepgraph:" + name));
}

bool is_uuid(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(
      text, shape, [](unsigned char c, char wanted) { return wanted == '-' ? c == '-' : std::isxdigit(c) != 0; });
}

std::string checkpoint_uuid(CheckpointId checkpoint) {
  return fmt::format("00000000-0000-8000-8000-{:012x}", checkpoint);
}

CheckpointId read_checkpoint_id(const Json& given) {
  if (given.is_object())
    return read_checkpoint_id(
        member(given, member(given, "configurable").is_null() ? "checkpoint_id" : "configurable"));
  if (given.is_null()) return 0;
  if (!given.is_string() || !is_uuid(given.get_string())) invalid("a checkpoint's id is a UUID");
  const std::string_view text = given.get_string();
  CheckpointId id = 0;
  std::from_chars(text.data() + last_group, text.data() + text.size(), id, 16);
  if (id == 0 || text != checkpoint_uuid(id)) throw Error(Errc::not_found, concat("there is no checkpoint ", text));
  return id;
}

std::string api_time(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  std::string text = format_instant({seconds});
  text.pop_back();
  return fmt::format("{}.{:06}+00:00", text, (time - seconds).count());
}

}  // namespace stepgraph::host
