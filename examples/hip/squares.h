#pragma once

// Squares each value on the GPU. Returns null, or else why it could not.
const char* Square(float* values, int count);
