/* ASSERT states an invariant of the library's own, never something that a caller or a driver controls. It is checked
 * only in a build with the CMake option SLUICE_ASSERT, which is for tests: any other build never aborts or prints. */
#ifndef SLUICE_BASE_ASSERT_H
#define SLUICE_BASE_ASSERT_H

#ifdef SLUICE_ASSERT
_Noreturn void assertion_failed(const char *file, int line, const char *condition);
#define ASSERT(condition) ((condition) ? (void)0 : assertion_failed(__FILE__, __LINE__, #condition))
#else
#define ASSERT(condition) ((void)(0 && (condition)))
#endif

#endif
