#include "data_flags.hpp"

#include "frustum/error.hpp"

namespace frustum {

void DataFlags::Declare(CLI::App& app) {
  app_ = &app;
  app.add_option("--data", data_,
                 "The scenes of the results, if they have moved since frustum infer ran")
      ->type_name("FOLDER");
  AddSourceFlags(app, reading_);
}

DataOverrides DataFlags::Overrides(std::span<const std::filesystem::path> paths) const {
  if (data_ && paths.size() > 1)
    throw OptionError("name the data once: before the results, or with --data");
  DataOverrides overrides{paths.size() > 1 ? paths[0] : data_, reading_};
  for (const CLI::Option* flag : SourceFlags(*app_)) {
    if (flag->count() > 0) overrides.given.push_back(flag->get_single_name());
  }
  return overrides;
}

}  // namespace frustum
