#include <algorithm>
#include <array>
#include <exception>
#include <list>
#include <memory>

#include <fmt/format.h>
#include <fnmatch.h>
#include <zip.h>

#include "frustum/error.hpp"
#include "io/zip_archive.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

std::string TextOfCode(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

// An entry as libzip reads it. No exception may pass through libzip, so one is kept for later.
struct LazySource {
  static zip_int64_t Call(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    LazySource& source = *static_cast<LazySource*>(state);
    try {
      return source.Do(command, data, length);
    } catch (...) {
      *source.failure = std::current_exception();
      return -1;
    }
  }

  zip_int64_t Do(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_OPEN:
        bytes = entry->make();
        offset = 0;
        return 0;
      case ZIP_SOURCE_READ:
        length = bytes.copy(static_cast<char*>(data), length, offset);
        offset += length;
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_ERROR:
        std::ranges::copy(std::array<int, 2>{ZIP_ER_READ, 0}, static_cast<int*>(data));
        return 2 * sizeof(int);
      default:  // It is closed or freed.
        std::string().swap(bytes);
        return 0;
    }
  }

  const ZipEntry* entry = nullptr;
  std::exception_ptr* failure = nullptr;
  std::string bytes;
  std::size_t offset = 0;
};

void WriteZip(const fs::path& path, std::span<const ZipEntry> entries) {
  constexpr zip_uint16_t kFirstDate = 1 << 5 | 1;  // 1 January 1980.
  std::exception_ptr failure;
  std::list<LazySource> sources;
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code), zip_discard);
  if (!archive) throw Error(fmt::format("{}: cannot write: {}", path.string(), TextOfCode(code)));
  const auto require = [&](bool has_worked) {
    if (failure) std::rethrow_exception(failure);
    if (has_worked) return;
    throw Error(fmt::format("{}: cannot write: {}", path.string(), zip_strerror(archive.get())));
  };
  for (const ZipEntry& entry : entries) {
    zip_source_t* source = zip_source_function(archive.get(), LazySource::Call,
                                               &sources.emplace_back(&entry, &failure));
    require(source != nullptr);
    const zip_int64_t index =
        zip_file_add(archive.get(), entry.name.c_str(), source, ZIP_FL_ENC_GUESS);
    if (index < 0) zip_source_free(source);
    require(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0 &&
            zip_file_set_dostime(archive.get(), index, 0, kFirstDate, 0) == 0);
  }
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // Closing has freed it.
}

std::map<std::string, std::string> ReadZip(const fs::path& path, const std::string& pattern,
                                           std::size_t max_bytes) {
  int code = 0;
  const Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (!archive) throw InputError(path, "cannot read: " + TextOfCode(code));
  std::map<std::string, std::string> entries;
  std::size_t room = max_bytes;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive.get(), index, 0, &status) != 0)
      throw InputError(path, zip_strerror(archive.get()));
    if (::fnmatch(pattern.c_str(), status.name, 0) != 0) continue;
    if (status.size > room)
      throw InputError(path, fmt::format("unpacks to more than the limit of {} bytes", max_bytes));
    room -= status.size;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive.get(), index, 0), zip_fclose);
    if (!file) throw InputError(path, fmt::format("cannot read: {}", zip_strerror(archive.get())));
    std::string bytes(status.size, '\0');
    char beyond = 0;  // The checksum is tested at the end of the data.
    if (zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        zip_fread(file.get(), &beyond, 1) != 0) {
      throw InputError(path, fmt::format("is damaged: {}", zip_file_strerror(file.get())));
    }
    entries[status.name] = std::move(bytes);
  }
  return entries;
}

}  // namespace

const void* FrustumExtension() {
  static constexpr ZipArchives kArchives{WriteZip, ReadZip};
  return &kArchives;
}

}  // namespace frustum
