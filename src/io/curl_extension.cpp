#include "io/curl_extension.hpp"

#include <array>
#include <exception>
#include <filesystem>
#include <memory>
#include <span>

#include <curl/curl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "core/environment.hpp"
#include "core/version.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kMaxRedirects = 10;

struct Receiver {
  const HttpSink* sink = nullptr;
  std::exception_ptr thrown;  // It must not pass through libcurl.
};

std::size_t Receive(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  auto& receiver = *static_cast<Receiver*>(context);
  try {
    if (*receiver.sink) (*receiver.sink)({bytes, count});
    return count;
  } catch (...) {
    receiver.thrown = std::current_exception();
    return 0;
  }
}

// The curl program reads such variables, but the library does not. Nor does a library that was
// built elsewhere know where this system keeps its certificates, among which may be a company's
// own.
std::string CertificatesFile() {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}) {
    if (std::string file = Environment(variable); !file.empty()) return file;
  }
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::error_code ignored; std::filesystem::exists(file, ignored)) return file;
  }
  return {};
}

void TrustCertificates(CURL* curl) {
  if (const std::string file = CertificatesFile(); !file.empty())
    curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
  if (const std::string folder = Environment("SSL_CERT_DIR"); !folder.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, folder.c_str());
  }
}

void Configure(CURL* curl, const HttpOptions& options) {
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("frustum/{}", kVersion).c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMaxRedirects);
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, options.stall_seconds);
  if (!options.token.empty()) {
    // libcurl withholds it after a redirect to another scheme, host or port.
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, options.token.c_str());
  }
  TrustCertificates(curl);
}

HttpHeaders HeadersOf(CURL* curl) {
  long redirects = 0;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_COUNT, &redirects);
  HttpHeaders headers;
  for (int request = 0; request <= redirects; ++request) {
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl, CURLH_HEADER, request, header)) != nullptr;) {
      const std::string name = Lowered(header->name);
      if (request == redirects || name.starts_with("x-")) headers.emplace(name, header->value);
    }
  }
  return headers;
}

bool IsCut(CURLcode code) {
  return code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
         code == CURLE_GOT_NOTHING || code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM;
}

HttpReply Request(const std::string& address, const HttpOptions& options, const HttpSink& sink) {
  std::array<char, CURL_ERROR_SIZE> message{};
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  if (curl == nullptr) throw Error("libcurl cannot start");
  Receiver receiver{&sink};
  Configure(curl, options);
  curl_easy_setopt(curl, CURLOPT_URL, address.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, sink ? 0L : 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message.data());
  const CURLcode code = curl_easy_perform(curl);
  if (receiver.thrown) std::rethrow_exception(receiver.thrown);

  HttpReply reply{.was_cut = IsCut(code), .headers = HeadersOf(curl)};
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  reply.retry_after_seconds = retry_after;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  if (code == CURLE_HTTP_RETURNED_ERROR) {
    reply.failure = fmt::format("the server answered with status {}", reply.status);
  } else if (code == CURLE_OPERATION_TIMEDOUT) {
    reply.failure = fmt::format("the connection stalled ({})", message.data());
  } else if (code == CURLE_SSL_CACERT_BADFILE && CertificatesFile().empty()) {
    reply.failure =
        "this system has no certificates: install ca-certificates, or set SSL_CERT_FILE";
  } else if (code != CURLE_OK) {
    reply.failure = message[0] != '\0' ? message.data() : curl_easy_strerror(code);
  }
  return reply;
}

template <const EVP_MD* (*Algorithm)()>
std::string Digest(std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, Algorithm(), nullptr) != 1) {
    throw Error("OpenSSL cannot compute a hash");
  }
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

std::string Version() { return curl_version_info(CURLVERSION_NOW)->version; }

}  // namespace

const void* FrustumExtension() {
  static constexpr Curl kCurl{Request, Digest<EVP_sha1>, Digest<EVP_sha256>, Version};
  return &kCurl;
}

}  // namespace frustum
