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

/// Throws if two finished tasks set or overwrite one field.
Overwriters check_conflicts(const Frame& frame) {
  const auto fields = frame.graph.state->fields;
  const auto find_writers = [&](bool overwrites, const Overwriters& winners) {
    Overwriters writers;
    for (const Task& task : frame.tasks) {
      for (const Write& write : task.output.writes) {
        if (write.overwrite != overwrites || (!overwrites && fields[write.field].reducing) || !is_finished(task))
          continue;
        if (!winners.empty() && winners[write.field] != nullptr) continue;
        writers.resize(fields.size());
        const Task* first = std::exchange(writers[write.field], &task);
        if (first == nullptr || first == &task) continue;
        throw frame.error(Errc::conflicting_writes, {},
                          concat(quote(frame.graph.name(first->node)), " and ", quote(frame.graph.name(task.node)),
                                 overwrites ? " both overwrite " : " both set ", quote(fields[write.field].name),
                                 overwrites ? "; run them in turn" : "; give it a reducer or run them in turn"));
      }
    }
    return writers;
  };
  Overwriters overwriters = find_writers(true, {});
  find_writers(false, overwriters);
  return overwriters;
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
        const Task* winner = overwriters.empty() ? nullptr : overwriters[write.field];
        if (winner == nullptr || winner == &task) apply(frame, write);
      }
    });
  }
}

/// A field that a subgraph wrote several times shows its appended items together, and otherwise a list of the writes.
void queue_updates(Frame& frame) {
  for (const Task& task : frame.tasks) {
    if (task.node == start_node) continue;
    JsonObject fields;
    for (const Write& write : task.output.writes) {
      const FieldType& field = frame.graph.state->fields[write.field];
      Json value = parse_json(encode(write.value.type(), write.value.get()));
      if (write.overwrite) value = JsonObject{{"__overwrite__", std::move(value)}};
      const auto [entry, is_first] = fields.emplace(field.name, nullptr);
      Json& shown = entry->value();
      if (is_first || write.overwrite || !field.reducing) {
        shown = std::move(value);
      } else if (field.change == "append" && shown.is_array()) {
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

/// Ends the subgraph if a task returned a Command to its parent.
bool leaves_subgraph(Frame& frame) {
  for (Task& task : frame.tasks) {
    if (!task.output.to_parent) continue;
    Targets& exit = frame.inner->exit ? *frame.inner->exit : frame.inner->exit.emplace();
    std::ranges::move(task.output.go_to, std::back_inserter(exit));
  }
  return frame.inner->exit.has_value();
}

}  // namespace

void apply(Frame& frame, Write& write) {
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
      } else {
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
  Overwriters overwriters;
  try {
    overwriters = check_conflicts(frame);
  } catch (const Error&) {
    for (Task& task : frame.tasks) task.state = TaskState::pending;
  }
  apply_all(frame, overwriters);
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
    for (Task& task : frame.tasks) {
      on_behalf_of(frame, task, [&] {
        if (frame.node_of(task).routers.empty()) return route(frame, task);
        preview(frame, task.output.writes, [&] { route(frame, task); });
      });
    }
    apply_all(frame, overwriters);
  }
  if (frontier.triggered.size() > 1) {
    std::ranges::sort(frontier.triggered);
    frontier.triggered.erase(std::unique(frontier.triggered.begin(), frontier.triggered.end()),
                             frontier.triggered.end());
  }
}

}  // namespace stepgraph::detail
