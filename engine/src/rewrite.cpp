#include <ranges>
#include <stepgraph/operations.hpp>

#include "progress.hpp"

// Copying a thread and taking back its newest part, without letting an approval or an effect count twice.

namespace stepgraph {
namespace {

using namespace detail;

Checkpointer::Claim claim_or_refuse(Checkpointer& checkpointer, const std::string& thread) {
  Checkpointer::Claim claim = checkpointer.try_claim(thread);
  if (!claim) throw Error(Errc::busy, concat("thread ", quote(thread), " is busy with a run"), {.thread = thread});
  return claim;
}

/// Returns whether a task of the unfinished step holds an approval.
bool refuse_if_in_doubt(const std::string& thread, const StoredThread& stored, std::string_view action) {
  Progress progress;
  bool approved = false;
  for (const Effect& effect : read_body(thread, stored.lineage.back()).effects) progress.apply(effect_note(effect), 0);
  for (const Record& record : stored.progress) {
    const auto note = from_json<Note>(parse_json(record.body));
    progress.apply(note, record.graph_version);
    approved |= note.kind == NoteKind::approved;
  }
  if (const std::optional<std::string> task = progress.any_doubt()) {
    throw Error(Errc::in_doubt,
                concat("cannot ", action, " thread ", quote(thread), ": nobody knows whether ", quote(*task),
                       " had its effect"),
                {.thread = thread});
  }
  return approved;
}

}  // namespace

void copy_thread(Checkpointer& checkpointer, const std::string& thread, const std::string& copy) {
  const Checkpointer::Claim claim = claim_or_refuse(checkpointer, thread);
  Commit commit{.thread = copy, .info = find_thread(checkpointer, thread)};
  const std::optional<StoredThread> stored = checkpointer.load(thread);
  if (!stored) return;
  if (refuse_if_in_doubt(thread, *stored, "copy") ||
      std::ranges::count(stored->open_requests, RequestKind::approval, &Request::kind) > 0) {
    throw Error(Errc::busy,
                concat("cannot copy thread ", quote(thread), " while it waits for an approval or acts on one"),
                {.thread = thread});
  }
  commit.info->thread = copy;
  commit.info->created_at = commit.info->updated_at = system_time();
  commit.records = checkpointer.records(thread, {.limit = SIZE_MAX}, LogView::all_with_state);
  std::ranges::reverse(commit.records);
  commit.requests = stored->open_requests;
  for (Request& request : commit.requests) {
    request.id = random_id();
    request.thread = copy;
  }
  checkpointer.commit(commit);
}

void roll_back(Checkpointer& checkpointer, const std::string& thread, CheckpointId checkpoint) {
  const Checkpointer::Claim claim = claim_or_refuse(checkpointer, thread);
  const std::optional<StoredThread> stored = checkpointer.load(thread);
  if (!stored) return;
  refuse_if_in_doubt(thread, *stored, "roll back");
  const Time now = system_time();
  const CheckpointId head = (stored->progress.empty() ? stored->lineage : stored->progress).back().id;
  Commit commit{.thread = thread, .expected_head = head, .info = stored->info, .drop_after = checkpoint};

  Record restored{.step = -1, .graph_version = stored->info.graph_version, .state = "{}", .body = "{}"};
  if (checkpoint != 0) {
    const std::string state = dump_json(read_values(checkpointer, thread, checkpoint));
    restored = checkpointer.lineage(thread, checkpoint).back();
    restored.state = state;
  }
  bool leaves_records = false;
  for (Page page; page.before != checkpoint + 1 && !leaves_records;) {
    const std::vector<Record> records = checkpointer.records(thread, page, LogView::all);
    leaves_records = std::ranges::any_of(
        records, [&](const Record& record) { return record.id > checkpoint && record.source == Source::effect; });
    page.before = records.empty() ? checkpoint + 1 : std::max(records.back().id, checkpoint + 1);
  }
  for (Request& request : checkpointer.requests({.thread = thread})) {
    if (request.checkpoint <= checkpoint) continue;
    leaves_records = true;
    if (!request.shows_only_its_question()) request.shown = read_shown(checkpointer, request);
    if (request.status == RequestStatus::open) {
      request.status = RequestStatus::withdrawn;
      request.decided_at = now;
    }
    commit.requests.push_back(std::move(request));
  }
  // What stays must not be taken for the unfinished step of the checkpoint, nor have its id used again.
  if (leaves_records)
    commit.records = {{head + 1, checkpoint, restored.step + 1, Source::fork, restored.graph_version, now,
                       restored.state, restored.body}};
  const bool is_finished = read_body(thread, restored).tasks().empty();
  commit.info->status = checkpoint == 0 && !leaves_records ? Status::unused
                        : is_finished                      ? Status::done
                                                           : Status::paused;
  commit.info->error.clear();
  commit.info->updated_at = now;
  checkpointer.commit(commit);
}

}  // namespace stepgraph
