// How each PE learns whether its guards hold.
//
// A guard on the position alone is a constant of the PE. A test of counters whose result some neighbour had a few
// cycles ago becomes a flag: one bit that travels from PE to PE. Only the PEs at which flags set out, and those with
// a test that can't travel, have an odometer.
#pragma once

#include "backend/verilog/geometry.h"

namespace systole::verilog {

struct Flag {
  /// The PE at p takes the value that the one at p - direction had `delay` cycles ago.
  struct Route {
    Vector direction;
    int64_t delay = 1;
  };

  Guard test;
  std::vector<Route> routes;  ///< A PE takes the first that brings it anything; with none, it tests its odometer.
};

struct Control {
  std::vector<Flag> flags;
  /// The guards asked for. In them, coordinate rank + f is flag f, and the only test of it is `>= 1`.
  std::vector<Guard> guards;
  isl::set odometers;  ///< The PEs that have one. In the others each counter stays at its first value.
};

/// `counting` are PEs that need an odometer whatever the guards.
Control plan_control(const Geometry& geometry, const std::vector<Guard>& guards, const isl::set& counting);

/// What each register of a route holds in the first cycle, newest first, as guards on the receiver's position.
std::vector<Guard> initial_bits(const Geometry& geometry, const Flag& flag, const Flag::Route& route);

}  // namespace systole::verilog
