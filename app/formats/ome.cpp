#include "app/formats/ome.hpp"

#include <map>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "app/formats/limits.hpp"
#include "app/formats/refusal.hpp"
#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

using Node = pugi::xml_node;
constexpr const char* micrometre = "\u00b5m";

/// Children by name, whatever their namespace prefix.
std::vector<Node> children(Node parent, std::string_view name) {
  std::vector<Node> found;
  for (const Node node : parent.children()) {
    const std::string_view full = node.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(node);
  }
  return found;
}

Node child(Node parent, std::string_view name) {
  const std::vector<Node> found = children(parent, name);
  return found.empty() ? Node() : found.front();
}

/// The name for a new element, with the prefix of its parent.
std::string named_like(Node parent, const char* name) {
  const std::string full = parent.name();
  return full.substr(0, full.find(':') + 1) + name;
}

template <class Value>
void set(Node node, const std::string& name, const Value& value) {
  pugi::xml_attribute present = node.attribute(name.c_str());
  (present.empty() ? node.append_attribute(name.c_str()) : present).set_value(fmt::format("{}", value).c_str());
}

Index count_of(Node node, const std::string& name, Index if_absent, Index least) {
  const pugi::xml_attribute attribute = node.attribute(name.c_str());
  const Index count = attribute.empty() ? if_absent : parse_integer(attribute.value()).value_or(-1);
  if (count < least || count > max_planes)
    refuse("its OME-XML has a {} that is not a count from {} to {}", name, least, max_planes);
  return count;
}

std::optional<double> number_of(Node node, const char* name) { return parse_positive(node.attribute(name).value()); }

/// A length in `unit`, which is also the schema's default for it.
std::optional<double> length_of(Node node, const std::string& name, const char* unit) {
  const std::optional<double> value = number_of(node, name.c_str());
  const std::optional<double> stated = micrometres_in(node.attribute((name + "Unit").c_str()).as_string(unit));
  if (!value || !stated) return std::nullopt;
  return *value * (*stated / micrometres_in(unit).value_or(1));
}

/// How a series lays out its planes. Axes are in C order.
struct Stack {
  std::string letters;  ///< a permutation of "ZCT"
  Extent sides{};
  std::map<Extent, Index> pages;  ///< of the planes in this file
  bool has_planes_elsewhere = false;
};

Stack stack_of(Node root, Node pixels, const TiffFacts& tiff) {
  const std::string order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
    refuse("its OME-XML has no valid DimensionOrder");
  }
  Stack stack{.letters = {order[4], order[3], order[2]}};
  Index planes = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const char letter = stack.letters[axis];
    stack.sides[axis] =
        ceil_div(count_of(pixels, std::string("Size") + letter, 1, 1), letter == 'C' ? tiff.samples : 1);
    if ((planes *= stack.sides[axis]) > max_planes)
      refuse("its OME-XML claims more than the limit of {} planes", max_planes);
  }
  std::vector<Node> runs = children(pixels, "TiffData");
  if (runs.empty()) runs.emplace_back();
  const std::string_view own_id = root.attribute("UUID").value();
  const auto file_of = [](Node run) { return std::string_view(child(run, "UUID").attribute("FileName").value()); };
  const bool one_file = std::ranges::all_of(runs, [&](Node run) { return file_of(run) == file_of(runs[0]); });
  Index listed = 0;
  for (const Node run : runs) {
    // Files get renamed, so the name decides only where there is no identifier, and several names.
    const std::string_view id = trimmed(child(run, "UUID").child_value());
    if (!id.empty() && file_of(run) != tiff.file_name && (own_id.empty() ? !one_file : id != own_id)) {
      stack.has_planes_elsewhere = true;
      continue;
    }
    Index first = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const char letter = stack.letters[axis];
      first = first * stack.sides[axis] + count_of(run, std::string("First") + letter, 0, 0);
    }
    const Index page = count_of(run, "IFD", 0, 0);
    const Index count =
        std::min(count_of(run, "PlaneCount", run.attribute("IFD").empty() ? planes : 1, 0), planes - first);
    if (count > 0 && page + count > tiff.pages) {
      refuse("the file is truncated: its OME-XML needs {} pages, and it has {}", page + count, tiff.pages);
    }
    if ((listed += std::max<Index>(count, 0)) > 2 * tiff.pages)
      refuse("its OME-XML lists more planes than the file has");
    const Pitch pitch = dense(stack.sides);
    for (Index plane = first; plane < first + count; ++plane) {
      stack.pages[{plane / pitch.z, plane % pitch.z / pitch.y, plane % pitch.y}] = page + plane - first;
    }
  }
  return stack;
}

