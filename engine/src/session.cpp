#include "session.hpp"

namespace stepgraph::detail {
namespace {

constexpr std::size_t max_thread_name = 1024;

void check_thread_name(const std::string& thread) {
  const bool printable = std::ranges::none_of(thread, [](unsigned char byte) { return byte < ' '; });
  if (thread.empty() || thread.size() > max_thread_name || !printable || valid_utf8(thread) != thread) {
    throw Error(Errc::invalid_input,
                concat("a thread's name must be 1 to ", max_thread_name, " bytes of printable UTF-8"));
  }
}

/// Refuses to follow a route that the graph no longer has, as when a deploy puts a check before the pending node.
void check_routes(Frame& frame) {
  const Graph& graph = frame.graph;
  const std::vector<std::string>& from = frame.provenance.from;
  const auto check = [&](NodeId to) {
    const auto leads_there = [&](const std::string& name) {
      const std::optional<NodeId> source = graph.find(name);
      return source && *source != end_node && may_lead_to(graph, *source, to);
    };
    if (from.empty() || std::ranges::any_of(from, leads_there)) return;
    throw Error(Errc::graph_mismatch,
                concat("it stands between ", quote(join(from)), " and ", quote(graph.path_of(to)),
                       ", a route that the graph no longer has; raise the graph's version and declare add_migration"));
  };
  std::ranges::for_each(frame.frontier.triggered, check);
  for (const PendingSend& send : frame.frontier.sends) check(send.node);

  for (const Task& task : frame.tasks) {
    const Node& node = frame.node_of(task);
    if (task.send == nullptr && *node.input != *graph.state->value) {
      throw Error(Errc::graph_mismatch, concat("its node ", quote(graph.path_of(task.node)), " now takes a payload"));
    }
    const TaskMemory* memory = frame.memory_of(task);
    if (memory == nullptr || memory->steps.empty() || task.state == TaskState::finished) continue;
    if (!node.inner)
      throw Error(Errc::graph_mismatch,
                  concat("it stands inside ", quote(graph.path_of(task.node)), ", which is no longer a subgraph"));
    Subgraph inner(frame, task);
    check_routes(inner.frame);
  }
}

}  // namespace

Checkpointer& checkpointer_of(const Program& program) {
  if (!program.options.checkpointer) {
    throw Error(Errc::invalid_input,
                concat("graph ", quote(program.spec.name), " keeps no threads; pass a checkpointer in CompileOptions"));
  }
  return *program.options.checkpointer;
}

Session::Session(const Program& program, std::string thread, const RunOptions& options, Into into, Access access)
    : program_(program),
      thread_(std::move(thread)),
      into_(into),
      changes_(*program.spec.state, program.options.limits.state_bytes),
      run_(program, options, thread_),
      frame_(run_, *program.graph, into.values) {
  Checkpointer& checkpointer = checkpointer_of(program);
  check_thread_name(thread_);
  if (access != Access::read) claim_ = checkpointer.try_claim(thread_);
  if (access != Access::read && !claim_) {
    throw Error(Errc::busy, concat("thread ", quote(thread_), " is busy with another run; try again when that stops"),
                {.thread = thread_});
  }
  stored_ = checkpointer.load(thread_);
  if (!stored_ && access == Access::change)
    throw Error(Errc::not_found, concat("there is no thread ", quote(thread_)), {.thread = thread_});

  decoding([&] {
    if (stored_ && stored_->info.graph != program.spec.name) {
      throw Error(Errc::graph_mismatch, concat("it belongs to the graph ", quote(stored_->info.graph)));
    }
    run_.journal = &journal_.emplace(program, thread_, stored_);
    if (stored_) load_progress();
  });
  const Status status = journal().info().status;
  run_.recovering = status == Status::running || status == Status::failed || status == Status::cancelled;
  frame_.changes = access == Access::read ? nullptr : &changes_;
  frame_.stop = run_.deadline ? run_.deadline->token() : options.stop;
}

void Session::decoding(const std::function<void()>& read) const {
  try {
    read();
  } catch (const Error& error) {
    if (error.code() != Errc::graph_mismatch && error.code() != Errc::invalid_value) throw;
    const std::string checkpoint = run_.journal != nullptr ? concat(" at checkpoint ", run_.journal->checkpoint()) : "";
    throw Error(Errc::graph_mismatch,
                concat("graph ", quote(program_.spec.name), " cannot use thread ", quote(thread_), checkpoint, ": ",
                       error.what(),
                       error.code() == Errc::invalid_value
                           ? "; raise the graph's version and declare the change with add_migration"
                           : ""),
                {.thread = thread_});
  }
}

void Session::load_progress() {
  const StoredThread& stored = stored_.value();  // NOLINT(bugprone-unchecked-optional-access)
  (void)Upgrade(program_, stored.info.graph_version);
  const auto learn = [&](const Record& record, const std::function<Note()>& read) {
    const Upgrade upgrade(program_, record.graph_version);
    try {
      Note note = read();
      note.task = upgrade.path(note.task);
      run_.progress.apply(note, record.graph_version);
    } catch (const Error& error) {
      report_damage(thread_, record.id, error.what());
    }
  };
  const Record& head = stored.lineage.back();
  StoredFrontier body = read_body(thread_, head);
  run_.progress.carry_on(std::move(body.usage), body.budget);
  for (const Effect& effect : body.effects) learn(head, [&] { return effect_note(effect); });
  for (const Record& record : stored.progress) learn(record, [&] { return from_json<Note>(parse_json(record.body)); });
}

const std::vector<Record>& Session::lineage_of(CheckpointId checkpoint) {
  if (stored_ && (checkpoint == 0 || checkpoint == stored_->lineage.back().id)) return stored_->lineage;
  if (earlier_.empty()) earlier_ = checkpointer_of(program_).lineage(thread_, checkpoint);
  if (earlier_.empty())
    throw Error(Errc::not_found, concat("thread ", quote(thread_), " has no checkpoint ", checkpoint),
                {.thread = thread_});
  return earlier_;
}

void Session::load_values(CheckpointId checkpoint) {
  if (!stored_ && checkpoint == 0) return;
  const std::vector<Record>& lineage = lineage_of(checkpoint);
  journal().move_to(lineage.back());
  frame_.step = lineage.back().step + 1;
  decoding([&] { changes_.load(program_, thread_, lineage, frame_.state); });
}

void Session::load(CheckpointId checkpoint) {
  load_values(checkpoint);
  if (!stored_) return;
  const Record& record = lineage_of(checkpoint).back();
  if (!earlier_.empty()) run_.progress.clear();
  decoding([&] {
    const StoredFrontier stored = read_body(thread_, record);
    const Decoder decoder(program_, frame_.graph, record.graph_version);
    frame_.frontier = decoder.frontier(stored);
    frame_.provenance = decoder.provenance(stored);
    frame_.resumed = true;
    plan(frame_);
    restore_tasks(frame_);
  });
}

void Session::check_can_continue() {
  decoding([&] { check_routes(frame_); });
}

void Session::refuse_if_in_doubt(std::string_view action) {
  if (const std::optional<std::string> task = run_.progress.any_doubt()) {
    throw Error(Errc::in_doubt,
                concat("cannot ", action, " thread ", quote(thread_), ": nobody knows whether ", quote(*task),
                       " had its effect; recover the thread and settle its request first"),
                {.thread = thread_, .node = *task});
  }
}

void Session::run() {
  restore_tasks(frame_);  // A decision may have finished one.
  if (const Budget& given = run_.options.budget; given.is_set() && given != run_.progress.spending().second) {
    run_.note({"", NoteKind::budget, to_json(given)});
  }
  const bool idle = frame_.tasks.empty();
  if (idle && (journal().info().status == Status::done || journal().info().status == Status::rejected)) return report();
  journal().set_status(Status::running);
  Stop stop{};
  try {
    stop = drive(frame_, step_budget(frame_));
  } catch (const Error& error) {
    journal().set_status(error.code() == Errc::cancelled ? Status::cancelled : Status::failed, error.what());
    run_.flush();
    for (const Event& event : frame_.events) run_.emit(event);
    throw;
  }
  finish(stop == Stop::finished ? Status::done : Status::paused);
}

void Session::finish(Status status) {
  journal().set_status(status);
  publish(frame_);
  report();
}

void Session::report() {
  frame_.changes = nullptr;
  apply_finished(frame_);
  ThreadState& thread = into_.thread;
  thread.thread = thread_;
  thread.status = journal().info().status;
  thread.error = journal().info().error;
  thread.checkpoint = journal().checkpoint();
  thread.requests = journal().open_requests();
  thread.usage = run_.progress.carried().usage;
  thread.partial = run_.progress.partial();
  thread.unfired_joins = unfired_joins(frame_.graph, frame_.frontier);
  for (const Task& task : frame_.tasks) {
    if (task.state != TaskState::finished) thread.next.emplace_back(frame_.graph.name(task.node));
  }
}

void visit_task(Frame& frame, const std::string& path, const std::function<void(Frame&, Task&)>& visit) {
  for (Task& task : frame.tasks) {
    const std::string here = frame.path_of(task);
    if (path == here) return visit(frame, task);
    if (frame.node_of(task).inner && path.starts_with(here + '/')) {
      Subgraph inner(frame, task);
      return visit_task(inner.frame, path, visit);
    }
  }
  throw Error(Errc::graph_mismatch,
              concat("thread ", quote(frame.run.thread), " waits at ", quote(path), ", which the graph no longer has"));
}

}  // namespace stepgraph::detail
