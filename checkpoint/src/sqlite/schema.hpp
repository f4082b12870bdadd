#pragma once

#include <cstdint>

namespace stepgraph::detail {

/// "SGph", in the file's header.
inline constexpr std::int64_t application_id = 0x53477068;

inline constexpr const char* schema = R"(
CREATE TABLE threads (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  graph TEXT NOT NULL,
  graph_version INTEGER NOT NULL,
  status TEXT NOT NULL,
  error TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  metadata TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX unfinished_threads ON threads (status) WHERE status != 'done';
CREATE TABLE records (
  key INTEGER PRIMARY KEY,
  parent INTEGER NOT NULL,
  step INTEGER NOT NULL,
  source TEXT NOT NULL,
  graph_version INTEGER NOT NULL,
  time INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  body TEXT NOT NULL,
  trace TEXT NOT NULL,
  state_checksum INTEGER NOT NULL,
  state TEXT NOT NULL
);
CREATE TABLE requests (
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  is_open INTEGER NOT NULL,
  expires_at INTEGER,
  checksum INTEGER NOT NULL,
  request TEXT NOT NULL
);
CREATE INDEX open_requests ON requests (key, expires_at) WHERE is_open = 1;
CREATE TABLE items (
  address TEXT NOT NULL UNIQUE,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  expires_at INTEGER,
  value TEXT NOT NULL
);
CREATE INDEX expiring_items ON items (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE entries (
  number INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  thread TEXT NOT NULL,
  work TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (id, kind)
);
CREATE INDEX entries_of_kinds ON entries (kind);
CREATE INDEX entries_of_threads ON entries (thread, kind);
CREATE INDEX waiting_entries ON entries (number) WHERE work != '';
)";

}  // namespace stepgraph::detail
