#include "batches.hpp"

#include <sstream>
#include <stepgraph/detail/engine.hpp>

#include "../http/route.hpp"

namespace stepgraph::detail {
namespace {

using Results = std::map<std::string, Json>;

Json get(const Service& service, const std::string& path, const std::stop_token& stop) {
  return typed_value(service.send(service.request("GET", path, stop)).body, {});
}

std::vector<Json> get_lines(const Service& service, const std::string& path, const std::stop_token& stop) {
  std::istringstream text(service.send(service.request("GET", path, stop)).body);
  std::vector<Json> lines;
  for (std::string line; std::getline(text >> std::ws, line);) lines.push_back(parse_json(line));
  return lines;
}

std::string id_in(const Service& service, const HttpResponse& response) {
  std::string id = text_member(typed_value(response.body, {}), "id");
  if (id.empty()) service.fail(ModelError::Kind::malformed, "the reply has no id");
  return id;
}

std::string upload(const Service& service, const std::string& lines, const std::stop_token& stop) {
  const std::string boundary = random_id();
  HttpRequest request = service.request("POST", "/files", stop);
  request.headers.back().second = "multipart/form-data; boundary=" + boundary;
  request.body =
      concat("--", boundary, "\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nbatch\r\n--", boundary,
             "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"batch.jsonl\"\r\nContent-Type: "
             "application/jsonl\r\n\r\n",
             lines, "\r\n--", boundary, "--\r\n");
  return id_in(service, service.send(request));
}

HttpRequest creation_request(const Service& service, std::vector<JsonObject> bodies, const std::stop_token& stop) {
  const bool anthropic = service.api == Api::messages;
  const std::size_t limit = anthropic ? 100'000 : 50'000;
  if (bodies.size() > limit)
    service.fail(ModelError::Kind::rejected, concat("a batch holds at most ", limit, " prompts"));
  HttpRequest request = service.request("POST", anthropic ? "/v1/messages/batches" : "/batches", stop);
  request.retries = 0;  // A second batch would be paid for too.
  const std::string endpoint = concat("/v1", service.wire().path);
  JsonArray entries;
  std::string lines;
  for (std::size_t index = 0; JsonObject & body : bodies) {
    const std::string id = std::to_string(index++);
    if (anthropic) {
      entries.push_back(JsonObject{{"custom_id", id}, {"params", std::move(body)}});
    } else {
      lines +=
          dump_json(JsonObject{{"custom_id", id}, {"method", "POST"}, {"url", endpoint}, {"body", std::move(body)}}) +
          '\n';
    }
  }
  request.body = dump_json(anthropic ? JsonObject{{"requests", std::move(entries)}}
                                     : JsonObject{{"input_file_id", upload(service, lines, stop)},
                                                  {"endpoint", endpoint},
                                                  {"completion_window", "24h"}});
  return request;
}

std::optional<Results> read_anthropic(const Service& service, const std::string& id, const std::stop_token& stop) {
  const std::string path = "/v1/messages/batches/" + url_segment(id);
  const Json batch = get(service, path, stop);
  if (batch.at("processing_status") != "ended") return std::nullopt;
  // The key goes with the request, so it is sent only to the configured server.
  const std::string url = text_member(batch, "results_url");
  Results results;
  for (const Json& line : get_lines(
           service, url.starts_with(service.base_url + '/') ? url.substr(service.base_url.size()) : path + "/results",
           stop)) {
    const Json& result = line.at("result");
    const Json& type = result.at("type");
    results[text_member(line, "custom_id")] = type == "succeeded" ? result.at("message")
                                              : type == "errored" ? result.at("error")
                                                                  : JsonObject{{"error", type}};
  }
  return results;
}

std::optional<Results> read_openai(const Service& service, const std::string& id, const std::stop_token& stop) {
  const Json batch = get(service, "/batches/" + url_segment(id), stop);
  const Json& status = batch.at("status");
  if (status != "completed" && status != "expired" && status != "cancelled" && status != "failed") return std::nullopt;
  Results results{{"", JsonObject{{"error", concat("the batch ended as ", dump_json(status), ", with errors ",
                                                   dump_json(member(batch, "errors")))}}}};
  for (const char* key : {"output_file_id", "error_file_id"}) {
    const std::string file = text_member(batch, key);
    if (file.empty()) continue;
    for (const Json& line : get_lines(service, concat("/files/", url_segment(file), "/content"), stop)) {
      results[text_member(line, "custom_id")] = member(line, "error").is_null() ? line.at("response").at("body") : line;
    }
  }
  return results;
}

}  // namespace

std::string create_batch(const Service& service, std::vector<JsonObject> bodies, const std::stop_token& stop) {
  bool asked = false;
  try {
    const HttpRequest request = creation_request(service, std::move(bodies), stop);
    asked = true;
    return id_in(service, service.send(request));
  } catch (const ModelError& error) {
    using Kind = ModelError::Kind;
    if (asked && (error.kind == Kind::interrupted || error.kind == Kind::malformed || error.status >= 500)) throw;
    throw NotDone(error.what());
  }
}

std::optional<Results> read_batch(const Service& service, const std::string& id, const std::stop_token& stop) {
  return service.api == Api::messages ? read_anthropic(service, id, stop) : read_openai(service, id, stop);
}

}  // namespace stepgraph::detail
