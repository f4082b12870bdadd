#include "progress.hpp"

namespace stepgraph::detail {
namespace {

template <class Map>
auto range_inside(Map& by_path, const std::string& task) {
  return std::pair(by_path.lower_bound(task + '/'), by_path.lower_bound(task + static_cast<char>('/' + 1)));
}

template <class Map>
void erase_inside(Map& by_path, const std::string& task) {
  const auto [first, last] = range_inside(by_path, task);
  by_path.erase(first, last);
}

/// "billing#9f2c/pay@2" is a task of "billing/pay".
std::string node_path(std::string_view task) {
  std::string path;
  bool in_name = true;
  for (const char c : task) {
    in_name = c == '/' || (in_name && c != '#' && c != '@');
    if (in_name) path += c;
  }
  return path;
}

}  // namespace

Note effect_note(const Effect& effect) {
  JsonObject data(5);
  data["name"] = effect.name;
  data["key"] = effect.key;
  data["state"] = name_of(effect.state);
  data["safe_to_repeat"] = effect.safe_to_repeat;
  data["result"] = effect.result;
  return {effect.task, NoteKind::effect, std::move(data)};
}

void Progress::apply(const Note& note, int graph_version) {
  if (note.kind == NoteKind::trace) return;
  const std::lock_guard lock(mutex_);
  used_ = true;
  TaskMemory& memory = tasks_[note.task];
  switch (note.kind) {
    case NoteKind::finished: memory.output = {from_json<StoredOutput>(note.data), graph_version}; break;
    case NoteKind::unfinished: memory.output.reset(); break;
    case NoteKind::approved: memory.approved = true; break;
    case NoteKind::released: memory.released = true; break;
    case NoteKind::voided: memory.approved = memory.released = false; break;
    case NoteKind::started: memory.started = true; break;
    case NoteKind::stopped: memory.started = false; break;
    case NoteKind::answers: memory.answers = read_array(note.data, {}); break;
    case NoteKind::payload: memory.payload = {note.data, graph_version}; break;
    case NoteKind::step:
      memory.steps.push_back({from_json<StoredStep>(note.data), graph_version});
      if (!memory.steps.back().value.ran.empty()) erase_inside(tasks_, note.task);
      break;
    case NoteKind::settled:
      memory.started = false;
      memory.settled = true;
      break;
    case NoteKind::partial: memory.partial = read_string(note.data, {}); break;
    case NoteKind::spend: usage_[node_path(note.task)] += from_json<Usage>(note.data); break;
    case NoteKind::budget: budget_ = from_json<Budget>(note.data); break;
    case NoteKind::memo:
    case NoteKind::effect: {
      auto effect = from_json<Effect>(note.data);
      effect.task = note.task;
      Effect& known = effects_[note.task][effect.name];
      known = std::move(effect);
      break;
    }
    case NoteKind::trace: break;
  }
}

const TaskMemory* Progress::find(const std::string& task) const {
  const std::lock_guard lock(mutex_);
  const auto found = tasks_.find(task);
  return found == tasks_.end() ? nullptr : &found->second;
}

std::optional<Effect> Progress::effect(const std::string& task, const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = effects_.find(task);
  if (found == effects_.end() || !found->second.contains(name)) return std::nullopt;
  return found->second.at(name);
}

std::optional<Effect> Progress::effect_in_doubt(const std::string& task) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = effects_.find(task); found != effects_.end()) {
    for (const auto& [name, effect] : found->second) {
      if (effect.in_doubt()) return effect;
    }
  }
  return std::nullopt;
}

std::vector<DoneEffect> Progress::done_effects(const std::string& task) const {
  const std::lock_guard lock(mutex_);
  std::vector<DoneEffect> done;
  const auto add = [&](const auto& of_task) {
    for (const auto& [name, effect] : of_task.second) {
      const bool is_memo = effect.key.empty();
      if (effect.state == EffectState::done && !is_memo) done.push_back({name, effect.key, effect.result});
    }
  };
  if (const auto own = effects_.find(task); own != effects_.end()) add(*own);
  const auto [first, last] = range_inside(effects_, task);
  std::for_each(first, last, add);
  return done;
}

std::optional<std::string> Progress::any_doubt(const std::string& prefix) const {
  const std::lock_guard lock(mutex_);
  for (auto entry = effects_.lower_bound(prefix); entry != effects_.end() && entry->first.starts_with(prefix);
       ++entry) {
    if (std::ranges::any_of(entry->second, [](const auto& named) { return named.second.in_doubt(); }))
      return entry->first;
  }
  for (auto entry = tasks_.lower_bound(prefix); entry != tasks_.end() && entry->first.starts_with(prefix); ++entry) {
    if (entry->second.started && !entry->second.output) return entry->first;
  }
  return std::nullopt;
}

Carried Progress::carried() const {
  const std::lock_guard lock(mutex_);
  Carried carried{{}, usage_, budget_};
  for (const auto& [task, by_name] : effects_) {
    for (const auto& [name, effect] : by_name) carried.effects.push_back(effect);
  }
  return carried;
}

std::map<std::string, std::string> Progress::partial() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> texts;

  for (const auto& [task, memory] : tasks_) {
    if (!memory.partial.empty() && !memory.output) texts[task] = memory.partial;
  }
  return texts;
}

std::pair<Usage, Budget> Progress::spending() const {
  const std::lock_guard lock(mutex_);
  return {total(usage_), budget_};
}

void Progress::carry_on(std::map<std::string, Usage> usage, Budget budget) {
  const std::lock_guard lock(mutex_);
  usage_ = std::move(usage);
  budget_ = budget;
  note_use();
}

void Progress::note_use() { used_ = !tasks_.empty() || !effects_.empty() || !usage_.empty() || budget_.is_set(); }

void Progress::end_visit(const std::string& task) {
  const std::lock_guard lock(mutex_);
  effects_.erase(task);
  erase_inside(effects_, task);
}

void Progress::end_step() {
  const std::lock_guard lock(mutex_);
  tasks_.clear();
  note_use();
}

void Progress::clear() {
  const std::lock_guard lock(mutex_);
  tasks_.clear();
  effects_.clear();
  note_use();
}

}  // namespace stepgraph::detail
