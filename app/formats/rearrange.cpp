#include "app/formats/rearrange.hpp"

#include <cstring>

namespace maxent::formats {
namespace {

Index element_bytes(const Array& array) { return size_of(array.format.type) * (array.is_complex ? 2 : 1); }

Shape reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

Shape dense_strides(const Shape& shape, Index element) {
  Shape strides(shape.size());
  for (auto axis = std::ssize(shape) - 1; axis >= 0; element *= shape[axis--]) strides[axis] = element;
  return strides;
}

Index dot(const Shape& at, const Shape& strides) {
  Index sum = 0;
  for (std::size_t axis = 0; axis < at.size(); ++axis) sum += at[axis] * strides[axis];
  return sum;
}

/// Visits the multiples of `step` below `end`, in C order.
template <class Visit>
void for_each_index(const Shape& end, const Shape& step, const Visit& visit) {
  Shape at(end.size(), 0);
  for (Index axis = 0; axis >= 0;) {
    visit(at);
    for (axis = std::ssize(at) - 1; axis >= 0 && (at[axis] += step[axis]) >= end[axis]; --axis) at[axis] = 0;
  }
}

/// Visits a block's stretches that are contiguous in `array`, with their byte offsets in the array and in the block.
template <class Visit>
void for_each_stretch(const Array& array, const Shape& origin, const Shape& size, const Visit& visit) {
  const Shape strides = dense_strides(array.shape, element_bytes(array));
  Shape step(size.size(), 1);
  Index bytes = element_bytes(array);
  for (auto axis = std::ssize(size) - 1; axis >= 0; --axis) {
    step[axis] = size[axis];
    bytes *= size[axis];
    if (size[axis] != array.shape[axis]) break;
  }
  Index in_block = 0;
  for_each_index(size, step, [&](const Shape& at) {
    visit(dot(origin, strides) + dot(at, strides), in_block, static_cast<std::size_t>(bytes));
    in_block += bytes;
  });
}

void read_block(const Array& array, const Shape& origin, const Shape& size, std::vector<std::byte>& block) {
  block.resize(dense_strides(size, element_bytes(array))[0] * size[0]);
  for_each_stretch(array, origin, size, [&](Index in_array, Index in_block, std::size_t bytes) {
    array.bytes->read(in_array, {block.data() + in_block, bytes});
  });
}

void write_block(const Array& array, const Shape& origin, const Shape& size, const std::vector<std::byte>& block) {
  for_each_stretch(array, origin, size, [&](Index in_array, Index in_block, std::size_t bytes) {
    array.bytes->write(in_array, {block.data() + in_block, bytes});
  });
}

/// Sides that take in about `elements` from the fastest axes.
Shape trailing_block(const Shape& shape, Index elements) {
  Shape block(shape.size());
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    block[axis] = std::min(shape[axis], elements);
    elements = ceil_div(elements, block[axis]);
  }
  return block;
}

template <class Visit>
void for_each_block(const Shape& shape, const Shape& block, const Visit& visit) {
  for_each_index(shape, block, [&](const Shape& origin) {
    Shape size = block;
    for (std::size_t axis = 0; axis < size.size(); ++axis)
      size[axis] = std::min(size[axis], shape[axis] - origin[axis]);
    visit(origin, size);
  });
}

/// Copies `count` pieces of `bytes` each.
void copy_pieces(const std::byte* from, Index from_stride, std::byte* to, Index to_stride, Index bytes, Index count) {
  const auto copy = [&](auto size) {
    for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, size);
  };
  switch (bytes) {  // a constant size makes each memcpy one move
    case 1:
      return copy(std::integral_constant<std::size_t, 1>());
    case 2:
      return copy(std::integral_constant<std::size_t, 2>());
    case 4:
      return copy(std::integral_constant<std::size_t, 4>());
    case 8:
      return copy(std::integral_constant<std::size_t, 8>());
    default:
      return copy(static_cast<std::size_t>(bytes));
  }
}

/// Copies `count` indices along `axis` between arrays that agree along the other axes.
void copy_slab(const Array& from, Index from_first, const Array& to, Index to_first, std::size_t axis, Index count) {
  Shape block = trailing_block(from.shape, chunk_bytes);
  block[axis] = from.shape[axis];
  std::vector<std::byte> source;
  std::vector<std::byte> target;
  for_each_block(from.shape, block, [&](const Shape& origin, Shape size) {
    const Index slice = dense_strides(size, element_bytes(from))[axis];
    read_block(from, origin, size, source);
    size[axis] = to.shape[axis];
    read_block(to, origin, size, target);
    copy_pieces(source.data() + from_first * slice, from.shape[axis] * slice, target.data() + to_first * slice,
                to.shape[axis] * slice, count * slice, std::ssize(target) / (to.shape[axis] * slice));
    write_block(to, origin, size, target);
  });
}

Array with_side(const Array& array, std::size_t axis, Index side, const Storage& storage) {
  Shape shape = array.shape;
  shape[axis] = side;
  return make_array(shape, array.format, array.is_complex, storage);
}

}  // namespace

Array transposed(const Array& array, const Storage& storage) {
  Array result = make_array(reversed(array.shape), array.format, array.is_complex, storage);
  // Blocks are long at both ends, so that both reads and writes come in stretches.
  constexpr Index stretch = 1000;  // not a power of two, whose columns would share cache sets
  Shape block = trailing_block(array.shape, stretch);
  const Shape leading = reversed(trailing_block(result.shape, stretch));
  for (std::size_t axis = 0; axis < block.size(); ++axis) block[axis] = std::max(block[axis], leading[axis]);

  const Index element = element_bytes(array);
  std::vector<std::byte> source;
  std::vector<std::byte> target;
  for_each_block(array.shape, block, [&](const Shape& origin, const Shape& size) {
    read_block(array, origin, size, source);
    target.resize(source.size());
    const Shape from_strides = dense_strides(size, element);
    const Shape to_strides = reversed(dense_strides(reversed(size), element));
    const auto longest = std::ranges::max_element(size) - size.begin();
    Shape step(size.size(), 1);
    step[longest] = size[longest];
    for_each_index(size, step, [&](const Shape& at) {
      copy_pieces(source.data() + dot(at, from_strides), from_strides[longest], target.data() + dot(at, to_strides),
                  to_strides[longest], element, size[longest]);
    });
    write_block(result, reversed(origin), reversed(size), target);
  });
  return result;
}

std::pair<Array, Array> split_alpha(const Array& array, std::size_t axis, const Storage& storage) {
  const Index count = array.shape[axis] - 1;
  std::pair parts{with_side(array, axis, count, storage), with_side(array, axis, 1, storage)};
  copy_slab(array, 0, parts.first, 0, axis, count);
  copy_slab(array, count, parts.second, 0, axis, 1);
  return parts;
}

Array join_alpha(const Array& colours, const Array& alpha, std::size_t axis, const Storage& storage) {
  const Index count = colours.shape[axis];
  Array joined = with_side(colours, axis, count + 1, storage);
  copy_slab(colours, 0, joined, 0, axis, count);
  copy_slab(alpha, 0, joined, count, axis, 1);
  return joined;
}

}  // namespace maxent::formats
