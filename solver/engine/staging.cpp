#include "solver/engine/staging.hpp"

#include "solver/parallel.hpp"

namespace maxent {
namespace {

/// Calls copy(band, offset in the staged field) for bands of a box. One core copies far slower than the bus, so a
/// large box is shared among several.
template <class Copy>
void in_bands(const Box& box, const TileTask& task, const Grid& grid, Copy copy) {
  constexpr Index pixels_a_band = Index{1} << 19;
  const int axis = box.size[0] > 1 ? 0 : 1;
  const Index bands = std::clamp<Index>(volume(box.size) / pixels_a_band, 1, std::min<Index>(box.size[axis], 8));
  in_parallel(bands, [&](Index number) {
    Box band = box;
    band.origin[axis] += number * box.size[axis] / bands;
    band.size[axis] = box.origin[axis] + (number + 1) * box.size[axis] / bands - band.origin[axis];
    copy(band, offset(relative_to(band, task.corner).origin, grid.pitches()));
  });
}

}  // namespace

void stage_inputs(const TileTask& task, const ArenaKind& kind, float* staging) {
  const Grid grid = kind.grid();
  const Plane& plane = *task.plane;
  const Features& has = kind.features;
  const auto read = [&](Input input, bool wanted, const SourcePointer& source) {
    if (!wanted) return;
    float* field = staging + Index{input_index(has, input)} * grid.size();
    in_bands(task.window, task, grid,
             [&](const Box& band, Index at) { source->read(band, field + at, grid.pitches()); });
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
  in_bands(task.owned, task, grid, [&](const Box& band, Index at) {
    if (task.plane->image) task.plane->image->write(band, staging + at, grid.pitches());
    if (task.plane->residual) task.plane->residual->write(band, staging + grid.size() + at, grid.pitches());
  });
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
