#pragma once
#include <string>
#include "bzconf/config.h"
#include "core/detail.h"
#include "low/base.h"
#include <core/version.h>
std::string Core();
