#include "correct/edits_file.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/angles.hpp"
#include "core/classes.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "formats/coco/coco_json.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

using nlohmann::json;

void RefuseOtherKeys(const json& object, std::initializer_list<std::string_view> known) {
  for (const auto& member : object.items()) {
    if (std::ranges::count(known, member.key()) > 0) continue;
    throw Error(fmt::format("the key {} is none of {}", Quoted(member.key()),
                            fmt::join(known.begin(), known.end(), ", ")));
  }
}

int EditedTrackId(const json& edit, const char* key) {
  const std::vector<double> ids = NumbersOf(edit.value(key, json()), key);
  if (ids.size() != 1 || ids[0] < 0 || ids[0] != std::floor(ids[0]))
    throw Error(fmt::format("its {} must be the id of one track", key));
  return static_cast<int>(ids[0]);
}

bool EditSwitch(const json& edit, const char* key) {
  const json value = edit.value(key, json(false));
  if (!value.is_boolean()) throw Error(fmt::format("its {} must be true or false", key));
  return value;
}

std::optional<std::string> EditText(const json& edit, const char* key) {
  if (!edit.contains(key)) return std::nullopt;
  if (!edit[key].is_string()) throw Error(fmt::format("its {} must be a text in quotes", key));
  return edit[key].get<std::string>();
}

std::optional<Eigen::Vector3d> EditMetres(const json& edit, const char* key, double least) {
  if (!edit.contains(key)) return std::nullopt;
  const std::vector<double> numbers = NumbersOf(edit[key], key);
  if (numbers.size() != 3 || std::ranges::min(numbers) < least ||
      std::ranges::max(numbers) > kMostEditedSide) {
    throw Error(fmt::format("its {} must be three numbers from {} to {}, in metres", key, least,
                            kMostEditedSide));
  }
  return Eigen::Vector3d(numbers.data());
}

std::optional<double> EditTurn(const json& edit) {
  if (!edit.contains("turn")) return std::nullopt;
  const std::vector<double> numbers = NumbersOf(edit["turn"], "turn");
  if (numbers.size() != 1 || std::abs(numbers[0]) > 2 * kPi)
    throw Error("its turn must be one angle of up to a whole turn, in radians");
  return numbers[0];
}

TrackEdit ParseTrackEdit(const json& entry) {
  if (!entry.is_object())
    throw Error(R"(it must be an object, such as {"track": 7, "flip": true})");
  RefuseOtherKeys(entry, {"track", "sequence", "keep", "join", "extend", "size", "move", "turn",
                          "flip", "class", "delete"});
  TrackEdit edit{.track = EditedTrackId(entry, "track"),
                 .sequence = EditText(entry, "sequence"),
                 .keeps = EditSwitch(entry, "keep"),
                 .extends = EditSwitch(entry, "extend"),
                 .size = EditMetres(entry, "size", kLeastEditedSide),
                 .move = EditMetres(entry, "move", -kMostEditedSide),
                 .turn = EditTurn(entry),
                 .flips = EditSwitch(entry, "flip"),
                 .class_name = EditText(entry, "class"),
                 .deletes = EditSwitch(entry, "delete")};
  if (entry.contains("join")) edit.join = EditedTrackId(entry, "join");
  if (edit.class_name) {
    edit.class_name = std::string(Trimmed(*edit.class_name));
    CheckClasses({&*edit.class_name, 1});
  }
  if (edit.keeps && edit.deletes) throw Error("it both keeps and deletes its track");
  if (!edit.keeps && !edit.join && !edit.extends && !edit.size && !edit.move && !edit.turn &&
      !edit.flips && !edit.class_name && !edit.deletes) {
    throw Error("it does nothing to its track: to reject one, write \"delete\": true");
  }
  return edit;
}

}  // namespace

std::optional<TrackEdits> ReadTrackEdits(const std::filesystem::path& path) {
  if (!exists(path)) throw InputError(path, "no such file or folder");
  if (is_directory(path) || HasExtension(path, {".zip"}) ||
      (is_regular_file(path) && file_size(path) > kMaxEditsBytes)) {
    return std::nullopt;
  }
  json file = ParseJson(ReadText(path, kMaxEditsBytes, SIZE_MAX), path);
  if (file.contains("items")) return std::nullopt;
  if (!file.contains("edits")) {
    throw InputError(path, "needs a list of edits, or the items of Datumaro 3D, but has " +
                               ListMembers(file) + ". For labels, name their folder");
  }
  if (file.value("version", json(kEditsVersion)) != kEditsVersion)
    throw InputError(path, fmt::format("this release reads version {} only", kEditsVersion));
  TrackEdits edits{path};
  try {
    RefuseOtherKeys(file, {"version", "stamp", "edits"});
    edits.stamp = EditText(file, "stamp");
  } catch (const Error& error) {
    throw InputError(path, error.what());
  }
  ForEachEntry(file["edits"], "edits", path,
               [&](const json& entry) { edits.edits.push_back(ParseTrackEdit(entry)); });
  return edits;
}

}  // namespace frustum