Objective objective_of(Node root, Node image) {
  const Node settings = child(image, "ObjectiveSettings");
  std::vector<Node> all;
  for (const Node instrument : children(root, "Instrument"))
    std::ranges::copy(children(instrument, "Objective"), std::back_inserter(all));
  const auto used = std::ranges::find_if(all, [&](Node lens) {
    return settings.empty() ? all.size() == 1
                            : std::string_view(lens.attribute("ID").value()) == settings.attribute("ID").value();
  });
  const Node lens = used == all.end() ? Node() : *used;
  Objective objective{number_of(lens, "LensNA"), number_of(lens, "NominalMagnification"),
                      number_of(settings, "RefractiveIndex")};
  constexpr std::array<std::pair<std::string_view, double>, 5> media{
      {{"Oil", 1.518}, {"Glycerol", 1.47}, {"Water", 1.333}, {"WaterDipping", 1.333}, {"Air", 1}}};
  for (const auto& [name, index] : media) {
    if (!objective.immersion_index && name == lens.attribute("Immersion").value()) objective.immersion_index = index;
  }
  return objective;
}

/// Keeps only these channels in the XML, and describes them.
void read_channels(Node pixels, const std::set<Index>& present, Description& description) {
  Index index = 0;
  for (const Node channel : children(pixels, "Channel")) {
    if (!present.contains(index++)) {
      pixels.remove_child(channel);
      continue;
    }
    description.channels.push_back(
        {channel.attribute("Name").as_string(channel.attribute("Fluor").value()),
         channel.attribute("AcquisitionMode").value(), length_of(channel, "EmissionWavelength", "nm"),
         length_of(channel, "ExcitationWavelength", "nm"), length_of(channel, "PinholeSize", micrometre)});
  }
  if (description.channels.size() != present.size()) description.channels.clear();
}

void remove_children(Node parent, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const Node node : children(parent, name)) parent.remove_child(node);
  }
}

std::string text_of(const pugi::xml_document& document) {
  std::ostringstream text;
  text << R"(<?xml version="1.0" encoding="UTF-8"?>)";
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return text.str();
}

std::string type_name(SampleType type, bool is_complex) {
  if (type == SampleType::float32) return is_complex ? "complex" : "float";
  if (type == SampleType::float64) return is_complex ? "double-complex" : "double";
  return std::string(name_of(type));
}

constexpr std::string_view empty_document =
    R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0"><Pixels ID="Pixels:0"/></Image></OME>)";

}  // namespace

std::vector<Index> parse_ome(std::string_view xml, const TiffFacts& tiff, const std::string& part,
                             Description& description) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
      !parsed) {
    refuse("its OME-XML is damaged at byte {}: {}", parsed.offset, parsed.description());
  }
  Node root = child(document.root(), "OME");
  const std::vector<Node> images = children(root, "Image");
  if (images.empty()) return {};
  Node image;
  Stack stack;
  for (Index number = 0; number < std::ssize(images); ++number) {
    const std::string name = images[number].attribute("Name").value();
    if (images.size() > 1) description.parts.push_back(fmt::format("{} {}", number, name));
    const bool wanted = part.empty() || parse_integer(part).value_or(part == name ? number : -1) == number;
    if (image.empty() && wanted) stack = stack_of(root, child(images[number], "Pixels"), tiff);
    if (!image.empty() || stack.pages.empty()) {
      root.remove_child(images[number]);
      continue;
    }
    image = images[number];
    if (part.empty() && images.size() > 1)
      description.notes.push_back(fmt::format("The file has {} series; series {} is read.", images.size(), number));
  }
  if (image.empty()) refuse("it has no series {}with planes in this file", part.empty() ? "" : part + " ");

  const Node pixels = child(image, "Pixels");
  std::vector<Index> pages;
  std::array<std::set<Index>, 3> present;
  for (const auto& [position, page] : stack.pages) {
    pages.push_back(page);
    for (int axis = 0; axis < 3; ++axis) present[axis].insert(position[axis]);
  }
  if (present[0].size() * present[1].size() * present[2].size() != pages.size()) {
    refuse("its {} planes are a ragged part of the series' {}; gather the series with Bio-Formats' bfconvert",
           pages.size(), volume(stack.sides));
  }
  if (std::ssize(pages) != volume(stack.sides)) {
    description.notes.push_back(fmt::format("The file holds {} of the series' {} planes{}.", pages.size(),
                                            volume(stack.sides),
                                            stack.has_planes_elsewhere ? "; those in other files are not read" : ""));
    remove_children(pixels, {"Plane"});
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (present[axis].size() == 1) continue;
    description.shape.push_back(std::ssize(present[axis]));
    description.axes += lower_case(stack.letters)[axis];
  }
  read_channels(pixels, present[stack.letters.find('C')], description);
  description.pixel_size = {length_of(pixels, "PhysicalSizeZ", micrometre),
                            length_of(pixels, "PhysicalSizeY", micrometre),
                            length_of(pixels, "PhysicalSizeX", micrometre), micrometre};
  if (const auto step = number_of(pixels, "TimeIncrement")) {
    const std::map<std::string_view, double> seconds{
        {"s", 1}, {"ms", 1e-3}, {"\u00b5s", 1e-6}, {"min", 60}, {"h", 3600}};
    const auto unit = seconds.find(pixels.attribute("TimeIncrementUnit").as_string("s"));
    if (unit != seconds.end()) description.frame_seconds = *step * unit->second;
  }
  description.objective = objective_of(root, image);

  // What points to this file, or to the other series, would be wrong in an output.
  remove_children(pixels, {"TiffData", "BinData", "MetadataOnly"});
  if (images.size() > 1) remove_children(root, {"Plate", "Screen", "Dataset", "Project", "Folder"});
  root.remove_attribute("UUID");
  description.carried.ome_xml = text_of(document);
  return pages;
}

