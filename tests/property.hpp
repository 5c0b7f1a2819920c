#pragma once

// clang-format off: RapidCheck's header needs GoogleTest's first.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
// clang-format on
