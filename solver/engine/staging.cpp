#include "solver/engine/staging.hpp"

namespace maxent {

void stage_inputs(const TileTask& task, const ArenaKind& kind, float* staging) {
  const Grid grid = kind.grid();
  const Plane& plane = *task.plane;
  const Features& has = kind.features;
  const Index first = offset(relative_to(task.window, task.corner).origin, grid.pitches());
  const auto read = [&](Input input, bool wanted, const SourcePointer& source) {
    if (!wanted) return;
    source->read(task.window, staging + Index{input_index(has, input)} * grid.size() + first, grid.pitches());
  };
  read(Input::data, true, plane.data);
  read(Input::mask, has.mask, plane.mask);
  read(Input::noise, has.noise_map, plane.noise_map);
  read(Input::background, has.background_map, plane.background.pixels);
  read(Input::exposure, has.exposure_map, plane.exposure.pixels);
  read(Input::default_model, has.default_map, plane.default_model);
  read(Input::start, has.start, plane.start);
}

void deliver_outputs(const TileTask& task, const ArenaKind& kind, const float* staging) {
  const Grid grid = kind.grid();
  const float* image = staging + offset(relative_to(task.owned, task.corner).origin, grid.pitches());
  if (task.plane->image) task.plane->image->write(task.owned, image, grid.pitches());
  if (task.plane->residual) task.plane->residual->write(task.owned, image + grid.size(), grid.pitches());
}

Index staging_size(const ArenaKind& kind, const ArenaSize& size) {
  const Index tiles = Index{size.staged} * std::max(kind.inputs(), kind.outputs()) * kind.grid().size();
  return std::max(tiles, kind.response_floats());
}

Index arena_bytes(const ArenaKind& kind, const ArenaSize& size) {
  constexpr Index scalars = sizeof(TileParameters) + sizeof(TileState) + sizeof(TileStatus) + 5 * sizeof(int);
  return size.slots * (4 * Arena::slot_stride_of(kind.grid(), kind.features) + scalars) + 4 * staging_size(kind, size);
}

}  // namespace maxent
