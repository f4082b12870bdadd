#include <algorithm>
#include <stepgraph/checkpointer.hpp>

namespace stepgraph {

void Commit::check_head(CheckpointId head) const {
  if (head != expected_head) {
    throw Error(Errc::stale, concat("thread ", quote(thread), " was changed by another writer; nothing was stored"),
                {.thread = thread});
  }
  if (head == 0 && (!info || std::ranges::none_of(records, &Record::is_snapshot))) {
    throw Error(Errc::invalid_input, "the first commit of a thread needs its listing and a snapshot");
  }
}

bool RequestQuery::matches(const Request& request) const {
  return (!id || request.id == id) && (!thread || request.thread == thread) &&
         (!open_only || request.status == RequestStatus::open) &&
         (!expired_by || (request.expires_at && request.expires_at <= expired_by));
}

std::vector<Record> trace_lineage(const std::string& thread, CheckpointId checkpoint,
                                  const std::function<std::optional<Record>(CheckpointId)>& read) {
  std::vector<Record> lineage;
  for (std::optional<Record> record = read(checkpoint); record && record->is_checkpoint();) {
    const Record& added = lineage.emplace_back(std::move(*record));
    if (added.is_snapshot() || added.parent >= added.id) break;
    record = read(added.parent);
  }
  if (!lineage.empty() && !lineage.back().is_snapshot()) report_damage(thread, lineage.back().parent, "it is missing");
  std::ranges::reverse(lineage);
  return lineage;
}

void report_damage(const std::string& thread, CheckpointId record, std::string_view problem) {
  throw Error(
      Errc::damaged,
      concat("record ", record, " of thread ", quote(thread), " is damaged (", problem, "); restore it from a backup"),
      {.thread = thread});
}

}  // namespace stepgraph
