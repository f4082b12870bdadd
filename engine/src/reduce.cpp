#include <ranges>

#include "subgraph.hpp"

namespace stepgraph::detail {
namespace {

/// By field: the task that overwrote it. Empty if none did.
using Overwriters = std::vector<const Task*>;

bool is_finished(const Task& task) { return task.state == TaskState::finished; }

void change(const FieldType& field, void* state, Write& write) {
  if (write.overwrite) {
    field.value->move_assign(write.value.get(), field.locate(state));
  } else {
    field.apply(state, write.value.get());
  }
}

bool stands(const Overwriters& overwriters, const Task& task, const Write& write) {
  return overwriters.empty() || overwriters[write.field] == nullptr || overwriters[write.field] == &task;
}

/// Calls `on_conflict` wherever two finished tasks set or overwrite one field.
template <class OnConflict>
Overwriters find_overwriters(const Frame& frame, const OnConflict& on_conflict) {
  const auto fields = frame.graph.state->fields;
  const auto find_writers = [&](bool overwrites, const Overwriters& winners) {
    Overwriters writers;
    for (const Task& task : frame.tasks) {
      for (const Write& write : task.output.writes) {
        if (write.overwrite != overwrites || (!overwrites && fields[write.field].reducing)) continue;
        if (!is_finished(task) || !stands(winners, task, write)) continue;
        writers.resize(fields.size());
        const Task* first = std::exchange(writers[write.field], &task);
        if (first != nullptr && first != &task) on_conflict(*first, task, write);
      }
    }
    return writers;
  };
  Overwriters overwriters = find_writers(true, {});
  find_writers(false, overwriters);
  return overwriters;
}

[[gnu::noinline]] Overwriters check_conflicts(const Frame& frame) {
  return find_overwriters(frame, [&](const Task& first, const Task& second, const Write& write) {
    throw frame.error(
        Errc::conflicting_writes, {},
        concat(quote(frame.graph.name(first.node)), " and ", quote(frame.graph.name(second.node)),
               write.overwrite ? " both overwrite " : " both set ", quote(frame.graph.state->fields[write.field].name),
               write.overwrite ? "; run them in turn" : "; give it a reducer or run them in turn"));
  });
}

/// Runs a part of reducing that calls a user's router or reducer. If that throws, the task has failed.
template <class Part>
void on_behalf_of(Frame& frame, Task& task, const Part& part) {
  try {
    part();
  } catch (const Error& error) {
    task.state = TaskState::failed;
    if (error.code() == Errc::invalid_value || error.code() == Errc::limit_exceeded ||
        error.code() == Errc::unknown_node)
      throw;
    throw frame.error(Errc::node_failed, task.node, concat("a router or reducer threw: ", error.what()),
                      std::current_exception());
  } catch (...) {
    task.state = TaskState::failed;
    const std::exception_ptr cause = std::current_exception();
    throw frame.error(Errc::node_failed, task.node, concat("a router or reducer threw: ", describe_exception(cause)),
                      cause);
  }
}

void apply_all(Frame& frame, const Overwriters& overwriters) {
  for (Task& task : frame.tasks) {
    if (!is_finished(task)) continue;
    on_behalf_of(frame, task, [&] {
      for (Write& write : task.output.writes) {
        if (stands(overwriters, task, write)) apply(frame, write);
      }
    });
  }
}

/// A field that a subgraph wrote several times shows its appended items together, and otherwise a list of the writes.
[[gnu::noinline]] void queue_updates(Frame& frame) {
  for (Task& task : frame.tasks) {
    if (task.node == start_node) continue;
    JsonObject fields;
    for (Write& write : task.output.writes) {
      name_items(frame, write);
      const FieldType& field = frame.graph.state->fields[write.field];
      Json value = parse_json(encode(write.value.type(), write.value.get()));
      if (write.overwrite) value = JsonObject{{"__overwrite__", std::move(value)}};
      const auto [entry, is_first] = fields.emplace(field.name, nullptr);
      Json& shown = entry->value();
      if (is_first || write.overwrite || !field.reducing) {
        shown = std::move(value);
      } else if (!field.change.empty() && shown.is_array()) {
        for (Json& item : value.as_array()) shown.get_array().push_back(std::move(item));
      } else {
        if (!shown.is_object() || !shown.get_object().contains("__writes__"))
          shown = JsonObject{{"__writes__", JsonArray{shown}}};
        shown.at("__writes__").as_array().push_back(std::move(value));
      }
    }
    frame.events.push_back(frame.event(StreamMode::updates, frame.node_of(task).name, std::move(fields)));
  }
}

[[gnu::noinline]] void route_and_apply(Frame& frame, const Overwriters& overwriters) {
  for (Task& task : frame.tasks) {
    on_behalf_of(frame, task, [&] {
      if (frame.node_of(task).routers.empty()) return route(frame, task);
      for (Write& write : task.output.writes) name_items(frame, write);
      preview(frame, task.output.writes, [&] { route(frame, task); });
    });
  }
  apply_all(frame, overwriters);
}

/// Ends the subgraph if a task returned a Command to its parent.
[[gnu::noinline]] bool leaves_subgraph(Frame& frame) {
  for (Task& task : frame.tasks) {
    if (!task.output.to_parent) continue;
    Targets& exit = frame.inner->exit ? *frame.inner->exit : frame.inner->exit.emplace();
    std::ranges::move(task.output.go_to, std::back_inserter(exit));
  }
  return frame.inner->exit.has_value();
}

}  // namespace

void apply(Frame& frame, Write& write) {
  name_items(frame, write);
  if (frame.changes != nullptr) frame.changes->add(write);
  if (frame.inner != nullptr) frame.inner->observe(write);
  change(frame.graph.state->fields[write.field], frame.state, write);
}

void preview(Frame& frame, const Writes& writes, const std::function<void()>& look) {
  struct Undone {
    const FieldType* field;
    Undo undo;
    Box before;
  };
  boost::container::small_vector<Undone, 2> undone;
  boost::container::small_vector<const FieldType*, 2> copied;
  const auto take_back = [&] {
    for (Undone& entry : undone | std::views::reverse) {
      if (entry.undo) {
        entry.undo();
      } else {
        entry.field->value->move_assign(entry.before.get(), entry.field->locate(frame.state));
      }
    }
  };
  try {
    for (Write write : writes) {
      const FieldType& field = frame.graph.state->fields[write.field];
      if (write.overwrite || !field.reducing) {
        Box before = field.value->create();
        field.value->move_assign(field.locate(frame.state), before.get());
        undone.push_back({&field, {}, std::move(before)});
      } else if (field.undo_for != nullptr) {
        undone.push_back({&field, field.undo_for(frame.state, write.value.get()), {}});
      } else if (std::ranges::find(copied, &field) == copied.end()) {
        copied.push_back(&field);
        undone.push_back({&field, {}, field.value->copy(field.locate(frame.state))});
      }
      change(field, frame.state, write);
    }
    look();
  } catch (...) {
    take_back();
    throw;
  }
  take_back();
}

void apply_finished(Frame& frame) {
  if (std::ranges::none_of(frame.tasks, is_finished)) return;
  Overwriters overwriters;
  try {
    overwriters = check_conflicts(frame);
    // Tried first, so that a reducer that throws leaves the state whole and the thread readable.
    Writes all;
    for (const Task& task : frame.tasks) {
      for (const Write& write : task.output.writes) {
        if (is_finished(task) && stands(overwriters, task, write)) all.push_back(write);
      }
    }
    preview(frame, all, [] {});
  } catch (...) {
    for (Task& task : frame.tasks) task.state = TaskState::pending;
  }
  apply_all(frame, overwriters);
}

void drop_conflicting_writes(Frame& frame) {
  std::set<std::uint16_t> contested;
  find_overwriters(
      frame, [&](const Task& /*first*/, const Task& /*second*/, const Write& write) { contested.insert(write.field); });
  for (Task& task : frame.tasks) {
    Writes& writes = task.output.writes;
    writes.erase(std::remove_if(writes.begin(), writes.end(),
                                [&](const Write& write) { return contested.contains(write.field); }),
                 writes.end());
  }
}

void reduce(Frame& frame, bool consume) {
  Frontier& frontier = frame.frontier;
  const bool alone = frame.tasks.size() == 1;
  const Overwriters overwriters = alone ? Overwriters{} : check_conflicts(frame);
  if (frame.run.wants(StreamMode::updates)) queue_updates(frame);

  if (consume && (!frontier.arrivals.empty() || !frontier.deferred.empty())) {
    for (const Task& task : frame.tasks) {
      if (task.send == nullptr) consume_triggers(frame.graph, frontier, task.node);
    }
  }
  frontier.triggered.clear();
  frontier.commanded.clear();
  if (!frontier.sends.empty()) frame.spent_sends = std::exchange(frontier.sends, {});  // The tasks still point at them.
  if (frame.inner != nullptr && leaves_subgraph(frame)) return apply_all(frame, overwriters);

  if (alone) {
    // With no sibling to hide from, the router can simply look at the new state.
    Task& task = frame.tasks.front();
    on_behalf_of(frame, task, [&] {
      for (Write& write : task.output.writes) apply(frame, write);
      route(frame, task);
    });
  } else {
    route_and_apply(frame, overwriters);
  }
  if (frontier.triggered.size() > 1) {
    std::ranges::sort(frontier.triggered);
    frontier.triggered.erase(std::unique(frontier.triggered.begin(), frontier.triggered.end()),
                             frontier.triggered.end());
  }
}

}  // namespace stepgraph::detail
