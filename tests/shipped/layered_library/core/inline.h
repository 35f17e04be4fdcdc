#pragma once
struct Inline {};
