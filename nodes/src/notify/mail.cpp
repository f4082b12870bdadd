#include <curl/curl.h>

#include <stepgraph/detail/text.hpp>
#include <stepgraph/detail/time_zone.hpp>

#include "../http/route.hpp"
#include "channels.hpp"

namespace stepgraph::detail {
namespace {

using Lines = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

Lines as_lines(const std::vector<std::string>& texts) {
  curl_slist* list = nullptr;
  for (const std::string& text : texts) list = curl_slist_append(list, text.c_str());
  return {list, curl_slist_free_all};
}

/// As RFC 2047 words, which can hold no line break and so no second header.
std::string subject_header(const std::string& title) {
  constexpr std::size_t bytes_in_a_word = 39;
  const std::string line = one_line(title, 200);
  std::vector<std::string> words;
  for (const std::string_view piece : split_text(line, bytes_in_a_word))
    words.push_back(concat("=?UTF-8?B?", base64(piece), "?="));
  return "Subject: " + join(words, "\r\n ");
}

Lines headers_for(const Sending& sending, const Notice& notice) {
  const NotifierSettings& mail = sending.notifier;
  const auto now = std::chrono::floor<std::chrono::seconds>(system_time());
  return as_lines({"Date: " + TimeZone("UTC").format("%a, %d %b %Y %H:%M:%S %z", now), "From: " + mail.from,
                   "To: " + join(mail.to, ",\r\n "), subject_header(notice.title),
                   concat("Message-ID: <", sending.key, mail.from.substr(mail.from.find('@')), '>'),
                   "Auto-Submitted: auto-generated", "Content-Type: multipart/alternative"});
}

void add_part(curl_mime* mime, const std::string& content, const char* type) {
  curl_mimepart* part = curl_mime_addpart(mime);
  curl_mime_data(part, content.data(), content.size());
  curl_mime_type(part, type);
  curl_mime_encoder(part, "base64");
}

void connect_with(CURL* curl, const Sending& sending) {
  const NotifierSettings& mail = sending.notifier;
  const bool may_be_plain = mail.user.empty() && is_loopback_url(mail.url);
  curl_easy_setopt(curl, CURLOPT_URL, mail.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 60L);
  curl_easy_setopt(curl, CURLOPT_USE_SSL, static_cast<long>(may_be_plain ? CURLUSESSL_NONE : CURLUSESSL_ALL));
  if (const auto& ca_file = sending.config.settings().ca_file; !ca_file.empty())
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file.c_str());
  if (!mail.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, mail.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, secret_from(sending.config, mail.password_env).c_str());
  }
  const curl_xferinfo_callback is_stopped = [](void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
  };
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &sending.stop);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

}  // namespace

void send_mail(const Sending& sending, const Notice& notice) {
  [[maybe_unused]] static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  connect_with(curl, sending);

  const Lines headers = headers_for(sending, notice);
  const Lines recipients = as_lines(sending.notifier.to);
  const std::unique_ptr<curl_mime, decltype(&curl_mime_free)> mime(curl_mime_init(curl), curl_mime_free);
  add_part(mime.get(), notice.text, "text/plain; charset=utf-8");
  if (!notice.html.empty()) add_part(mime.get(), notice.html, "text/html; charset=utf-8");
  curl_easy_setopt(curl, CURLOPT_MAIL_FROM, sending.notifier.from.c_str());
  curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients.get());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_MIMEPOST, mime.get());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());

  const CURLcode outcome = curl_easy_perform(curl);
  if (outcome == CURLE_OK) return;
  long reply = 0;
  curl_off_t uploaded = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply);
  curl_easy_getinfo(curl, CURLINFO_SIZE_UPLOAD_T, &uploaded);
  const std::string problem = concat("mail: ", detail.front() != '\0' ? detail.data() : curl_easy_strerror(outcome));
  if (uploaded == 0 || reply >= 400) throw NotDone(problem);
  throw std::runtime_error(problem);
}

}  // namespace stepgraph::detail
