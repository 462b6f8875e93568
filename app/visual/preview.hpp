// One picture of a reconstruction: input, result, residual and iterations per tile.
#pragma once

#include <string>

#include "app/visual/picture.hpp"
#include "app/visual/projection.hpp"
#include "solver/summary.hpp"

namespace maxent::visual {

struct PreviewStyle {
  bool origin_at_bottom = false;  ///< as FITS viewers show images
  bool is_photograph = false;     ///< linear light that came from an sRGB file
  bool units_differ = false;      ///< between input and result, as for a dirty image and its model
  double z_step = 1;              ///< in pixel widths
};

/// One plane or volume in a preview, or three of them as red, green and blue. It collects what it needs while the
/// solver writes, so that a result larger than memory is never read back.
class PreviewSubject {
 public:
  /// Reads the data once.
  PreviewSubject(std::string label, std::span<const SourcePointer> data, const PreviewStyle& style);

  /// Everything that the solver writes for plane `colour` must reach these too.
  [[nodiscard]] std::vector<SinkPointer> image_sinks(std::size_t colour) const;
  [[nodiscard]] std::vector<SinkPointer> residual_sinks() const;

  /// Rows of four panels: the whole frame, then a volume from the side or a large plane's busiest part enlarged.
  [[nodiscard]] std::vector<Picture> rows(std::span<const TileSummary> tiles) const;

 private:
  struct Row {
    View view;
    std::string name;
    std::vector<Image> input;
    std::vector<std::shared_ptr<Projection>> result;
    std::shared_ptr<Projection> residual;
  };
  void add_row(const View& view, std::string name, std::span<const SourcePointer> data);
  [[nodiscard]] Picture draw(const Row& row, std::span<const TileSummary> tiles) const;

  std::string label_;
  PreviewStyle style_;
  std::vector<Row> rows_;
};

/// The rows, one below another, under a title.
Picture preview_sheet(const std::string& title, std::span<const Picture> rows);

}  // namespace maxent::visual
