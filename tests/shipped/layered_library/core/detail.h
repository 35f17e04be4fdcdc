#pragma once
constexpr int kDetail = 3;
