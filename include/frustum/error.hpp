#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace frustum {

/// The base of every error that frustum throws. Its message is fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file cannot be read, or its content is invalid. The message is `path[:line]: cause`.
class InputError : public Error {
 public:
  InputError(const std::filesystem::path& path, std::string_view cause);
  InputError(const std::filesystem::path& path, std::size_t line, std::string_view cause);
};

/// An option, an argument or a combination of them is not allowed.
class OptionError : public Error {
 public:
  using Error::Error;
};

}  // namespace frustum
