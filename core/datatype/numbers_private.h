/* C types for the numbers that only some compilers and processors have. */
#pragma once

#include <float.h>

#if LDBL_MANT_DIG == 113
#define TENON_HAS_FLOAT128 1
typedef long double tenon_float128;
#elif defined(__SIZEOF_FLOAT128__)
#define TENON_HAS_FLOAT128 1
typedef __float128 tenon_float128;
#endif

#ifdef __FLT16_MANT_DIG__
#define TENON_HAS_FLOAT16 1
typedef _Float16 tenon_float16;
#endif

#ifdef __SIZEOF_INT128__
#define TENON_HAS_INT128 1
#endif