std::string ome_text(const Description& description, SampleType type, Index samples) {
  pugi::xml_document document;
  const std::string_view start = description.carried.ome_xml.empty() ? empty_document : description.carried.ome_xml;
  document.load_buffer(start.data(), start.size(), pugi::parse_default, pugi::encoding_utf8);
  Node image = child(child(document.root(), "OME"), "Image");
  Node pixels = child(image, "Pixels");

  const Index channels = description.side('c');
  if (pixels.attribute("SizeZ").as_llong() != description.side('z') ||
      pixels.attribute("SizeT").as_llong() != description.side('t') ||
      pixels.attribute("SizeC").as_llong() != channels * samples) {
    remove_children(pixels, {"Plane"});
  }
  std::string order = "XY";
  for (const char letter : std::string(description.axes.rbegin(), description.axes.rend()) + "zct") {
    const auto capital = static_cast<char>(std::toupper(letter));
    if (letter != 's' && order.find(capital) == std::string::npos) order += capital;
  }
  set(pixels, "DimensionOrder", order);
  set(pixels, "Type", type_name(type, description.is_complex));
  for (const char capital : order) {
    set(pixels, std::string("Size") + capital,
        capital == 'C' ? channels * samples : description.side(static_cast<char>(std::tolower(capital))));
  }
  for (const char* stale : {"SignificantBits", "BigEndian", "Interleaved"}) pixels.remove_attribute(stale);
  const PixelSize& size = description.pixel_size;
  const std::optional<double> unit = micrometres_in(size.unit);
  for (const auto& [name, step] :
       {std::pair{"PhysicalSizeX", size.x}, {"PhysicalSizeY", size.y}, {"PhysicalSizeZ", size.z}}) {
    if (!step || !unit || length_of(pixels, name, micrometre) == *step * *unit) continue;
    set(pixels, name, *step * *unit);
    pixels.remove_attribute((std::string(name) + "Unit").c_str());
  }
  if (description.frame_seconds && pixels.attribute("TimeIncrement").empty())
    set(pixels, "TimeIncrement", *description.frame_seconds);

  // The schema's order is Channel, TiffData, Plane.
  if (std::ssize(children(pixels, "Channel")) != channels) {
    remove_children(pixels, {"Channel"});
    for (Index index = channels - 1; index >= 0; --index) {
      const Node channel = pixels.prepend_child(named_like(pixels, "Channel").c_str());
      set(channel, "ID", fmt::format("Channel:0:{}", index));
      set(channel, "SamplesPerPixel", samples);
      if (index < std::ssize(description.channels)) set(channel, "Name", printable(description.channels[index].name));
    }
  }
  const Node run =
      pixels.insert_child_after(named_like(pixels, "TiffData").c_str(), children(pixels, "Channel").back());
  set(run, "IFD", 0);
  set(run, "PlaneCount", channels * description.side('z') * description.side('t'));

  if (!description.history.empty()) {
    Node note = child(image, "Description");
    if (note.empty()) {  // it follows the date and the experimenter, where there are any
      Node before = child(image, "ExperimenterRef");
      if (before.empty()) before = child(image, "AcquisitionDate");
      const std::string name = named_like(image, "Description");
      note = before.empty() ? image.prepend_child(name.c_str()) : image.insert_child_after(name.c_str(), before);
    }
    std::string text = note.text().get();
    for (const std::string& line : description.history) text += (text.empty() ? "" : "\n") + printable(line, true);
    note.text().set(text.c_str());
  }
  return text_of(document);
}

}  // namespace maxent::formats
