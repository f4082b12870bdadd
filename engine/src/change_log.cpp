#include "change_log.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "upgrade.hpp"

namespace stepgraph::detail {
namespace {

/// Fetching and parsing a record takes about as long as this many more bytes would.
constexpr std::size_t record_overhead = 200;
/// A lineage this cheap is never worth a snapshot.
constexpr std::size_t cheap_load = 8192;

/// Applies a lineage's upserts to one list, finding each item by an index. A removed item is null until the end.
class Upserts {
 public:
  explicit Upserts(JsonArray& items) : items_(items) {
    for (std::size_t place = 0; const Json& item : items) places_.emplace(item.at("id").as_string(), place++);
  }

  void apply(Json&& item) {
    const bool removes = item.at("remove") == true;
    const auto [known, is_new] = places_.emplace(item.at("id").as_string(), items_.size());
    Json& place = is_new || known->first.empty() ? items_.emplace_back(nullptr) : items_[known->second];
    place = removes ? Json() : std::move(item);
    if (removes) places_.erase(known);
  }

  void finish() { items_.erase(std::remove(items_.begin(), items_.end(), nullptr), items_.end()); }

 private:
  JsonArray& items_;
  boost::unordered_flat_map<std::string, std::size_t> places_;
};

void apply_change(JsonObject& state, JsonArray& change, std::map<const Json*, Upserts>& lists) {
  const std::string_view kind = change.at(0).as_string();
  Json& field = state.at(change.at(1).as_string());
  Json& value = change.at(2);
  if (auto list = lists.extract(kind == "upsert" ? nullptr : &field)) list.mapped().finish();
  if (kind == "set") {
    field = std::move(value);
  } else if (kind == "append") {
    for (Json& item : value.as_array()) field.as_array().push_back(std::move(item));
  } else if (kind == "upsert") {
    Upserts& list = lists.try_emplace(&field, field.as_array()).first->second;
    for (Json& item : value.as_array()) list.apply(std::move(item));
  } else if (kind == "merge") {
    for (auto& entry : value.as_object()) {
      if (entry.value().is_null()) {
        field.as_object().erase(entry.key());
      } else {
        field.as_object().insert_or_assign(entry.key(), std::move(entry.value()));
      }
    }
  } else {
    throw std::invalid_argument(concat("unknown kind of change ", quote(kind)));
  }
}

}  // namespace

void ChangeLog::load(const Program& program, const std::string& thread, const std::vector<Record>& lineage,
                     void* state) {
  const Upgrade upgrade(program, lineage.back().graph_version);
  Json values = fold(thread, lineage);
  upgrade.value(*type_.value, values);
  type_.value->read(values, state, {});

  // Changes must build on a record that has every field, in this version's form.
  has_base_ = !upgrade.needed() && values.get_object().size() == type_.fields.size();
  measured_bytes_ = lineage.front().state.size();
  for (const Record& record : std::span(lineage).subspan(1)) weigh(record.state.size());
}

void ChangeLog::weigh(std::size_t record_bytes) {
  written_bytes_ += record_bytes;
  load_cost_ += record_bytes + record_overhead;
}

void ChangeLog::add(const Write& write) {
  const FieldType& field = type_.fields[write.field];
  if (write.overwrite || field.change.empty()) {
    if (std::ranges::find(replaced_, write.field) == replaced_.end()) replaced_.push_back(write.field);
    return;
  }
  partial_changes_.open('[').string(field.change).string(field.name);
  field.write->write(partial_changes_, write.value.get(), {{}, field.name});
  partial_changes_.close(']');
}

std::string ChangeLog::take(void* state) {
  JsonWriter out;
  out.open('[');
  if (partial_changes_.size() > 0) out.raw(partial_changes_.take());

  for (const std::uint16_t index : replaced_) {
    const FieldType& field = type_.fields[index];
    out.open('[').string("set").string(field.name);
    field.value->write(out, field.locate(state), {{}, field.name});
    out.close(']');
  }
  replaced_.clear();
  weigh(out.close(']').size());

  // The state is measured only when the log has doubled or the limit is in reach, so that costs each step a constant.
  const bool may_be_too_large = measured_bytes_ + written_bytes_ > max_state_bytes_;
  if (has_base_ && load_cost_ <= 2 * measured_bytes_ + cheap_load && !may_be_too_large) return out.take();

  std::string snapshot = encode(*type_.value, state);
  if (snapshot.size() > max_state_bytes_) {
    throw Error(Errc::limit_exceeded,
                concat("the state takes ", snapshot.size(), " bytes, over the limit of ", max_state_bytes_,
                       "; keep bulk data outside it or raise Limits::state_bytes"));
  }
  measured_bytes_ = snapshot.size();
  written_bytes_ = 0;
  if (has_base_ && 2 * load_cost_ <= 3 * measured_bytes_ + cheap_load) return out.take();
  has_base_ = true;
  load_cost_ = 0;
  return snapshot;
}

JsonObject fold(const std::string& thread, const std::vector<Record>& lineage) {
  JsonObject state;
  std::map<const Json*, Upserts> lists;
  for (const Record& record : lineage) {
    try {
      Json parsed = parse_json(record.state);
      if (&record == &lineage.front()) {
        state = std::move(parsed.as_object());
      } else {
        for (Json& change : parsed.as_array()) apply_change(state, change.as_array(), lists);
      }
    } catch (const std::exception& error) {
      report_damage(thread, record.id, error.what());
    }
  }
  for (auto& [field, list] : lists) list.finish();
  return state;
}

}  // namespace stepgraph::detail
