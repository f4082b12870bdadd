#include "subgraph.hpp"

namespace stepgraph::detail {
namespace {

NodeIds nodes_that_ran(const Frame& frame) {
  NodeIds ran;
  for (const Task& task : frame.tasks) ran.push_back(task.node);
  std::ranges::sort(ran);
  ran.erase(std::unique(ran.begin(), ran.end()), ran.end());
  return ran;
}

void note_provenance(Frame& frame) {
  Provenance& provenance = frame.provenance;
  provenance.last.resize(std::min<std::size_t>(frame.tasks.size(), 2));
  for (std::size_t index = 0; index < provenance.last.size(); ++index)
    provenance.last[index] = frame.node_of(frame.tasks[index]).name;
  provenance.from.clear();
  for (const NodeId node : nodes_that_ran(frame)) provenance.from.emplace_back(frame.graph.name(node));
}

[[gnu::noinline]] void record_step(Frame& frame) {
  Run& run = frame.run;
  if (run.journal != nullptr) note_provenance(frame);
  if (frame.inner != nullptr) {
    frame.inner->end_step(nodes_that_ran(frame));
  } else {
    if (!run.progress.empty()) {
      for (const Task& task : frame.tasks) run.progress.end_visit(frame.path_of(task));
    }
    if (run.journal != nullptr) write_checkpoint(frame, Source::loop);
  }
  if (run.wants(StreamMode::values)) {
    Event& event = frame.events.emplace_back(frame.event(StreamMode::values, {}, {}));
    event.state_type = frame.graph.state;
    event.state = frame.state;
  }
}

}  // namespace

void write_checkpoint(Frame& frame, Source source) {
  Run& run = frame.run;
  JsonWriter body;
  write_frontier(body, frame.graph, frame.frontier, frame.provenance,
                 run.progress.empty() ? Carried{} : run.progress.carried());
  const Record& record = run.journal->add_checkpoint(source, frame.changes->take(frame.state), body.take());
  if (run.journal->has_open_requests()) run.journal->withdraw_all();
  if (!run.progress.empty()) run.progress.end_step();
  frame.step = record.step;
  if (run.wants(StreamMode::checkpoints)) {
    frame.events.push_back(frame.event(StreamMode::checkpoints, {}, to_json(describe(run.thread, record))));
  }
}

void checkpoint_edit(Frame& frame) {
  write_checkpoint(frame, Source::update);
  ++frame.step;
  for (Task& sibling : frame.tasks) {
    if (sibling.state != TaskState::finished) continue;
    JsonWriter output;
    write_output(output, *frame.graph.state, sibling.output);
    frame.run.note({frame.path_of(sibling), NoteKind::finished, parse_json(output.take())});
  }
}

void commit(Frame& frame) {
  const Run& run = frame.run;
  if (run.journal != nullptr || frame.inner != nullptr || run.modes != 0 || !run.progress.empty()) record_step(frame);
}

void save_task(Frame& frame, Task& task) {
  if (task.state == TaskState::finished && !task.saved && !task.encoded.empty()) {
    frame.run.note({frame.path_of(task), NoteKind::finished, parse_json(task.encoded)});
    task.saved = true;
  } else if (task.state == TaskState::failed && task.saved) {
    frame.run.note({frame.path_of(task), NoteKind::unfinished});
    task.saved = false;
  }
}

void publish(Frame& frame) {
  Run& run = frame.run;
  run.flush();
  if (run.options.on_stored && !run.announced.exchange(true)) run.options.on_stored();
  if (run.modes == 0) return;
  for (const Event& event : frame.events) run.emit(event);
  frame.events.clear();
  const std::lock_guard lock(run.listening);
  if (run.listener_failure) {
    throw frame.error(Errc::cancelled, {}, concat("the listener threw: ", describe_exception(run.listener_failure)),
                      run.listener_failure);
  }
}

}  // namespace stepgraph::detail
