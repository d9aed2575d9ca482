// The elements that a buffer moves in a whole run, without going through all its windows.
#pragma once

#include "mapping/array/windows.h"

namespace systole::mapping {

/// For each counter up to the Step, how many of its values share a window; 0 for all of them.
using Spans = Vector;

Spans spans_of(const Array& array, const Windows& windows);
/// As if no counter had bounds.
double count_windows(const Array& array, const Spans& spans);

/// The sum of the boxes' volumes, less what they share. It is a product over the groups of counters that nothing ties
/// together. Throws an Error if one group has more than limits::counted_windows readings.
int64_t elements_moved(const Array& array, const PortBuffer& buffer);

/// The same from a few windows of each group, for any spans, as if no counter had bounds. It is exact where the
/// volume is linear in each counter between its ends.
double estimate_elements(const Array& array, const PortBuffer& buffer, const Spans& spans);

}  // namespace systole::mapping
