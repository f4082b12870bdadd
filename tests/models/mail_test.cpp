#include <stepgraph/notify.hpp>

#include "services.hpp"

namespace testing {
namespace {

TEST_CASE("Mailpit gets the mail whole, over STARTTLS, and its refusals are certain") {
  if (skipped()) return;
  const TempDir folder;
  const std::string certificate = folder / "cert.pem";
  const std::string key = folder / "key.pem";
  REQUIRE(
      start(sg::concat(
                "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout ",
                key, " -out ", certificate))
          .wait() == 0);
  const std::string smtp = sg::concat("127.0.0.1:", free_port());
  const Server mailpit(sg::concat(
      services, "bin/mailpit --smtp ", smtp, " --listen 127.0.0.1:{port} --disable-version-check --smtp-disable-rdns",
      " --smtp-auth-accept-any --enable-chaos --smtp-tls-cert ", certificate, " --smtp-tls-key ", key));
  const sg::NotifierSettings mail{.kind = sg::Channel::email,
                                  .url = "smtp://" + smtp,
                                  .from = "shop@example.com",
                                  .to = {"a@example.com", "b@example.com"},
                                  .user = "shop",
                                  .password_env = "KEY"};
  const sg::Config trusting({.notifiers = {{"mail", mail}}, .ca_file = certificate}, isolated({{"KEY", secret}}));
  const std::string title = "日次レポート、とても長い件名がここに続いていきます";
  const sg::Delivery delivery{"mail",
                              {title + "\nBcc: c@example.com", ".\n" + std::string(3000, 'x') + "熱", "<p>page</p>"}};
  const auto call = [&](const std::string& method, const std::string& path, const std::string& body = {}) {
    return sg::parse_json(
        trusting.http().send({.method = method, .url = mailpit.url() + "/api/v1/" + path, .body = body}).body);
  };

  sg::notify(trusting, delivery, "key1");
  const sg::Json got = call("GET", "message/latest");
  CHECK(got.at("Subject") == sg::Json(title + " Bcc: c@example.com"));
  CHECK((got.at("To").as_array().size() == 2 && got.at("Bcc").as_array().empty() &&
         got.at("MessageID") == "key1@example.com"));
  CHECK((got.at("Text") == sg::Json(delivery.notice.text) && got.at("HTML") == "<p>page</p>"));

  const sg::Config distrusting({.notifiers = {{"mail", mail}}}, isolated({{"KEY", secret}}));
  CHECK(contains(thrown_by<sg::NotDone>([&] { sg::notify(distrusting, delivery, "key2"); }).what(), "certificate"));
  call("PUT", "chaos", R"({"Recipient":{"ErrorCode":451,"Probability":100}})");
  CHECK(contains(thrown_by<sg::NotDone>([&] { sg::notify(trusting, delivery, "key3"); }).what(), "451"));
  CHECK(call("GET", "messages").at("total") == 1);
}

}  // namespace
}  // namespace testing
