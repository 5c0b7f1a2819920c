#include "track/shared_tracks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/raw_bytes.hpp"
#include "frustum/error.hpp"

namespace frustum::tracking {
namespace {

// Visits the bytes of all that refinement changes.
template <typename Visitor>
void VisitRefined(Track& track, const Visitor& visit) {
  visit(&track.class_index, sizeof(track.class_index));
  visit(&track.standing, sizeof(track.standing));
  visit(&track.confidence, sizeof(track.confidence));
  visit(track.states.data(), track.states.size() * sizeof(TrackState));
}

}  // namespace

TrackShare::TrackShare(std::span<const Track> tracks, std::size_t frames, Part rank)
    : first(rank.First(static_cast<int>(frames))),
      stretch_end(first + rank.Size(static_cast<int>(frames))),
      end(stretch_end) {
  for (const Track& track : tracks) {
    if (Has(track)) end = std::max(end, track.first_frame + track.states.size());
  }
}

void JoinShares(std::span<Track> tracks, const TrackShare& share, const Ranks& ranks) {
  if (ranks.Global().count == 1) return;
  std::string outline;
  std::string bytes;
  for (Track& track : tracks) {
    outline += fmt::format("{} {} ", track.first_frame, track.states.size());
    if (!share.Has(track)) continue;
    const std::size_t place = &track - tracks.data();
    const ByteWriter put{bytes};
    put(&place, sizeof(place));
    VisitRefined(track, put);
  }
  if (ranks.Gather(ranks.IsFirst() ? outline : "")[0] != outline)
    throw Error("the ranks have linked different tracks: run them on machines of one kind");
  for (const std::string& of_rank : ranks.Gather(bytes)) {
    std::string_view rest = of_rank;
    const ByteReader take{rest, "another rank's message"};
    for (std::size_t place = 0; !rest.empty();) {
      take(&place, sizeof(place));
      VisitRefined(tracks[place], take);
    }
  }
}

}  // namespace frustum::tracking
