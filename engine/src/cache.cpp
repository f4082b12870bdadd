#include "cache.hpp"

#include <set>

namespace stepgraph::detail {
namespace {

/// The value as JSON, with each random id replaced by what `replace` makes of it, which must be as long.
std::string replace_ids(const ValueType& type, const void* value,
                        const std::function<std::string(const std::string&)>& replace) {
  constexpr std::string_view member = R"("id":")";
  const std::string start = concat(member, item_id_mark);
  std::string text = encode(type, value);
  for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos;) {
    at += member.size();
    if (text.find_first_of("\"\\", at) == at + item_id_size)
      text.replace(at, item_id_size, replace(text.substr(at, item_id_size)));
  }
  return text;
}

std::vector<Box*> values_in(Output& output) {
  std::vector<Box*> values;
  for (Write& write : output.writes) values.push_back(&write.value);
  for (Target& target : output.go_to) {
    if (target.payload) values.push_back(&target.payload);
  }
  return values;
}

void renew_ids(Output& output) {
  std::map<std::string, std::string> renewed;
  const auto renew = [&](const std::string& id) { return renewed.try_emplace(id, random_item_id()).first->second; };
  for (Box* value : values_in(output))
    *value = decode(value->type(), parse_json(replace_ids(value->type(), value->get(), renew)));
}

}  // namespace

ResultCache::ResultCache(CachePolicy policy, const StateType& state)
    : policy_(policy), has_keyed_field_(std::ranges::any_of(state.fields, &FieldType::name_items)) {}

std::string ResultCache::key_of(const ValueType& type, const void* input) {
  return replace_ids(type, input, [](const std::string& id) { return std::string(id.size(), item_id_mark); });
}

std::optional<Output> ResultCache::find(const std::string& key, Time now) {
  std::unique_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return std::nullopt;
  const auto entry = found->second;
  if (policy_.time_to_live && now - entry->kept_at >= *policy_.time_to_live) {
    by_key_.erase(found);
    by_use_.erase(entry);
    return std::nullopt;
  }
  by_use_.splice(by_use_.begin(), by_use_, entry);
  Output output = entry->output;
  const bool has_ids = entry->has_ids;
  lock.unlock();
  if (has_ids) renew_ids(output);
  return output;
}

void ResultCache::keep(std::string key, Output output, const ValueType& input_type, const void* input, Time now) {
  std::set<std::string> ids;
  bool refers_to_input = false;
  if (has_keyed_field_) {
    for (Box* value : values_in(output))
      replace_ids(value->type(), value->get(), [&](const std::string& id) { return *ids.insert(id).first; });
  }
  if (!ids.empty())
    replace_ids(input_type, input, [&](const std::string& id) { return refers_to_input |= ids.contains(id), id; });
  if (refers_to_input) return;

  const std::lock_guard lock(mutex_);
  if (by_key_.contains(key)) return;
  by_use_.push_front({std::move(key), std::move(output), !ids.empty(), now});
  by_key_.emplace(by_use_.front().key, by_use_.begin());
  if (by_use_.size() > policy_.max_entries) {
    by_key_.erase(by_use_.back().key);
    by_use_.pop_back();
  }
}

}  // namespace stepgraph::detail
